"""Semi-distances given outright, for studying selectors on cases that no sample need produce."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Floats, Ints
from sim.errors import InputError
from sim.selection.oracle import Library, Oracle
from sim.selection.samples import numbers, require


class SemiDistanceLibrary(Library):
    """Hypotheses known only by their semi-distances."""

    @abstractmethod
    def seen(self, candidates: Ints | int, witnesses: Ints | int) -> Floats:
        """Return ``w(candidate|witness)``, for one of either and several of the other."""

    def __getitem__(self, index: int) -> Floats:
        return self.seen(index, np.arange(len(self)))

    def oracle(self, samples: ArrayLike | None = None, counts: ArrayLike | None = None) -> Oracle:
        if samples is not None or counts is not None:
            raise InputError(
                "A table of semi-distances takes no samples: it reflects them already."
            )
        return _SemiDistanceOracle(self)


class SemiDistances(SemiDistanceLibrary):
    """A problem given as a table. A query costs one operation, and there is no sample.

    Parameters
    ----------
    table
        Entry (i, j) is ``w(i|j)``.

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

    def seen(self, candidates: Ints | int, witnesses: Ints | int) -> Floats:
        return np.asarray(self.table[candidates, witnesses])


class _SemiDistanceOracle(Oracle):
    def __init__(self, library: SemiDistanceLibrary) -> None:
        super().__init__(len(library), sample_size=0, query_cost=1)
        self._seen = library.seen

    def _excesses(self, i: int, others: Ints) -> Floats:
        return np.array([self._seen(i, others), -self._seen(others, i)])
