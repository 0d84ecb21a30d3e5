"""`select`."""

from typing import Any

from numpy.typing import ArrayLike

from sim.selection.matrix import Matrix
from sim.selection.result import Selection
from sim.selection.selector import Selector


def select(
    hypotheses: Any,
    samples: ArrayLike | None = None,
    method: str = "auto",
    *,
    counts: ArrayLike | None = None,
    seed: int = 0,
    **settings: Any,
) -> Selection:
    """Choose the hypothesis that is about as near the source of the samples as any."""
    library = Matrix(hypotheses)
    return Selector(library, method, **settings).select(library.oracle(samples, counts), seed)
