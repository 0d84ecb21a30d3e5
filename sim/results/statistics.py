"""Means with confidence intervals."""

import math
from typing import NamedTuple

import numpy as np

from sim.arrays import Array, Floats

CONFIDENCE = 0.95
MOST_SKEW = 0.13
ROUNDING = 1e-9
FEWEST_UNUSUAL = 2
"""With one unusual run of random size, even the widened interval covers only about 90%."""
FEWEST_DAYS = 5
FEWEST_BAD_DAYS = 3
DAYS_TOGETHER = 1, 2, 4, 7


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
    # Small samples estimate the skew badly. Without a cap it can stretch one end threefold.
    skew = math.copysign(min(abs(skew), MOST_SKEW / quantile), skew)

    def end(t: float) -> float:
        if abs(skew) > 1e-9:
            t = (math.cbrt(1 + 6 * skew * (t - skew)) - 1) / (2 * skew)
        return mean - t * deviation / math.sqrt(count)

    return Estimate(mean, end(quantile), end(-quantile))


def supported_estimate(values: Array, *, exact: bool = False, scale: float = 0.0) -> Estimate:
    """`estimate`, made safe for rare errors. Without support, the interval's ends are NaN.

    Where most runs give the same value, the few others are all that is known of the spread, and
    each end is taken as if one more run had given the most extreme value on its side.

    Parameters
    ----------
    exact
        Whether equal values are known to be the only possible one.
    scale
        For differences, the size of what was subtracted, which sets how large rounding can be.
    """
    values = values[~np.isnan(values)]
    plain = estimate(values)
    if exact or not mostly_alike(values, scale):
        return plain
    if _unusual(values, scale) < FEWEST_UNUSUAL:
        return Estimate(plain.mean, math.nan, math.nan)
    low = min(plain.low, estimate(np.append(values, values.min())).low)
    high = max(plain.high, estimate(np.append(values, values.max())).high)
    return Estimate(plain.mean, low, high)


def estimate_over_days(errors: Floats, scored_times: Floats) -> Estimate:
    """Return the error rate of some days, with an interval for the rate on other such days.

    The days are resampled by the jackknife, singly and in runs of consecutive days, because one
    bad day often follows another, and the widest interval is kept. Its ends are NaN if there are
    too few days, or too few with any error.
    """
    errors, scored_times = errors[scored_times > 0], scored_times[scored_times > 0]
    count, error, scored = len(errors), errors.sum(), scored_times.sum()
    rate = float(error / scored) if count else math.nan
    # The odd hour at either end of a log is not a day.
    whole_days = np.count_nonzero(scored_times >= scored_times.max(initial=0) / 2)
    if whole_days < FEWEST_DAYS or np.count_nonzero(errors > ROUNDING * error) < FEWEST_BAD_DAYS:
        return Estimate(rate, math.nan, math.nan)
    below = above = 0.0
    for groups in (count // run for run in DAYS_TOGETHER if count // run >= FEWEST_DAYS):
        firsts = np.arange(groups) * count // groups
        lost, left_out = (np.add.reduceat(each, firsts) for each in (errors, scored_times))
        without = (error - lost) / (scored - left_out)
        mean, low, high = estimate((1 - groups) * without)
        below, above = max(below, mean - low), max(above, high - mean)
    return Estimate(rate, max(rate - below, 0.0), rate + above)


def mostly_alike(values: Array, scale: float = 0.0) -> bool:
    """Whether there are several values, and at least half are the same but for rounding."""
    values = values[~np.isnan(values)]
    return len(values) > 1 and len(values) - _unusual(values, scale) >= max(len(values) / 2, 2)


def all_alike(values: Array, scale: float = 0.0) -> bool:
    """Whether there are several values, and all are the same but for rounding."""
    values = values[~np.isnan(values)]
    return len(values) > 1 and not _unusual(values, scale)


def _unusual(values: Array, scale: float) -> int:
    """Count the values that differ from the middle one."""
    middle = np.partition(values, len(values) // 2)[len(values) // 2]
    return int(np.count_nonzero(abs(values - middle) > ROUNDING * max(abs(middle), scale)))


def paired_estimate(values: Array, reference: Array, *, exact: bool) -> Estimate:
    """`supported_estimate` of the differences.

    One shift, other than 0, between runs that otherwise vary freely is taken as exact.
    """
    differences = values - reference
    scale = float(np.nan_to_num(abs(reference)).max())
    shifted = all_alike(differences, scale) and np.nanmax(abs(differences)) > ROUNDING * scale
    exact = exact or (shifted and not mostly_alike(reference))
    return supported_estimate(differences, exact=exact, scale=scale)
