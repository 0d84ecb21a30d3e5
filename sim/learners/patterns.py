"""Blind learners of a discrete pattern class, which choose their own query rounds."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from sim.concepts.domain import _plain, brief
from sim.errors import ContradictionError
from sim.patterns import PatternClass, Strategy
from sim.patterns.grid import Pair
from sim.protocols import Snapshot, Timeline, Update
from sim.units import Duration


class _Player:
    """Follows a strategy that was solved beforehand, and that all copies share."""

    def __init__(self, strategy: Strategy) -> None:
        self.strategy = strategy
        self._answers: tuple[Pair, ...] = ()

    def start(self, rng: np.random.Generator) -> Timeline | None:
        self._answers = ()
        return self._predictor()

    def update(self, snapshots: Sequence[Snapshot], now: float) -> Update:
        for snapshot in snapshots:
            answers = (*self._answers, (_plain(snapshot.x), snapshot.y))
            if snapshot.time != self._due() or answers not in self.strategy.steps:
                raise self._contradiction(snapshot)
            self._answers = answers
        return Update(self._predictor())

    def next_query(self, last: Snapshot | None, rng: np.random.Generator) -> int | None:
        if last is not None and last.y is None:
            raise self._contradiction(last)
        return self._due()

    def _due(self) -> int | None:
        return self.strategy.steps[self._answers].query

    def _predictor(self) -> Timeline | None:
        start, guesses, _ = self.strategy.steps[self._answers]
        return Timeline(range(start, start + len(guesses)), guesses) if guesses else None

    def _contradiction(self, snapshot: Snapshot) -> ContradictionError:
        return ContradictionError(
            f"The snapshot at time {snapshot.time:.15g} (x={brief(snapshot.x)}, "
            f"y={brief(snapshot.y)}) contradicts the class: no pattern fits it"
            f"{' and the earlier ones' if self._answers else ''}. Play one of the class's "
            "patterns, or add this stream to the class."
        )


class OptimalPatternLearner(_Player):
    """Makes at most ``patterns.optimal_mistakes(queries)`` mistakes on any pattern of the class.

    It needs no schedule. The game is solved here, once, within ``time_limit`` seconds.

    >>> OptimalPatternLearner(PatternClass(["0000", "0011"]), queries=1).strategy.steps[()]
    Step(start=0, guesses=(0, 0, 0), query=2)
    """

    def __init__(
        self,
        patterns: PatternClass | Iterable[Any],
        queries: int,
        time_limit: Duration | None = None,
    ) -> None:
        super().__init__(_as_class(patterns).optimal_strategy(queries, time_limit))


class BPSOA(_Player):
    """The paper's Algorithm 3, which queries along a tree that attains ``patterns.qld(queries)``.

    It can make more mistakes than the QLD, and more than `OptimalPatternLearner`.

    >>> patterns = PatternClass(["00100", "01011", "10011"])
    >>> max(map(BPSOA(patterns, queries=1).strategy.mistakes, patterns.patterns))
    3
    """

    def __init__(
        self,
        patterns: PatternClass | Iterable[Any],
        queries: int,
        time_limit: Duration | None = None,
    ) -> None:
        super().__init__(_as_class(patterns).bp_soa_strategy(queries, time_limit))


def _as_class(patterns: PatternClass | Iterable[Any]) -> PatternClass:
    return patterns if isinstance(patterns, PatternClass) else PatternClass(patterns)
