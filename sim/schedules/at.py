"""Queries at listed times."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import FIRST_BLOCK, Floats
from sim.protocols import Immutable
from sim.units import duration, sorted_times


class At(Immutable):
    """Queries at the given times. ``At([])`` never queries.

    Parameters
    ----------
    times
        Sorted, as numbers or durations. They may repeat.

    >>> import sim
    >>> door = sim.Stream([0], None, ["shut"], horizon=10)
    >>> run = sim.Scenario(door, sim.learners.HoldLast(), At([1, 4])).run()
    >>> run.queries.time.tolist()
    [1.0, 4.0]
    """

    def __init__(self, times: ArrayLike) -> None:
        given = np.array(times)
        if given.ndim == 1 and given.dtype.kind in "OUm":
            given = np.array([duration(each, "A query time") for each in given])
        self._times = sorted_times(given, "Query times")
        self._times.setflags(write=False)

    def times(self, rng: np.random.Generator, first: int = FIRST_BLOCK) -> Iterator[Floats]:
        if len(self._times):
            yield self._times
