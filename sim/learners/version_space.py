"""Learners that keep every concept that fits all the answers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from sim.arrays import Array, Mask
from sim.concepts import Concepts, Reveal
from sim.concepts.base import concept_class
from sim.concepts.domain import brief
from sim.errors import ContradictionError, InputError
from sim.protocols import Frozen, Rule, Snapshot, Update
from sim.units import Duration, duration

_NO_CHANGE = Update()


class VersionSpaceLearner(ABC):
    """Deploys a new predictor whenever a snapshot rules out a concept.

    A snapshot that no concept left fits is a `ContradictionError`. With ``restart=True`` the
    learner begins again from the concepts of the full class that fit that snapshot, or from
    all of them if none does.
    """

    def __init__(self, concepts: Concepts, restart: bool = False) -> None:
        self.concepts = self.version_space = concept_class(concepts, type(self).__name__)
        self.restart = restart

    @abstractmethod
    def rule(self) -> Rule:
        """Return the predictor for the current `version_space`."""

    def start(self, rng: np.random.Generator) -> Frozen:
        self.version_space = self.concepts
        return self._predictor()

    def update(self, snapshots: Sequence[Snapshot], now: float) -> Update:
        left = self.version_space
        for time, x, y, _ in snapshots:
            try:
                left = left.restrict(x, y) or self._restarted(time, x, y)
            except InputError:
                if not isinstance(x, Reveal):  # no concept says anything about those
                    raise
        if left is self.version_space:
            return _NO_CHANGE
        self.version_space = left
        return Update(self._predictor(), 1, _note(left))

    def informative(self, x: Array, y: Array) -> Mask:
        try:
            return ~self.version_space.agree(x, y)
        except InputError:  # `update` names the instance, when its turn comes
            return np.ones(len(x), bool)

    def _predictor(self) -> Frozen:
        rule = self.rule()
        return rule if isinstance(rule, Frozen) else Frozen(rule)

    def _restarted(self, time: float, x: Any, y: Any) -> Concepts:
        fitting = self.concepts.restrict(x, y)
        if self.restart:
            return fitting or self.concepts
        raise ContradictionError(
            f"The snapshot at time {time:.15g} (x={brief(x)}, y={brief(y)}) contradicts the "
            f"class: no concept of {self.concepts!r} fits "
            f"it{' and the earlier ones' if fitting else ''}. Use a class that holds the stream's "
            f"concept, or pass restart=True to {type(self).__name__} to begin again when this "
            "happens."
        )


def _note(left: Concepts) -> dict[str, Any]:
    size = left.size
    return {"concepts left": brief(size) if size >> 63 else size}


class _Searching(VersionSpaceLearner):
    def __init__(
        self, concepts: Concepts, restart: bool = False, time_limit: Duration | None = None
    ) -> None:
        super().__init__(concepts, restart)
        self.time_limit = None if time_limit is None else duration(time_limit, "time_limit")


class SOA(_Searching):
    """The Standard Optimal Algorithm: predicts the label that leaves the largest dimension.

    Ties go to the smallest label. At most ``concepts.littlestone()`` queries are mistaken.

    Parameters
    ----------
    concepts
        The class, from `sim.concepts`.
    restart
        If no concept fits the snapshots, start again in place of raising `ContradictionError`.
    time_limit
        The seconds after which a search for a dimension raises `TimeLimitError`.

    >>> import numpy as np
    >>> from sim import Snapshot
    >>> from sim.concepts import Thresholds
    >>> learner = SOA(Thresholds(7))
    >>> update = learner.update([Snapshot(time=0.5, x=3, y=1, loss=1)], now=0.5)
    >>> update.predictor(np.arange(7)).astype(int).tolist(), update.note
    ([0, 0, 1, 1, 1, 1, 1], {'concepts left': 4})
    """

    def rule(self) -> Rule:
        return self.version_space.optimal_rule(self.time_limit)


class Halving(VersionSpaceLearner):
    """Predicts the label that most concepts give, with ties to the smallest label.

    At most ``log2(concepts.size)`` queries are mistaken, and no dimension is searched for.

    Parameters
    ----------
    concepts, restart
        As for `SOA`.

    >>> import numpy as np
    >>> from sim.concepts import Table
    >>> predictor = Halving(Table([["a", "b"], ["a", "c"], ["b", "c"]])).start(rng=None)
    >>> predictor(np.array([0, 1])).tolist()
    ['a', 'c']
    """

    def rule(self) -> Rule:
        return self.version_space.majority_rule()


class RandomizedSOA(_Searching):
    """Randomised SOA, for two labels: draws a new predictor whenever the version space changes.

    Under Poisson queries its expected error is at most ``randomized_littlestone() / rate``.

    Parameters
    ----------
    concepts, restart, time_limit
        As for `SOA`.

    >>> import numpy as np
    >>> from sim.concepts import Table
    >>> learner = RandomizedSOA(Table([[0, 0], [0, 1]]))
    >>> rng = np.random.default_rng(0)
    >>> {tuple(learner.start(rng)(np.arange(2)).tolist()) for _ in range(20)} == {(0, 0), (0, 1)}
    True
    """

    def __init__(
        self, concepts: Concepts, restart: bool = False, time_limit: Duration | None = None
    ) -> None:
        super().__init__(concepts, restart, time_limit)
        if len(concepts.labels) > 2:
            raise InputError(
                f"RandomizedSOA needs a class with two labels, not {brief(concepts.labels)}. "
                "Use SOA."
            )

    def start(self, rng: np.random.Generator) -> Frozen:
        self._rng = rng
        return super().start(rng)

    def rule(self) -> Rule:
        return self.version_space.randomized_rule(self._rng.random(), self.time_limit)
