"""Where the two papers meet: selection on the snapshots of a window."""

from collections.abc import Iterator

import numpy as np

from sim.arrays import Floats
from sim.costs import PerOperation
from sim.engine import Scenario
from sim.experiments.paper.verification.claim import Claim
from sim.learners import HoldLast, Selecting
from sim.schedules import Poisson
from sim.streams import Stream

INSTANCES, NOISE, RATE, DELTA = 16, 0.01, 4000, 0.05


def _deviations(seed: int, size: int) -> Floats:
    """Label 1 fills the start of each window. Independent draws make its count binomial."""
    share = 0.3
    starts = (np.arange(size)[:, None] + [0, share]).ravel()
    stream = Stream(starts, None, np.tile([1, 0], size), horizon=size)
    queries = Scenario(stream, HoldLast(), Poisson(30)).run(seed).recording.queries
    windows = queries["time"].astype(int)
    counts, ones = np.bincount(windows), np.bincount(windows, queries["y"].astype(float))
    squares: Floats = (ones - share * counts) ** 2 / (share * (1 - share) * counts.clip(1))
    return squares


def excesses_and_bounds(seed: int, windows: int) -> Iterator[tuple[float, float]]:
    """Yield each winner's error rate over the best possible, and the bound on that.

    In each window one more instance changes its label, and the candidates are the labellings
    without their noise. The bound is about 0.3, and a candidate taken at random is 0.5 off.
    """
    rng, x = np.random.default_rng(seed), np.arange(INSTANCES)
    regimes = (x + np.arange(2 * INSTANCES)[:, None]) // INSTANCES % 2
    candidates = np.eye(2)[regimes] / INSTANCES
    horizon = windows + 2
    shown = rng.permuted(np.tile(x, (horizon, 1)), axis=1)
    labels = regimes[np.arange(horizon)[:, None] % len(regimes), shown].ravel()
    starts = (np.arange(labels.size)[:, None] + [0, NOISE]).ravel() / INSTANCES
    stream = Stream(starts, shown.repeat(2), (labels[:, None] ^ [1, 0]).ravel(), horizon)
    learner = Selecting(candidates, window=1, delta=DELTA, initial=0)
    run = Scenario(stream, learner, Poisson(RATE), cost=PerOperation(2e-6)).run(seed)

    def shares(start: float, end: float) -> Floats:
        held = np.diff(np.append(starts, horizon).clip(start, end))
        cells = np.bincount(2 * stream.x + stream.y, held, 2 * INSTANCES)
        return np.reshape(cells / (end - start), (INSTANCES, 2))

    live = run.recording.deployments["time"]
    sizes = np.diff(run.cumulative_queries(np.arange(horizon)))
    for k in range(windows):
        start, end = live[k], live[k + 1]
        p, q = shares(k, k + 1), shares(start, end)
        opt = np.abs(candidates - p).sum(axis=(1, 2)).min() / 2
        error = np.sqrt(np.log(2 * (len(candidates) - 1) / DELTA) / (2 * sizes[k]))
        epsilon = 2 * error + 0.5 / np.sqrt(sizes[k])  # and the gap at which it may stop
        rate = (run.cumulative_error(end) - run.cumulative_error(start)) / (end - start)
        yield rate - q.min(axis=1).sum(), 2 * (3 * opt + epsilon + np.abs(p - q).sum() / 2)


# fmt: off
CLAIMS = [
    Claim("selecting-draws", "a window's tally: variance / binomial's", "equals", 1,
          _deviations, 5000),
    Claim("selecting", "share of windows over a bound of about 0.3", "at most", DELTA,
          lambda *given: (excess > bound for excess, bound in excesses_and_bounds(*given)),
          150, "share"),
]
# fmt: on
