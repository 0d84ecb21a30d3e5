"""What every concept class can do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from sim.arrays import Array, Mask
from sim.concepts.domain import Integers, brief
from sim.concepts.search import TimeLimitError
from sim.concepts.tree import MistakeTree
from sim.errors import InputError
from sim.protocols import Immutable, Rule
from sim.units import Duration

MOST_LISTED = 1_000_000
KEPT_RULES = 1024
"""How many predictors to cache. Replicates keep reaching the same version spaces."""


class Concepts(Immutable, ABC):
    """A set of maps from instances to labels.

    It never changes, and it is its own version space: `restrict` gives another.

    >>> import sim
    >>> everything = sim.concepts.Thresholds(7)
    >>> everything.size, everything.restrict(3, 1).size, everything.littlestone()
    (8, 4, 3)
    """

    __slots__ = ()

    domain: Integers
    labels: tuple[Any, ...] = (0, 1)
    """The labels of the class before any restriction, smallest first."""

    def is_shared(self) -> bool:
        return True  # a user's own class too, so that runs share the dimensions worked out

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of different concepts, which may be too large for ``len``."""

    @abstractmethod
    def restrict(self, x: Any, y: Any) -> Self | None:
        """Return the concepts that label ``x`` as ``y``: ``self`` if all, ``None`` if none."""

    @abstractmethod
    def agree(self, x: Array, y: Array) -> Mask:
        """Return where every concept gives the instance that label."""

    @abstractmethod
    def littlestone(self, time_limit: Duration | None = None) -> int:
        """Return the Littlestone dimension: the depth of the deepest full mistake tree.

        A search that reaches ``time_limit`` raises `TimeLimitError` with the bounds it proved.
        """

    @abstractmethod
    def randomized_littlestone(self, time_limit: Duration | None = None) -> float:
        """Return the expected mistakes of the best randomised learner, for two labels."""

    @abstractmethod
    def fork(self, depth: int) -> tuple[Any, Any, Any]:
        """Return an instance and two labels that each leave dimension ``depth - 1`` or more.

        ``depth`` is from 1 to the dimension.
        """

    @abstractmethod
    def _rule(self, decide: Callable[[Any], Any]) -> Rule:
        """Turn a function of one instance into a predictor of arrays, with few calls to it."""

    @property
    def instances(self) -> Sequence[Any]:
        """The instances, in the order of the columns of `rows`."""
        return self.domain.instances

    @property
    def rows(self) -> Array:
        """The table of the class: one row of labels for each concept."""
        if self.size * self.domain.size > MOST_LISTED:
            raise InputError(
                f"{self!r} is too large to list: its table has over {MOST_LISTED:,} labels. "
                "Use a smaller class."
            )
        spaces = [self]
        for x in self.instances:
            spaces = [part for space in spaces for part in space.split(x).values()]
        every = np.arange(self.domain.size)
        return np.array([single.majority_rule()(every) for single in spaces], int)

    def mistake_tree(self, time_limit: Duration | None = None) -> MistakeTree:
        """Return a mistake tree as deep as the Littlestone dimension, which proves it."""
        return MistakeTree(self, self.littlestone(time_limit))

    def split(self, x: Any) -> dict[Any, Self]:
        """Return the concepts that give ``x`` each label, smallest label first."""
        return {y: part for y in self.labels if (part := self.restrict(x, y)) is not None}

    def majority_rule(self) -> Rule:
        """Return the predictor of the label that most concepts give."""
        return self._rule(self._most_concepts)

    def optimal_rule(self, time_limit: Duration | None = None) -> Rule:
        """Return the predictor of the label that leaves the largest Littlestone dimension."""
        return self._rule(lambda x: self._largest_dimension(x, time_limit))

    def randomized_rule(self, draw: float, time_limit: Duration | None = None) -> Rule:
        """Return the predictor of the larger label wherever its `chance` exceeds ``draw``."""
        return self._rule(lambda x: self.labels[-1 if self.chance(x, time_limit) > draw else 0])

    def chance(self, x: Any, time_limit: Duration | None = None) -> float:
        """Return the probability that the best randomised learner gives the larger label."""
        parts = self.split(x)
        if len(parts) == 1:
            return float(self.labels[-1] in parts)
        smaller, larger = (
            _restricted_dimension(part.randomized_littlestone, time_limit, x, y)
            for y, part in parts.items()
        )
        return min(max((1 + larger - smaller) / 2, 0.0), 1.0)

    def _most_concepts(self, x: Any) -> Any:
        parts = self.split(x)
        return max(parts, key=lambda y: parts[y].size)

    def _largest_dimension(self, x: Any, time_limit: Duration | None) -> Any:
        parts = self.split(x)
        if len(parts) == 1:
            return next(iter(parts))
        return max(
            parts, key=lambda y: _restricted_dimension(parts[y].littlestone, time_limit, x, y)
        )


def _restricted_dimension(
    dimension: Callable[..., float], limit: Duration | None, x: Any, y: Any
) -> float:
    """Return a restriction's dimension. On a timeout, note that the bounds are for it alone."""
    try:
        return dimension(limit)
    except TimeLimitError as stopped:
        goal = f"{stopped.goal} of the remaining concepts with y={brief(y)} at x={brief(x)}"
        raise TimeLimitError(goal, stopped.lower, stopped.upper) from None


def concept_class(value: object, user: str) -> Concepts:
    """Return ``value``, or say that ``user`` needs a concept class."""
    if not isinstance(value, Concepts):
        raise InputError(
            f"{user} needs a concept class, such as sim.concepts.Table(rows) or "
            f"sim.concepts.Thresholds(n); got {brief(value)}."
        )
    return value


def balanced_value(size: int) -> float:
    """Return the largest randomised dimension at this size: half a balanced tree's mean depth."""
    depth = size.bit_length() - 1
    return (depth - 1 + size / (1 << depth)) / 2
