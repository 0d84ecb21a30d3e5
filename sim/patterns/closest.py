"""The closest-string problem: one row of guesses that is near every row of labels."""

from collections.abc import Mapping

import numpy as np

from sim.columns import Ints
from sim.concepts.search import Search
from sim.patterns.blocks import CELLS, Block, Slack, small_sets
from sim.patterns.grid import Guesses, Memo
from sim.patterns.long_blocks import by_integer_program, by_local_search, nearest

Rows = tuple[Guesses, ...]

STEPS_BEFORE_SOLVER = 10_000
"""A depth-first search that needs more hands over to the methods for long blocks."""


def hamming(one: Guesses, other: Guesses) -> int:
    return sum(a != b for a, b in zip(one, other, strict=True))


class Closest:
    """With ``is_goal``, the rows are the whole class and their radius is the search's goal."""

    def __init__(self, search: Search, is_goal: bool = False) -> None:
        self._search, self._is_goal = search, is_goal
        self._nearest: Guesses | None = None
        self._blocks: Memo[Rows, Block] = Memo(CELLS // 8)

    def within(self, rows: Rows, slack: Slack) -> Guesses | None:
        """Return guesses that differ from each row in at most its slack places, if any do."""
        if len(set(rows)) == 1:
            return rows[0] if min(slack) >= 0 else None
        block = self._blocks.get(rows) or self._blocks.keep(
            rows, Block(np.array(rows), small_sets(len(rows), len(rows[0])))
        )
        for steps, found in enumerate(block.walk(slack, self._search)):
            if found:
                return found[0]
            if steps > STEPS_BEFORE_SOLVER + len(rows[0]):
                return self._on_long_block(np.array(rows), slack)
        return None

    def _on_long_block(self, labels: Ints, slack: Slack) -> Guesses | None:
        if found := by_local_search(labels, slack, self._search):
            return found
        if not self._is_goal:
            return by_integer_program(labels, slack, self._search)
        # One optimisation is quicker than a program for each step of a bisection.
        self._nearest = self._nearest or nearest(labels, self._search)
        return self._nearest if ((labels != self._nearest).sum(axis=1) <= slack).all() else None

    def radius(self, offsets: Mapping[Guesses, int], cap: int | None = None) -> int:
        """Return the least, over guesses, of the largest offset plus distance of any row.

        A value above ``cap`` is given as ``cap + 1``.
        """
        rows, low = tuple(offsets), max(offsets.values())
        high = low + len(rows[0]) * (len(rows) > 1)
        if cap is not None:
            high = min(high, cap + 1)
        while low < high:
            middle = (low + high) // 2
            if self.within(rows, tuple(middle - offset for offset in offsets.values())) is None:
                low = middle + 1
            else:
                high = middle
        return high

    def first(self, offsets: Mapping[Guesses, int]) -> Guesses:
        """Return the first guesses in lexicographic order that attain the `radius`."""
        radius = self.radius(offsets)
        rows, slack = tuple(offsets), tuple(radius - offset for offset in offsets.values())
        best = list(self.within(rows, slack) or ())
        for at in range(len(best)):
            if best[at]:
                after_zero = tuple(left - row[at] for left, row in zip(slack, rows, strict=True))
                rest = self.within(tuple(row[at + 1 :] for row in rows), after_zero)
                if rest is not None:
                    best[at:] = [0, *rest]
            slack = tuple(s - (row[at] != best[at]) for s, row in zip(slack, rows, strict=True))
        return tuple(best)
