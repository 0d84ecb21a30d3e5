"""The ways of looking that have a name, made for one history and one budget."""

import dataclasses
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from sim import learners, losses, schedules, sharing
from sim.engine import Scenario
from sim.engine.randomness import constant_delay
from sim.errors import InputError, name_of, unknown
from sim.experiments.starts import labelled_streams
from sim.hours import Hours
from sim.schedules.calendar_fit import CalendarFit
from sim.streams import label_at_split

SCHEDULES = (*schedules.KINDS, "calendar", "doubt", "uncertain")
RULES = "equal", "proportional", "optimal", "calendar", "neediest"


class Policies:
    """Makes schedules for a scenario. If ``knowing``, they start with the label at the split."""

    def __init__(
        self, scenario: Scenario, history: Any, hours: str | None = None, *, knowing: bool = False
    ) -> None:
        self._scenario, self._given, self._hours = scenario, history, hours
        self._fleet = isinstance(scenario.stream, Mapping)
        pasts, streams = labelled_streams(history) if knowing else {}, scenario.sources.items()
        self._initial = {n: label_at_split(pasts.get(n), each) for n, each in streams if knowing}

    @staticmethod
    def is_ready_made(policy: Any) -> bool:
        """Whether it is a schedule already, and not a name or a function that makes one."""
        return not (isinstance(policy, str) or callable(policy))

    def make(self, policy: Any, every: float) -> Any:
        """Return a schedule, or a fleet's sharing rule, that looks about once in ``every``.

        A user's policy is a schedule, or a function of the history and the gap that makes one.
        """
        if isinstance(policy, str):
            policy = self._named(policy, every)
        elif callable(policy):
            policy = policy(self._given, every)
        if not self._hours or getattr(getattr(policy, "timetable", policy), "hours", None):
            return policy
        waits_for_people = self._scenario.labeller and not hasattr(policy, "times")
        return policy if waits_for_people else schedules.Within(policy, self._hours)

    def _named(self, name: str, every: float) -> Any:
        hours, initial = self._hours, self._initial
        if name in schedules.KINDS:
            return schedules.with_mean_gap(name, every)
        if name == "calendar":
            timetable = self._calendars.timetable(every)
            if self._fleet:
                return sharing.Calendar(timetable, initial=initial)
            return schedules.Calendar(timetable, initial=initial.get(None))
        if name in ("doubt", "uncertain") and hours:  # they ask at any time, and answers wait
            every /= Hours(hours).share
        if name == "doubt":
            return schedules.Doubt(self._history(name), every)
        if name == "uncertain":
            streams = self._scenario.sources.values()
            rows = sum(map(len, streams)) / sum(each.horizon for each in streams)
            return schedules.Uncertain(min(1 / (rows * every), 1.0))
        if name not in RULES:
            raise unknown("schedule", name, dict.fromkeys(SCHEDULES + RULES * self._fleet))
        if not self._fleet:
            raise InputError(f"{name} shares labels among streams. Name their column with --by.")
        if name == "equal":
            return sharing.Equal(every, hours=hours)
        if name == "neediest":
            return sharing.Neediest(self._given, every, hours=hours, initial=initial)
        rule = sharing.Optimal if name == "optimal" else sharing.Proportional
        return rule(self._history(name), every, hours=hours)

    @cached_property
    def _calendars(self) -> CalendarFit:
        # A look that waited for a slow answer could fall outside the hours.
        delay = constant_delay(self._scenario.label_delay, "label_delay") or 0.0
        return CalendarFit(self._history("calendar"), hours=self._hours, shortest=delay)

    def _history(self, name: str) -> Any:
        if self._given is None:
            raise InputError(
                f"{name} learns from earlier time. Give --split DATE, --split 50% or --history LOG."
            )
        return self._given


def usual_arm(scenario: Scenario, history: Any) -> dict[str, Scenario]:
    """Return `Usual` as a baseline, if there is a history of classes on a clock in seconds."""
    origin = getattr(scenario.stream, "origin", None)
    if history is None or scenario.loss_function in (losses.absolute, losses.squared):
        return {}
    if origin is None and scenario.unit != "s":
        return {}
    usual = learners.Usual(history)
    idle = dataclasses.replace(scenario, schedule=schedules.At([]), labeller=None, cost=0.0)
    return {"the usual label for the time": dataclasses.replace(idle, learner=usual)}


def sorted_by_kind(given: Any) -> tuple[list[str], dict[str, Any]]:
    """Return the fixed schedules that a plan is asked to consider, and the policies by name."""
    if given is None:
        return list(schedules.KINDS), {}
    if not isinstance(given, Mapping):
        listed = given if type(given) in (list, tuple) else [given]
        given = {name_of(each): each for each in listed}
        if len(given) < len(listed):
            given = {f"{name_of(each)} {at}": each for at, each in enumerate(listed, 1)}
    if not given:
        raise InputError("Name at least one schedule to consider.")
    for each in given.values():
        if isinstance(each, str) and each not in SCHEDULES + RULES:
            raise unknown("schedule", each, dict.fromkeys(SCHEDULES + RULES))
    plain = [*schedules.KINDS, "equal"]
    kinds = [each for each in given.values() if each in plain[:-1]]
    return kinds or ["periodic"], {name: each for name, each in given.items() if each not in plain}
