"""Queries at a fixed period."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from sim.arrays import FIRST_BLOCK, Floats, block_sizes
from sim.protocols import Immutable
from sim.units import Duration, decimal, duration, multiples


class Periodic(Immutable):
    """Queries at ``phase + k * period``.

    Parameters
    ----------
    period
        A number in the clock's unit, or a duration such as ``"15min"``.
    phase
        The time of the first query. ``"random"`` draws it from ``[0, period)``.

    >>> import numpy as np
    >>> next(Periodic(0.3).times(np.random.default_rng()))[:4].tolist()
    [0.0, 0.3, 0.6, 0.9]
    """

    def __init__(self, period: Duration, phase: Duration | Literal["random"] = 0) -> None:
        self.period = self.mean_gap = duration(period, "The period", positive=True)
        self.phase = None if phase == "random" else duration(phase, "The phase")

    def times(self, rng: np.random.Generator, first: int = FIRST_BLOCK) -> Iterator[Floats]:
        phase = self.phase
        if phase is None:  # one of a million, as a short decimal keeps the exact times quick
            phase = float(decimal(self.period) * (2 * int(rng.integers(10**6)) + 1) / (2 * 10**6))
        done = 0
        for size in block_sizes(first):
            yield multiples(self.period, done, size, phase)
            done += size
