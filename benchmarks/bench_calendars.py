"""Fitting calendars. No library does this job, so the rival is the time that we allow it."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import sim
from benchmarks.timing import Row, best_of

HOUR, DAY = 3600, 86400


def charger(rng: np.random.Generator) -> sim.Stream:
    """Eight weeks in which a car is plugged in on most evenings, and later at weekends."""
    days = np.flatnonzero(rng.random(55) < 0.7)
    hours = np.add.outer(days * 24 + 3 * (days % 7 > 4), [17, 31])
    changes = np.sort(rng.normal(hours, 1).ravel()) * HOUR
    return sim.Stream([0, *changes], None, ["idle", *["busy", "idle"] * len(days)], 56 * DAY)


def measure() -> Iterator[Row]:
    rng = np.random.default_rng(1)
    fleet = sim.Fleet({number: charger(rng) for number in range(39)})
    for job, rule, history, allowed in (
        ("a calendar", sim.schedules.Calendar, fleet[0], 0.5),
        ("39 chargers' calendars", sim.sharing.Calendar, fleet, 5.0),
    ):
        ours = best_of(partial(rule, history, "6h"))
        note = f"{ours.result.timetable.pattern}; 25 prices, for pacing"
        yield Row(f"Fit {job} to eight weeks", "the time allowed", allowed, ours.seconds, 1, note)
