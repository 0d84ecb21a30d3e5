"""What spot checks say of a live model."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sim.conveniences import Drawable
from sim.results import frames
from sim.results.buffer import Columns
from sim.results.storage import Storable
from sim.results.text import aligned, labelled
from sim.units import format_duration

if TYPE_CHECKING:
    import pandas as pd

MOST_PRINTED_CLASSES = 8


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Audit(Drawable, Storable):
    """The share of time that a model was wrong. Intervals are at 95%.

    Attributes
    ----------
    design, hours
        How the times of the checks were chosen, and within which hours.
    checks
        Those with both a label and a prediction.
    mistaken
        The checks at which the model was wrong.
    blank
        The other checks that were due.
    effective_checks
        How many independent checks they are worth.
    interval
        Of `error_rate`, whether blank checks were right or wrong. Only random times give one.
    binomial_interval
        What the checks would give if they were independent, read once and never blank.
    running
        Whether `interval` is the bound that holds however often it is read.
    scored_time
        The part of `span` in which checks could be made, which all the figures are of.
    span, unit, origin
        The time that the audit covers, the clock's unit, and the date of its 0.
    precision
        The half-width that `checks_needed` is for.
    checks_needed
        In all, for an interval of ± `precision` that is read once.
    cells, classes
        The columns behind the figures by truth and prediction, and by class.
    history
        After each check: the scored ``time`` and ``error_rate`` so far, and if `running`, the
        bound's ``low`` and ``high``.
    warnings, notes
        Sentences on why the figures may mislead, and on how the checks were read.

    >>> import sim
    >>> checks = sim.Snapshots(range(4), labels=list("aabb"), predictions=list("aaab"))
    >>> sim.audit(checks, design="periodic").error_rate
    0.25
    """

    design: str
    checks: int
    mistaken: int
    blank: int
    effective_checks: float
    interval: tuple[float, float] | None
    binomial_interval: tuple[float, float]
    running: bool
    scored_time: float
    span: float
    hours: str | None
    precision: float
    checks_needed: int
    cells: Columns
    classes: Columns
    history: Columns
    unit: str | None
    origin: datetime | None
    warnings: list[str]
    notes: list[str]

    @property
    def error_rate(self) -> float:
        return self.mistaken / self.checks

    @property
    def error(self) -> float:
        """The time that the model was wrong."""
        return self.error_rate * self.scored_time

    @property
    def whole_interval(self) -> tuple[float, float] | None:
        """`interval` for the whole span, whatever happened outside the `hours`."""
        if self.interval is None:
            return None
        seen = self.scored_time / self.span
        return seen * self.interval[0], seen * self.interval[1] + (1 - seen)

    @cached_property
    def table(self) -> pd.DataFrame:
        """By ``truth`` and ``prediction``: ``checks``, ``share`` of time, ``low``, ``high``."""
        return frames.frame(self.cells)

    @cached_property
    def confusion(self) -> pd.DataFrame:
        """The share of time in each pair of truth (rows) and prediction (columns)."""
        labels = self.classes["label"]
        shares = self.cells["share"].reshape(len(labels), -1)
        table = frames.frame(dict(zip(labels.tolist(), shares.T, strict=True))).set_axis(labels)
        return table.rename_axis(index="truth", columns="prediction")

    @cached_property
    def recall(self) -> pd.DataFrame:
        """For each true label: ``checks``, ``share`` of time, ``recall``, ``low`` and ``high``."""
        return frames.frame(self.classes).set_index("label")

    @property
    def headline(self) -> str:
        """The answer in a sentence."""
        if self.interval is None:
            return f"{percent(self.error_rate)} of the {self.design} checks found the model wrong."
        during = f" during {self.hours}" if self.hours else ""
        kind = "running bound" if self.running else "interval"
        return (
            f"The model was wrong {percent(self.error_rate)} of the time{during} "
            f"(95% {kind} {between(*self.interval)})."
        )

    def to_dict(self) -> dict[str, Any]:
        names = ["error_rate", "error", "whole_interval", "headline"]
        names += [each.name for each in fields(self) if each.name != "history"]
        return {name: getattr(self, name) for name in names}

    def __str__(self) -> str:
        checks = f"{self.checks:,} {self.design}, {self.mistaken:,} mistaken"
        if self.blank:
            total = self.checks + self.blank
            ends = between(self.mistaken / total, (self.mistaken + self.blank) / total)
            checks += f"; {self.blank:,} blank, which if all right or all wrong make it {ends}"
        lines: dict[str, object] = {"checks": checks}
        if self.interval is not None and self.whole_interval is not None:
            wrong, low, high = (
                format_duration(share * self.scored_time, self.unit, like=self.error or None)
                for share in (self.error_rate, *self.interval)
            )
            scored = format_duration(self.scored_time, self.unit)
            lines |= {
                "time wrong": f"{wrong} of {scored} ({low} to {high})",
                "all hours": self.hours
                and f"{between(*self.whole_interval)}, as the others were never checked",
                "binomial": self.interval != self.binomial_interval
                and f"{between(*self.binomial_interval)}, for independent checks read once",
                "precision": f"±{percent(self.precision)} needs {self.checks_needed:,} checks",
            }
        parts = "\n".join([self.headline, *labelled(lines)]), self._by_class(), remarks(self)
        return "\n\n".join(filter(None, parts))

    __repr__ = __str__

    def _by_class(self) -> str:
        classes = self.classes
        names = [printable(label) for label in classes["label"].tolist()]
        shown = len(names) * (len(names) <= MOST_PRINTED_CLASSES)
        rows = [["truth", *(f"said {name}" for name in names[:shown]), "checks", "recall", ""]]
        for at, shares in enumerate(self.cells["share"].reshape(len(names), -1)):
            low, high, count = (classes[name][at] for name in ("low", "high", "checks"))
            ends = f"({between(low, high)})" if count and self.interval else ""
            recall = percent(classes["recall"][at])
            rows.append([names[at], *map(percent, shares[:shown]), f"{count:,}", recall, ends])
        return aligned(rows)


def percent(share: float) -> str:
    return "?" if math.isnan(share) else f"{100 * share:.3g}%"


def between(low: float, high: float) -> str:
    return f"{percent(low)} to {percent(high)}"


def printable(label: object) -> str:
    """Keep a file's line breaks and terminal codes from acting on the screen."""
    return str(label) if str(label).isprintable() else repr(label)


def remarks(result: Any) -> str:
    """Return a result's warnings and notes, one to a line."""
    return "\n".join([*(f"Warning: {text}" for text in result.warnings), *result.notes])
