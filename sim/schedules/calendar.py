"""Looks whose gaps depend on the last label and on the time of week."""

import math
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np

from sim.errors import InputError
from sim.hours import Hours
from sim.protocols import After, Snapshot
from sim.schedules.calendar_fit import CalendarFit
from sim.schedules.pacing import Pacing
from sim.units import Duration
from sim.wall_clock import DAY, WEEK

if TYPE_CHECKING:
    from sim.results.timetable import Timetable


class Timetabled:
    """Holds a `Timetable`, and prints, draws, saves and answers as that does."""

    def __init__(self, history: Any, every: Any, price: Any, **options: Any) -> None:
        if hasattr(history, "next_look"):
            if every is not None or price is not None:
                raise InputError("A fitted timetable has its budget. To change that, fit again.")
            self.timetable: Timetable = getattr(history, "timetable", history)
        else:
            every = "2h" if every is None and price is None else every
            self.timetable = CalendarFit(history, **options).timetable(every, price)
        self._origin: datetime | None = None

    def set_origin(self, origin: datetime | None) -> None:
        self._origin = origin

    def check_streams(self, streams: Iterable[Any]) -> None:
        """Refuse recorded streams that have none of the history's labels."""
        known, met = self.timetable.labels, None
        for stream in streams:
            for label in getattr(stream, "y", ()):
                if label in known:
                    return
                met = met if label is None or label != label else label
        if met is not None:
            raise InputError(
                f"The calendar knows the labels {', '.join(map(repr, known[:8]))}, but these data "
                f"have only others, such as {met}. Fit one on their own history."
            )

    def __getattr__(self, name: str) -> Any:
        if name not in ("next_look", "table", "to_dict", "plot", "report", "save", "_repr_html_"):
            raise AttributeError(f"A calendar has no attribute {name!r}.")
        return getattr(self.timetable, name)

    def __str__(self) -> str:
        return str(self.timetable)

    def __repr__(self) -> str:
        return f"<{self.timetable.headline[:-1]}>"


class Calendar(Timetabled):
    """Learns from a history when a look is worth buying. For `HoldLast` and class labels.

    It has the `next_look`, `table`, `plot` and `save` of its ``timetable``.

    Parameters
    ----------
    history
        An earlier stream, or a timetable that was fitted before.
    every
        The mean gap, by default two hours. It is kept on average, and `Budget` is the hard cap.
    step
        Looks fall on its multiples. By default 15 minutes for gaps from 1 to 12 hours, and never
        less than the time between a log's regular rows.
    longest, shortest
        Limits on a wait. By default 3 days or about ten gaps, and one step.
    price
        In place of ``every``: the time of being wrong that a label is worth.
    hours
        Working hours to keep to, as in ``"Mon-Fri 09:00-17:00"``. ``every`` is counted in them.
    initial
        The label that is known at time 0. With none, the first look is at once.

    >>> import numpy as np
    >>> import sim
    >>> changes = np.add.outer(np.arange(28) * 24, [0, 9, 17]).ravel() * 3600.0
    >>> office = sim.Stream(changes, None, ["empty", "busy", "empty"] * 28, horizon="28d")
    >>> print(Calendar(office, price="10min").next_look("empty", "2025-03-03 18:00"))
    2025-03-04 09:00:00
    """

    def __init__(
        self,
        history: Any,
        every: Duration | None = None,
        step: Duration | None = None,
        longest: Duration | None = None,
        *,
        shortest: Duration = 0.0,
        price: Duration | None = None,
        hours: str | None = None,
        initial: Any = None,
    ) -> None:
        if isinstance(history, Mapping):
            raise InputError("This history is a fleet. Use sim.sharing.Calendar for it.")
        limits = {"step": step, "shortest": shortest, "longest": longest}
        super().__init__(history, every, price, hours=hours, **limits)
        self.initial = initial

    def next_query(self, last: Snapshot | None, rng: np.random.Generator) -> After:
        if last is None:
            self._looks = Looks(Pace(self.timetable, self._origin, 1), None, self.initial)
        return self._looks.next_query(last, rng)


class Pace:
    """Raises the price while more labels have been bought than are due, and lowers it if fewer."""

    def __init__(self, timetable: "Timetable", origin: datetime | None, streams: int) -> None:
        self.timetable, self.clock = timetable, timetable.clock(origin)
        self.hours = Hours(timetable.hours, self.clock.origin) if timetable.hours else None
        week = WEEK * (self.hours.share if self.hours else 1)
        self.pacing = Pacing((timetable.every or math.inf) / streams, week)

    def level(self, time: float) -> int:
        if not (middle := self.timetable.shape[0] // 2):
            return 0
        factor = self.pacing.factor(float(self.hours.worked(time)) if self.hours else time)
        return min(max(middle + round(4 * math.log2(factor + 1e-9)), 0), 2 * middle)


class Looks:
    """One stream's way through a timetable."""

    def __init__(self, pace: Pace, stream: Any, label: Any) -> None:
        self._pace, self._table, self._label = pace, pace.timetable.table_of(stream), label
        self._empty_since = math.inf

    def next_query(self, last: Snapshot | None, rng: np.random.Generator) -> After:
        pace, timetable, time = self._pace, self._pace.timetable, 0.0
        if last is not None:
            pace.pacing.bought += 1
            time, self._label = last.time, self._label if last.y is None else last.y
            self._empty_since = min(self._empty_since, time) if last.y is None else math.inf
        elif self._label is None:
            return After(0.0, since=float(pace.hours.next_open(0.0)) if pace.hours else 0.0)
        waits = timetable.waits[pace.level(time), self._table]
        if self._label in timetable.labels:
            waits = waits[:, timetable.labels.index(self._label)]
        else:  # nothing is known of how long a new label lasts
            waits = waits.min(axis=1)
        look = timetable.after(time, waits, pace.clock)
        # Back off from a silent stream, or short waits would spend the whole budget on it.
        while look - time < min(time - self._empty_since, timetable.every or DAY):
            look = timetable.after(look, waits, pace.clock)
        return After(0.0, since=look)
