"""The one loop that selection spends its time in: a distribution against rows of a matrix.

Masses are rounded to whole ticks before they are added. Such sums are exact in float64, so
they do not depend on the order of addition, the processor, or whether the loop is compiled.
"""

from typing import Any

import numpy as np

from sim.columns import Array, Floats, Ints

TICKS = 2.0**50
"""Ticks in a mass of 1. Sums stay below 2**53."""

BLOCK_CELLS = 16_384
"""Temporaries of this size stay in the processor's cache."""

_COMPILE_AFTER_CELLS = 150_000_000  # what NumPy gets through while Numba would be loading
_CALL_CELLS = 2_000  # NumPy's overhead for one call
_cells_done = 0


def excess(mass: Any, seen: Any) -> Any:
    """Return by how many ticks a mass exceeds the sample's, for numbers and arrays alike."""
    return np.rint(mass * TICKS) - seen


def compare(mine: Floats, matrix: Array, rows: Ints, seen: Floats) -> Floats:
    """Return ``mine(T) - E(T)`` and ``row(T) - E(T)`` for each row, as a 2 x rows array.

    T is the Scheffé set of ``mine`` against that row, and ``seen`` is E in ticks.
    """
    global _cells_done
    _cells_done += len(rows) * len(mine) + _CALL_CELLS
    sums = np.empty((2, len(rows)))
    if _cells_done > _COMPILE_AFTER_CELLS:
        from sim.selection.compiled import add_excesses

        add_excesses(mine, matrix, rows, seen, sums)
    else:
        my_excess = excess(mine, seen)
        for block in blocks(len(rows), len(mine)):
            theirs = matrix[rows[block]]
            sides = np.sign(mine - theirs)
            np.vecdot(sides, my_excess, out=sums[0, block])
            np.vecdot(sides, excess(theirs, seen), out=sums[1, block])
    sums /= 2 * TICKS
    return sums


def blocks(rows: int, width: int, cells: int = BLOCK_CELLS) -> list[slice]:
    """Cut a matrix's rows into runs of about this many cells."""
    step = max(1, cells // width)
    return [slice(first, first + step) for first in range(0, rows, step)]
