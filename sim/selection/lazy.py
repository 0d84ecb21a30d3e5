"""The default selector: the minimum-distance estimate, from as few rows as prove it."""

import math

from sim.selection.certificate import Certificate
from sim.selection.oracle import Oracle
from sim.selection.task import Choice, Task

EXACT_ROWS = 48
"""After this many rows' worth of queries, a certified choice will do for the exact estimate."""
WORTH_A_SCAN = 64
"""Among fewer hypotheses, looking for a promising one takes longer than a wasted row."""


def lazy(oracle: Oracle, task: Task) -> Choice:
    """Visit rows until the estimate is exact, or certified, or the budget allows no more."""

    def affordable(rows_done: int) -> bool:
        return oracle.operations + (oracle.n - rows_done - 1) * oracle.query_cost <= task.budget

    first = oracle.promising() if oracle.n > WORTH_A_SCAN or task.budget < math.inf else 0
    if not affordable(0) and (ceiling := oracle.ceiling(first)) < math.inf:
        return Choice(first, ceiling, decided_by="budget")  # no score exceeds its ceiling
    proof = Certificate(oracle)
    for rows in proof.visits(first):
        if proof.exact():
            break
        effort = max(oracle.pair_queries / oracle.n, rows / 8)  # a short row takes time too
        near_enough = task.tolerance and proof.room() <= task.tolerance
        if near_enough or (effort >= EXACT_ROWS and proof.gap() <= task.epsilon / 2):
            return proof.choice(proof.gap())
        if not affordable(rows):
            return Choice(proof.leader, proof.gap(), decided_by="budget")
    return Choice(proof.leader, exact=True)
