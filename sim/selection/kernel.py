"""The one loop that selection spends its time in: a row of a matrix against other rows.

Masses are rounded to multiples of 2**-50 before they are added. Such sums are exact in float64,
so they do not depend on the order of addition, the processor, or what was worked out beforehand.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from sim.arrays import Array, Floats, Ints

BLOCK_CELLS = 2**16
"""Enough to spread NumPy's overhead, and few enough to stay in the processor's cache."""
_BLAS_WIDTH = 10_000  # on longer rows OpenBLAS starts threads, which crawl on a busy machine
_LIFT = np.array(4.0)  # from here to 8, floats are 2**-50 apart, so adding it rounds a mass

Product: TypeAlias = Callable[[Array, Array, Array], object]
"""Writes the dot product of each row of the first array with the second into the third."""


class KeptSets(NamedTuple):
    """For a small matrix: every pair's Scheffé set and masses on it, which need no sample."""

    halved_sides: Floats
    masses: Floats


def kept_sets(matrix: Array) -> KeptSets | None:
    if len(matrix) > 64 or len(matrix) * matrix.size > BLOCK_CELLS:
        return None
    halved = np.sign(matrix[:, None] - matrix, dtype=float) / 2
    own = np.matvec(halved, matrix + _LIFT - _LIFT)
    return KeptSets(halved, np.stack([own, -own.T], axis=1))


class Kernel:
    """The rows of a matrix, and the shares E of a sample in its columns."""

    def __init__(self, matrix: Array, shares: Floats, sets: KeptSets | None) -> None:
        self._matrix = self._keys = matrix
        self._lifted = shares + _LIFT
        self._cells = BLOCK_CELLS // 4  # comparing has five arrays of a block's size in use
        self._sets, self._shares = sets, self._lifted - _LIFT
        self._kept: Floats | None = None

    def rank(self) -> None:
        """Replace masses by their ranks in each column, which are quicker to compare."""
        order = self._matrix.argsort(axis=0)
        ordered = np.take_along_axis(self._matrix, order, axis=0)
        self._keys = np.zeros(order.shape, np.min_scalar_type(len(order)))
        np.put_along_axis(self._keys, order[1:], (ordered[1:] > ordered[:-1]).cumsum(axis=0), 0)
        self._kept = np.ascontiguousarray(self._excess(slice(None)))
        self._cells = BLOCK_CELLS

    def compare(self, i: int, rows: Ints, both: bool = True) -> Floats:
        """Return ``H_i(T) - E(T)`` and ``row(T) - E(T)`` for each row, as a 2 x rows array.

        T is the Scheffé set of H_i against that row. Unless ``both``, the second may be left out.
        """
        if sets := self._sets:
            excesses: Floats = sets.masses[i] - sets.halved_sides[i].dot(self._shares)
            return excesses.take(rows, axis=1)
        most = max(1, self._cells // len(self._lifted))
        if len(rows) > most and 4 * len(rows) > 3 * (np.ptp(rows) + 1):
            span = range(rows.min(), rows.max() + 1)  # a few more rows cost less than gathering
            return self._in_blocks(i, span, most, both).take(rows - span.start, axis=1)
        return self._in_blocks(i, rows, most, both)

    def _in_blocks(self, i: int, rows: Ints | range, most: int, both: bool) -> Floats:
        """`compare` in equal blocks of up to ``most`` rows, which share their working arrays."""
        mine, lifted, my_excess, count = self._keys[i], self._lifted, self._excess(i), len(rows)
        step = math.ceil(count / math.ceil(count / most)) if count else 1
        if count > 4 * step:  # NumPy is faster on arrays of one shape
            mine, lifted = np.tile(mine, (step, 1)), np.tile(lifted, (step, 1))
        shape, twice = (step, len(my_excess)), np.empty((1 + both, count))
        excess, sides = np.empty(shape), np.empty(shape)
        above, below = np.empty(shape, bool), np.empty(shape, bool)
        signs, below_as_number = above.view(np.int8), below.view(np.int8)
        with_vector, with_rows = row_products(sides)
        for first in (*range(0, count - step, step), count - step) if count else ():
            part = slice(first, first + step)
            block = slice(rows[first], rows[first] + step) if type(rows) is range else rows[part]
            theirs = self._keys[block]
            if both and self._kept is None:
                np.subtract(np.add(theirs, _LIFT, excess), lifted, excess)
            np.greater(mine, theirs, above)
            np.less(mine, theirs, below)
            sides[...] = np.subtract(signs, below_as_number, signs)  # 1 on T, -1 off it, 0 at ties
            with_vector(sides, my_excess, twice[0, part])
            if both:
                with_rows(
                    sides, excess if self._kept is None else self._kept[block], twice[1, part]
                )
        return twice / 2

    def distance(self, i: int) -> float:
        """Return a row's total variation distance from the sample's shares."""
        return float(np.abs(self._excess(i)).sum()) / 2

    def distances(self, rows: Ints) -> Floats:
        """Return the `distance` of each of these rows."""
        step = max(1, BLOCK_CELLS // len(self._lifted))
        blocks = (rows[at : at + step] for at in range(0, len(rows), step))
        sums = [np.abs(self._excess(block)).sum(axis=1) for block in blocks]
        return np.asarray(np.concatenate(sums) / 2)

    def _excess(self, rows: int | slice | Ints) -> Floats:
        if self._kept is not None:
            return self._kept[rows]
        excess: Floats = self._matrix[rows] + _LIFT
        excess -= self._lifted
        return excess


def row_products(rows: Array) -> tuple[Product, Product]:
    """Return what multiplies such rows by one vector, and what by the rows of another matrix."""
    if rows.shape[1] > _BLAS_WIDTH or not rows.flags.c_contiguous:
        return _without_blas, _without_blas
    return np.matvec, np.vecdot


def _without_blas(rows: Array, others: Array, out: Array) -> None:
    np.einsum("...x,...x", rows, others, out=out)
