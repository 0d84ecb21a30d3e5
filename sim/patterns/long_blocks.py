"""Guesses within each row's slack, where a depth-first search is too slow."""

from threading import Thread
from typing import Any

import numpy as np

from sim.columns import Floats, Ints
from sim.concepts.search import Search
from sim.errors import SimError
from sim.patterns.blocks import Slack
from sim.patterns.grid import Guesses

REWEIGHTINGS = 80
FLIPS = 3_000
_OUT_OF_TIME, _INFEASIBLE = 1, 2


def hardest_mixture(labels: Ints, slack: Slack, search: Search) -> Floats:
    """Return whole weights for the rows, under which their slack barely covers their minorities.

    Any weights give a valid constraint. These approach the dual of the linear relaxation.
    """
    signs, spare = 2.0 * labels - 1, np.array(slack) - labels.shape[1] / 2
    weights = np.full(len(labels), 1 / len(labels))
    best, least_room = weights, np.inf
    for step in range(REWEIGHTINGS):
        search.tick()
        votes = weights @ signs
        if (room := weights @ spare + np.abs(votes).sum() / 2) < least_room:
            best, least_room = weights, room
        left = spare + signs @ np.tanh(votes * (8 + step / 4)) / 2
        weights = weights * np.exp(np.maximum(left.min() - left, -30) / (8 + step / 2))
        weights /= weights.sum()
    return np.array(np.rint(1000 * best), dtype=float)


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
    # Minimising the excess guides the solver, and the wide gap stops it at its first solution.
    result, guesses = _least_excess(labels, slack, search, most=0, gap=np.inf)
    if guesses is None and result.status == _OUT_OF_TIME:
        raise search.stopped()
    return guesses


def nearest(labels: Ints, search: Search) -> Guesses:
    """Return guesses at the least distance from the farthest row, which is the search's goal."""
    result, guesses = _least_excess(labels, (0,) * len(labels), search, most=np.inf, gap=0)
    if guesses is not None:
        search.lower = max(search.lower, int(np.ceil(max(result.mip_dual_bound, 0) - 1e-6)))
        search.upper = min(search.upper, int((labels != guesses).sum(axis=1).max()))
    if guesses is None or not result.success:
        raise search.stopped()
    return guesses


def _least_excess(
    labels: Ints, slack: Slack, search: Search, most: float, gap: float
) -> tuple[Any, Guesses | None]:
    """Minimise the largest excess of a row's distance over its slack."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    # Rounds with the same labels are interchangeable: the unknown is how many of them get a 1.
    kinds, kind_of, counts = np.unique(labels, axis=1, return_inverse=True, return_counts=True)
    terms = np.column_stack([1 - 2 * kinds, -np.ones(len(labels))])
    zeros, results = np.zeros(len(counts)), []

    def solve() -> None:
        result = milp(
            np.append(zeros, 1),
            integrality=np.ones(len(counts) + 1, dtype=int),
            bounds=Bounds(np.append(zeros, -max(slack)), np.append(counts, most)),
            constraints=LinearConstraint(terms, ub=np.subtract(slack, labels.sum(axis=1))),
            options={"time_limit": search.remaining, "mip_rel_gap": gap},
        )
        results.append(result)

    # The solver takes no callback, so this thread stays free for progress and for Ctrl-C.
    solver = Thread(target=solve, daemon=True)
    solver.start()
    while solver.is_alive():
        if search.remaining > 0.1:
            search.tick()
        solver.join(0.1)
    (result,) = results
    if result.x is None:
        if result.status not in (_OUT_OF_TIME, _INFEASIBLE):
            raise SimError(f"The integer program failed: {result.message}")
        return result, None
    guesses = np.zeros(labels.shape[1], dtype=int)
    for kind, count in enumerate(np.rint(result.x[:-1]).astype(int)):
        guesses[np.flatnonzero(kind_of == kind)[:count]] = 1
    return result, tuple(guesses.tolist())
