"""The one loop that selection spends its time in: a row of a matrix against other rows.

Masses are rounded to multiples of 2**-50 before they are added. Such sums are exact in float64,
so they do not depend on the order of addition, the processor, or what was worked out beforehand.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.arrays import Array, Floats, Ints

BLOCK_CELLS = 2**16
"""Enough to spread NumPy's overhead, and few enough to stay in the processor's cache."""
_BLAS_WIDTH = 10_000  # on longer rows OpenBLAS starts threads, which crawl on a busy machine
_LIFT = np.float64(4)  # from here to 8, floats are 2**-50 apart, so adding it rounds a mass


class KeptSets(NamedTuple):
    """For a small matrix: every pair's Scheffé set and masses on it, which need no sample."""

    halved_sides: Floats
    masses: Floats


def kept_sets(matrix: Array) -> KeptSets | None:
    if len(matrix) > 64 or len(matrix) * matrix.size > BLOCK_CELLS:
        return None
    halved = _sides(matrix[:, None], matrix) / 2
    own = np.matvec(halved, matrix + _LIFT - _LIFT)
    return KeptSets(halved, np.stack([own, -own.T], axis=1))


class Kernel:
    """The rows of a matrix, and the shares E of a sample in its columns."""

    def __init__(self, matrix: Array, shares: Floats, sets: KeptSets | None) -> None:
        self._matrix = self._keys = matrix
        self._lifted, self._step = shares + _LIFT, max(1, BLOCK_CELLS // len(shares))
        self._sets, self._shares = sets, self._lifted - _LIFT
        self._kept: Floats | None = None

    def rank(self) -> None:
        """Replace masses by their ranks in each column, which are quicker to compare."""
        order = self._matrix.argsort(axis=0)
        ordered = np.take_along_axis(self._matrix, order, axis=0)
        self._keys = np.zeros(order.shape, np.min_scalar_type(len(order)))
        np.put_along_axis(self._keys, order[1:], (ordered[1:] > ordered[:-1]).cumsum(axis=0), 0)
        self._kept = np.ascontiguousarray(self._excess(slice(None)))

    def compare(self, i: int, rows: Ints) -> Floats:
        """Return ``H_i(T) - E(T)`` and ``row(T) - E(T)`` for each row, as a 2 x rows array.

        T is the Scheffé set of H_i against that row.
        """
        if sets := self._sets:
            excesses: Floats = sets.masses[i] - sets.halved_sides[i].dot(self._shares)
            return excesses.take(rows, axis=1)
        mine, my_excess = self._keys[i], self._excess(i)
        if len(rows) <= self._step:
            return _sums(_sides(mine, self._keys[rows]), my_excess, self._excess(rows))
        # NumPy is faster on arrays of one shape, and on rows that it need not gather.
        tiled, low, high = np.tile(mine, (self._step, 1)), rows.min(), rows.max() + 1
        dense = 4 * len(rows) > 3 * (high - low)
        span = (slice(at, at + self._step) for at in range(low, high, self._step))
        parts = []
        for block in span if dense else self._blocks(rows):
            excess = self._excess(block)
            sides = _sides(tiled[: len(excess)], self._keys[block])
            parts.append(_sums(sides, my_excess, excess))
        sums = np.concatenate(parts, axis=1)
        return sums.take(rows - low, axis=1) if dense else sums

    def distance(self, i: int) -> float:
        """Return a row's total variation distance from the sample's shares."""
        return float(np.abs(self._excess(i)).sum()) / 2

    def distances(self, rows: Ints) -> Floats:
        """Return the `distance` of each of these rows."""
        sums = [np.abs(self._excess(block)).sum(axis=1) for block in self._blocks(rows)]
        return np.asarray(np.concatenate(sums) / 2)

    def _blocks(self, rows: Ints) -> Iterator[Ints]:
        return (rows[at : at + self._step] for at in range(0, len(rows), self._step))

    def _excess(self, rows: int | slice | Ints) -> Floats:
        if self._kept is not None:
            return self._kept[rows]
        excess: Floats = self._matrix[rows] + _LIFT
        excess -= self._lifted
        return excess


def _sides(mine: Array, theirs: Array) -> Floats:
    """Return 1 on the Scheffé set, where ``mine`` is the larger, -1 off it, and 0 at ties."""
    sides: NDArray[np.int8] = (mine > theirs).view(np.int8) - (mine < theirs).view(np.int8)
    return sides.astype(float)


def row_products(rows: Array, others: Array) -> Array:
    """Return each row's dot product with one vector, or with its own row of a matrix."""
    if rows.shape[1] > _BLAS_WIDTH or not rows.flags.c_contiguous:
        return np.asarray(np.einsum("...x,...x", rows, others))
    return np.asarray(np.matvec(rows, others) if others.ndim == 1 else np.vecdot(rows, others))


def _sums(sides: Floats, my_excess: Floats, their_excess: Floats) -> Floats:
    twice = row_products(sides, my_excess), row_products(sides, their_excess)
    return np.asarray(np.divide(twice, 2))
