"""A run makes many small fits and predictions, so what each call costs beside its work matters."""

from functools import cache
from typing import Any

import numpy as np

FEWEST_VALUES_FOR_THREADS = 1_000_000
"""Between calls on smaller tables, idle BLAS and OpenMP threads would spin."""


def call(model: Any, method: str, x: Any, *y: Any, **options: Any) -> Any:
    """Call ``fit``, ``partial_fit`` or ``predict``."""
    run = getattr(model, method)
    if _needs_no_checks(model, x):
        return run(x.astype(np.float32), *y, check_input=False)
    if x.size >= FEWEST_VALUES_FOR_THREADS:
        return run(x, *y, **options)
    with _pools().limit(limits=1):
        return run(x, *y, **options)


def _needs_no_checks(model: Any, x: Any) -> bool:
    """A small tree spends most of its time on checks, which finite numbers would pass."""
    return (
        type(model).__module__ == "sklearn.tree._classes"
        and model.criterion != "poisson"  # for which the labels are checked too
        and isinstance(x, np.ndarray)
        and x.dtype.kind in "biuf"
        and bool((np.abs(x) < np.finfo(np.float32).max).all())
    )


@cache  # finding the libraries takes longer than a small fit
def _pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
