"""A fitted calendar as plain data: when to look next, by the last label and the time of week."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import numpy as np

from sim.arrays import Array, flat_column
from sim.conveniences import Drawable
from sim.errors import InputError, unknown
from sim.results import frames
from sim.results.buffer import Columns
from sim.results.storage import Storable
from sim.results.text import aligned
from sim.units import format_duration
from sim.wall_clock import DAY, WEEK, WallClock, moment_after

if TYPE_CHECKING:
    import pandas as pd

DAYS = "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"
PRINTED_STEP = 3 * 3600.0


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Timetable(Drawable, Storable):
    """What a calendar has learned. ``schedules.Calendar(timetable)`` plays it."""

    labels: list[Any]
    streams: list[Any]
    """The streams of a fleet that have tables of their own. Any other uses the pooled one."""
    step: float
    shape: tuple[int, ...]
    columns: Columns
    price: float
    """The seconds of being wrong that a label is worth."""
    every: float | None
    hours: str | None
    history_end: datetime
    """Its time zone is the timetable's, and a run without dates is taken to start then."""
    pattern: str

    @cached_property
    def waits(self) -> Array:
        """``[level, table, slot, label]``, in steps. The middle level is at `price`.

        Each level up is a quarter octave dearer. Table 0 is the pooled one. The slots, which
        start on Monday at 00:00, cover a week or repeat within it.
        """
        return self.columns["wait"].reshape(self.shape)

    def next_look(self, label: Any, seen: datetime | str, stream: Any = None) -> datetime:
        """Return when to look next, having seen ``label`` at the date and time ``seen``."""
        if label not in self.labels:
            raise unknown("label in the history called", label, map(repr, self.labels))
        if stream is not None and self.streams and stream not in self.streams:
            raise unknown("stream", stream, self.streams)
        try:
            seen = seen if isinstance(seen, datetime) else datetime.fromisoformat(seen)
        except (TypeError, ValueError):
            raise InputError(f'Write the time as in "2025-03-01 09:00", not {seen!r}.') from None
        clock = self.clock(seen)
        waits = self.waits[len(self.waits) // 2, self.table_of(stream)]
        return moment_after(seen, self.after(0.0, waits[:, self.labels.index(label)], clock))

    def table_of(self, stream: Any) -> int:
        return self.streams.index(stream) + 1 if stream in self.streams else 0

    def clock(self, origin: datetime | None) -> WallClock:
        """Return the history's wall clock, for a run that starts at ``origin``."""
        zone = self.history_end.tzinfo
        if origin and origin.tzinfo and zone:
            # Two fixed offsets a summer's hour apart are one place's local time.
            apart = abs(
                (origin.utcoffset() or timedelta()) - (zone.utcoffset(origin) or timedelta())
            )
            if isinstance(zone, ZoneInfo) or apart > timedelta(hours=1):
                origin = origin.astimezone(zone)
        return WallClock(origin or self.history_end)

    def after(self, time: float, waits: Array, clock: WallClock) -> float:
        """Return the time of the look that follows one at ``time``, given each slot's wait."""
        wall = float(clock.wall(time))
        slot = int((wall + 1e-6) // self.step)
        due = (slot + waits.item(slot % len(waits))) * self.step
        look: float = time + (due - wall)
        if clock.origin is None or clock.origin.tzinfo is None:
            return look
        moved: float = look + (due - float(clock.wall(look)))  # the clocks may change in between
        return moved if moved > time and abs(clock.wall(moved) - due) < 1e-3 else look

    def week(self, stream: Any = None) -> Array:
        """Return ``[slot, label]``: the wait in seconds, for each slot of a whole week."""
        waits = self.waits[len(self.waits) // 2, self.table_of(stream)]
        return np.resize(waits, (round(WEEK / self.step), len(self.labels))) * self.step

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each label, day and time at which it may be seen, and for each stream."""
        streams, size = self.streams or [None], len(self.labels)
        waits = np.concatenate([self.week(stream).T.ravel() for stream in streams])
        seen = np.resize(np.arange(0, WEEK, self.step), len(waits))
        slots = len(waits) // len(streams) // size
        names = np.array([_moment(time).split() for time in seen[:slots]])
        seen_at, look_at = (
            names[(t // self.step).astype(int) % slots] for t in (seen, seen + waits)
        )
        columns = {"stream": flat_column(streams).repeat(size * slots)} if self.streams else {}
        columns |= {
            "label": np.resize(flat_column(self.labels).repeat(slots), len(waits)),
            "day": seen_at[:, 0],
            "time": seen_at[:, 1],
            "wait_minutes": waits / 60,
            "next_day": look_at[:, 0],
            "next_time": look_at[:, 1],
        }
        return frames.frame(columns)

    @property
    def headline(self) -> str:
        budget = f"a label is worth {format_duration(self.price)} of being wrong"
        if self.every:
            budget = f"a look every {format_duration(self.every)} on average"
        return f"Calendar for {budget}" + (f", within {self.hours}." if self.hours else ".")

    def to_dict(self) -> dict[str, Any]:
        names = "headline", "labels", "streams", "step", "price", "every", "hours", "pattern"
        return {name: getattr(self, name) for name in names} | {"waits": self.week()}

    def __str__(self) -> str:
        stride = max(round(PRINTED_STEP / self.step), 1)
        times = [_moment(time)[4:] for time in np.arange(0, DAY, self.step)[::stride]]
        rows = []
        for label, week in zip(self.labels, self.week().T, strict=True):
            rows += [[""] * (len(times) + 1), [f"The wait after {label!r} at", *times]]
            for waits, alike in groupby(
                range(7), week.reshape(7, -1)[:, ::stride].tolist().__getitem__
            ):
                first, *rest = (DAYS[day] for day in alike)
                rows.append(
                    [
                        f"  {first}-{rest[-1]}" if rest else f"  {first}",
                        *map(format_duration, waits),
                    ]
                )
        note = f"Fitted with {self.pattern}. The full table has a row every "
        note += format_duration(self.step) + (", for each stream." if self.streams else ".")
        return "\n".join([self.headline, aligned(rows), "", note])

    __repr__ = __str__


def _moment(wall: float) -> str:
    return f"{DAYS[int(wall // DAY)]} {int(wall % DAY // 3600):02}:{int(wall % 3600 // 60):02}"
