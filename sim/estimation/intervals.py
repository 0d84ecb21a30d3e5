"""95% intervals for the share of time wrong."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Floats, Mask

MISS = 0.05
MIXTURE = 10
"""The running bound is tightest after a few times this many mistakes."""


def clopper_pearson(hits: ArrayLike, trials: Any) -> tuple[Any, Any]:
    """Return the exact binomial interval. The counts need not be whole.

    >>> np.round(clopper_pearson(0, 100), 4)
    array([0.    , 0.0362])
    """
    from scipy.special import betaincinv

    def least(count: Floats) -> Any:
        return np.where(count > 0, betaincinv(count, trials - count + 1, MISS / 2), 0.0)[()]

    count = np.asarray(hits, float)
    return least(count), 1 - least(trials - count)


def effective_checks(mistaken: Mask) -> float:
    """Return how many independent checks these stratified ones, in order of time, are worth.

    Where mistakes outlast a slot, neighbours agree, and only the slots in which a mistake starts
    or ends add to the variance.
    """
    count, flips = len(mistaken), np.count_nonzero(mistaken[1:] != mistaken[:-1])
    share = (np.count_nonzero(mistaken) + 1) / (count + 2)
    return float(max(count, 2 * count**2 * share * (1 - share) / (flips + 4)))


def running_bound(mistakes: ArrayLike) -> tuple[Any, Any]:
    """Return bounds on the time wrong so far, in mean gaps, that hold at all times at once.

    With k mistakes and a = `MIXTURE`, they enclose every L at which the martingale
    a^a Γ(a+k) e^L / (Γ(a) (a+L)^(a+k)) is under 1 / `MISS`.

    >>> np.round(running_bound([0, 10, 100]), 3).T.tolist()
    [[0.0, 9.854], [0.545, 23.9], [72.329, 133.269]]
    """
    from scipy.special import gammaln, lambertw

    a = MIXTURE
    power = a + np.asarray(mistakes, float)
    # With u = a + L, the ends solve u - power * log(u) = level: Lambert's W has both roots.
    level = a - math.log(MISS) - a * math.log(a) + math.lgamma(a) - gammaln(power)
    low, high = (-power * lambertw(-np.exp(-level / power) / power, k).real - a for k in (0, -1))
    return np.maximum(low, 0), high


def checks_needed(share: float, precision: float, worth: float = 1.0) -> int:
    """Return how many checks, each ``worth`` so many independent ones, give ± ``precision``.

    >>> checks_needed(0.1, 0.02)
    914
    """
    low, high = 0, math.ceil((1 + 2 / precision) ** 2)
    while high - low > 1:
        middle = (low + high) // 2
        least, most = clopper_pearson(share * worth * middle, worth * middle)
        low, high = (low, middle) if most - least <= 2 * precision else (middle, high)
    return high
