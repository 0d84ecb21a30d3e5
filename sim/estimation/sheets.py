"""The design of an audit: when to check, and the sheet that says so."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

import numpy as np

from sim.arrays import Floats
from sim.errors import InputError, unknown
from sim.hours import Hours
from sim.results import frames
from sim.schedules import Poisson, Stratified
from sim.units import Duration, duration, whole_number
from sim.wall_clock import moment_after

if TYPE_CHECKING:
    import pandas as pd

MOST_CHECKS = 1_000_000
_WRITTEN = re.compile(
    r"(\w+) every (\S+) from (\S+) to (\S+)(?: in (\S+))?(?: during \[(.*)\])? seed (\d+) \(keep\)"
)


@dataclass(frozen=True)
class Design:
    """Random times at which to check a model, from which `sim.audit` gives an interval.

    Parameters
    ----------
    start, end
        The span to audit. With a zone, the hours follow its clock changes.
    every
        The mean gap between checks, counted in open hours.
    seed
        The same seed gives the same times.
    kind
        "stratified" has one check in each gap. Use "poisson" if the checks update the model.
    hours
        When somebody can check, as in ``"Mon-Fri 09:00-17:00"``. By default, always.

    >>> from datetime import datetime
    >>> Design(datetime(2025, 1, 6), datetime(2025, 1, 7), "12h", seed=1).sheet()["time"].tolist()
    ['2025-01-06 06:08:30', '2025-01-06 23:24:20']
    """

    start: datetime
    end: datetime
    every: Duration
    seed: int
    kind: str = "stratified"
    hours: str | None = None

    def __post_init__(self) -> None:
        if self.kind not in (kinds := ("stratified", "poisson")):
            raise unknown("design for a sheet", self.kind, kinds)
        whole_number(self.seed, "The seed")
        if self.span <= 0:
            raise InputError(f"The end, {self.end}, must come after the start, {self.start}.")
        count = self.open_hours.worked(self.span) / self.gap
        if not 1 <= count <= MOST_CHECKS or self.gap < 1:
            raise InputError(
                f"A check every {self.every} makes {count:,.3g} checks in that time. A sheet holds "
                f"1 to {MOST_CHECKS:,}, a second or more apart: change the gap, or the span."
            )

    @property
    def gap(self) -> float:
        return duration(self.every, "The gap between checks", positive=True)

    @property
    def span(self) -> float:
        return seconds_between(self.start, self.end, "the start", "the end")

    @cached_property
    def open_hours(self) -> Hours:
        return Hours(self.hours or "24/7", self.start)

    @cached_property
    def times(self) -> Floats:
        """The checks, in whole seconds since the start."""
        schedule = Stratified(self.gap) if self.kind == "stratified" else Poisson(1 / self.gap)
        total, drawn = self.open_hours.worked(self.span), []
        for block in schedule.times(np.random.default_rng(self.seed)):
            drawn.append(block[block < total])
            if block[-1] >= total:
                break
        times: Floats = np.floor(self.open_hours.elapsed(np.concatenate(drawn)))
        return times

    def sheet(self) -> pd.DataFrame:
        """Return a row for each check, with ``label`` and ``prediction`` to fill in."""
        times = [moment_after(self.start, time).isoformat(" ") for time in self.times.tolist()]
        # Every row has the design, so that it survives sorting and filtering in a spreadsheet.
        return frames.frame({"time": times, "label": None, "prediction": None, "design": str(self)})

    def __str__(self) -> str:
        zone = f" in {self.start.tzinfo}" if isinstance(self.start.tzinfo, ZoneInfo) else ""
        hours = f" during [{' '.join(self.hours.split())}]" if self.hours else ""
        return (
            f"{self.kind} every {self.gap:.15g}s from {self.start.isoformat()} "
            f"to {self.end.isoformat()}{zone}{hours} seed {self.seed} (keep)"
        )

    @classmethod
    def parse(cls, text: str) -> Design | None:
        """Return the design that a sheet states, or ``None`` if the text is not a sheet's."""
        if not (found := _WRITTEN.fullmatch(" ".join(text.split()))):
            return None
        kind, every, first, last, zone, hours, seed = found.groups()
        try:
            start, end = datetime.fromisoformat(first), datetime.fromisoformat(last)
            start = start.astimezone(ZoneInfo(zone)) if zone else start
        except (ValueError, KeyError) as error:
            raise InputError(f"The sheet's design, {text!r}, was altered: {error}") from None
        return cls(start, end, every, int(seed), kind, hours)


def seconds_between(first: datetime, second: datetime, *names: str) -> float:
    if (first.tzinfo is None) != (second.tzinfo is None):
        zoned, plain = names if second.tzinfo is None else names[::-1]
        raise InputError(
            f"There is a time zone in {zoned}, but none in {plain}. "
            "Name the zone of the local times with timezone (--timezone)."
        )
    if first.tzinfo is not None:
        first, second = first.astimezone(UTC), second.astimezone(UTC)
    return (second - first).total_seconds()
