"""The two dimensions of a table, by search. A set of concepts is an integer, one bit for each."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from sim.concepts.base import balanced_value
from sim.concepts.search import Recursion, Search, unwind
from sim.units import Duration

MEMO_ENTRIES = 1_000_000
"""A memo this full is emptied, so that a long search does not fill the memory."""


class Dimensions:
    """Searches that share their memos among all the version spaces of one table.

    ``columns`` has, for each instance, the concepts that give it each of its labels.
    """

    def __init__(self, columns: Iterable[Sequence[int]]) -> None:
        different = dict.fromkeys(tuple(sorted(parts)) for parts in columns)
        self._two_way = [parts[0] for parts in different if len(parts) == 2]
        self._many_way = [parts for parts in different if len(parts) > 2]
        self._depths: dict[int, tuple[int, int]] = {}
        self._values: dict[int, tuple[float, bool]] = {}

    def __getstate__(self) -> dict[str, object]:
        # Without its memos, a class pickles small, and to the same bytes before and after use.
        return self.__dict__ | {"_depths": {}, "_values": {}}

    def littlestone(self, members: int, time_limit: Duration | None) -> int:
        lower, upper = self._depth_bounds(members)
        search = Search("the Littlestone dimension", time_limit, lower, upper)
        while lower < upper and self.shatters(members, lower + 1, search):
            search.lower = lower = lower + 1
        return lower

    def shatters(self, members: int, depth: int, search: Search) -> bool:
        """Say whether these concepts, at least one, have a full mistake tree this deep."""
        lower, upper = self._depth_bounds(members)
        if not lower < depth <= upper:
            return depth <= lower
        search.tick()
        found = self._has_fork(members, depth, search)
        if len(self._depths) >= MEMO_ENTRIES:
            self._depths.clear()
        self._depths[members] = (depth, upper) if found else (lower, depth - 1)
        return found

    def _depth_bounds(self, members: int) -> tuple[int, int]:
        if known := self._depths.get(members):
            return known
        upper = members.bit_count().bit_length() - 1
        return min(upper, 1), upper

    def _has_fork(self, members: int, depth: int, search: Search) -> bool:
        least, below = 1 << depth - 1, depth - 1
        for _, smaller in self._even_splits(members, least):
            if self.shatters(smaller, below, search) and self.shatters(
                members ^ smaller, below, search
            ):
                return True
        for parts in self._many_way_splits(members, least):
            deep, spare = 0, len(parts) - 2
            for part in parts:
                if self.shatters(part, below, search):
                    deep += 1
                else:
                    spare -= 1
                if deep == 2:
                    return True
                if spare < 0:
                    break
        return False

    def _many_way_splits(self, members: int, least: int) -> list[list[int]]:
        """Return the splits, best first, each as its large enough parts from the smallest up."""
        splits = []
        for column in self._many_way:
            parts = [part for bits in column if (part := members & bits).bit_count() >= least]
            if len(parts) > 1:
                splits.append(sorted(parts, key=int.bit_count))
        return sorted(splits, key=lambda parts: -parts[-2].bit_count())

    def _even_splits(self, members: int, least: int) -> list[tuple[int, int]]:
        """Return the size and members of each two-way split's smaller part, largest first."""
        size = members.bit_count()
        most = size - least
        splits = {
            (count, part) if 2 * count <= size else (size - count, members ^ part)
            for bits in self._two_way
            if least <= (count := (part := members & bits).bit_count()) <= most
        }
        return sorted(splits, reverse=True)

    def randomized(self, members: int, time_limit: Duration | None) -> float:
        value, exact = self._value_bound(members)
        if exact:
            return value
        search = Search("the randomised Littlestone dimension", time_limit, 0.5, value)
        search.lower = unwind(self._greedy_value(members, search))
        value = max(unwind(self._value(members, search.lower, search)), search.lower)
        self._values[members] = value, True
        return value

    def _value_bound(self, members: int) -> tuple[float, bool]:
        """Return an upper bound on the randomised dimension, and whether it is exact."""
        size = members.bit_count()
        return self._values.get(members) or (balanced_value(size), size <= 3)

    def _greedy_value(self, members: int, search: Search) -> Recursion[float]:
        """Return the value of the tree that always takes the most even split."""
        value, exact = self._value_bound(members)
        if exact:
            return value
        search.tick()
        _, smaller = self._even_splits(members, 1)[0]
        left: float = yield self._greedy_value(smaller, search)
        right: float = yield self._greedy_value(members ^ smaller, search)
        return (1 + left + right) / 2

    def _value(self, members: int, floor: float, search: Search) -> Recursion[float]:
        """Return the randomised dimension if above ``floor``, else a bound not above ``floor``."""
        upper, exact = self._value_bound(members)
        if exact or upper <= floor:
            return upper
        search.tick()
        splits = self._even_splits(members, 1)
        upper = min(upper, len(splits) / 2)  # a path uses each split at most once
        best = 0.0
        for _, smaller in splits:
            target = max(best, floor)
            if upper <= target:
                best = upper
                break
            right = self._value_bound(members ^ smaller)[0]
            left = yield self._value(smaller, 2 * target - 1 - right, search)
            if 1 + left + right > 2 * target:
                right = yield self._value(members ^ smaller, 2 * target - 1 - left, search)
            best = max(best, (1 + left + right) / 2)
        if len(self._values) >= MEMO_ENTRIES:
            self._values.clear()
        self._values[members] = best, best > floor
        return best
