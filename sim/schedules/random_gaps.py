"""Queries with independent random waits between them."""

from collections.abc import Callable, Iterator
from datetime import timedelta

import numpy as np

from sim.arrays import FIRST_BLOCK, Floats, block_sizes
from sim.errors import InputError
from sim.protocols import Immutable
from sim.units import Duration, duration


def _sums_of(draw_gaps: Callable[[int], Floats], first: int) -> Iterator[Floats]:
    last = 0.0
    for size in block_sizes(first):
        gaps = draw_gaps(size)
        if last:
            gaps[0] += last  # before the sum, so that no time depends on the block size
        times = np.add.accumulate(gaps)
        last = times.item(-1)  # now, as the caller may change the array
        yield times


class Uniform(Immutable):
    """Waits a fresh uniform time in ``[0, delta]`` before each query.

    Parameters
    ----------
    delta
        The longest wait, which is twice the mean.

    >>> Uniform("1h").mean_gap
    1800.0
    """

    def __init__(self, delta: Duration) -> None:
        self.delta = duration(delta, "Uniform's delta", positive=True)
        self.mean_gap = self.delta / 2

    def times(self, rng: np.random.Generator, first: int = FIRST_BLOCK) -> Iterator[Floats]:
        return _sums_of(lambda size: self.delta * rng.random(size), first)


class Poisson(Immutable):
    """Queries at random, with exponential gaps.

    Parameters
    ----------
    rate
        The mean number in one unit of time, which on a log is a second.

    >>> Poisson(1 / 3600).mean_gap
    3600.0
    """

    def __init__(self, rate: float) -> None:
        if isinstance(rate, str | timedelta | np.timedelta64):
            raise InputError(f"Poisson's rate is queries per unit of time (1 / gap), not {rate!r}.")
        self.rate = duration(rate, "Poisson's rate", positive=True)
        self.mean_gap = 1 / self.rate

    def times(self, rng: np.random.Generator, first: int = FIRST_BLOCK) -> Iterator[Floats]:
        return _sums_of(lambda size: rng.exponential(self.mean_gap, size), first)
