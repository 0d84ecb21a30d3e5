"""A proof, from one whole row and the floors, that a hypothesis is good enough."""

import math

import numpy as np

from sim.columns import Floats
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
        self._apart: Floats = np.full(oracle.n, math.inf)

    def row(self, i: int) -> Pairs:
        """Query i's whole row, and let it lead if it can."""
        pairs = self._oracle.row(i)
        self.offer(i, pairs.apart)
        return pairs

    def offer(self, i: int, apart: Floats) -> None:
        """Let i lead if it can. Its floor must have reached its score."""
        if self.leader < 0 or (self._floors[i], i) < (self._floors[self.leader], self.leader):
            self.leader, self._apart = i, apart

    def obstacle(self) -> tuple[int, float]:
        """Return the hypothesis that keeps the gap open, and the gap."""
        gaps = self._apart - 2 * self._floors
        worst = int(gaps.argmax())
        return worst, max(0.0, float(gaps[worst]))

    def gap(self) -> float:
        return self.obstacle()[1]

    def exact(self) -> bool:
        """Say whether no score can be lower than the leader's."""
        return int(self._floors.argmin()) == self.leader
