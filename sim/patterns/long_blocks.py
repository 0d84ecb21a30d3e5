"""Guesses within each row's slack, where a depth-first search is too slow."""

from threading import Thread
from typing import Any

import numpy as np

from sim.columns import Ints
from sim.concepts.search import Search
from sim.errors import SimError
from sim.patterns.blocks import Slack
from sim.patterns.grid import Guesses

FLIPS = 3_000


def by_local_search(labels: Ints, slack: Slack, search: Search) -> Guesses | None:
    """Flip one guess at a time, not undoing recent flips. ``None`` proves nothing."""
    guesses = (labels.mean(axis=0) > 0.5).astype(int)
    wrong = labels != guesses
    excess = wrong.sum(axis=1) - slack
    effects = np.ascontiguousarray(1 - 2 * wrong.T)
    barred_until = np.zeros(len(guesses))
    for step in range(FLIPS):
        if excess.max() <= 0:
            return tuple(guesses.tolist())
        search.tick()
        over = np.maximum(excess + 1 + effects, 0)
        at = np.where(barred_until > step, np.inf, (over * over).sum(axis=1)).argmin()
        excess += effects[at]
        effects[at] *= -1
        guesses[at] ^= 1
        barred_until[at] = step + 3 + step % 7
    return None


def by_integer_program(labels: Ints, slack: Slack, search: Search) -> Guesses | None:
    """``None`` proves that there are no such guesses."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    # Rounds with the same labels are interchangeable: the unknown is how many of them get a 1.
    kinds, kind_of, counts = np.unique(labels, axis=1, return_inverse=True, return_counts=True)
    # The last unknown is slack to spare. Asking for more of it guides the solver, which the wide
    # gap stops at its first solution.
    terms = np.column_stack([1 - 2 * kinds, np.ones(len(labels))])
    results: list[Any] = []

    def solve() -> None:
        result = milp(
            np.append(np.zeros(len(counts)), -1),
            integrality=np.ones(len(counts) + 1, dtype=int),
            bounds=Bounds(0, np.append(counts, labels.shape[1])),
            constraints=LinearConstraint(terms, ub=np.subtract(slack, labels.sum(axis=1))),
            options={"time_limit": search.remaining, "mip_rel_gap": np.inf},
        )
        results.append(result)

    # The solver takes no callback, so this thread stays free for progress and for Ctrl-C.
    solver = Thread(target=solve, daemon=True)
    solver.start()
    while solver.is_alive():
        solver.join(0.1)
        if search.remaining > 0.1:
            search.tick()
    (result,) = results
    if result.status == 2:  # infeasible
        return None
    if result.x is None:
        raise search.stopped() if result.status == 1 else SimError(result.message)
    guesses = np.zeros(labels.shape[1], dtype=int)
    for kind, count in enumerate(np.rint(result.x[:-1]).astype(int)):
        guesses[np.flatnonzero(kind_of == kind)[:count]] = 1
    return tuple(guesses.tolist())
