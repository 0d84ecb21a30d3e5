"""Semi-distances given outright, for studying selectors on cases that no sample need produce."""

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Floats, Ints
from sim.errors import InputError
from sim.selection.oracle import Library, Oracle
from sim.selection.samples import numbers, require


class SemiDistances(Library):
    """Entry (i, j) is ``w(i|j)``. A query costs one operation, and there is no sample.

    >>> from sim.selection import select
    >>> select(SemiDistances([[0, 0.4], [0.1, 0]])).index
    1
    """

    def __init__(self, table: ArrayLike) -> None:
        self.table: Floats = numbers(table, "Semi-distances").astype(float, copy=False)
        shape = self.table.shape
        if len(shape) != 2 or not 0 < shape[0] == shape[1] or self.table.diagonal().any():
            raise InputError(f"Semi-distances need a square table, 0 on its diagonal; got {shape}.")
        require((self.table >= 0) & (self.table <= 1), self.table, "Semi-distances lie in [0, 1]")

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, index: int) -> Floats:
        return np.array(self.table[index])

    def oracle(self, samples: ArrayLike | None = None, counts: ArrayLike | None = None) -> Oracle:
        if samples is not None or counts is not None:
            raise InputError(
                "A table of semi-distances takes no samples: it reflects them already."
            )
        return _TableOracle(self.table)


class _TableOracle(Oracle):
    def __init__(self, table: Floats) -> None:
        super().__init__(len(table), sample_size=0, query_cost=1)
        self._table = table

    def _excesses(self, i: int, others: Ints) -> Floats:
        return np.array([self._table[i, others], -self._table[others, i]])
