"""Runs of a plan's options, made only as the search asks for them and while its time lasts."""

import dataclasses
import math
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np

from sim import learners
from sim.arrays import Floats
from sim.engine import Scenario
from sim.experiments.studies.runner import Runner, Tally
from sim.results.buffer import Columns
from sim.results.plan import METRIC, Goal
from sim.results.statistics import Estimate, estimate, supported_estimate
from sim.results.study import rates

CLOSING_RUNS = 2
"""An answer is measured on at least so many fresh runs, for which time is kept back."""
LATEST_START = 0.25
"""An option with a longer unscored cold start has no score: it could win on a lucky end alone."""
_EVERY_CURVE_HAS = "schedule every labels_per_day error_rate low high replicates cost_per_day"


class Option(NamedTuple):
    """A schedule with its mean gap and a retraining interval, or a way to buy no labels."""

    name: str
    gap: float | None = None
    retrain: float | None = None
    """``None`` leaves the learner as it is."""


class OutOfTimeError(Exception):
    """The search has to stop with what it has."""


@dataclasses.dataclass
class Allowance:
    """Counts the search's steps. The clock decides only where it stops, so a count repeats it."""

    seconds: float
    most_steps: float
    steps: int = 0
    answer: Option = Option("")  # noqa: RUF009 (a tuple)
    """The best so far."""
    began: float = dataclasses.field(default_factory=time.monotonic)
    paces: dict[Option, float] = dataclasses.field(default_factory=dict)
    """The real seconds that a run of each option takes."""
    enforced: bool = False

    def take_step(self, option: Option, runs: int) -> None:
        if self.enforced:
            pace = self._pace(option)
            closing = (CLOSING_RUNS + 1) * max(pace, self.paces.get(self.answer, 0.0))
            end = time.monotonic() - self.began + runs * pace + closing
            if end > self.seconds or self.steps >= self.most_steps:
                raise OutOfTimeError
            self.steps += 1

    def _pace(self, option: Option) -> float:
        """Guess at a new option from the nearest, as if time grew with labels or with refits."""

        def growth(known: Option) -> float:
            pairs = zip(known[1:], option[1:], strict=True)
            return max([1.0, *(old / new for old, new in pairs if old and new)])

        known = [(growth(each), pace) for each, pace in self.paces.items() if each.gap]
        return self.paces.get(option) or math.prod(min(known, default=[0.0]))


@dataclasses.dataclass
class Choices:
    """Makes the scenario of each option, and says what a run of it costs."""

    scenario: Scenario
    free: dict[str, Scenario]
    schedules: Mapping[str, Callable[[float], Any]]
    """By name, what makes a schedule of a mean gap."""
    rows: int
    """About how many segments a run plays."""

    def scenario_of(self, option: Option) -> Scenario:
        if option.gap is None:
            return self.free[option.name]
        learner, schedule = self.scenario.learner, self.schedules[option.name](option.gap)
        if option.retrain is not None:
            learner = learners.adapt(learner, retrain_every=timedelta(seconds=option.retrain))
        return dataclasses.replace(self.scenario, learner=learner, schedule=schedule)

    def nominal_seconds(self, queries: float, retrains: float) -> float:
        """Reckon a run's time from counts. With a real clock, one seed could give two plans."""
        seconds, learner = 4e-4 + 2e-8 * self.rows, self.scenario.learner
        if (model := getattr(learner, "model", None)) is None:
            in_bulk = type(learner) is learners.HoldLast and not self.scenario.cost
            return seconds + queries * (4e-7 if in_bulk else 1e-5)
        if not hasattr(model, "get_params"):  # River, which works a row at a time
            return seconds + 1e-5 * self.rows + 1e-4 * queries
        settings = model.get_params().items()
        sizes = (size or 100 for key, size in settings if key.endswith("n_estimators"))
        return seconds + 5e-6 * queries + (retrains + 1) * (1e-3 + 3e-4 * sum(sizes))


class Trials:
    """Every option's replicates on one seed, so that differences between options are paired."""

    def __init__(
        self,
        choices: Choices,
        goal: Goal,
        runner: Runner,
        allowance: Allowance,
        latest_to_start: Sequence[Option] = (),
    ) -> None:
        self._choices, self._goal, self.runner, self._allowance = choices, goal, runner, allowance
        self.tallies: dict[Option, Tally] = {}
        self._latest = [Tally(choices.scenario_of(option)) for option in latest_to_start]
        self._exact: dict[Option, bool] = {}
        self._seconds: dict[Option, float] = {}

    def tally(self, option: Option, count: int = 1) -> Tally:
        """Return the option's tally with at least ``count`` replicates."""
        tally = self.tallies.get(option) or Tally(self._choices.scenario_of(option))
        self.tallies[option] = self.extend(tally, option, count)
        return tally

    def extend(self, tally: Tally, option: Option, count: int) -> Tally:
        if len(tally.done) < count:
            self._allowance.take_step(option, count - len(tally.done))
            self.runner.extend([tally], count, self._starts(count))
            self._allowance.paces[option] = tally.seconds_a_run or 0.0
        return tally

    def affordable(self, option: Option, seconds: float, least: int, most: int) -> int:
        """Return how many runs of an option fit in about this long."""
        if option not in self._seconds:
            first = self.tally(option).columns
            counts = (float(first[name][0]) for name in ("query_count", "retrains"))
            recording = 3 if self.runner.measures else 1
            self._seconds[option] = recording * self._choices.nominal_seconds(*counts)
        return min(max(int(seconds / self._seconds[option]), least), most)

    def error_rates(self, option: Option, count: int = 1) -> Floats:
        columns = self.tally(option, count).columns
        return rates(columns["error"], columns["scored_time"])

    def per_day(self, option: Option, column: str) -> Floats:
        counts: Floats = self._goal.per_day(self.tally(option).columns, column)
        return counts

    def scores(self, option: Option, count: int = 1) -> Floats:
        """Return what is to be kept low in each run: the total cost, or the target's measure."""
        goal, errors = self._goal, self.error_rates(option, count)
        if _unscored_share(self.tallies[option]).mean() > LATEST_START:
            return errors * np.nan
        if goal.target is not None:
            return goal.sign * self.tallies[option].columns[METRIC] if goal.metric else errors
        labels, retrains = (self.per_day(option, name) for name in ("query_count", "retrains"))
        costs: Floats = goal.daily_cost(labels, errors, retrains)
        return costs

    def mean(self, option: Option, count: int = 1) -> float:
        """Return the mean score, which is infinite if no run has one."""
        scores = self.scores(option, count)
        return math.inf if np.isnan(scores).all() else float(np.nanmean(scores))

    def exact(self, option: Option) -> bool:
        """Whether one run says everything. Only ways to buy no labels can be so."""
        if option.gap is None and not self._exact.get(option):
            self._exact[option] = self.tally(option, 2).exact(self.runner.seed)
        return self._exact.get(option, False)

    def interval(self, option: Option, values: Floats) -> Estimate:
        return supported_estimate(values, exact=self.exact(option))

    def curve(self) -> Columns:
        """Return a row for each option that buys labels and has a score."""
        tried = sorted(o for o in self.tallies if o.gap and self.mean(o) < math.inf)
        rows = [self._row(option) for option in tried]
        names = rows[0] if rows else _EVERY_CURVE_HAS.split()
        return {name: np.array([row[name] for row in rows]) for name in names}

    def _row(self, option: Option) -> dict[str, Any]:
        goal, tally = self._goal, self.tallies[option]
        labels, retrains = (self.per_day(option, n).mean() for n in ("query_count", "retrains"))
        rate, low, high = supported_estimate(self.error_rates(option))
        most = 1.0 if tally.about["loss"] == "zero-one" else math.inf
        row = {"schedule": option.name, "every": option.gap, "labels_per_day": labels}
        if option.retrain:
            row["retrain_every"] = option.retrain
        row |= {"retrains_per_day": retrains, "error_rate": rate}
        row |= {"low": max(low, 0.0), "high": min(high, most), "replicates": len(tally.done)}
        if goal.metric:
            row[METRIC] = estimate(tally.columns[METRIC]).mean
        return row | {"cost_per_day": goal.daily_cost(labels, rate, retrains)}

    def _starts(self, count: int) -> Floats | None:
        if not self._latest:
            return None
        dataclasses.replace(self.runner, curves=False, measures=()).extend(self._latest, count)
        each = [t.unscored_starts * (_unscored_share(t) <= LATEST_START) for t in self._latest]
        starts: Floats = np.max(each, axis=0)
        return starts


def _unscored_share(tally: Tally) -> Floats:
    shares: Floats = tally.unscored_starts / tally.columns["horizon"]
    return shares
