"""The default selector: the minimum-distance estimate, from as few rows as prove it."""

import math
from collections.abc import Iterator

import numpy as np

from sim.columns import Floats
from sim.selection.oracle import Oracle
from sim.selection.task import Choice, Task

EXACT_ROWS = 48
"""How many rows go into finding the exact estimate before a certified one will do."""


class Certificate:
    """The lowest-scoring hypothesis whose whole row is known, and what is proved about it.

    The best hypothesis j has a floor of at most OPT + e, where e is the sampling error. The
    leader is within ``2 * floor + gap`` of every j, and so within ``3 OPT + 2 e + gap`` of the
    truth, however the rows were picked.
    """

    def __init__(self, oracle: Oracle) -> None:
        self._floors = oracle.floors
        self.leader = -1
        self._apart: Floats = np.full(oracle.n, math.inf)

    def leads(self, i: int) -> bool:
        """Say whether i, whose floor has reached its score, beats the leader."""
        return self.leader < 0 or (self._floors[i], i) < (self._floors[self.leader], self.leader)

    def promote(self, i: int, apart: Floats) -> None:
        self.leader, self._apart = i, apart

    def obstacle(self) -> tuple[int, float]:
        """Return the hypothesis that keeps the gap open, and the gap."""
        gaps = self._apart - 2 * self._floors
        worst = int(gaps.argmax())
        return worst, max(0.0, float(gaps[worst]))

    def exact(self) -> bool:
        """Say whether no score can be lower than the leader's."""
        return int(self._floors.argmin()) == self.leader


def lazy(oracle: Oracle, task: Task) -> Choice:
    """Visit rows until the estimate is exact, or certified, or the budget allows no more."""
    proof = Certificate(oracle)
    slack = task.epsilon / 2
    for rows, _ in enumerate(_visits(oracle, proof), start=1):
        if proof.exact():
            break
        next_row = (oracle.n - rows - 1) * oracle.query_cost
        spent = oracle.operations + next_row > task.budget
        if spent or (rows >= EXACT_ROWS and proof.obstacle()[1] <= slack):
            return Choice(proof.leader, proof.obstacle()[1], rounds=rows)
    return Choice(proof.leader, exact=True, rounds=rows)


def _visits(oracle: Oracle, proof: Certificate) -> Iterator[int]:
    """Take turns: the most promising hypothesis, its worst witness, the certificate's obstacle."""
    unvisited = np.ones(oracle.n, dtype=bool)

    def visit(i: int) -> int:
        # Pairs with visited hypotheses are in the floors already, and cannot widen the gap.
        unvisited[i] = False
        others = unvisited.nonzero()[0]
        floor = oracle.floors[i]
        pairs = oracle.pairs(i, others)
        if proof.leads(i):
            apart = np.zeros(oracle.n)
            apart[others] = pairs.apart
            proof.promote(i, apart)
        return int(others[pairs.mine.argmax()]) if oracle.floors[i] > floor else i

    while True:
        hopeful = int(oracle.floors.argmin())  # unvisited, or the leader would be exact
        witness = visit(hopeful)
        yield hopeful
        if unvisited[witness]:
            visit(witness)
            yield witness
        obstacle, gap = proof.obstacle()
        if gap > 0 and unvisited[obstacle]:
            visit(obstacle)
            yield obstacle
