"""The small classes and streams on which the snapshots paper's bounds are tight, or break.

The paper is "Learning from Snapshots of Discrete and Continuous Data Streams". Times suit
``Uniform(delta=1)`` and ``Poisson(rate=2)``, which make two queries per unit of time.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from sim.arrays import Array, Mask
from sim.concepts import Table, Thresholds
from sim.engine import Scenario
from sim.errors import InputError
from sim.patterns import PatternClass
from sim.protocols import Constant, Learner, Snapshot, Timeline, Update
from sim.results.comparison import Comparison
from sim.schedules import Uniform
from sim.streams import Stream
from sim.units import Duration, duration, whole_number

PAIR = Table([[0, 0], [0, 1]])
"""On the streams below, SOA is wrong exactly while x is 1, until a query lands there."""
STAIRS = Thresholds(15)
"""The class of `stairs`, of dimension 4."""

QLD_TOO_LOW = {"a/0 b/1": 1, "00000 01011 10101": 1, "00111 01000 01010 10100 11011": 1}
"""Pattern classes, each with a number of queries, on which the QLD is below the optimum."""
QLD_TOO_HIGH = {"aaaa/0000 abaa/0010 baba/0100 baaa/0101": 2}
BP_SOA_LOSES = {"00100 01011 10011": 1}
"""Here the QLD is the optimum, and BP-SOA does not reach it."""


def worst_case(learner: Learner, patterns: PatternClass) -> int:
    """Play a blind learner on every pattern, and return the most mistakes that it makes.

    >>> from sim.learners import BPSOA
    >>> patterns = PatternClass(["00100", "01011", "10011"])
    >>> worst_case(BPSOA(patterns, queries=1), patterns)
    3
    """
    return round(max(each.run(record=False).error for each in _games(learner, patterns)))


def worst_pattern(learners: Mapping[str, Learner], patterns: PatternClass) -> Comparison:
    """Play blind learners on the pattern on which the first of them makes the most mistakes."""
    games = _games(next(iter(learners.values())), patterns)
    worst = max(games, key=lambda game: game.run(record=False).error)
    return Comparison({n: replace(worst, learner=each).run() for n, each in learners.items()})


def _games(learner: Learner, patterns: PatternClass) -> Iterator[Scenario]:
    for pattern in patterns.patterns:
        yield Scenario(Stream.discrete(*zip(*pattern, strict=True)), learner, setting="blind")


def pair_stream(spans: Sequence[tuple[float, float]], horizon: float) -> Stream:
    """Show (1, 1) on each of the sorted, half-open spans, and (0, 0) elsewhere.

    >>> pair_stream([(1, 2), (5, 50)], horizon=10).x.tolist()
    [0, 1, 0, 1]
    """
    starts = np.append(0.0, spans).clip(max=horizon)
    inside = np.arange(len(starts)) % 2
    return Stream(starts, inside, inside, horizon)


def steady(horizon: float = 40) -> Stream:
    """`PAIR`'s hard instance all the time, so that the first query settles it."""
    return pair_stream([(0, horizon)], horizon)


def bursts(horizon: float = 40) -> Stream:
    """`PAIR`'s hard instance just when a query of ``Uniform(1)`` is least likely."""
    later = [(1.925 + 0.85 * j, 2.125 + 0.85 * j) for j in range(math.ceil(horizon / 0.85))]
    return pair_stream([(0, 0.5), (1, 1.3), *later], horizon)


def stairs(step: float = 10) -> Stream:
    """The four instances that SOA on `STAIRS` gets wrong in turn, each for ``step``."""
    return Stream(np.arange(4) * step, [7, 3, 1, 0], [1, 1, 1, 1], 4 * step)


def between_pauses(pause: int = 10) -> Stream:
    """`PAIR`'s hard instance at just the times that ``Pausing(1, pause)`` cannot query."""
    pause = whole_number(pause, "The pause", least=1)
    spans = [((pause + 1) * j - pause, pause * j) for j in range(1, pause)]
    return pair_stream(spans, pause * pause)


class Pausing:
    """Uniform gaps, but with no sampling for ``pause`` after each query."""

    def __init__(self, delta: Duration, pause: Duration) -> None:
        self.delta = duration(delta, "delta", positive=True)
        self.pause = duration(pause, "The pause")

    def next_query(self, last: Snapshot | None, rng: np.random.Generator) -> float:
        return (0.0 if last is None else last.time + self.pause) + self.delta * rng.random()


def many_labels(width: float = 0.001, reach: int = 50) -> Scenario:
    """Algorithm 1 on a class of dimension 1 where its error is about ``1 - reach * width / 2``.

    The instance is the number of the time cell, and the target labels every cell ``"*"``. Each
    other concept has ``"*"`` on cells that are more than ``reach`` apart, and elsewhere a smaller
    label of its own. That class is far too large to list, so `JustAhead` stands in for SOA.
    """
    learner = JustAhead(width, reach)
    horizon = 10 / (learner.width * learner.reach)  # 20 times the mean wait for a mistaken query
    return Scenario(Stream([0], None, ["*"], horizon), learner, Uniform(1))


class JustAhead:
    """Is wrong on the ``reach`` cells after the last queried one, until a query lands there."""

    def __init__(self, width: Duration, reach: int) -> None:
        self.width = duration(width, "A cell's width", positive=True)
        self.reach = whole_number(reach, "The reach", least=1)
        self._settled = False

    def start(self, rng: np.random.Generator) -> Constant:
        return Constant("*")

    def update(self, snapshots: Sequence[Snapshot], now: float) -> Update:
        if self._settled:
            return Update()
        if any(snapshot.loss for snapshot in snapshots):
            self._settled = True
            return Update(Constant("*"))
        cell = snapshots[-1].time // self.width
        starts = [cell * self.width, (cell + 1) * self.width, (cell + 1 + self.reach) * self.width]
        return Update(Timeline(starts, ["*", "!", "*"]))

    def informative(self, x: Array, y: Array) -> Mask:
        return np.full(len(y), not self._settled)


def hold_rate(width: float, *, delta: float | None = None, rate: float | None = None) -> float:
    """Return `HoldLast`'s long-run error rate on coin cells, under one kind of query.

    Give ``delta`` for uniform gaps, which must be no less than ``width``, or a Poisson ``rate``.

    >>> hold_rate(0.25, delta=1) == 37 / 96
    True
    """
    if rate is not None and delta is None:
        return -math.expm1(-rate * width) / (2 * rate * width)
    if delta is not None and rate is None and width <= delta:
        return delta * (1 - (1 - width / delta) ** 3) / (6 * width)
    raise InputError(
        f"Give either a rate, or a delta of at least the width; got {width=}, {delta=}, {rate=}."
    )
