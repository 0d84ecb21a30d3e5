"""A Markov chain that was fitted to spot checks, and a plan that rests on one."""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from sim.arrays import Floats, flat_column
from sim.calls import remembered
from sim.conveniences import Drawable, plan_on_fit
from sim.results import frames
from sim.results.audit import between, percent, printable, remarks
from sim.results.buffer import Columns
from sim.results.plan import Plan
from sim.results.storage import Storable
from sim.results.text import aligned, labelled
from sim.streams import DailyMarkov, Markov
from sim.units import format_duration, format_number
from sim.wall_clock import DAY
from sim.weekly_rates import WeeklyRates

if TYPE_CHECKING:
    import pandas as pd

Z = 1.959964
SURPRISING = 0.05
"""The check of the fit warns when as many changes as were seen have a smaller chance."""
BRIEF_CHANGES = "Brief changes can hide between checks, so audit the model once it is deployed."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Drawable, Storable):
    """How fast each label changes to each other one. Intervals are at 95%.

    Attributes
    ----------
    model
        "steady" or "daily".
    labels, checks, units
        The labels in the order of `rates`, and how many checks and units were seen.
    rates
        ``rates[block, i, j]``, per second or unit of time. A steady fit has one block.
    covariance
        Of the logs of the rates that are not 0, in their order.
    log_likelihood
        Of the checks, at those rates.
    log_evidence
        Of each model that was tried.
    first_shares
        Of the labels, among the units' first checks.
    pairs
        For consecutive checks: the ``gap``, whether the label ``changed``, and the fit's ``chance``
        of that.
    per
        The words for the time by which `table` gives rates, such as "a day", and its length.
    unit, origin
        The clock's unit, and the date of its 0.
    cautions
        On the checks themselves.
    notes
        Sentences on how the checks were read.

    >>> import sim
    >>> fitted = sim.fit(sim.Snapshots(range(41), labels=list("aaaabbbb" * 5 + "a")))
    >>> fitted.model, fitted.labels
    ('steady', ['a', 'b'])
    """

    model: str
    labels: list[Any]
    rates: Floats
    covariance: Floats
    log_likelihood: float
    log_evidence: dict[str, float]
    checks: int
    units: int
    first_shares: Floats
    pairs: Columns
    per: tuple[str, float]
    unit: str | None
    origin: datetime | None
    cautions: list[str]
    notes: list[str]

    @property
    def changes(self) -> int:
        """How many were seen from one check to the next."""
        return int(self.pairs["changed"].sum())

    @property
    def recurrent(self) -> bool:
        """Whether every label can follow every other, sooner or later."""
        size = len(self.labels)
        return bool(
            np.linalg.matrix_power((self.rates[0] > 0) | np.eye(size, dtype=bool), size).all()
        )

    @cached_property
    def stream(self) -> Markov | DailyMarkov:
        """The fit as an adversary. If a label is for ever, it starts as the checked units did."""
        initial = None if self.recurrent else self.first_shares
        if self.model == "daily":
            return DailyMarkov(self.labels, self.rates, self.origin, initial)
        # A label that is never left jumps to itself.
        rates = self.rates[0] + np.diag(~self.rates[0].any(axis=1)) * self.rates.max()
        leaving = rates.sum(axis=1)
        jumps = rates / leaving[:, None]
        return Markov(self.labels, list(1 / leaving), jumps, origin=self.origin, initial=initial)

    @cached_property
    def shares(self) -> Floats:
        """Each label's share of time in the long run."""
        period = DAY if self.model == "daily" else 1 / self.rates.max()
        chain = WeeklyRates(self.rates, period)
        shares: Floats = np.einsum("si,sij->j", chain.shares, chain.time_spent) / period
        return shares

    @remembered
    def plan(self, target: float | str | None = None, **options: Any) -> FitPlan:
        """Find how often to look. See `sim.experiments.planning.from_fit.plan_on_fit`."""
        return plan_on_fit(self, target, **options)

    @cached_property
    def columns(self) -> Columns:
        blocks, sources, targets = self.rates.nonzero()
        labels, rates = flat_column(self.labels), self.rates[self.rates > 0] * self.per[1]
        deviations = np.sqrt(self.covariance.diagonal())
        reach = np.exp(np.minimum(Z * deviations, 100))
        hours = {"hour": blocks * 24 // len(self.rates)} if self.model == "daily" else {}
        ends = {"low": rates / reach, "high": rates * reach, "standard_error": rates * deviations}
        return {"from": labels[sources], "to": labels[targets], **hours, "rate": rates, **ends}

    @cached_property
    def table(self) -> pd.DataFrame:
        """For each change ``from`` a label ``to`` another, and each block's first ``hour``: the
        ``rate`` (see `per`), ``low``, ``high`` and ``standard_error``."""
        return frames.frame(self.columns)

    def check(self, gap: float | None = None) -> list[dict[str, Any]]:
        """Compare the changes seen and expected in pairs of checks within ``gap``, and a quarter.

        Too many mean brief changes that the fit misses. By default, ``gap`` is the median one.
        """
        gap = float(np.median(self.pairs["gap"])) if gap is None else gap
        rows = []
        for within in gap, gap / 4:
            close = self.pairs["gap"] <= within
            seen, due = (self.pairs[name][close].sum().item() for name in ("changed", "chance"))
            log_terms = (
                k * math.log(max(due, 1e-300)) - due - math.lgamma(k + 1) for k in range(seen)
            )
            tail = max(1 - sum(map(math.exp, log_terms)), 0.0)
            rows.append(
                {
                    "within": within,
                    "pairs": int(close.sum()),
                    "seen": seen,
                    "expected": due,
                    "p": tail,
                }
            )
        return rows

    def misfit(self, gap: float | None = None) -> list[str]:
        """Return a warning if `check` finds too many changes."""
        return [
            f"The fit misses brief changes, so plans on it will look too seldom: {self._told(row)}."
            for row in sorted(self.check(gap), key=lambda row: row["p"])[:1]
            if row["p"] < SURPRISING
        ]

    @property
    def warnings(self) -> list[str]:
        return [*self.cautions, *self.misfit()]

    @property
    def headline(self) -> str:
        """The answer in a sentence."""
        units = f" of {self.units:,} units" if self.units > 1 else ""
        kind = "Rates by time of day" if self.model == "daily" else "Steady rates"
        return (
            f"{kind}, fitted to {self.checks:,} checks{units} that show {self.changes:,} changes."
        )

    def to_dict(self) -> dict[str, Any]:
        names = "model labels checks units changes log_likelihood log_evidence unit warnings notes"
        return {name: getattr(self, name) for name in ("headline", *names.split())} | {
            "rates": self.columns,
            "rates_are": self.per[0],
            "check": self.check(),
        }

    def __str__(self) -> str:
        names = [printable(label) for label in self.labels]
        shares = (
            f"{name} {percent(share)}" for name, share in zip(names, self.shares, strict=True)
        )
        evidence = ", ".join(f"{name} {value:,.1f}" for name, value in self.log_evidence.items())
        lines = {
            "time spent": self.recurrent and ", ".join(shares),
            "-2 log L": f"{-2 * self.log_likelihood:.4f}",
            "log evidence": len(self.log_evidence) > 1 and f"{evidence} (higher is better)",
            "check": "; ".join(self._told(row) for row in self.check() if row["pairs"]),
        }
        summary = "\n".join([self.headline, *labelled(lines)])
        return (
            f"{summary}\n\n{self._rates_text(names)}\n\n"
            + f"{remarks(self)}\n{BRIEF_CHANGES}".lstrip()
        )

    __repr__ = __str__

    def _rates_text(self, names: list[str]) -> str:
        changes = [f"{names[i]} -> {names[j]}" for i, j in np.argwhere(self.rates[0])]
        blocks, title = len(self.rates), f"rate {self.per[0]}"
        ends = np.array([self.columns[name] for name in ("rate", "low", "high")])
        if blocks == 1:
            rows = [["change", title, "low", "high"]]
            for change, (rate, *bounds) in zip(changes, ends.T, strict=True):
                rows.append(
                    [change, format_number(rate, 5), *(format_number(b, 3) for b in bounds)]
                )
            return aligned(rows)
        rows = [[f"{title} from", *(f"{24 * block // blocks:02}:00" for block in range(blocks))]]
        for change, three in zip(
            changes, ends.reshape(3, blocks, -1).transpose(2, 0, 1), strict=True
        ):
            for name, rates in zip((change, "  low", "  high"), three, strict=True):
                rows.append([name, *(format_number(rate, 2) for rate in rates)])
        return aligned(rows)

    def _told(self, row: dict[str, Any]) -> str:
        return (
            f"{row['seen']:,} changes in {row['pairs']:,} pairs within "
            f"{format_duration(row['within'], self.unit)}, {row['expected']:,.1f} expected"
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FitPlan(Plan):
    """A plan whose error rates are those of a `Fit`, and so no better known than it is."""

    best_guess: float | None
    """The mean gap that just meets the target if the fit is exact, unless that needs no labels."""
    cautious: float | None
    """The gap with a margin for the fit's uncertainty."""
    fitted_error_rate: float
    """By the fit's formula where there is one, which `study` then confirms."""
    fit_interval: tuple[float, float]
    """Of `error_rate`, at 95%, from the uncertainty of the fit's rates."""
    close_pairs: int
    """How many consecutive checks were closer than the best guess."""
    extrapolated: bool
    """Whether those are too few to show what happens at such gaps."""
    warnings: list[str]
    notes: list[str]

    @property
    def error_rate(self) -> float:
        return self.fitted_error_rate

    @property
    def headline(self) -> str:
        return "Extrapolated. " * self.extrapolated + super().headline

    def to_dict(self) -> dict[str, Any]:
        names = (
            "best_guess",
            "cautious",
            "fit_interval",
            "close_pairs",
            "extrapolated",
            "warnings",
            "notes",
        )
        return super().to_dict() | {name: getattr(self, name) for name in names}

    @property
    def sections(self) -> dict[str, dict[str, str]]:
        def every(gap: float | None, meaning: str) -> str:
            return f"every {format_duration(gap, self.study.unit)}, {meaning}" if gap else ""

        lines = {
            "fit allows": f"an error rate of {between(*self.fit_interval)}",
            "best guess": every(self.best_guess, "if the fit is exact"),
            "cautious": every(self.cautious, "with a margin for the fit's uncertainty"),
        }
        sections = super().sections
        sections["How sure"] |= {name: text for name, text in lines.items() if text}
        return sections

    @property
    def caveats(self) -> list[str]:
        return [*super().caveats, *remarks(self).splitlines()]
