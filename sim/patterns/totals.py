"""A lower bound for the query game: the fewest mistakes summed over a group's patterns.

A sum needs no count for each pattern, so it comes from a small dynamic program. No learner can
keep every pattern within its slack if the slacks add up to less.
"""

import numpy as np

from sim.arrays import Floats
from sim.concepts.search import Search
from sim.patterns.depth_first import minorities
from sim.patterns.grid import Grid, Group, Memo

DEPTH = 2
"""With more queries left than this, the bound costs more than it saves, so 0 is used."""
CELLS = 2**21


class Totals:
    def __init__(self, grid: Grid, queries: int, search: Search) -> None:
        self._grid, self._search = grid, search
        self._known: Memo[tuple[Group, int], Floats] = Memo(grid.rounds + len(grid.everyone))
        answers = [
            (round, part)
            for round in range(grid.rounds if queries else 0)
            for part in grid.answers(grid.everyone, round).values()
            if len(part) > 1
        ]
        affordable = len(answers) * (grid.rounds + len(grid.everyone)) <= CELLS
        self._depth = DEPTH if affordable else 0
        answers = answers if affordable else []
        self._rounds = np.array([round for round, _ in answers], dtype=int)
        self._afterwards = np.arange(grid.rounds) > self._rounds[:, None]
        self._members = np.zeros((len(answers), len(grid.everyone)))
        for members, (_, part) in zip(self._members, answers, strict=True):
            members[list(part)] = 1

    def least(self, group: Group, queries: int) -> Floats:
        """Return the bound from each round on, with a last entry of 0 for the end."""
        if queries > self._depth or len(group) == 1:
            return np.zeros(self._grid.rounds + 1)
        known = self._known.get((group, queries))
        if known is not None:
            return known
        if queries:
            backwards = np.append(self.change(group, queries), 0)[::-1]
            least = self.least(group, 0) + np.minimum.accumulate(backwards)[::-1]
        else:
            ones = self._grid.block(group, 0, self._grid.rounds).sum(axis=0)
            least = np.zeros(len(ones) + 1)
            least[-2::-1] = np.minimum(ones, len(group) - ones)[::-1].cumsum()
        return self._known.keep((group, queries), least)

    def change(self, group: Group, queries: int) -> Floats:
        """Return what making the next query in each round adds to the bound without queries."""
        grid = self._grid
        self._search.tick()
        if queries - 1 > self._depth:
            after = np.zeros(grid.rounds)
        elif queries == 1 and self._depth:
            fewest = minorities(self._members[:, list(group)], grid.block(group, 0, grid.rounds))
            each = np.einsum("ij,ij->i", fewest, self._afterwards)
            after = np.bincount(self._rounds, each, grid.rounds).astype(float)
        else:
            after = np.zeros(grid.rounds)
            for round in range(grid.rounds):
                for part in grid.answers(group, round).values():
                    after[round] += self.least(part, queries - 1)[round + 1]
                self._search.tick()
        return after - self.least(group, 0)[1:]
