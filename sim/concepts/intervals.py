"""Intervals, whose dimensions have no known closed form."""

import numpy as np

from sim.concepts.table import Table
from sim.errors import InputError
from sim.units import whole_number

MOST_POINTS = 256


class Intervals(Table):
    """The concepts ``a <= x <= b``, and the empty one.

    Parameters
    ----------
    n
        The instances are 0..n-1. At most 256.

    >>> Intervals(5).size, Intervals(5).littlestone()
    (16, 3)
    """

    def __init__(self, n: int) -> None:
        n = whole_number(n, "The number of points n", least=1)
        if n > MOST_POINTS:
            raise InputError(
                f"Intervals builds a table of about n**3 / 2 labels, so n is at most "
                f"{MOST_POINTS}; got {n}. Put the instances into fewer bins."
            )
        first, last = np.triu_indices(n)
        x = np.arange(n)
        inside = (first[:, None] <= x) & (x <= last[:, None])
        super().__init__(np.vstack([np.zeros(n, np.int8), inside]))
