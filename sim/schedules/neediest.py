"""A fixed number of looks, each at the stream of a fleet that needs it most."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

import numpy as np

from sim.arrays import Floats, Ints
from sim.hours import Hours
from sim.protocols import Snapshot
from sim.schedules.calendar_fit import default_step
from sim.schedules.habits import Habits, Histories
from sim.units import Duration, duration
from sim.wall_clock import WEEK, WallClock

RANKINGS_PER_ROUND = 64
"""A larger fleet is ranked once for several ticks, so that time grows in step with its size."""


class Neediest:
    """Looks at one stream at each tick, which comes every ``every`` divided by their number.

    If a held label is wrong with chance d(a) at age a, its need is a d(a) less the integral of d.
    Ties go to the oldest label, and a stream that awaits an answer is passed over.

    Parameters
    ----------
    history
        An earlier fleet, whose rates by time of week give d. With none, d is learned on the way.
    every
        The mean gap for each stream.
    hours
        Working hours to keep to. ``every`` is counted in them.
    initial
        Each stream's label at time 0, if known. The others are looked at first.

    >>> import sim
    >>> busy = sim.Stream(range(0, 86400, 14400), None, [0, 1] * 3, "1d")
    >>> fleet = sim.Fleet({"busy": busy, "calm": sim.Stream([0, 43200], None, [0, 1], "1d")})
    >>> sim.Scenario(fleet, sim.learners.HoldLast(), Neediest(every="2h")).run(1).query_count
    24
    """

    coupled = True

    def __init__(
        self,
        history: Any = None,
        every: Duration = "2h",
        *,
        hours: str | None = None,
        initial: Mapping[Any, Any] | None = None,
    ) -> None:
        if isinstance(history, Duration | int):  # Neediest("6h")
            history, every = None, history
        self.mean_gap = duration(every, "The mean gap", positive=True)
        self.hours, self.initial = hours and Hours(hours).text, dict(initial or {})
        self._origin: datetime | None = None
        self._fitted = None
        if history is not None:
            histories = Histories(history)
            habits = Habits(histories, default_step(histories, self.mean_gap))
            self._fitted = histories.names, histories.labels, np.array(habits.rates), histories.end

    def set_origin(self, origin: datetime | None) -> None:
        self._origin = origin

    def schedules(self, names: Sequence[Any], rng: np.random.Generator) -> list["_Listener"]:
        self._count, self._queue = len(names), list[int]()
        self._waiting, self._seen = np.zeros(len(names), bool), np.full(len(names), -np.inf)
        self._need = self._model(names)
        for at, name in enumerate(names):
            if self.initial.get(name) is not None:
                self.hear(at, 0.0, self.initial[name])
        return [_Listener(self, at) for at in range(len(names))]

    def _model(self, names: Sequence[Any]) -> "FittedNeed | LearnedNeed":
        if self._fitted is None:
            return LearnedNeed(len(names), self.mean_gap)
        known, labels, rates, end = self._fitted
        own = dict(zip(known, range(1, len(rates)), strict=False))
        tables = np.array([own.get(name, 0) for name in names])
        return FittedNeed(labels, rates, tables, WallClock(self._origin or end))

    def ticks(self) -> Iterator[float]:
        ticks = ((k + 0.5) * self.mean_gap / self._count for k in itertools.count())
        return map(Hours(self.hours, self._origin).elapsed, ticks) if self.hours else ticks

    def choose(self, now: float) -> int | None:
        if not self._queue:
            need = np.where(self._seen < 0, np.inf, self._need.at(now))
            order = np.lexsort((self._seen, -need))
            batch = math.ceil(self._count / RANKINGS_PER_ROUND)
            self._queue = order[~self._waiting[order]][:batch][::-1].tolist()
        if not self._queue:
            return None
        self._waiting[chosen := self._queue.pop()] = True
        return chosen

    def hear(self, at: int, time: float, label: Any) -> None:
        self._waiting[at], self._seen[at] = False, time
        self._need.seen(at, time, label)


class _Listener:
    """A stream's schedule, which names no times and passes the answers on."""

    def __init__(self, rule: Neediest, at: int) -> None:
        self._rule, self._at = rule, at

    def next_query(self, last: Snapshot | None, rng: np.random.Generator) -> None:
        if last is not None:
            self._rule.hear(self._at, last.time, last.y)


class FittedNeed:
    """Carries each stream's chance of each label forward, under the rates of its history.

    The integral of d is taken for whichever label would have been right longest. Otherwise a brief
    label that is nearly always wrong by now would seem to leave a look nothing to gain.
    """

    def __init__(self, labels: list[Any], rates: Floats, tables: Ints, clock: WallClock) -> None:
        self._codes = {label: code for code, label in enumerate(labels)}
        self._tables, self._clock, self._step = tables, clock, WEEK / rates.shape[1]
        self._rates = rates.swapaxes(0, 1)
        self._held = np.eye(len(labels))[np.zeros(len(tables), int)]
        self._chances = self._held.copy()
        self._now, self._since = 0.0, np.zeros(len(tables))
        self._time_in = np.zeros_like(self._held)

    def seen(self, at: int, time: float, label: Any) -> None:
        if label in self._codes:
            self._held[at] = 0
            self._held[at, self._codes[label]] = 1
        elif label is not None:  # a new label could be any of the known ones
            self._held[at] = 1 / len(self._codes)
        self._chances[at], self._since[at] = self._held[at], time
        self._time_in[at] = (self._now - time) * self._held[at]

    def at(self, now: float) -> Floats:
        parts = max(math.ceil((now - self._now) / self._step), 1)
        length = (now - self._now) / parts
        for wall in self._clock.wall(self._now + length * (np.arange(parts) + 0.5)).tolist():
            rates = self._rates[int(wall // self._step) % len(self._rates)]
            leaving = rates.sum(axis=2, keepdims=True) + 1e-300
            moves = (-np.expm1(-leaving * length) / leaving * rates)[self._tables]
            flows = self._chances[:, :, None] * moves
            change = flows.sum(axis=1) - flows.sum(axis=2)
            self._time_in += (self._chances + change / 2) * length
            self._chances += change
        self._now, right = now, (self._chances * self._held).sum(axis=1)
        need: Floats = self._time_in.max(axis=1) - (now - self._since) * right
        return need


class LearnedNeed:
    """Estimates how fast each stream leaves each label from the looks so far."""

    def __init__(self, count: int, every: float) -> None:
        self._every, self._refresh_at = every, 0.0
        self._codes: dict[Any, int] = {}
        self._held, self._since = np.full(count, -1), np.zeros(count)
        self._changes, self._time = np.zeros((2, count, 2))
        self._leaving = np.ones((count, 2)) / every

    def seen(self, at: int, time: float, label: Any) -> None:
        before = self._held.item(at)
        if label is not None:
            code = self._held[at] = self._codes.setdefault(label, len(self._codes))
            if code == self._time.shape[1]:
                self._changes, self._time = np.pad(
                    [self._changes, self._time], [(0, 0)] * 2 + [(0, 1)]
                )
                self._refresh_at = 0.0
            if before >= 0:  # nobody knows when within the gap a change came
                self._time[at, before] += (time - self._since[at]) / 2
                self._time[at, code] += (time - self._since[at]) / 2
                self._changes[at, before] += code != before
        self._since[at] = time

    def rates(self, now: float) -> tuple[Floats, Floats]:
        """Return the rate at which each stream leaves its held label, and that of coming back."""
        if now >= self._refresh_at:
            pooled = (self._changes.sum(axis=0) + 1) / (self._time.sum(axis=0) + self._every)
            self._leaving = (self._changes + 2) / (self._time + 2 / pooled)
            self._refresh_at = now + self._every
        away = self._leaving[np.arange(len(self._held)), self._held]
        return away, (self._leaving.sum(axis=1) - away) / (self._leaving.shape[1] - 1) ** 2

    def at(self, now: float) -> Floats:
        away, back = self.rates(now)
        speed = away + back
        span = speed * (now - self._since)
        need: Floats = away / speed**2 * (-np.expm1(-span) - span * np.exp(-span))
        return need
