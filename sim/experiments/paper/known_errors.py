"""Scenarios on the snapshots paper's streams whose expected error is known."""

from collections.abc import Callable
from typing import Any, NamedTuple

from sim.engine import Scenario
from sim.experiments.paper.dodging import dodging_stream
from sim.experiments.paper.setups import (
    PAIR,
    STAIRS,
    between_pauses,
    bursts,
    many_labels,
    stairs,
    steady,
)
from sim.learners import SOA, HoldLast, RandomizedSOA, UniformSampler
from sim.schedules import Periodic, Poisson, Uniform
from sim.streams import CoinCells, SelfRevealing, Stream, TreeWalk

UNIFORM, POISSON, HALVES = Uniform(1), Poisson(2), Periodic(0.5)
"""Each makes two queries per unit of time."""
WHOLE_TIMES = Periodic(1, phase=1)


class Figure(NamedTuple):
    error: float
    """Exact, or where no closed form is known, right to about a unit in its last digit."""
    scenario: Callable[[], Scenario]


def hold(stream: Any, schedule: Any, horizon: float = 40) -> Scenario:
    """A blind learner that predicts the last label it saw."""
    return Scenario(stream, HoldLast(initial=0), schedule, horizon=horizon, setting="blind")


def dodged() -> Stream:
    """The stream that hides from SOA's queries at `WHOLE_TIMES`."""
    return dodging_stream(SOA(PAIR), WHOLE_TIMES, horizon=100, width=0.01)


def walk(schedule: Any, n: int = 10) -> Scenario:
    """SOA on the walk of Theorem 3.3 that forces an error of n."""
    stream = TreeWalk(cells=16 * n, horizon=4 * n)
    return Scenario(stream, SOA(stream.concepts), schedule)


def long_delay(schedule: Any) -> Scenario:
    """SOA with a delay of 10, on the stream that hides in the pauses of ``Pausing(1, 10)``."""
    return Scenario(between_pauses(10), SOA(PAIR), schedule, latency=10)


FIGURES = {
    "steady": Figure(0.5, lambda: Scenario(steady(), UniformSampler(PAIR, 1))),
    "bursts, uniform": Figure(0.655, lambda: Scenario(bursts(), UniformSampler(PAIR, 1))),
    "bursts, Poisson": Figure(0.5, lambda: Scenario(bursts(), SOA(PAIR), POISSON)),
    "bursts, randomised": Figure(0.25, lambda: Scenario(bursts(), RandomizedSOA(PAIR), POISSON)),
    "stairs, uniform": Figure(1.5, lambda: Scenario(stairs(), UniformSampler(STAIRS, 1))),
    "stairs, Poisson": Figure(2, lambda: Scenario(stairs(), SOA(STAIRS), POISSON)),
    "stairs, randomised": Figure(1, lambda: Scenario(stairs(), RandomizedSOA(STAIRS), POISSON)),
    "stairs, Poisson, delay": Figure(
        10, lambda: Scenario(stairs(), SOA(STAIRS), POISSON, latency=2)
    ),
    "stairs, uniform, delay": Figure(
        9.5, lambda: Scenario(stairs(), UniformSampler(STAIRS, 1), latency=2)
    ),
    "many labels": Figure(0.975, many_labels),
    "dodged, uniform": Figure(0.5, lambda: Scenario(dodged(), UniformSampler(PAIR, 1))),
    "walk, periodic": Figure(10, lambda: walk(HALVES)),
    "walk, uniform": Figure(15.43, lambda: walk(UNIFORM)),
    "coins by budget": Figure(9.57, lambda: hold(CoinCells(budget=lambda n: 2 * n), UNIFORM, 20)),
    "coins, periodic": Figure(10, lambda: hold(CoinCells(0.25), HALVES)),
    "coins, uniform": Figure(15.42, lambda: hold(CoinCells(0.25), UNIFORM)),
    "coins, Poisson": Figure(15.74, lambda: hold(CoinCells(0.25), POISSON)),
    "reveals, uniform": Figure(15.42, lambda: hold(SelfRevealing(), UNIFORM)),
}
