"""The error of holding the last label, as a fitted chain predicts it at each period."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Floats
from sim.estimation.likelihood import Chain, Pairs
from sim.results.fit import Fit, Z
from sim.wall_clock import DAY

CAUTION = 1.645
"""Deviations of margin: a normal variable is below this 95% of the time."""
STARTS_PER_SLOT = 3
LAGS_PER_OCTAVE = 8


class Staleness(NamedTuple):
    gaps: Floats
    error_rates: Floats
    deviations: Floats
    """Of the log of each error rate, by the delta method."""

    def error_at(self, gaps: float | Floats) -> Any:
        return np.interp(gaps, np.append(0, self.gaps), np.append(0, self.error_rates))

    def gap_for(self, target: float) -> float:
        """Return the period at which the error first reaches the target, or the longest listed."""
        over = np.flatnonzero(self.error_rates > target)
        if not len(over):
            return float(self.gaps[-1])
        if over[0] == 0:  # at such short periods the error is in proportion to the period
            return float(self.gaps[0] * target / self.error_rates[0])
        around = slice(over[0] - 1, over[0] + 1)
        return float(np.interp(target, self.error_rates[around], self.gaps[around]))

    def reach(self, gaps: ArrayLike, deviations: float = Z) -> Any:
        """Return the factor by which the error at these periods may be off: by default, at 95%."""
        return np.exp(deviations * np.interp(np.asarray(gaps), self.gaps, self.deviations))

    def cautious(self, target: float) -> float:
        """Return the lower error to aim at, for the chance that the fit understates it."""
        return target * float(self.reach(self.gap_for(target), -CAUTION))


def staleness(fit: Fit) -> Staleness:
    """At period g the error is the mean, over lags s up to g, of the chance that labels differ."""
    allowed = fit.rates[0] > 0
    chain = Chain(np.log(fit.rates[:, allowed]).ravel(), allowed)
    leaving = fit.rates.sum(axis=2)
    shortest, longest = 0.01 / leaving.max(), 20 / leaving.mean(axis=0).min()
    count = math.ceil(LAGS_PER_OCTAVE * math.log2(longest / shortest))
    lags = np.append(0, np.geomspace(shortest, longest, count))

    starts = STARTS_PER_SLOT * chain.slots if chain.slots > 1 else 1
    wall = np.repeat((np.arange(starts) + 0.5) * DAY / starts, chain.size)
    labels = np.tile(np.arange(chain.size), starts)
    ages = np.full(len(wall), 100 * longest)  # by when the first label is forgotten
    shares, share_slopes = chain.chances(Pairs(wall - ages, ages, 0 * labels, labels))
    differ, slopes = [], []
    for some in np.array_split(lags, math.ceil(len(lags) * share_slopes.size / 2e6)):
        tiled = np.tile(labels, len(some))
        pairs = Pairs(np.tile(wall, len(some)), some.repeat(len(wall)), tiled, tiled)
        same, same_slopes = chain.chances(pairs)
        changed = 1 - same.reshape(len(some), -1)
        differ.append(changed @ shares / starts)
        through_rates = shares @ same_slopes.reshape(*changed.shape, -1)
        slopes.append((changed @ share_slopes - through_rates) / starts)

    both = np.column_stack([np.concatenate(differ), np.concatenate(slopes)])
    means = np.cumsum((both[1:] + both[:-1]) / 2 * np.diff(lags)[:, None], axis=0) / lags[1:, None]
    errors, relative = means[:, 0], means[:, 1:] / means[:, :1]
    return Staleness(lags[1:], errors, np.sqrt((relative @ fit.covariance * relative).sum(axis=1)))
