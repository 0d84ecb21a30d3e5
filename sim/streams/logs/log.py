"""A stream that was read from a log, and the account of how it was read."""

import copy
import math
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from sim.calls import remembered
from sim.errors import InputError
from sim.streams.fleet import Fleet
from sim.streams.logs.names import option
from sim.streams.stream import Stream
from sim.units import format_duration

FEWEST_GAPS = 4
"""A plan is trusted if its gap spans this many between what may be spot checks: five rows."""


@dataclass(frozen=True)
class Summary:
    """What was read and decided. Times are in seconds, and every field is fit for JSON."""

    source: str
    rows: int
    """The rows used, before equal times are merged."""
    filtered_rows: int
    """The rows that ``where`` left out."""
    unsorted_rows: int
    """The rows with an earlier time than the row above."""
    duplicates: int
    """The rows that a later row with the same time replaces."""
    conflicts: int
    """The duplicates whose label differs from the next at that time."""
    start: str | None
    span: float
    time_reading: str
    label: str
    labels: dict[str, float]
    """For classes, the share of scored time of each of the most common."""
    label_count: int | None
    label_range: list[float] | None
    """For measurements, the least and the greatest."""
    default_loss: str
    features: dict[str, str]
    max_gap: float | None
    holding: str
    """How long a row holds, and why."""
    unscored: dict[str, float]
    """Unscored time by its reason: ``"outage"``, ``"uncovered"`` or ``"missing label"``."""
    notes: list[str]
    by: str | None = None
    streams: int = 1
    """In a fleet, unscored and scored time are summed over so many streams."""

    @property
    def scored_time(self) -> float:
        return self.streams * self.span - sum(self.unscored.values())

    def __str__(self) -> str:
        counts = {
            "left out by the filter": self.filtered_rows,
            "out of order": self.unsorted_rows,
            "replaced by a later row with the same time": self.duplicates,
            "of those with another label": self.conflicts,
        }
        rows = [f"{self.rows:,} from {self.source}"]
        rows += [f"{count:,} {what}" for what, count in counts.items() if count]
        start = f" from {self.start}" if self.start else ""
        unscored = [
            f"{why} {format_duration(time)} ({_percent(time / self.span / self.streams)})"
            for why, time in self.unscored.items()
        ]
        lines = [
            ("Rows", "; ".join(rows)),
            ("Streams", self.by and f"{self.streams:,}, one for each {self.by}"),
            ("Span", f"{format_duration(self.span)}{start} (times read as: {self.time_reading})"),
            ("Label", f"{self.label}: {self._labels()}"),
            ("Features", ", ".join(f"{name} ({kind})" for name, kind in self.features.items())),
            ("Holding", self.holding),
            ("Unscored", ", ".join(unscored) or "none"),
            *(("Note", note) for note in self.notes),
        ]
        return "\n".join(f"{title:<9}{_printable(text)}" for title, text in lines if text)

    def _labels(self) -> str:
        if self.label_range is not None:
            return "measurements from {:.6g} to {:.6g}".format(*self.label_range)
        shares = [f"{label} ({_percent(share)})" for label, share in self.labels.items()]
        more = (self.label_count or 0) - len(shares)
        return "classes " + ", ".join(shares) + (f" and {more:,} more" if more else "")


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 else "under 0.1%"


def _printable(text: str) -> str:
    """Keep a file's line breaks and terminal codes from acting on the screen."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


class Log(Stream):
    """The stream that ``read_stream`` returns, with a ``summary`` of how it was read.

    >>> import pandas as pd
    >>> import sim
    >>> rows = pd.DataFrame({"t": [0, 5, 9], "door": ["shut", "open", "shut"]})
    >>> log = sim.read_stream(rows, time="t", label="door")
    >>> log.summary.rows, log.default_loss
    (3, 'zero-one')
    """

    summary: Summary
    zero = 0.0
    """In a log without dates, the time as written, in seconds, at which its clock reads 0."""
    check_gap: float | None = None
    """The usual time between labels, if the rows may be spot checks."""

    @remembered
    def as_states(self) -> "Log":
        """Return this log with each row taken to hold until the next, so that nothing is asked."""
        twin = copy.copy(self)
        twin.check_gap = None
        return twin

    def check_question(self, learner: object, schedule: object) -> None:
        """Refuse hold-last shown every row of what may be spot checks: it would never be wrong."""
        super().check_question(learner, schedule)
        # By name, because streams may not import learners or schedules.
        if self.check_gap is None or type(learner).__name__ != "HoldLast":
            return
        budget, inner = (
            getattr(schedule, "queries", math.inf),
            getattr(schedule, "schedule", schedule),
        )
        if type(inner).__name__ == "At":
            seen = np.zeros(len(self), bool)
            for times in cast(Any, inner).times(None):
                seen[self.rows_at(times[: min(budget, len(times))])] = True
            if (seen if self.missing is None else seen[~self.missing]).mean() >= 0.95:
                raise self._too_fine("Hold-last with these queries sees them all")
        gap = getattr(inner, "mean_gap", None) or getattr(inner, "longest", None)
        if isinstance(gap, float) and gap <= 1.05 * self.check_gap and budget * gap >= self.horizon:
            raise self._too_fine(
                f"Hold-last with a query every {format_duration(gap)} sees them all"
            )

    def check_answer(self, gap: float) -> None:
        """Refuse a plan's gap if changes that fall between spot checks would shorten it much."""
        if self.check_gap is not None and gap < FEWEST_GAPS * self.check_gap:
            raise self._too_fine(f"The plan comes to a query every {format_duration(gap)}")

    def _too_fine(self, question: str) -> InputError:
        return InputError(
            f"The labels of {self.summary.source} are about {format_duration(self.check_gap or 0)} "
            f"apart, and may be spot checks. {question}, so the result depends on what happened "
            f"between them. Set {option('rows', 'states')} if each row holds until the next, or "
            f"{option('rows', 'checks')} if it tells of its instant alone."
        )

    @property
    def default_loss(self) -> str:
        """``"absolute"`` if the labels are measurements, and ``"zero-one"`` if they are classes.

        Numbers are measurements if any has a fraction, if they take more than ten values, or if
        they take more than five and there are fewer than two rows to a value.
        """
        return self.summary.default_loss


class LogFleet(Fleet):
    """The fleet that ``read_fleet`` returns. Each of its streams is a `Log`."""

    @property
    def summary(self) -> Summary:
        return cast(Log, next(iter(self.values()))).summary

    def check_answer(self, gap: float) -> None:
        for log in self.values():
            log.check_answer(gap)
