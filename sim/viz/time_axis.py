"""Time for people: windows, units, dates and the axes that show them.

Data is always drawn on the run's clock. Only the ticks know of hours and dates.
"""

from __future__ import annotations

import math
import re
from bisect import bisect_left
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeAlias

import matplotlib.dates
from matplotlib import ticker
from matplotlib.axis import Axis

from sim.errors import InputError
from sim.units import Duration, display_unit, duration, format_duration
from sim.viz.style import literal
from sim.wall_clock import moment_after

Moment: TypeAlias = Duration | datetime | None
Window: TypeAlias = tuple[float, float]

dates: Any = matplotlib.dates  # it has no type annotations
_UNIT_NAMES = {"s": "seconds", "min": "minutes", "h": "hours", "d": "days"}
_WEEK = 7 * 86400


class Clock(NamedTuple):
    horizon: float
    unit: str | None
    origin: datetime | None = None

    def window(self, given: Sequence[Moment] | None) -> Window:
        """Return the part of the run to draw, as two times on its clock."""
        if given is None:
            return 0.0, self.horizon
        if not isinstance(given, tuple | list) or len(given) != 2:
            raise InputError(f"window must be a pair (start, end), not {given!r}.")
        start = max(self._time(given[0], 0.0), 0.0)
        end = min(self._time(given[1], self.horizon), self.horizon)
        if not start < end:
            raise InputError(
                f"The window {given!r} holds none of the run, which goes from {self.write(0)} to "
                f"{self.write(self.horizon)}. Give a start and a later end between those."
            )
        return start, end

    def date(self, time: float) -> datetime:
        assert self.origin is not None
        return moment_after(self.origin, time)

    def changes(self) -> list[tuple[int, float]]:
        """Return when the clocks change, and how far they have then been put forward in all."""
        if self.origin is None or self.origin.tzinfo is None:
            return []

        def ahead(time: int) -> float:
            wall = self.date(time).replace(tzinfo=None) - self.date(0).replace(tzinfo=None)
            return wall.total_seconds() - time

        times = []
        for start in range(0, math.ceil(self.horizon), _WEEK):
            if (before := ahead(start)) != ahead(start + _WEEK):
                week = range(start, start + _WEEK)
                times.append(start + bisect_left(week, True, key=lambda t: ahead(t) != before))
        return [(time, ahead(time)) for time in times]

    def write(self, time: float, step: float | None = None) -> str:
        """Write a moment. With ``step``, in a fixed form that tells apart times so far apart."""
        if self.origin is not None:
            hidden = 0 if step is None or step < 60 else 3 if step < 86400 else 9
            return f"{self.date(time):%Y-%m-%d %H:%M:%S}"[: 19 - hidden]
        if step is None:
            return format_duration(time, self.unit)
        name, length = scale_of(self.horizon, self.unit)
        digits = max(0, -_exponent(step / length))
        number = f"{time / length:,.{digits}f}"
        return f"{number} {name}" if name else f"time {number}"

    def mark(self, axis: Axis, window: Window) -> None:
        """Give a time axis its ticks and its label."""
        if self.origin is None:
            mark_durations(axis, "time", window[1], self.unit)
            return
        locator = _DateTicks(self)
        axis.set_major_locator(locator)
        axis.set_major_formatter(_DateNames(locator))
        zone = f" ({self.origin.tzinfo})" if self.origin.tzinfo else ""
        axis.set_label_text(f"date and time{zone}, from {self.date(window[0]):%Y-%m-%d}")

    def _time(self, moment: Moment, default: float) -> float:
        if moment is None:
            return default
        if isinstance(moment, str) and re.match(r"\d{4}-", moment):
            try:
                moment = datetime.fromisoformat(moment)
            except ValueError as error:
                raise InputError(f"The window's {moment!r} is not a date: {error}.") from None
        if not isinstance(moment, datetime):
            return duration(moment, "Each end of the window")
        if self.origin is None:
            raise InputError(f"This run has no dates, so give the window in numbers, not {moment}.")
        zone = self.origin.tzinfo or moment.tzinfo or UTC
        first, last = (t if t.tzinfo else t.replace(tzinfo=zone) for t in (self.origin, moment))
        return last.timestamp() - first.timestamp()


def scale_of(largest: float, unit: str | None) -> tuple[str, float]:
    """Return the name and length of the unit in which to show durations up to ``largest``."""
    if unit != "s":
        return unit or "", 1.0
    name, length = display_unit(largest)
    return _UNIT_NAMES[name], length


def roughly(value: float, unit: str | None, digits: int, like: float | None = None) -> str:
    """Write a duration to so many digits or a whole number, in the unit that suits ``like``."""
    name, length = display_unit(like or value) if unit == "s" else (unit or "", 1.0)
    places = max(0, digits - 1 - _exponent(value / length))
    number = f"{round(value / length, places):,.15g}"
    return "1 round" if (number, name) == ("1", "rounds") else f"{number} {name}".rstrip()


def _exponent(value: float) -> int:
    return int(f"{value:e}".partition("e")[2])


def with_unit(label: str, unit: str | None) -> str:
    return f"{label} ({unit})" if unit else label


def mark_durations(axis: Axis, label: str, largest: float, unit: str | None) -> None:
    name, length = scale_of(largest, unit)
    axis.set_major_locator(_ScaledTicks(length, whole=unit == "rounds"))
    axis.set_major_formatter(lambda value, _: f"{value / length:,.12g}")
    axis.set_label_text(literal(with_unit(label, name)))


class _ScaledTicks(ticker.MaxNLocator):
    def __init__(self, length: float, whole: bool) -> None:
        super().__init__("auto", steps=[1, 2, 5, 10], integer=whole, min_n_ticks=3)
        self._length = length

    def tick_values(self, vmin: float, vmax: float) -> Any:
        ticks = super().tick_values(vmin / self._length, vmax / self._length)
        return [tick * self._length for tick in ticks]


class _DateTicks(ticker.Locator):
    def __init__(self, clock: Clock) -> None:
        self.clock, self.zone = clock, clock.date(0).tzinfo or UTC
        self.dates: Any = dates.AutoDateLocator(self.zone, minticks=4, maxticks=10)

    def __call__(self) -> list[float]:
        assert self.axis is not None
        first, last = (self.aware(time) for time in self.axis.get_view_interval())
        ticks = dates.num2date(self.dates.tick_values(first, last))
        return [tick.timestamp() - self.aware(0).timestamp() for tick in ticks]

    def aware(self, time: float) -> datetime:
        return self.clock.date(time).replace(tzinfo=self.zone)


class _DateNames(ticker.Formatter):
    def __init__(self, ticks: _DateTicks) -> None:
        self._ticks = ticks
        # Matplotlib's own names leave the month to a corner, where it is that of the last tick.
        self._names: Any = dates.ConciseDateFormatter(
            ticks.dates,
            ticks.zone,
            formats=["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S.%f"],
            zero_formats=["", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M:%S.%f"],
        )

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self._ticks.clock.write(x)

    def format_ticks(self, values: Any) -> Any:
        days = dates.date2num([self._ticks.aware(time) for time in values])
        return self._names.format_ticks(days) if len(days) else []
