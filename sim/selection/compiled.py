"""The kernel's loop under Numba, which is loaded once a process has enough work to repay it."""

import numba
import numpy as np

from sim.columns import Array, Floats, Ints
from sim.selection.kernel import excess

_excess = numba.njit(excess, inline="always")


# The terms are whole numbers, so adding them in any order gives the same bits.
@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "nsz", "nnan"})
def add_excesses(mine: Floats, matrix: Array, rows: Ints, seen: Floats, sums: Floats) -> None:
    for k in range(len(rows)):
        row = matrix[rows[k]]
        my_total = their_total = 0.0
        for x in range(len(mine)):
            theirs = numba.float64(row[x])
            side = np.sign(mine[x] - theirs)
            my_total += side * _excess(mine[x], seen[x])
            their_total += side * _excess(theirs, seen[x])
        sums[0, k], sums[1, k] = my_total, their_total
