"""From a history to a timetable: the slots, the waits at each price, and the price of a budget."""

import math
from bisect import bisect_left
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from sim import conveniences
from sim.arrays import Array
from sim.errors import InputError
from sim.hours import Hours
from sim.schedules.best_waits import best_waits, slot_model
from sim.schedules.habits import Habits, Histories
from sim.units import Duration, duration, format_duration
from sim.wall_clock import DAY, HOUR, WEEK

if TYPE_CHECKING:
    from sim.results.timetable import Timetable

STEPS = {0.0: 60.0, 600.0: 300.0, HOUR: 900.0, 12 * HOUR: HOUR, 2 * DAY: 3 * HOUR, 2 * WEEK: DAY}
"""The default step, from each mean gap up."""
MOST_STEPS = 5000
"""The limit on the longest wait. By default it is far shorter, as a fit takes time in step."""
PACING_LEVELS = 12
"""Pacing may move the price by this many quarter octaves either way."""


class CalendarFit:
    """Makes timetables from one history. Those for other budgets reuse what they can."""

    def __init__(
        self,
        history: Any,
        *,
        step: Duration | None = None,
        shortest: Duration = 0.0,
        longest: Duration | None = None,
        hours: str | None = None,
        pooled: bool | None = None,
    ) -> None:
        self.histories, self.hours, self.pooled = Histories(history), hours, pooled
        if len(self.histories.labels) < 2:
            raise InputError(
                f"The label is always {self.histories.labels[0]!r} in the history, so a calendar "
                "has nothing to learn. Give a longer history, or use a periodic schedule."
            )
        self._step = None if step is None else duration(step, "The step", positive=True)
        if self._step and (DAY % self._step or self._step < 60):
            raise InputError(f"The step must divide a day and be a minute or more; got {step}.")
        self.shortest = duration(shortest, "The shortest wait")
        self._longest = None if longest is None else duration(longest, "longest", positive=True)
        self._grids: dict[tuple[float, float], _Grid] = {}

    def timetable(self, every: Duration | None, price: Duration | None = None) -> "Timetable":
        if (every is None) == (price is None):
            raise InputError("Give a calendar either every, its mean gap, or a label's price.")
        gap = None if every is None else duration(every, "The mean gap", positive=True)
        grid = self._grid(gap)
        if gap is None:
            worth = duration(price or 0.0, "A label's price, as time wrong,", positive=True)
            waits = grid.solve([worth], grid.habits.rates)
        else:
            level = grid.level_for(gap)
            worth, waits = _price(level), grid.tables(_around(level))
        histories, smoothing = self.histories, grid.habits.smoothing
        return conveniences.timetable(
            labels=histories.labels,
            streams=[] if grid.habits.pooled else histories.names,
            step=grid.step,
            shape=waits.shape,
            columns={"wait": waits.ravel()},
            price=worth,
            every=gap,
            hours=self.hours,
            history_end=histories.end,
            pattern=smoothing.days or "every time of week alike",
        )

    def _grid(self, every: float | None) -> "_Grid":
        gap = (every or 2 * HOUR) / (Hours(self.hours).share if self.hours else 1.0)
        step = self._step or default_step(self.histories, every or gap, self.hours)
        longest = self._longest or max(min(3 * DAY, 864 * step), 10.5 * (every or 0), 3 * gap)
        if longest < (gap if every else 0) or longest > MOST_STEPS * step:
            raise InputError(
                f"The longest wait, {format_duration(longest)}, must be at least the mean gap and "
                f"at most {MOST_STEPS:,} steps of {format_duration(step)}. Change longest or step."
            )
        if every and every < max(step, self.shortest):
            raise InputError(
                f"This calendar's looks are at least {format_duration(max(step, self.shortest))} "
                f"apart, so it cannot look every {format_duration(every)}. Use a periodic schedule."
            )
        if (step, longest) not in self._grids:
            self._grids[step, longest] = _Grid(self, step, longest)
        return self._grids[step, longest]


def default_step(histories: Histories, every: float, hours: str | None = None) -> float:
    """Return a step well below the mean gap, or the time between regular rows if that is longer."""
    step = STEPS[max(gap for gap in STEPS if gap <= every)]
    row = 60.0 * round(histories.row / 60)
    if row > step:
        step = DAY if row > DAY else step if DAY % row else row
    return min(step, HOUR) if hours else step


def _price(level: int) -> float:
    return float(HOUR * 2 ** (level / 4))


def _around(level: int) -> range:
    return range(level - PACING_LEVELS, level + PACING_LEVELS + 1)


class _Grid:
    """The waits for one step and one longest wait, at the prices asked about so far."""

    def __init__(self, fit: CalendarFit, step: float, longest: float) -> None:
        self.step, self._tracks, self._hours = step, fit.histories.tracks, fit.hours
        self.habits = Habits(fit.histories, step, fit.pooled)
        days, week = self.habits.smoothing.days, round(WEEK / step)
        self._slots = week if fit.hours else {None: 1, "every day alike": week // 7}.get(days, week)
        self._is_open = Hours(fit.hours or "24/7").is_open(np.arange(self._slots) * step)
        if not len(openings := self._is_open.nonzero()[0]):
            raise InputError(
                f"Looks fall on multiples of {format_duration(step)}, and none is within the hours "
                f"{fit.hours!r}. Use a shorter step."
            )
        closed = int(np.diff(openings, append=openings[0] + self._slots).max())
        self._shortest = max(math.ceil(fit.shortest / step), 1)
        self._longest = max(int(longest // step), closed + self._shortest - 1)
        self._whole_rows = fit.histories.row >= step
        self._solved: dict[int, Array] = {}

    def solve(self, prices: list[float], tables: list[Array]) -> Array:
        """Return ``[price, table, slot, label]``."""
        slots, limits = self._slots, (self._shortest, self._longest)
        span = slots * max(math.ceil(4 * self._longest / slots), 2)
        models = (slot_model(rates[:slots], self.step, self._whole_rows) for rates in tables)
        waits = [best_waits(*m, np.array(prices), self._is_open, *limits, span) for m in models]
        return np.stack(waits, axis=1)

    def tables(self, levels: range) -> Array:
        if new := [level for level in levels if level not in self._solved]:
            solved = self.solve([*map(_price, new)], self.habits.rates)
            self._solved.update(zip(new, solved, strict=True))
        return np.stack([self._solved[level] for level in levels])

    def level_for(self, every: float) -> int:
        """Return the price, as a level, whose replay on the history comes nearest to the budget."""
        hours = Hours(self._hours or "24/7", self._tracks[0].clock.origin)
        wanted = sum(hours.worked(track.horizon) for track in self._tracks) / every

        def nearest(levels: range, tables: Array) -> int:
            at = bisect_left(range(len(levels)), -wanted, key=lambda k: -self._replay(tables[k]))
            pair = range(max(at - 1, 0), min(at + 1, len(levels)))
            return levels[min(pair, key=lambda k: abs(self._replay(tables[k]) - wanted))]

        levels = _around(nearest(*self._survey))
        return nearest(levels, self.tables(levels))

    @cached_property
    def _survey(self) -> tuple[range, Array]:
        """The pooled table at prices an octave apart: a cheap way to find the right region."""
        levels = range(-64, 4 * math.ceil(math.log2(self._longest * self.step / HOUR)) + 1, 4)
        return levels, self.solve([*map(_price, levels)], self.habits.rates[:1])

    @cached_property
    def _paths(self) -> list[list[int]]:
        """For each stream and each slot of its history: the place of its wait in a flat table."""
        size, paths = self.habits.rates[0].shape[1], []
        marks = np.arange(round(WEEK / self.step)) * self.step
        for track in self._tracks:
            times, slots = track.clock.cut(marks, WEEK, track.starts[0], track.horizon)
            codes = track.at(times)
            known = np.maximum.accumulate(np.where(codes < 0, 0, np.arange(len(codes))))
            paths.append((slots % self._slots * size + codes[known].clip(0)).tolist())
        return paths

    def _replay(self, tables: Array) -> int:
        """Count the looks that these waits would have bought on the history."""
        flat, looks = tables.reshape(len(tables), -1).tolist(), 0
        for number, path in enumerate(self._paths):
            waits, at = flat[min(number + 1, len(flat) - 1)], 0
            while at < len(path):
                at += waits[path[at]]
                looks += 1
        return looks
