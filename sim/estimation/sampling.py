"""What an audit's checks are a sample of, and whether they look like the design that is claimed."""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from sim.arrays import Array, Floats, Ints, Mask
from sim.errors import InputError, unknown
from sim.estimation.sheets import Design, seconds_between
from sim.hours import Hours
from sim.streams.logs.names import option
from sim.streams.snapshots import Snapshots
from sim.units import Duration, duration, format_duration
from sim.wall_clock import DAY, HOUR, WallClock

RANDOM = "stratified", "poisson", "uniform"
DESIGNS = *RANDOM, "periodic", "hand-picked"
EARLY_CHECKS = 2
"""A sheet may be so many rows ahead of its plan. More are repeated rows."""
UNEVEN = 0.005
"""A chi-square test warns below this."""


@dataclass
class Sample:
    """The checks that count, and the span ``[begin, end)`` that they stand for.

    Times are seconds since ``origin``, or on the snapshots' own clock if there is none.
    """

    design: str
    rows: Ints
    """Of the snapshots."""
    times: Floats
    begin: float
    end: float
    gap: float | None
    """The planned mean gap, in open time."""
    origin: datetime | None
    hours: Hours | None = None
    deleted: int = 0
    """Planned checks that have no row."""
    notes: tuple[str, ...] = ()

    def open_time(self, until: Any) -> Any:
        """Return the time in which checks could be made, from `begin` to ``until``."""
        until = np.clip(until, self.begin, self.end)
        return until - self.begin if self.hours is None else self.hours.worked(until)

    @property
    def looks(self) -> Floats:
        """For each check, the open time at which a running bound that includes it is valid."""
        times, total = self.open_time(self.times), self.open_time(self.end)
        if self.design == "stratified" and self.gap:
            slots = np.maximum(times // self.gap, np.arange(len(times))) + 1
            times = np.minimum(slots * self.gap, total)
        return np.append(times[:-1], total)

    @property
    def one_to_a_slot(self) -> bool:
        """Whether the checks keep within two slots of an even spacing, as stratified ones do."""
        count = len(self.times)
        times, gap = self.open_time(self.times), self.open_time(self.end) / count
        return bool(np.ptp(times - gap * np.arange(count)) <= 2.5 * gap)

    def by_time_of_day(self) -> tuple[Ints, Array]:
        """Return each check's four-hour block, and the open time in each block."""
        clock, first = WallClock(self.origin), max(self.begin, 0)
        starts, blocks = clock.cut(np.arange(0, DAY, 4 * HOUR), DAY, first, self.end)
        lengths = np.diff(self.open_time(np.append(starts, self.end)))
        return blocks[starts[1:].searchsorted(self.times, "right")], np.bincount(blocks, lengths)


def sample_of(snapshots: Snapshots, design: str | None, every: Duration | None) -> Sample:
    if snapshots.units[-1]:
        raise InputError(
            f"An audit is of one unit, and these checks are of {snapshots.units[-1] + 1:,}. "
            f"Pick one with {option('where')}."
        )
    design = None if design is None else str(design).lower()
    if design is not None and design not in DESIGNS:
        raise unknown("design", design, DESIGNS)
    gap = None if every is None else duration(every, "The planned gap", positive=True)
    texts = [] if snapshots.designs is None else snapshots.designs.tolist()
    stated = {text: Design.parse(text) for text in set(texts) if isinstance(text, str)}
    sheets = {sheet for sheet in stated.values() if sheet}
    if len(sheets) > 1:
        raise InputError(f"The rows come from {len(sheets)} sheets. Audit each sheet by itself.")
    for sheet in sheets:
        if design not in (None, sheet.kind) or gap not in (None, sheet.gap):
            raise InputError(
                f"The sheet says that it is {sheet.kind}, every {format_duration(sheet.gap)}. "
                f"Leave out {option('design')} and {option('every')}."
            )
        return _from_sheet(
            snapshots, sheet, np.flatnonzero([bool(stated.get(text)) for text in texts])
        )
    if design is None:
        raise InputError(
            f"Say how the times of the checks were chosen, in {option('design')}: stratified (one "
            "at random in each slot), poisson or uniform (all at random), periodic or hand-picked. "
            "A sheet from `sim schedule` says so itself, in its design column."
        )
    times = snapshots.times
    gaps = np.diff(times)
    if design in RANDOM and len(gaps) >= 10:
        alike = np.mean(abs(gaps - np.median(gaps)) <= 0.02 * np.median(gaps))
        if alike > (0.9 if snapshots.dates_only else 0.5):
            raise InputError(
                f"These times are not {design}: {alike:.0%} of the gaps are "
                f"{format_duration(float(np.median(gaps)), snapshots.unit)}. Use "
                f"{option('design', 'periodic')}, or draw random times with `sim schedule`."
            )
    mean = float(gaps.mean()) if len(gaps) else 0.0
    if not (mean or gap):
        raise InputError("The checks span no time. An audit needs two at different times.")
    if gap and len(gaps) and abs(math.log((mean or gap) / gap)) > 0.05 + 4 / math.sqrt(len(gaps)):
        raise InputError(
            f"The checks are {format_duration(mean, snapshots.unit)} apart on average, not "
            f"{format_duration(gap, snapshots.unit)}. Correct {option('every')}, and keep a blank "
            "row for each check that was missed."
        )
    margin = (gap or mean) / 2
    span = times[0] - margin, times[-1] + margin
    return Sample(design, np.arange(len(times)), times, *span, gap, snapshots.origin)


def _from_sheet(snapshots: Snapshots, sheet: Design, planned: Ints) -> Sample:
    if snapshots.origin is None:
        raise InputError("The sheet's times are no longer dates. Format that column as dates.")
    times = snapshots.times + seconds_between(
        sheet.start, snapshots.origin, "the sheet's design", "its times"
    )
    filled = planned[~snapshots.blank[planned]]
    if not len(filled):
        raise InputError("Every planned check is blank. Fill in the label that each one found.")
    rows = planned[planned <= filled[-1]]
    # A spreadsheet may drop the seconds, and the last check may be made late.
    if (
        len(planned) > len(sheet.times)
        or len(rows) > sheet.times.searchsorted(times[rows[-1]] + 60) + EARLY_CHECKS
        or not -60 <= times[rows[0]] <= times[rows[-1]] < sheet.span + DAY
    ):
        raise InputError(
            f"The sheet planned {len(sheet.times):,} checks from {sheet.start} to {sheet.end}, and "
            f"its {len(planned):,} rows do not fit that. Remove repeated rows, clear the design "
            "cell of rows that you added, and see that day and month are not swapped."
        )
    due = max(int(abs(sheet.times - times[rows[-1]]).argmin()) + 1, len(rows))
    end, hours = sheet.span, sheet.open_hours
    notes = []
    if to_come := len(sheet.times) - due:
        notes.append(
            f"The sheet's last {to_come:,} checks are not filled in, so the audit ends early."
        )
        end = sheet.times[due - 1] + 1
        if sheet.kind == "stratified":
            end = float(hours.finish(0.0, due * sheet.gap))
    if added := len(snapshots) - len(planned):
        notes.append(
            f"{added:,} rows that the sheet did not plan are left out: they would bias it."
        )
    return Sample(
        *(sheet.kind, rows, times[rows], 0.0, end, sheet.gap, sheet.start),
        hours=hours if sheet.hours else None,
        deleted=due - len(rows),
        notes=tuple(notes),
    )


def refuse_follow_ups(sample: Sample, mistaken: Mask) -> None:
    """At independent random times, what a check finds says nothing of when the next one comes."""
    from scipy.special import bdtrc

    gaps = np.diff(sample.open_time(sample.times))
    if not (after := mistaken[:-1]).any():
        return
    soon = gaps <= np.median(gaps)
    if bdtrc(np.sum(soon & after) - 1, after.sum(), soon.mean()) < 1e-5:
        raise InputError(
            f"These times are not {sample.design}: the next check comes sooner after a mistake, "
            "which overstates the error. Remove the checks that trouble prompted, or use "
            f"{option('design', 'hand-picked')}."
        )


def is_uneven(groups: Ints, time: Floats) -> bool:
    """Whether the checks fall among groups unlike the time does, by a chi-square test."""
    from scipy.special import chdtrc

    counts = np.bincount(groups, minlength=len(time))
    expected = np.append(time, np.zeros(len(counts) - len(time))) * len(groups) / time.sum()
    # The test needs about five checks in each group, so the smallest are merged.
    order = expected.argsort()
    cuts = np.append(0, np.arange(expected[order].cumsum().searchsorted(5) + 1, len(order)))
    seen, due = (np.add.reduceat(each[order], cuts) for each in (counts, expected))
    return len(cuts) > 1 and bool(chdtrc(len(cuts) - 1, ((seen - due) ** 2 / due).sum()) < UNEVEN)
