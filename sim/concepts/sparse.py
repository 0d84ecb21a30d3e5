"""Sets with few members, on a range of integers of any size, with no table."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, Self

import numpy as np

from sim.arrays import Array, Mask
from sim.concepts.base import Concepts
from sim.concepts.domain import Integers, brief
from sim.errors import InputError
from sim.protocols import Rule
from sim.units import Duration, whole_number


class SparseSets(Concepts):
    """The concepts with few ones.

    Parameters
    ----------
    n
        The instances are 0..n-1.
    k, exactly
        The most ones, and whether each concept has just so many.

    >>> SparseSets(10**9, 3).littlestone(), SparseSets(5, 3, exactly=True).littlestone()
    (3, 2)
    """

    def __init__(self, n: int, k: int, exactly: bool = False) -> None:
        self.domain = Integers(whole_number(n, "The number of points n", least=1))
        self.k, self.exactly = whole_number(k, "The number of ones k"), exactly
        if self.k > self.domain.size:
            raise InputError(f"k must be at most n; got {k} ones on {n} points.")
        self._known = (
            _PersistentSet(),
            _PersistentSet(),
        )  # the instances known to be 0, and to be 1
        self._free, self._ones_left, self._first_free = self.domain.size, self.k, 0

    def __repr__(self) -> str:
        exactly = ", exactly=True" if self.exactly else ""
        name = f"SparseSets({brief(self.domain.size)}, {self.k}{exactly})"
        settled = self.domain.size - self._free
        return f"<{name} with {settled:,} labels known>" if settled else name

    @property
    def size(self) -> int:
        if self.exactly:
            return math.comb(self._free, self._ones_left)
        return sum(_binomials(self._free, self._ones_left + 1))

    def restrict(self, x: Any, y: Any) -> Self | None:
        x = self.domain.position(x)
        if (label := self._common_label(x)) is not None:
            return self if y == label else None
        if y not in self.labels:
            return None
        zeros, ones = self._known
        part = object.__new__(type(self))
        part.__dict__.update(self.__dict__)
        part._known = (zeros, ones.plus(x)) if y else (zeros.plus(x), ones)
        part._free, part._ones_left = self._free - 1, self._ones_left - int(y)
        while any(part._first_free in known for known in part._known):
            part._first_free += 1
        return part

    def agree(self, x: Array, y: Array) -> Mask:
        if self.littlestone() == 0:
            same: Mask = np.asarray(self.majority_rule()(x)) == y
            return same
        different, places = np.unique(self.domain.positions(x), return_inverse=True)
        labels = np.array([self._common_label(value) for value in different.tolist()], float)
        agreed: Mask = labels[places] == y  # None became NaN, which equals nothing
        return agreed

    def littlestone(self, time_limit: Duration | None = None) -> int:
        return min(self._ones_left, self._free - self._ones_left * self.exactly)

    def randomized_littlestone(self, time_limit: Duration | None = None) -> float:
        # Every tree asks about free points until one concept is left, and half its mean depth
        # is the mean number of ones on the way: k, less what the branches that end early lack.
        k = self.littlestone()
        if self.exactly:
            zeros = self._free - k
            ends = ((math.comb(zeros - 1 + ones, ones), zeros + ones) for ones in range(k))
        else:
            ends = ((count, self._free) for count in _binomials(self._free, k))
        return k - math.fsum(
            (k - ones) * count / (1 << depth)
            for ones, (count, depth) in enumerate(ends)
            if depth < count.bit_length() + 200  # the rest are far below a float's last bit
        )

    def fork(self, depth: int) -> tuple[Any, Any, Any]:
        return self._first_free, 0, 1

    def _common_label(self, x: int) -> int | None:
        for label, known in enumerate(self._known):
            if x in known:
                return label
        return None if self.littlestone() else int(self._ones_left > 0)

    def _rule(self, decide: Callable[[Any], Any]) -> Rule:
        usual = bool(self._free and decide(self._first_free))  # all unseen instances get one label
        domain, exceptions = self.domain, self._known[not usual]
        return lambda x: np.isin(domain.positions(x), _array(exceptions, domain), invert=usual)


class Singletons(SparseSets):
    """The concepts with a single one.

    Parameters
    ----------
    n
        The instances are 0..n-1.
    with_empty
        Whether to add the concept with none.

    >>> Singletons(5).littlestone(), Singletons(5).randomized_littlestone()
    (1, 0.9375)
    """

    def __init__(self, n: int, with_empty: bool = False) -> None:
        super().__init__(n, 1, exactly=not with_empty)


class _PersistentSet:
    """A frozen set that gains a member without being copied whole: its parts double in size."""

    def __init__(self, parts: tuple[frozenset[int], ...] = ()) -> None:
        self._parts = parts

    def plus(self, member: int) -> _PersistentSet:
        parts, last = list(self._parts), frozenset([member])
        while parts and len(parts[-1]) <= len(last):
            last |= parts.pop()
        return _PersistentSet((*parts, last))

    def __contains__(self, member: int) -> bool:
        return any(member in part for part in self._parts)

    def __iter__(self) -> Iterator[int]:
        return chain(*self._parts)


def _array(members: _PersistentSet, domain: Integers) -> Array:
    return np.fromiter(members, np.int64 if domain.size <= 2**63 else object)


def _binomials(n: int, count: int) -> Iterator[int]:
    """Yield n choose 0, n choose 1, ..., each from the one before."""
    value = 1
    for chosen in range(count):
        yield value
        value = value * (n - chosen) // (chosen + 1)
