"""A proof, from one whole row and the floors, that a hypothesis is good enough."""

import math

from sim.arrays import Floats, Ints
from sim.selection.oracle import Oracle, Pairs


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
        """Let i lead if it can. Its floor must be its score, or it must be sure to win."""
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
