"""Means with confidence intervals."""

import math
from typing import NamedTuple

import numpy as np

from sim.arrays import Array

CONFIDENCE = 0.95
MOST_SKEW = 0.13


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float


def estimate(values: Array) -> Estimate:
    """Return the mean of the values that are not NaN, and its 95% confidence interval.

    Errors are skewed, which makes Student's interval miss too often in small studies. This is
    that interval with Willink's correction for the third moment (Communications in Statistics:
    Theory and Methods 34, 2005).
    """
    from scipy.special import stdtrit

    values = values[~np.isnan(values)]
    count = len(values)
    if count < 2:
        return Estimate(float(values[0]) if count else math.nan, math.nan, math.nan)
    if values.min() == values.max():
        return Estimate(*[float(values[0])] * 3)
    mean, deviation = float(values.mean()), float(values.std(ddof=1))
    third = float((((values - mean) / deviation) ** 3).sum())
    skew = 0.0 if count < 3 else third * math.sqrt(count) / (6 * (count - 1) * (count - 2))
    quantile = float(stdtrit(count - 1, (1 + CONFIDENCE) / 2))
    # A few values say little of the skew, and uncapped it can stretch one end threefold.
    skew = math.copysign(min(abs(skew), MOST_SKEW / quantile), skew)

    def end(t: float) -> float:
        if abs(skew) > 1e-9:
            t = (math.cbrt(1 + 6 * skew * (t - skew)) - 1) / (2 * skew)
        return mean - t * deviation / math.sqrt(count)

    return Estimate(mean, end(quantile), end(-quantile))
