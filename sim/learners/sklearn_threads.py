"""A run makes many small fits, between which idle BLAS and OpenMP threads would spin."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

from sim.columns import Array

FEWEST_VALUES_FOR_THREADS = 1_000_000


def threads_for(x: Array) -> AbstractContextManager[Any]:
    """Keep the numerical libraries to one thread while they work on a small table."""
    return _pools().limit(limits=1) if x.size < FEWEST_VALUES_FOR_THREADS else nullcontext()


@cache  # finding the libraries takes longer than a small fit
def _pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
