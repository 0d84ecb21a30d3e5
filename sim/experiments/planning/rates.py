"""A scenario's error at each sampling rate, measured only as closely as a plan needs."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sim.arrays import Floats
from sim.engine import Scenario
from sim.experiments.studies.runner import Runner, Tally
from sim.losses import zero_one
from sim.results.buffer import Columns
from sim.results.plan import Goal
from sim.results.statistics import Estimate, estimate
from sim.results.study import rates
from sim.schedules import with_mean_gap

STEPS_PER_OCTAVE = 24
"""Neighbouring gaps differ by 3%."""
COARSE = 8
"""The first pass takes every eighth gap."""


class Option(NamedTuple):
    """A schedule with its mean gap, or a way to buy no labels."""

    name: str
    gap: float | None = None


class Rates:
    def __init__(
        self,
        scenario: Scenario,
        free: dict[str, Scenario],
        goal: Goal,
        runner: Runner,
        latest_to_start: Sequence[Option] = (),
    ) -> None:
        self._scenario, self._free, self._goal, self.runner = scenario, free, goal, runner
        self._tallies: dict[Option, Tally] = {}
        self._latest = [Tally(self.scenario(option)) for option in latest_to_start]

    def scenario(self, option: Option) -> Scenario:
        if option.gap is None:
            return self._free[option.name]
        return dataclasses.replace(self._scenario, schedule=with_mean_gap(option.name, option.gap))

    def measure(self, option: Option, count: int) -> Tally:
        """Return the option's tally with at least ``count`` replicates."""
        if option not in self._tallies:
            self._tallies[option] = Tally(self.scenario(option))
        return self.extend(self._tallies[option], count)

    def extend(self, tally: Tally, count: int) -> Tally:
        if len(tally.done) < count:
            self.runner.extend([tally], count, self._starts(count))
        return tally

    def error_rate(self, option: Option, count: int) -> Estimate:
        columns = self.measure(option, count).columns
        rate = estimate(rates(columns["error"], columns["scored_time"]))
        return Estimate(math.inf, math.inf, math.inf) if math.isnan(rate.high) else rate

    def labels_per_day(self, option: Option) -> float:
        columns = self._tallies[option].columns
        return float((columns["query_count"] / columns["horizon"]).mean() * self._goal.day)

    def cost(self, option: Option, count: int) -> Estimate:
        rate = self.error_rate(option, count)
        return Estimate(*(self._goal.daily_cost(self.labels_per_day(option), r) for r in rate))

    def curve(self) -> Columns:
        rows = [
            (*option, self.labels_per_day(option), *self.error_rate(option, 0), len(tally.done))
            for option, tally in sorted(x for x in self._tallies.items() if x[0].gap is not None)
        ]
        names = "schedule", "every", "labels_per_day", "error_rate", "low", "high", "replicates"
        curve = dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True))
        finite = np.isfinite(curve["error_rate"])
        curve = {name: values[finite] for name, values in curve.items()}
        most = 1.0 if self._scenario.loss_function is zero_one else np.inf
        curve |= {name: curve[name].clip(0.0, most) for name in ("low", "high")}
        costs = self._goal.daily_cost(curve["labels_per_day"], curve["error_rate"])
        return curve | {"cost_per_day": costs}

    def _starts(self, count: int) -> Floats | None:
        if not self._latest:
            return None
        self.runner.extend(self._latest, count)
        starts: Floats = np.max([tally.unscored_starts for tally in self._latest], axis=0)
        return starts


def falling_gaps(longest: float, shortest: float, *, whole: bool) -> Iterator[float]:
    """Yield gaps 3% apart, short enough to type: three digits, or whole rounds."""
    last = math.inf
    for step in itertools.count():
        gap = float(f"{longest * 2 ** (-step / STEPS_PER_OCTAVE):.3g}")
        gap = float(round(gap)) if whole else gap
        if step and gap < shortest:
            return
        if gap < last:
            yield (last := gap)
