"""The default selector: the minimum-distance estimate, from as few rows as prove it."""

from collections.abc import Iterator

import numpy as np

from sim.selection.certificate import Certificate
from sim.selection.oracle import Oracle
from sim.selection.task import Choice, Task

EXACT_ROWS = 48
"""How many rows go into finding the exact estimate before a certified one will do."""
WITNESSES = 4096
"""The most that a sure winner meets. They only sharpen the lower bound on OPT."""


def lazy(oracle: Oracle, task: Task) -> Choice:
    """Visit rows until the estimate is exact, or certified, or the budget allows no more."""
    proof = Certificate(oracle)
    for rows, _ in enumerate(_visits(oracle, proof), start=1):
        if proof.exact():
            break
        next_row = (oracle.n - rows - 1) * oracle.query_cost
        spent = oracle.operations + next_row > task.budget
        if spent or (rows >= EXACT_ROWS and proof.gap() <= task.epsilon / 2):
            return Choice(proof.leader, proof.gap())
    return Choice(proof.leader, exact=True)


def _sure_to_win(oracle: Oracle, i: int) -> bool:
    """Say whether i's score, whatever it is, must be below every other floor."""
    return int(np.count_nonzero(oracle.floors <= oracle.ceiling(i))) == 1


def _visits(oracle: Oracle, proof: Certificate) -> Iterator[int]:
    """Take turns: the most promising hypothesis, its worst witness, the certificate's obstacle."""
    unvisited = np.ones(oracle.n, dtype=bool)

    def visit(i: int) -> int:
        """Complete i's row, and return its worst witness, or i if that has been visited."""
        # Pairs with visited hypotheses are in the floors already, and cannot widen the gap.
        unvisited[i] = False
        others, floor = unvisited.nonzero()[0], oracle.floors.item(i)
        if len(others) > WITNESSES and _sure_to_win(oracle, i):
            others = others[:: 1 + len(others) // WITNESSES]
        pairs = oracle.charged(i, others, len(others))
        proof.offer(i, others, pairs.apart)
        return others.item(pairs.mine.argmax()) if oracle.floors.item(i) > floor else i

    while True:
        hopeful = int(oracle.floors.argmin())  # unvisited, or the leader would be exact
        witness = visit(hopeful)
        yield hopeful
        if unvisited[witness]:
            visit(witness)
            yield witness
        obstacle, _ = proof.obstacle()
        if unvisited[obstacle]:
            visit(obstacle)
            yield obstacle
