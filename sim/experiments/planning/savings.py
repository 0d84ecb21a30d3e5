"""How many labels periodic looks need to match a policy's error on the same stretch of a log."""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sim.arrays import Floats
from sim.engine import Scenario
from sim.experiments.planning.capacity import full_load_gap, staffed_for
from sim.hours import Hours
from sim.results.held_out import MOST_SAVING
from sim.results.statistics import Estimate
from sim.streams import Stream

RESAMPLES = 1000
MOST_PHASES, ROWS_FOR_ALL_PHASES = 24, 300_000


class Daily(NamedTuple):
    """The totals of each day of a run."""

    error: Floats
    labels: Floats
    scored: Floats

    @property
    def error_rate(self) -> float:
        return float(self.error.sum() / self.scored.sum())


class Stretch:
    """Plays schedules on one scenario, day by day, and compares them with periodic looks."""

    def __init__(self, scenario: Scenario, day: float, hours: str | None, seed: int) -> None:
        self.scenario, self.seed, self._streams = scenario, seed, scenario.sources
        end, origin = scenario.end or 0.0, getattr(scenario.stream, "origin", None)
        self._edges = np.append(np.arange(max(round(end / day), 1)) * day, end)
        self._hours = Hours(hours, origin) if hours else None
        self.working_time = float(self._hours.worked(end)) if self._hours else end
        self.full_load_gap = full_load_gap(scenario, hours)
        self._periodic: dict[int, Daily] = {}

    def play(self, schedule: Any, count: int = 1, **changes: Any) -> Daily:
        """Return the mean of ``count`` runs."""
        scenario = dataclasses.replace(self.scenario, schedule=schedule, **changes)
        runs = (scenario.run(self.seed, replicate=k) for k in range(count))
        return _mean([self._daily(run) for run in runs])

    def _daily(self, run: Any) -> Daily:
        edges = self._edges
        labels = np.append(0, run.cumulative_queries(np.nextafter(edges[1:], 0)))
        totals = run.cumulative_error(edges), labels, run.cumulative_scored_time(edges)
        return Daily(*map(np.diff, totals))

    def phases(self, gap: float) -> int:
        """Return how many runs to average. A fleet's many phases do that by themselves."""
        size = sum(len(each) + self.working_time / gap for each in self._streams.values())
        return math.ceil(min(MOST_PHASES / len(self._streams), ROWS_FOR_ALL_PHASES / size))

    def periodic(self, gap: float) -> Daily:
        """Return the mean over evenly spread phases, with enough workers to label them.

        A queue without end would make any policy seem to save without limit.
        """
        count = self.phases(gap)
        people = staffed_for(self.scenario.labeller, self.full_load_gap / gap)
        # Streams take turns, as looks that fall together would queue for a labeller.
        rng, streams = np.random.default_rng(self.seed), len(self._streams)
        turns, shift = rng.permutation(streams) / streams, rng.random()
        looks = (self.plain(gap, (turns + (k + shift) / count) % 1) for k in range(count))
        return _mean([self.play(each, labeller=people) for each in looks])

    def plain(self, gap: float, phases: Floats | None = None) -> Any:
        """Return periodic looks for each stream, by default with random phases."""
        each = [None] * len(self._streams) if phases is None else phases.tolist()
        looks = [
            _OnRows(stream, self._hours, self.working_time, gap, phase)
            for stream, phase in zip(self._streams.values(), each, strict=True)
        ]
        return _Listed(looks) if isinstance(self.scenario.stream, Mapping) else looks[0]

    def rung(self, level: int) -> Daily:
        """Return `periodic` on a ladder of gaps that are half an octave apart."""
        if level not in self._periodic:
            self._periodic[level] = self.periodic(2 ** (level / 2))
        return self._periodic[level]

    @property
    def ladder(self) -> Mapping[float, Daily]:
        """The rungs played so far that the scenario's own labeller keeps up with."""
        rungs = {2 ** (level / 2): self._periodic[level] for level in sorted(self._periodic)}
        return {gap: daily for gap, daily in rungs.items() if gap >= self.full_load_gap}

    def saving(self, policy: Daily, *, interval: bool = True) -> Estimate:
        """Return periodic's labels for the policy's error over its own, with a 90% interval."""
        days, labels = len(policy.error), policy.labels.sum()
        if not labels:
            return Estimate(math.nan, math.nan, math.nan)
        # One wait's errors go together, so days are drawn in blocks that hold several waits.
        together = np.clip(round(4 * self._gap_of(labels) / self._edges[1]), 1, max(days // 5, 1))
        blocks = np.arange(days) // together
        even = np.full(blocks[-1] + 1, 1 / (blocks[-1] + 1))
        draws = np.random.default_rng(self.seed).multinomial(len(even), even, RESAMPLES * interval)
        tail = _tail(len(even))
        weights = np.vstack([np.ones(days), draws[:, blocks]])
        goal, level = weights @ policy.error, math.ceil(2 * math.log2(self._gap_of(labels)))
        # Start at a gap that is too long in nearly every resample, and go down until none is.
        for _ in range(8):
            if np.mean(weights @ self.rung(level).error <= goal) < tail:
                break
            level += 1
        needed, before = np.full(len(weights), np.nan), None
        while np.isnan(needed[0]) or np.isnan(needed).mean() >= tail:
            rung = self.rung(level)
            error, bought = weights @ rung.error, np.maximum(weights @ rung.labels, 1e-9)
            found, hopeless = bought, self._gap_of(labels) > MOST_SAVING * 2 ** (level / 2)
            if before is not None:  # the error is about linear in the gap
                part = ((goal - error) / np.maximum(before[0] - error, 1e-9)).clip(0, 1)
                found = 1 / ((1 - part) / bought + part / before[1])
            needed = np.where(np.isnan(needed) & (error <= goal), found, needed)
            needed[np.isnan(needed) & hopeless] = np.inf
            before, level = (error, bought), level - 1
        needed = np.where(np.isnan(needed), bought, needed)
        savings = np.minimum(needed / np.maximum(weights @ policy.labels, 1), MOST_SAVING)
        return Estimate(savings.item(0), *np.quantile(savings, [tail, 1 - tail]).tolist())

    def _gap_of(self, labels: float) -> float:
        return len(self._streams) * self.working_time / labels


class _OnRows(NamedTuple):
    """Periodic looks, moved back to the starts of regular rows.

    A later look sees no more, so without this any policy that keeps to the rows would seem to gain.
    """

    stream: Stream
    hours: Hours | None
    working_time: float
    gap: float
    phase: float | None

    def times(self, rng: np.random.Generator) -> Iterator[Floats]:
        phase = rng.random() if self.phase is None else self.phase
        times: Floats = np.arange(phase * self.gap, self.working_time, self.gap)
        times = self.hours.elapsed(times) if self.hours else times
        if self.stream.regular_rows:
            starts = self.stream.starts[self.stream.rows_at(times)]
            times = np.unique(self.hours.next_open(starts) if self.hours else starts)
        yield times

    def __repr__(self) -> str:
        return f"Periodic({self.gap:g})"


class _Listed(NamedTuple):
    """A sharing rule whose schedules are given."""

    looks: list[_OnRows]

    def schedules(self, names: Sequence[Any], rng: np.random.Generator) -> list[_OnRows]:
        return self.looks


def _tail(blocks: int) -> float:
    """Return the quantile that leaves out 5%. Resamples of few blocks vary too little for 0.05."""
    from scipy.special import ndtr, stdtrit

    free = max(blocks - 1, 3)
    return float(ndtr(stdtrit(free, 0.05) * math.sqrt(1 + 1 / free)))


def _mean(runs: list[Daily]) -> Daily:
    return Daily(*np.mean(runs, axis=0))
