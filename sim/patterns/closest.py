"""The closest-string problem: one row of guesses that is near every row of labels."""

from collections.abc import Mapping

import numpy as np

from sim.concepts.search import Search
from sim.patterns.branch_and_bound import LongBlock
from sim.patterns.depth_first import Block, Slack, small_sets
from sim.patterns.grid import Guesses, Memo

Rows = tuple[Guesses, ...]

SHORT_CELLS, SHORT_STEPS = 1_000, 40
"""Past this size or this many steps, depth-first search gives way to branch and bound."""


def hamming(one: Guesses, other: Guesses) -> int:
    return sum(a != b for a, b in zip(one, other, strict=True))


class Closest:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._blocks: Memo[Rows, Block] = Memo(100)
        self._long_blocks: Memo[Rows, LongBlock] = Memo(100)

    def within(self, rows: Rows, slack: Slack) -> Guesses | None:
        """Return guesses that differ from each row in at most its slack places, if any do."""
        if len(set(rows)) == 1:
            return rows[0] if min(slack) >= 0 else None
        if len(rows) * len(rows[0]) > SHORT_CELLS:
            return self._by_branching(rows, slack)
        if (block := self._blocks.get(rows)) is None:
            block = Block(np.array(rows), small_sets(len(rows), len(rows[0])))
            self._blocks.keep(rows, block, block.size)
        for steps, found in enumerate(block.walk(slack, self._search)):
            if found:
                return found[0]
            if steps > SHORT_STEPS + len(rows[0]):
                return self._by_branching(rows, slack)
        return None

    def _by_branching(self, rows: Rows, slack: Slack) -> Guesses | None:
        if (block := self._long_blocks.get(rows)) is None:
            block = LongBlock(np.array(rows), self._search)
            self._long_blocks.keep(rows, block, block.size)
        return block.within(slack)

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
        if len(offsets) == 1:
            return next(iter(offsets))
        radius = self.radius(offsets)
        rows, slack = tuple(offsets), tuple(radius - offset for offset in offsets.values())
        best = list(self.within(rows, slack) or ())
        for at in range(len(best)):
            self._search.tick()
            if best[at]:
                after_zero = tuple(left - row[at] for left, row in zip(slack, rows, strict=True))
                rest = self.within(tuple(row[at + 1 :] for row in rows), after_zero)
                if rest is not None:
                    best[at:] = [0, *rest]
            slack = tuple(s - (row[at] != best[at]) for s, row in zip(slack, rows, strict=True))
        return tuple(best)
