"""Hypotheses on a finite domain: the rows of a matrix of probabilities."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Array, Floats, Ints, Mask
from sim.errors import InputError
from sim.selection.kernel import BLOCK_CELLS, Kernel, kept_sets, row_products
from sim.selection.models import likelihoods
from sim.selection.oracle import Library, Oracle
from sim.selection.samples import numbers, observed, require, tally

SUM_TOLERANCE = 1e-5
"""Lets through rows that were normalised in float32."""
RANKED_CELLS = 2**23
"""The largest matrix that is copied, in a quicker form, before all its pairs are compared."""
SHORTLIST = 32
"""How many hypotheses are measured against the sample, to find a promising one."""
_STEP = 2.0**-12


class Matrix(Library):
    """Row i gives hypothesis i's probabilities of the values 0, 1, 2 and so on.

    An array of float32 or float64, memory-mapped or not, is read where it is: do not change it.
    """

    def __init__(self, probabilities: ArrayLike) -> None:
        rows = numbers(probabilities, "Hypotheses")
        if rows.ndim != 2 or not rows.size:
            raise InputError(
                "Hypotheses must be a matrix with a row of probabilities for each, and at least "
                f"one row; got shape {rows.shape}."
            )
        labels = np.asarray(getattr(probabilities, "columns", ()))
        if labels.dtype.kind in "iuf" and (labels != np.arange(len(labels))).any():
            raise InputError(
                f"The hypotheses' columns are labelled {labels[:3].tolist()}, but samples are "
                "column numbers from 0. Pass table.to_numpy(), and as the samples "
                "table.columns.get_indexer(samples)."
            )
        self.rows: Array = rows.view() if rows.dtype in ("f4", "f8") else rows.astype(float)
        self.rows.flags.writeable = False
        _check_distributions(self.rows)
        self.sets = kept_sets(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> Floats:
        return np.array(self.rows[index], dtype=float)

    def oracle(self, samples: ArrayLike | None = None, counts: ArrayLike | None = None) -> Oracle:
        values, times = observed(samples, counts)
        width = self.rows.shape[1]
        if samples is None and len(values) != width:
            raise InputError(f"There are {len(values)} counts for {width} columns; give one each.")
        require(
            (values >= 0) & (values < width) & (values == np.floor(values)),
            values,
            f"A sample is outside the domain, the matrix's column numbers 0 to {width - 1}",
        )
        return MatrixOracle(self, tally(values, times, width), int(times.sum()))


def _blocks(rows: Array) -> Iterator[slice]:
    """Cut a matrix into parts that stay in the cache, and are too small for OpenBLAS's threads."""
    step = max(1, BLOCK_CELLS // rows.shape[1])
    return (slice(at, at + step) for at in range(0, len(rows), step))


def _check_distributions(rows: Array) -> None:
    sums, ones = np.empty(len(rows), rows.dtype), np.ones(rows.shape[1], rows.dtype)
    product, _ = row_products(rows)
    for block in _blocks(rows):
        if not rows[block].min() >= 0:  # NaN fails this too
            row, column = np.argwhere(~(rows[block] >= 0))[0] + (block.start, 0)
            raise InputError(
                f"Probabilities must not be negative or NaN, but row {row} has "
                f"{rows[row, column]} in column {column}."
            )
        product(rows[block], ones, sums[block])
    for row in np.flatnonzero(np.abs(sums - 1) > SUM_TOLERANCE):
        total = rows[row].sum(dtype=float)  # slower, but right for a long row of float32 too
        if abs(total - 1) > SUM_TOLERANCE:
            raise InputError(
                f"Each hypothesis must be a distribution whose probabilities sum to 1, but row "
                f"{row} sums to {total:.8g}. Divide rows of weights by their sums."
            )


def histogram_noise(cells: int, size: int, delta: float) -> float:
    """Bound a sample's distance from its own source, but for a chance delta."""
    return math.sqrt(cells / size) / 2 + math.sqrt(math.log(1 / delta) / (2 * size))


class MatrixOracle(Oracle):
    """A query costs one operation for each column.

    ``size`` includes any samples that fell in no column, where all hypotheses tie at zero.
    """

    def __init__(self, matrix: Matrix, counts: Ints, size: int) -> None:
        super().__init__(len(matrix.rows), size, query_cost=len(counts))
        self.rows, self.counts = matrix.rows, counts
        self.shares: Floats = counts / self.sample_size
        self._outside = (size - int(counts.sum())) / size
        self._kernel = Kernel(matrix.rows, self.shares, matrix.sets)

    def expect_all_pairs(self) -> None:
        if self.n >= 200 and self.rows.size <= RANKED_CELLS:
            self._kernel.rank()

    def _excesses(self, i: int, others: Ints) -> Floats:
        return self._kernel.compare(i, others)

    def _own_excesses(self, i: int, others: Ints) -> Floats:
        return np.asarray(self._kernel.compare(i, others, both=False)[0])

    def promising(self) -> int:
        """Rank all by their mass where the sample is dense, and take the nearest of the first few.

        That one test also raises the floors of the hypotheses that fail it badly.
        """
        dense = self.shares > 1 / self.query_cost
        masses = self._masses(dense)
        # Rounding hides the last bits of these sums, which vary by processor.
        misses = np.rint(np.abs(masses.astype(float) - self.shares[dense].sum()) / _STEP) * _STEP
        few = min(SHORTLIST, self.n * int(np.count_nonzero(~dense)) // (2 * self.query_cost)) or 1
        listed = np.flatnonzero(misses <= np.partition(misses, few - 1)[few - 1])
        listed = listed[misses[listed].argsort(kind="stable")[:few]]
        best = int(listed[self._kernel.distances(listed).argmin()])
        self.operations += self.n * int(dense.sum()) + (few > 1) * few * self.query_cost
        # j is at least misses[j] - misses[best] from the best, and w(j|best) is that distance
        # less w(best|j), which is at most the ceiling.
        rounding = 2 * _STEP + self.query_cost * float(np.finfo(self.rows.dtype).eps)
        proved = misses - (misses[best] + self.ceiling(best) + rounding)
        np.maximum(self.floors, proved, out=self.floors)
        return best

    def _masses(self, columns: Mask) -> Array:
        """Return each hypothesis's mass on these columns. Only a few are worth gathering."""
        if 12 * np.count_nonzero(columns) < len(columns):
            return np.asarray(self.rows[:, columns].sum(axis=1))
        weights, masses = columns.astype(self.rows.dtype), np.empty(self.n, self.rows.dtype)
        product, _ = row_products(self.rows)
        for block in _blocks(self.rows):
            product(self.rows[block], weights, masses[block])
        return masses

    def ceiling(self, i: int) -> float:
        return self._outside / 2 + self._kernel.distance(i)

    def distance(self, i: int) -> float:
        return self.ceiling(i)

    def misfit(self, chosen: int, delta: float) -> float:
        noise = histogram_noise(self.query_cost + (self._outside > 0), self.sample_size, delta)
        if noise >= 1 or (nearest := self.distance(chosen)) <= noise:
            return 0.0
        rivals = np.flatnonzero(self.floors <= nearest)  # a distance is at least its floor
        return self._outside / 2 + float(self._kernel.distances(rivals).min()) - noise

    def log_likelihoods(self) -> tuple[Floats, Floats]:
        seen = np.flatnonzero(self.counts)
        self.operations += self.n * len(seen)
        blocks = (self.rows[block, seen] for block in _blocks(self.rows))
        with np.errstate(divide="ignore"):
            logs = (np.log(block, dtype=float) for block in blocks)
            return likelihoods(logs, self.counts[seen])
