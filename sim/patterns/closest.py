"""The closest-string problem: one row of guesses that is near every row of labels."""

from collections.abc import Mapping

import numpy as np

from sim.columns import Ints
from sim.concepts.search import Search
from sim.patterns.blocks import Block, Slack, small_sets
from sim.patterns.grid import Guesses, Memo
from sim.patterns.long_blocks import by_integer_program, by_local_search, hardest_mixture, nearest

Rows = tuple[Guesses, ...]

PLAIN_STEPS, WEIGHTED_STEPS = 150, 1_000
"""A depth-first search that needs more hands over to a method that costs more to set up."""


def hamming(one: Guesses, other: Guesses) -> int:
    return sum(a != b for a, b in zip(one, other, strict=True))


class Closest:
    """With ``is_goal``, the rows are the whole class and their radius is the search's goal."""

    def __init__(self, search: Search, is_goal: bool = False) -> None:
        self._search, self._is_goal = search, is_goal
        self._nearest: Guesses | None = None
        self._blocks: Memo[Rows, Block] = Memo(100)

    def within(self, rows: Rows, slack: Slack) -> Guesses | None:
        """Return guesses that differ from each row in at most its slack places, if any do."""
        if len(set(rows)) == 1:
            return rows[0] if min(slack) >= 0 else None
        if (block := self._blocks.get(rows)) is None:
            block = Block(np.array(rows), small_sets(len(rows), len(rows[0])))
            self._blocks.keep(rows, block, block.size)
        for steps, found in enumerate(block.walk(slack, self._search)):
            if found:
                return found[0]
            if steps > PLAIN_STEPS + len(rows[0]):
                return self._with_weights(np.array(rows), slack)
        return None

    def _with_weights(self, labels: Ints, slack: Slack) -> Guesses | None:
        """Search again under a weighted constraint, with the rounds that it settles first."""
        weights = hardest_mixture(labels, slack, self._search)
        order = np.argsort(-np.abs(weights @ (2 * labels - 1)), kind="stable")
        block = Block(labels[:, order], np.vstack([small_sets(*labels.shape), weights]))
        for steps, found in enumerate(block.walk(slack, self._search)):
            if found:
                return tuple(found[0][at] for at in order.argsort())
            if steps > WEIGHTED_STEPS + len(order):
                return self._on_long_block(labels, slack)
        return None

    def _on_long_block(self, labels: Ints, slack: Slack) -> Guesses | None:
        if not self._nearest and (found := by_local_search(labels, slack, self._search)):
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
