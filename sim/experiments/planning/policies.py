"""The ways of looking that have a name, made for one history and one budget."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from sim import schedules
from sim.engine import Scenario
from sim.engine.randomness import constant_delay
from sim.errors import InputError, unknown
from sim.schedules import sharing
from sim.schedules.calendar_fit import CalendarFit

SCHEDULES = (*schedules.KINDS, "calendar", "doubt", "uncertain")
RULES = "equal", "proportional", "optimal", "calendar", "neediest"


class Policies:
    """Makes schedules for a scenario. ``initial`` has each stream's label at time 0, if known."""

    def __init__(
        self,
        scenario: Scenario,
        history: Any,
        hours: str | None = None,
        initial: Mapping[Any, Any] | None = None,
    ) -> None:
        self._scenario, self._given, self._hours = scenario, history, hours
        self._initial, self._fleet = initial or {}, isinstance(scenario.stream, Mapping)

    def make(self, name: str, every: float) -> Any:
        """Return a schedule, or a fleet's sharing rule, that looks about once in ``every``."""
        hours, initial = self._hours, self._initial
        if name in schedules.KINDS:
            plain = schedules.with_mean_gap(name, every)
            return schedules.Within(plain, hours) if hours else plain
        if name == "calendar":
            timetable = self._calendars.timetable(every)
            if self._fleet:
                return sharing.Calendar(timetable, initial=initial)
            return schedules.Calendar(timetable, initial=initial.get(None))
        if name in SCHEDULES:
            if hours:
                raise InputError(
                    f"{name} looks whenever the features call for it: leave out hours."
                )
            if name == "doubt":
                return schedules.Doubt(self._history(name), every)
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
