"""Weighs policies against periodic looks: chosen on a log's earlier part, judged on the later."""

import dataclasses
import math
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sim import learners
from sim.engine import Scenario
from sim.errors import InputError, MissingExtraError
from sim.experiments.planning.policies import Policies, usual_arm
from sim.experiments.planning.savings import Daily, Stretch
from sim.experiments.planning.trials import Allowance, Option, OutOfTimeError
from sim.experiments.starts import by_name, labelled_streams, started
from sim.experiments.studies.baselines import without_labels
from sim.results.held_out import FEWEST_DAYS, HeldOut
from sim.results.plan import Goal
from sim.results.run import Run
from sim.schedules import At
from sim.schedules.habits import MANY_STREAMS, Histories
from sim.streams import Fleet, split
from sim.units import display_unit, format_duration
from sim.wall_clock import DAY

FEWEST_CHANGES = 10
MOST_LABELS = 8
MOST_ROWS_TO_WATCH = 100_000
SHORTEST_GAP = 600.0
"""A calendar for shorter gaps is slow to fit, so it is weighed only if it is named."""
MOST_TRIES = 5
_STEP = Option("weighing")


class Part(NamedTuple):
    """Some time to score, and the policies that the time before it gives."""

    stretch: Stretch
    policies: Policies

    def play(self, policy: Any, every: float) -> tuple[Any, Daily]:
        schedule = self.policies.make(policy, every)
        drawn = not hasattr(schedule, "timetable") and policy not in ("doubt", "neediest")
        return schedule, self.stretch.play(
            schedule, max(self.stretch.phases(every), 4) if drawn else 1
        )


@dataclasses.dataclass
class Weighing:
    scenario: Scenario
    """On the later part."""
    history: Any
    goal: Goal
    every: float | None
    hours: str | None
    shortest: float
    seed: int
    allowance: Allowance

    def __post_init__(self) -> None:
        self.later = self._part(self.scenario, self.history)
        self._notes: list[str] = []
        self.cut_short = False

    def usual_policies(self) -> dict[str, Any]:
        """Return the policies that suit the log, or raise the reason why there are none."""
        scenario, streams = self.scenario, by_name(self.history).values()
        if not isinstance(scenario.learner, learners.HoldLast) or not self.goal.in_seconds:
            raise InputError("They are for hold-last, on a log whose times have a unit.")
        histories = Histories(self.history)
        if len(histories.labels) > MOST_LABELS:
            raise InputError(
                f"With over {MOST_LABELS} labels they are slow, so name one to try it."
            )
        if min(self.history.horizon, scenario.end or 0) < FEWEST_DAYS * DAY:
            raise InputError(
                f"They need {FEWEST_DAYS} days of history and as many to be tested on."
            )
        if sum(len(track.codes) - 1 for track in histories.tracks) < FEWEST_CHANGES:
            raise InputError(f"They need a history with {FEWEST_CHANGES} changes of label.")
        names = ["calendar", *["neediest", "optimal"] * (len(streams) > 1)]
        rows = sum(map(len, [*streams, *scenario.sources.values()]))
        if next(iter(streams)).feature_names and not self.hours and rows <= MOST_ROWS_TO_WATCH:
            names.append("doubt")
        self.shortest = max(self.shortest, SHORTEST_GAP)
        return {name: name for name in names}

    def held_out(self, policies: Mapping[str, Any]) -> HeldOut:
        """Choose among the policies and report on the choice. `chosen` is then its schedule."""
        name, every, tried = next(iter(policies)), self.every, dict[str, float]()
        if len(policies) > 1 or every is None:
            name, every, tried = self._choose(policies)
        self.chosen, daily = self.later.play(policies[name], every)
        stretch, ready_made = self.later.stretch, Policies.is_ready_made(policies[name])
        saving, run = stretch.saving(daily), next(iter(self.free.values()))[1]
        if next(iter(self.scenario.sources.values())).regular_rows:
            self._notes.append("Periodic looks were moved back to the starts of rows.")
        if new := len(self.scenario.sources.keys() - labelled_streams(self.history).keys()):
            self._notes.append(f"Streams with no history, taken to be like the rest: {new:,}.")
        if saving.mean * stretch.full_load_gap > every:
            self._notes.append("Periodic looks were given the extra labellers that they need.")
        return HeldOut(
            policy=name,
            every=None if ready_made else every,
            labels=float(daily.labels.sum()),
            error_rate=daily.error_rate,
            saving=saving.mean,
            interval=(saving.low, saving.high),
            baselines=self.baselines,
            tried=tried if len(tried) > 1 else {},
            shortfall=self._shortfall(daily, every, run),
            timetable=getattr(self.chosen, "timetable", None),
            days=int(np.count_nonzero(daily.scored)),
            span=run.horizon,
            origin=run.origin,
            hours=self.hours,
            loss=run.loss,
            unit=run.unit,
            notes=self._notes,
        )

    @cached_property
    def free(self) -> dict[str, tuple[Scenario, Run]]:
        """The ways to buy no labels, each with its run on the later part."""
        return {name: (arm, arm.run(self.seed, record=False)) for name, arm in self._free_arms()}

    @property
    def baselines(self) -> dict[str, float]:
        return {name: run.error_rate for name, (_, run) in self.free.items()}

    def _part(self, scenario: Scenario, history: Any) -> Part:
        """Every arm knows the label at the split. A model stays as it was given."""
        if isinstance(scenario.learner, learners.HoldLast):
            learner = started(scenario.learner, history, scenario.stream)  # type: ignore[arg-type]
            scenario = dataclasses.replace(scenario, learner=learner)
        end = scenario.end or 0.0
        stretch = Stretch(
            scenario, DAY if self.goal.in_seconds else end / 20, self.hours, self.seed
        )
        return Part(stretch, Policies(scenario, history, self.hours, knowing=True))

    def _choose(self, policies: Mapping[str, Any]) -> tuple[str, float, dict[str, float]]:
        """Fit on the first two thirds of the history, and try each policy on the last.

        Return the best, its gap, and the saving of each.
        """
        first, rest = split(self.history, "66.7%")
        if not labelled_streams(first) or not labelled_streams(rest):
            raise InputError("Too much of the history has no labels to choose a policy on it.")
        part = self._part(dataclasses.replace(self.scenario, stream=rest, horizon=None), first)
        streams = len(by_name(rest))
        self.allowance.paces[_STEP] = 0.02 * min(streams, MANY_STREAMS)
        gaps, savings, errors, refusals = {}, {}, {}, []
        start = self.every or 1.5 * self._tune(part, None, part.stretch.working_time / 100)[0]
        for name, policy in policies.items():
            try:
                gaps[name], daily = self._tune(part, policy, start)
                with self._timed():
                    savings[name] = part.stretch.saving(daily, interval=False).mean
                errors[name] = daily.error_rate
            except InputError as refusal:
                refusals.append(refusal)
                self._notes.append(f"{name} was left out. {refusal}")
            except OutOfTimeError:
                if not savings and not self.every:
                    raise
                if not savings:  # with the gap given, the first policy needs no trial
                    gaps[name], savings[name] = start, math.nan
                else:
                    self._notes.append(f"The time limit came before {name} was weighed.")
        if not savings:
            raise refusals[0]
        best = max(savings, key=lambda name: (np.nan_to_num(savings[name]), -errors.get(name, 0)))
        return best, gaps[best], savings

    def _tune(self, part: Part, policy: Any, gap: float) -> tuple[float, Daily]:
        """Return the best gap found for a policy, or for periodic looks, and how it did."""
        tried: dict[float, Daily] = {}
        while len(tried) < MOST_TRIES:
            gap = self.every or max(_typable(gap, self.goal.in_seconds), self.shortest)
            if any(abs(math.log(gap / other)) < 0.04 for other in tried):
                break
            try:
                self.allowance.take_step(_STEP, 0)
                with self._timed():
                    tried[gap] = part.play(policy, gap)[1] if policy else part.stretch.periodic(gap)
            except (InputError, OutOfTimeError) as stop:
                self.cut_short |= isinstance(stop, OutOfTimeError)
                if not tried:
                    raise
                break
            if self.every or Policies.is_ready_made(policy):
                break
            gap = min(gap * self._room(tried[gap], part.stretch), part.stretch.working_time / 4)
        best = min(tried, key=lambda gap: self._rank(gap, tried[gap], part.stretch))
        return best, tried[best]

    @contextmanager
    def _timed(self) -> Iterator[None]:
        """The allowance keeps back time for several of the slowest step, which the report needs."""
        began, paces = time.monotonic(), self.allowance.paces
        yield
        paces[_STEP] = max(paces[_STEP], time.monotonic() - began)

    def _room(self, daily: Daily, stretch: Stretch) -> float:
        """Return how much longer the gap could be, were the error in proportion to it."""
        if self.goal.target is not None:
            room = 0.97 * self.goal.target / max(_cautious(daily), 1e-12)
        else:
            labels, errors = self._costs(daily, stretch)
            room = math.sqrt(labels / max(errors, 1e-12))
        return min(max(room, 1 / 6), 6)

    def _rank(self, gap: float, daily: Daily, stretch: Stretch) -> tuple[float, float]:
        if self.goal.target is not None:
            return max(_cautious(daily) - self.goal.target, 0.0), -gap
        return sum(self._costs(daily, stretch)), -gap

    def _costs(self, daily: Daily, stretch: Stretch) -> tuple[float, float]:
        labels = daily.labels.sum() / (stretch.scenario.end or 1) * self.goal.day
        return self.goal.daily_cost(labels, 0.0), self.goal.daily_cost(0.0, daily.error_rate)

    def _shortfall(self, daily: Daily, every: float, run: Run) -> str:
        goal, stretch = self.goal, self.later.stretch
        if goal.target is not None and min(self.baselines.values()) <= goal.target:
            return "The target needs no labels."
        if goal.target is not None and daily.error_rate > goal.target:
            gap = _typable(every * self._room(daily, stretch), goal.in_seconds)
            return f"That misses the target. Try a look every {format_duration(gap, run.unit)}."
        if goal.target is None and goal.error_price:
            cost = sum(self._costs(daily, stretch))
            if cost >= goal.daily_cost(0.0, min(self.baselines.values())):
                return "Buying no labels costs less."
            if any(cost >= sum(self._costs(each, stretch)) for each in stretch.ladder.values()):
                return "Periodic looks at another gap cost less."
        return ""

    def _free_arms(self) -> Iterator[tuple[str, Scenario]]:
        scenario = dataclasses.replace(self.later.stretch.scenario, schedule=At([]), labeller=None)
        yield from without_labels(scenario, self.seed).items()
        stream, features = scenario.stream, next(iter(scenario.sources.values())).feature_names
        yield from usual_arm(scenario, self.history).items()
        if (
            features
            and isinstance(scenario.learner, learners.HoldLast)
            and not isinstance(stream, Fleet)
        ):
            with suppress(MissingExtraError, InputError):
                tree = learners.named("tree", regression=False, history=self.history)
                yield "a tree fitted on the history", dataclasses.replace(scenario, learner=tree)


def _cautious(daily: Daily) -> float:
    """Return the error rate plus its standard error over days, as later days will differ."""
    residuals = daily.error - daily.error_rate * daily.scored
    return daily.error_rate + float(np.linalg.norm(residuals) / daily.scored.sum())


def _typable(gap: float, in_seconds: bool) -> float:
    unit = display_unit(gap)[1] if in_seconds else 1.0
    return float(f"{gap / unit:.2g}") * unit
