"""Audits of a simulated model, against the engine's exact error."""

from collections.abc import Iterator

import numpy as np

from sim.arrays import Floats
from sim.engine import Scenario
from sim.estimation import audit
from sim.experiments.paper.verification.claim import Claim
from sim.learners import HoldLast
from sim.results.audit import Audit
from sim.results.run import Run
from sim.schedules import Periodic, Poisson, Stratified
from sim.streams import Markov, Snapshots

CHECKS = 200


def _audits(seed: int, size: int, design: str, running: bool) -> Iterator[tuple[Run, float, Audit]]:
    """Yield a run whose mistakes last a few checks, the time of its first check, and its audit."""
    scenario = Scenario(Markov([0, 1], 10), HoldLast(0), Periodic(8), horizon=CHECKS)
    schedule = Stratified(1) if design == "stratified" else Poisson(1)
    rng = np.random.default_rng(seed)
    for replicate in range(size):
        run = scenario.run(seed, replicate=replicate)
        times: Floats = next(schedule.times(rng, 2 * CHECKS))
        times, pieces = times[times < CHECKS], run.recording.pieces
        rows = pieces["start"].searchsorted(times, "right") - 1
        checks = Snapshots(times, pieces["truth"][rows], pieces["prediction"][rows])
        yield run, times[0], audit(checks, design=design, every=1, running=running)


def _interval_misses(seed: int, size: int) -> Iterator[bool]:
    for run, _, result in _audits(seed, size, "stratified", running=False):
        assert result.interval is not None
        yield not result.interval[0] <= run.error_rate <= result.interval[1]


def _bound_ever_misses(seed: int, size: int) -> Iterator[bool]:
    for run, first, result in _audits(seed, size, "poisson", running=True):
        begin, history = first - 0.5, result.history  # an audit starts half a gap early
        wrong = run.cumulative_error(begin + history["time"]) - run.cumulative_error(begin)
        share = wrong / history["time"]
        yield bool(((share < history["low"] - 1e-9) | (share > history["high"] + 1e-9)).any())


# fmt: off
CLAIMS = [
    Claim("audit-coverage", "stratified intervals that miss the error", "at most", 0.05,
          _interval_misses, 1000, "share"),
    Claim("audit-running", "running bounds that ever miss the error", "at most", 0.05,
          _bound_ever_misses, 1000, "share"),
]
# fmt: on
