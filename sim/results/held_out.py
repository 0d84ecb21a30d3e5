"""How a policy that was chosen on the earlier part of a log did on the later part."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from sim.results.storage import Storable
from sim.results.text import format_rate, labelled
from sim.results.timetable import Timetable
from sim.units import format_duration, format_number

LEAST_SAVING = 1.2
"""A claim needs the whole interval above this. At 1, one stream in twenty would pass by chance."""
MOST_SAVING = 64
"""Periodic looks may never reach a policy's error, so savings are measured only up to this."""
FEWEST_DAYS = 5


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class HeldOut(Storable):
    """Every figure but `tried` is from the later part, which nothing was fitted or chosen on."""

    policy: str
    every: float | None
    """The mean gap that it was given. A user's ready-made schedule has its own."""
    labels: float
    error_rate: float
    saving: float
    """The labels that periodic looks need for the same error, over the policy's."""
    interval: tuple[float, float]
    """The saving's 90% interval, from resampling days."""
    baselines: dict[str, float]
    """The error rate of each way to buy no labels."""
    tried: dict[str, float]
    """Each policy's saving within the earlier part, if there was a choice to make."""
    shortfall: str
    """Why it is not the plan's answer although it saves labels, in a sentence."""
    timetable: Timetable | None
    """A calendar's, to take home."""
    days: int
    """The days with scored time."""
    span: float
    origin: datetime | None
    hours: str | None
    loss: str
    unit: str | None
    notes: list[str]

    @property
    def best_free(self) -> str:
        """The best way to buy no labels."""
        return min(self.baselines, key=self.baselines.__getitem__)

    @property
    def objection(self) -> str:
        """Why no saving is claimed, or nothing if one is."""
        if self.baselines[self.best_free] <= self.error_rate:
            return f"{self.best_free} does as well with no labels"
        if self.days < FEWEST_DAYS:
            return f"under {FEWEST_DAYS} days were left to test it on"
        if not self.interval[0] > LEAST_SAVING:
            return "it is not clearly better than periodic looks"
        return ""

    @property
    def recommended(self) -> bool:
        return not (self.objection or self.shortfall)

    @property
    def name(self) -> str:
        gap = self.every and format_duration(self.every, self.unit)
        policy = "a calendar" if self.policy == "calendar" else self.policy
        return f"{policy} with a look every {gap} on average" if gap else policy

    @property
    def headline(self) -> str:
        if self.objection:
            return f"No saving is claimed for {self.policy}: {self.objection}."
        rate = self._rate(self.error_rate)
        result = f"wrong {rate} of the time" if self.loss == "zero-one" else f"at a loss of {rate}"
        result += f", for which periodic looks need {self._over}{self.saving:.2g} times its labels."
        if self.shortfall:
            return f"Also tried: {self.name}. On later time it was {result} {self.shortfall}"
        return f"Use {self.name}. On later time it was {result}"

    @property
    def lines(self) -> dict[str, str]:
        start = f" from {self.origin:%Y-%m-%d %H:%M}" if self.origin else ""
        saving = "{:.3g} (90% interval {:.3g} to {:.3g})".format(self.saving, *self.interval)
        if self._over:
            saving = f"over {MOST_SAVING} (90% interval from {self.interval[0]:.3g})"
        needed = (
            f"; periodic looks need {self._over}{format_number(self.saving * self.labels, 3)} "
            "for its error"
        )
        free = self.best_free
        # An error that no labels reach says nothing of how many periodic looks it takes.
        measured = not math.isnan(self.saving) and self.error_rate < self.baselines[free]
        tried = "; ".join(f"{name} {saving:.2g}" for name, saving in self.tried.items())
        return {
            "policy": self.name + (f", within {self.hours}" if self.hours else ""),
            "scored": f"the last {format_duration(self.span, self.unit)}{start}",
            "labels": f"{self.labels:,.0f}" + needed * measured,
            "error rate": self._rate(self.error_rate),
            "saving": (saving + ", not claimed" * bool(self.objection)) * measured,
            "no labels": f"at best {self._rate(self.baselines[free])}, by {free}",
            "chosen by": tried and f"the savings within the earlier part: {tried}",
            "note": " ".join(self.notes),
        }

    @property
    def _over(self) -> str:
        return "over " if self.saving >= MOST_SAVING else ""

    def _rate(self, rate: float) -> str:
        return format_rate(rate, self.loss)

    def to_dict(self) -> dict[str, Any]:
        names = [each.name for each in fields(self) if each.name != "timetable"]
        return {name: getattr(self, name) for name in (*names, "objection", "recommended")}

    def __str__(self) -> str:
        return "\n".join([self.headline, *labelled(self.lines)])

    __repr__ = __str__
