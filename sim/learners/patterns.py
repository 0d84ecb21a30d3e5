"""Blind learners of a discrete pattern class, which choose their own query rounds."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from sim.concepts.domain import brief, plain
from sim.errors import ContradictionError, InputError
from sim.patterns import PatternClass, Step, Strategy
from sim.patterns.grid import Pair
from sim.protocols import Snapshot, Timeline, Update
from sim.units import Duration


class _Player:
    """Follows a strategy that was solved beforehand, and that all copies share."""

    _solve: Callable[[PatternClass, int, Duration | None], Strategy]

    def __init__(
        self,
        patterns: PatternClass | Iterable[Any],
        queries: int,
        time_limit: Duration | None = None,
    ) -> None:
        known = patterns if isinstance(patterns, PatternClass) else PatternClass(patterns)
        self.strategy = self._solve(known, queries, time_limit)
        self._answers: dict[float, Pair] = {}

    def start(self, rng: np.random.Generator) -> Timeline | None:
        self._answers = {}
        return _timeline(self._step())

    def update(self, snapshots: Sequence[Snapshot], now: float) -> Update:
        for snapshot in snapshots:
            self._record(snapshot)
        return Update(_timeline(self._step(until=snapshots[-1].time)))

    def next_query(self, last: Snapshot | None, rng: np.random.Generator) -> int | None:
        if last is not None:
            self._record(last)  # its update may still be waiting for an earlier one to end
        return self._step().query

    def _step(self, until: float = np.inf) -> Step:
        return self.strategy.steps[tuple(z for time, z in self._answers.items() if time <= until)]

    def _record(self, snapshot: Snapshot) -> None:
        if snapshot.time in self._answers:
            return
        if snapshot.time != self._step().query:
            raise InputError(
                f"{type(self).__name__} chooses its own query rounds, and did not ask for the "
                f"snapshot at time {snapshot.time:.15g}. Give the Scenario no schedule."
            )
        pair = plain(snapshot.x), snapshot.y
        if (*self._answers.values(), pair) not in self.strategy.steps:
            raise ContradictionError(
                f"The snapshot at time {snapshot.time:.15g} (x={brief(snapshot.x)}, "
                f"y={brief(snapshot.y)}) contradicts the class: no pattern fits it"
                f"{' and the earlier ones' if self._answers else ''}. Play one of the class's "
                "patterns, or add this stream to the class."
            )
        self._answers[snapshot.time] = pair


class OptimalPatternLearner(_Player):
    """Makes at most ``patterns.optimal_mistakes(queries)`` mistakes on any pattern of the class.

    Parameters
    ----------
    patterns
        A `sim.patterns.PatternClass`.
    queries
        The most to make. It chooses when, so it needs no schedule.
    time_limit
        The seconds allowed for the search, which is made here, once.

    >>> from sim.patterns import PatternClass
    >>> OptimalPatternLearner(PatternClass(["0000", "0011"]), queries=1).strategy.steps[()]
    Step(start=0, guesses=(0, 0, 0), query=2)
    """

    _solve = staticmethod(PatternClass.optimal_strategy)


class BPSOA(_Player):
    """The paper's Algorithm 3, which queries along a tree that attains ``patterns.qld(queries)``.

    It can make more mistakes than the QLD, and more than `OptimalPatternLearner`.

    Parameters
    ----------
    patterns, queries, time_limit
        As for `OptimalPatternLearner`.

    >>> from sim.patterns import PatternClass
    >>> patterns = PatternClass(["00100", "01011", "10011"])
    >>> max(map(BPSOA(patterns, queries=1).strategy.mistakes, patterns.patterns))
    3
    """

    _solve = staticmethod(PatternClass.bp_soa_strategy)


def _timeline(step: Step) -> Timeline | None:
    rounds = range(step.start, step.start + len(step.guesses))
    return Timeline(rounds, step.guesses) if rounds else None
