"""Expected errors on the paper's streams. FULL_SIZE=1 runs each at the size of its tolerance."""

import dataclasses
import math
import os

import pytest

from sim import Scenario
from sim.experiments import dodging_stream, paper
from sim.experiments.paper import PAIR, STAIRS
from sim.learners import SOA, HoldLast, RandomizedSOA, UniformSampler
from sim.schedules import Periodic, Poisson, Uniform
from sim.streams import CoinCells, SelfRevealing, TreeWalk

SHARE = 1 if os.environ.get("FULL_SIZE") else 0.025
UNIFORM, POISSON, HALVES = Uniform(1), Poisson(2), Periodic(0.5)
WALK = TreeWalk(cells=160, horizon=40)


def hold(stream, schedule, horizon=40):
    return Scenario(stream, HoldLast(initial=0), schedule, horizon=horizon, setting="blind")


def dodged():
    return dodging_stream(SOA(PAIR), Periodic(1, phase=1), horizon=100, width=0.01)


def stairs(learner, schedule=None, **options):
    return Scenario(paper.stairs(), learner, schedule, **options)


def bursts(learner, schedule=None):
    return Scenario(paper.bursts(), learner, schedule)


# The mean error of so many runs lies within the tolerance, which is four standard errors or more.
FIGURES = {
    "steady": (Scenario(paper.steady(), UniformSampler(PAIR, 1)), 0.5, 0.01, 20000),
    "bursts, uniform": (bursts(UniformSampler(PAIR, 1)), 0.655, 0.02, 20000),
    "bursts, Poisson": (bursts(SOA(PAIR), POISSON), 0.5, 0.015, 20000),
    "bursts, randomised": (bursts(RandomizedSOA(PAIR), POISSON), 0.25, 0.013, 20000),
    "stairs, uniform": (stairs(UniformSampler(STAIRS, 1)), 1.5, 0.02, 20000),
    "stairs, Poisson": (stairs(SOA(STAIRS), POISSON), 2, 0.03, 20000),
    "stairs, randomised": (stairs(RandomizedSOA(STAIRS), POISSON), 1, 0.025, 20000),
    "stairs, Poisson, delay": (stairs(SOA(STAIRS), POISSON, latency=2), 10, 0.03, 20000),
    "stairs, uniform, delay": (stairs(UniformSampler(STAIRS, 1), latency=2), 9.5, 0.02, 20000),
    "many labels": (paper.many_labels(), 0.975, 0.03, 20000),
    "dodged, uniform": (Scenario(dodged(), UniformSampler(PAIR, 1)), 0.5, 0.01, 20000),
    "walk, periodic": (Scenario(WALK, SOA(WALK.concepts), HALVES), 10, 0.08, 4000),
    "walk, uniform": (Scenario(WALK, UniformSampler(WALK.concepts, 1)), 15.43, 0.1, 4000),
    "coins by budget": (hold(CoinCells(budget=lambda n: 2 * n), UNIFORM, 20), 9.57, 0.05, 2000),
    "coins, periodic": (hold(CoinCells(0.25), HALVES), 10, 0.08, 4000),
    "coins, uniform": (hold(CoinCells(0.25), UNIFORM), 15.42, 0.1, 4000),
    "coins, Poisson": (hold(CoinCells(0.25), POISSON), 15.74, 0.1, 4000),
    "reveals, uniform": (hold(SelfRevealing(), UNIFORM), 15.42, 0.2, 1000),
}


@pytest.mark.parametrize("name", FIGURES)
def test_mean_error(name):
    scenario, expected, tolerance, runs = FIGURES[name]
    study = scenario.replicate(round(runs * SHARE), seed=1)
    queries = study.estimate("query_count").mean
    print(f"{name}: {study.mean:.4f} for {expected} ± {tolerance}; {queries:.2f} queries")
    assert study.mean == pytest.approx(expected, abs=tolerance / math.sqrt(SHARE))
    if name == "steady":
        assert queries == pytest.approx(80 - 1 / 3, abs=0.15 / math.sqrt(SHARE))
    if name == "stairs, uniform":
        assert (study.columns["mistaken_queries"] == 4).all()


def test_periodic_queries_never_see_their_mistakes():
    run = Scenario(dodged(), SOA(PAIR), Periodic(1, phase=1)).run()
    assert (run.error, run.mistaken_queries) == (pytest.approx(99.005), 0)


def test_pausing_breaks_the_delay_bound_in_every_run():
    going_on = Scenario(paper.between_pauses(), SOA(PAIR), UNIFORM, latency=10)
    pausing = dataclasses.replace(going_on, schedule=paper.Pausing(1, 10))
    assert going_on.replicate(50, seed=1).errors == pytest.approx(9)
    assert pausing.replicate(50, seed=1).errors == pytest.approx(45)


@pytest.mark.parametrize("width", [0.1, 0.6])
def test_holding_on_coin_cells_has_its_closed_form(width):
    for schedule, rate in [
        (UNIFORM, paper.hold_rate(width, delta=1)),
        (POISSON, paper.hold_rate(width, rate=2)),
    ]:
        run = hold(CoinCells(width), schedule, horizon=50_000).run(seed=1, record=False)
        assert run.error_rate == pytest.approx(rate, abs=0.006)
