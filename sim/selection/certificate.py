"""A proof, from one whole row and the floors, that a hypothesis is good enough."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from sim.arrays import Floats, Ints
from sim.selection.oracle import Oracle, Pairs
from sim.selection.task import Choice

WITNESSES = 4096
"""A row is cut to this many if its hypothesis is already known to have the lowest score.

It is then needed only to sharpen the lower bound on OPT.
"""
BATCH = 128
"""Fewer queries than this are not worth a call of their own."""


class Certificate:
    """The lowest-scoring hypothesis whose whole row is known, and what is proved about it.

    The best hypothesis has a floor of at most OPT + e, where e is the sampling error. The
    leader is within ``2 * floor + gap`` of every hypothesis, and so within ``3 OPT + 2 e + gap``
    of the truth, however the rows were picked.
    """

    def __init__(self, oracle: Oracle) -> None:
        self._oracle, self._floors = oracle, oracle.floors
        self.leader = -1
        self._others: Ints | slice = slice(None)
        self._apart: Floats | float = math.inf

    def row(self, i: int) -> Pairs:
        """Query i's whole row, and let it lead if it can."""
        pairs = self._oracle.row(i)
        self.offer(i, slice(None), pairs.apart)
        return pairs

    def offer(self, i: int, others: Ints | slice, apart: Floats) -> None:
        """Let i lead if it can. Its floor must be its score, or its score known to be lowest."""
        floor = self._floors.item
        if self.leader < 0 or (floor(i), i) < (floor(self.leader), self.leader):
            self.leader, self._others, self._apart = i, others, apart

    def obstacle(self) -> tuple[int, float]:
        """Return the hypothesis that keeps the gap open, and the gap."""
        gaps = -2 * self._floors
        gaps[self._others] += self._apart
        worst = int(gaps.argmax())
        return worst, max(0.0, float(gaps[worst]))

    def gap(self) -> float:
        return self.obstacle()[1]

    def exact(self) -> bool:
        """Say whether no score can be lower than the leader's."""
        return int(self._floors.argmin()) == self.leader

    def room(self) -> float:
        """Return how far below the leader's score another could still be."""
        return float(self._floors[self.leader] - self._floors.min())

    def choice(self, gap: float, rounds: int | None = None) -> Choice:
        return Choice(self.leader, gap, self.exact(), rounds, "certificate")

    def visits(self, first: int | None = None) -> Iterator[int]:
        """Query rows until the leader is exact, and yield the count of them after each.

        They take turns: the most promising hypothesis, its worst witness, and the obstacle.
        """
        oracle, floors = self._oracle, self._floors
        unvisited, put_off = np.ones(oracle.n, dtype=bool), set[int]()

        def visit(i: int) -> int:
            """Query i's row, and return its worst witness, or i if that has been visited.

            Once, it may stop after meeting those that could still win, and leave i unvisited.
            """
            # Neither a visited hypothesis nor a beaten one can widen the gap.
            unvisited[i] = False
            others, worst = unvisited.nonzero()[0], i
            if len(others) > WITNESSES and np.count_nonzero(floors <= oracle.ceiling(i)) == 1:
                others = others[:: 1 + len(others) // WITNESSES]
            lowest = floors.item(self.leader) if self.leader >= 0 else math.inf
            rivals, beaten = _batches(others, floors, lowest)
            floor, pairs = floors.item(i), oracle.charged(i, rivals, len(rivals))
            if floors.item(i) > floor:
                worst = rivals.item(pairs.mine.argmax())
            cheap_so_far = 8 * len(rivals) < len(others) and i not in put_off
            if cheap_so_far and lowest >= floors.item(i) > floors.min():
                put_off.add(i)  # a rival now looks better, and may well spare it the rest
                unvisited[i] = True
                return worst
            for batch in beaten:
                if (floor := floors.item(i)) > lowest:  # it cannot win, and nor can these
                    break
                if (seen := oracle.seen_by(i, batch)).max() > floor:
                    worst = batch.item(seen.argmax())
            self.offer(i, rivals, pairs.apart)
            return worst

        hopeful, rows = int(floors.argmin()) if first is None else first, itertools.count(1)
        while hopeful != self.leader:
            witness = visit(hopeful)
            yield next(rows)
            if unvisited[witness]:
                visit(witness)
                yield next(rows)
            if unvisited[obstacle := self.obstacle()[0]]:
                visit(obstacle)
                yield next(rows)
            hopeful = int(floors.argmin())  # unvisited, unless it is the leader


def _batches(others: Ints, floors: Floats, lowest: float) -> tuple[Ints, list[Ints]]:
    """Split a row into those that could still beat the lowest score, and batches of the rest."""
    if len(others) <= BATCH:
        return others, []
    beaten = floors.take(others) > lowest
    rest = others.compress(beaten)  # compress is quicker than a mask
    batches, start, end = [], 0, BATCH
    while start < len(rest):
        batches.append(rest[start:end])
        start, end = end, 4 * end
    return others.compress(~beaten), batches
