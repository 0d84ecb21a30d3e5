"""Choosing claims, and sharing their experiments out over the cores."""

from collections.abc import Iterable

from sim.calls import remembered
from sim.engine.randomness import chosen_seed
from sim.errors import InputError, unknown
from sim.experiments.paper.verification.claim import Claim, judge
from sim.experiments.studies.backends import worker_count
from sim.experiments.studies.progress import progress_bar
from sim.results.verdicts import Verification

WORTH_A_WORKER = 6
"""Starting a process takes about as long as this many claims."""


@remembered
def verify(
    seed: int | None = None, workers: int | None = 1, *, claims: str | Iterable[str] | None = None
) -> Verification:
    """Check claims by experiment. The result is true if every verdict is the documented one.

    Parameters
    ----------
    seed
        A claim's numbers depend on this alone, whichever others run and wherever.
    workers
        Processes on this machine; ``None`` for one on each core.
    claims
        Names of claims or groups; by default all. ``"delay"`` takes in every ``"delay-..."``.

    >>> result = verify(seed=1, claims="delay-pause")
    >>> row = result["delay-pause"]
    >>> result.ok, row.predicted, row.measured, row.verdict, row.expected
    (True, 11, 45.0, 'fails', 'fails')
    """
    from joblib import Parallel, delayed

    seed, chosen = chosen_seed(seed), _choose(claims)
    processes = max(1, min(worker_count(workers), len(chosen) // WORTH_A_WORKER))
    pool = Parallel(processes, "loky", return_as="generator", batch_size=1)
    verdicts = []
    with progress_bar("Claims", len(chosen)) as advance:
        for verdict in pool(delayed(judge)(group, claim, seed) for group, claim in chosen):
            verdicts.append(verdict)
            advance(1)
    return Verification(tuple(verdicts), seed)


def catalogue() -> dict[str, list[Claim]]:
    """Return the claims by group. They are loaded late, as most programs never need them."""
    from sim.experiments.paper.verification import (
        audits,
        discrete,
        loop,
        routines,
        selectors,
        snapshots,
    )

    return {
        "snapshots": snapshots.PAPER,
        "patterns": discrete.CLAIMS,
        "selection": selectors.PAPER + routines.CLAIMS,
        "classical": selectors.CLASSICAL,
        "extensions": snapshots.EXTENSIONS + selectors.EXTENSIONS + loop.CLAIMS + audits.CLAIMS,
    }


def _choose(names: str | Iterable[str] | None) -> list[tuple[str, Claim]]:
    groups = catalogue()
    everything = [(group, claim) for group, claims in groups.items() for claim in claims]
    if names is None:
        return everything
    wanted: set[str] = set()
    for name in [names] if isinstance(names, str) else names:
        start = f"{name}-".lower()
        found = {
            claim.name
            for group, claim in everything
            if start == f"{group}-" or f"{claim.name}-".startswith(start)
        }
        if not found:
            raise unknown("claim", name, [*groups, *(claim.name for _, claim in everything)])
        wanted |= found
    if not wanted:
        raise InputError("The list of claims is empty. Name one, or pass None for all.")
    return [(group, claim) for group, claim in everything if claim.name in wanted]
