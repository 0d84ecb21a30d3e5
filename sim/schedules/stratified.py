"""One query at a random time in each slot."""

from collections.abc import Iterator

import numpy as np

from sim.arrays import FIRST_BLOCK, Floats, block_sizes
from sim.protocols import Immutable
from sim.units import Duration, duration


class Stratified(Immutable):
    """Queries once in each slot ``[k * gap, (k + 1) * gap)``, at a uniform time within it.

    Every instant is as likely to be seen as any other, and the queries are spread evenly, which
    makes this the best design for `sim.audit`.

    Parameters
    ----------
    gap
        The length of a slot.

    >>> import numpy as np
    >>> (next(Stratified(10).times(np.random.default_rng(1)))[:4] // 10).tolist()
    [0.0, 1.0, 2.0, 3.0]
    """

    def __init__(self, gap: Duration) -> None:
        self.gap = self.mean_gap = duration(gap, "Stratified's gap", positive=True)

    def times(self, rng: np.random.Generator, first: int = FIRST_BLOCK) -> Iterator[Floats]:
        done = 0
        for size in block_sizes(first):
            yield (np.arange(done, done + size) + rng.random(size)) * self.gap
            done += size
