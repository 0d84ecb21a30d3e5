"""Query trees and the paper's query-learning distance (QLD), read literally."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from itertools import product
from operator import le
from typing import NamedTuple

from sim.concepts.search import Recursion, Search, unwind
from sim.patterns.closest import Closest
from sim.patterns.grid import Grid, Group, Guesses, Memo


class QueryTree(NamedTuple):
    """When to query, given the labels seen so far.

    Parameters
    ----------
    round
        Of the next query.
    zero, one
        The tree to follow after each label. ``None`` stops querying.

    >>> QueryTree(0, zero=QueryTree(2)).child(0).round
    2
    """

    round: int
    zero: QueryTree | None = None
    one: QueryTree | None = None

    def child(self, label: int) -> QueryTree | None:
        return self.one if label else self.zero


Forks = dict[Guesses, dict[Hashable, dict[int, Group]]]
"""A group by its labels before a query, then by the query's instance, then by its label."""
Option = tuple[QueryTree | None, tuple[int, ...]]
"""A tree with its distance for each of several groups."""


def worst_join(forks: Mapping[Hashable, Mapping[int, Group]], after: Mapping[Group, int]) -> int:
    """Return the cost of a query and all that follows, at the worst instance.

    The learner guesses the label with more to lose, so a mistake adds to the cost only on a tie.
    """
    values = ([after[part] for part in sides.values()] for sides in forks.values())
    return max(max(sides) + (len(sides) == 2 and sides[0] == sides[1]) for sides in values)


class Trees:
    def __init__(self, grid: Grid, search: Search) -> None:
        self.grid, self.closest, self._search = grid, Closest(search), search
        size = 8 * (len(grid.everyone) + grid.rounds)
        self._known: Memo[tuple[tuple[Group, ...], int, int, int], list[Option]] = Memo(size)
        self._radii: Memo[tuple[tuple[tuple[Guesses, int], ...], int], int] = Memo(size)

    def forks(self, group: Group, start: int, query: int) -> Forks:
        forks: Forks = {}
        for history, alike in self.grid.histories(group, start, query).items():
            for (x, y), part in self.grid.answers(alike, query).items():
                forks.setdefault(history, {}).setdefault(x, {})[y] = part
        return forks

    def distance(self, group: Group, start: int, tree: QueryTree | None) -> Recursion[int]:
        """Compute the distance of one tree, for a group from round ``start`` on."""
        self._search.tick()
        if tree is None:
            return self._blind(group, start, self.grid.rounds, self.grid.rounds)
        forks = self.forks(group, start, tree.round)
        after = yield self.distances_after(forks, tree)
        return self._joined(forks, after, self.grid.rounds)

    def distances_after(self, forks: Forks, tree: QueryTree) -> Recursion[dict[Group, int]]:
        """Compute the distance that is left for each part once the tree's root is queried."""
        after = {}
        for label in (0, 1):
            for part in _parts(forks, label):
                after[part] = yield self.distance(part, tree.round + 1, tree.child(label))
        return after

    def least(
        self, group: Group, queries: int, proved: Search | None = None
    ) -> tuple[int, QueryTree | None]:
        """Return the QLD and the first tree that attains it, raising ``proved.lower`` meanwhile."""
        cap = 0
        while not (options := unwind(self._options((group,), 0, queries, cap, first_only=True))):
            cap += 1
            if proved:
                proved.lower = cap
        return cap, options[0][0]

    def _options(
        self,
        groups: tuple[Group, ...],
        start: int,
        queries: int,
        cap: int,
        first_only: bool = False,
    ) -> Recursion[list[Option]]:
        """List the trees that keep every group within ``cap`` and that no earlier tree matches.

        A tree branches on labels alone, so groups that differ in unqueried labels or in
        instances must share a subtree, and none can be chosen for one group by itself.
        """
        key, end = (groups, start, queries, cap), self.grid.rounds
        if not first_only and key in self._known:
            return self._known[key]
        if not groups or not queries or start == end:
            blind = tuple(self._blind(group, start, end, cap) for group in groups)
            return self._known.keep(key, [(None, blind)] if max(blind, default=0) <= cap else [])
        options: list[Option] = []

        def worthwhile(values: tuple[int, ...]) -> bool:
            return max(values) <= cap and not any(all(map(le, old, values)) for _, old in options)

        # Trees that leave queries unused are skipped: a query in the last round is never worse.
        for query in range(start, end):
            if not worthwhile(tuple(self._blind(group, start, query, cap) for group in groups)):
                break
            forks = [self.forks(group, start, query) for group in groups]
            zeros, ones = (tuple(sorted(p for f in forks for p in _parts(f, y))) for y in (0, 1))
            lefts = yield self._options(zeros, query + 1, queries - 1, cap)
            rights = (yield self._options(ones, query + 1, queries - 1, cap)) if lefts else []
            for (left, on_zeros), (right, on_ones) in product(lefts, rights):
                self._search.tick()
                after = dict(zip(zeros + ones, on_zeros + on_ones, strict=True))
                values = tuple(self._joined(fork, after, cap) for fork in forks)
                if worthwhile(values):
                    options.append((QueryTree(query, left, right), values))
                    if first_only:
                        return options
        return self._known.keep(key, options)

    def _joined(self, forks: Forks, after: Mapping[Group, int], cap: int) -> int:
        return self._radius({u: worst_join(fork, after) for u, fork in forks.items()}, cap)

    def _blind(self, group: Group, start: int, stop: int, cap: int) -> int:
        self._search.tick()
        return self._radius({self.grid.texts[p][start:stop]: 0 for p in group}, cap)

    def _radius(self, offsets: dict[Guesses, int], cap: int) -> int:
        if len(offsets) == 1:
            return max(offsets.values())
        key = (tuple(offsets.items()), cap)
        if key in self._radii:
            return self._radii[key]
        return self._radii.keep(key, self.closest.radius(offsets, cap), sum(map(len, offsets)))


def _parts(forks: Forks, label: int) -> list[Group]:
    return [sides[label] for fork in forks.values() for sides in fork.values() if label in sides]
