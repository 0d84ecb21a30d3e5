"""A decision: how often to look."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from sim.conveniences import Drawable
from sim.results import frames
from sim.results.buffer import Columns
from sim.results.plan_text import describe_plan, plan_headline
from sim.results.storage import Storable
from sim.results.study import Study

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Goal(Storable):
    """A target error rate, or prices to balance. Without seconds, a day and an hour are 1."""

    target: float | None
    label_price: float | None
    error_price: float | None
    """Of an hour at a loss of 1."""
    in_seconds: bool

    @property
    def day(self) -> float:
        return 86400.0 if self.in_seconds else 1.0

    def daily_cost(self, labels_per_day: Any, error_rate: Any) -> Any:
        hours = 24.0 if self.in_seconds else 1.0
        labels = (self.label_price or 0.0) * labels_per_day
        return labels + (self.error_price or 0.0) * hours * error_rate

    def labels_per_day(self, study: Study) -> float:
        return float((study.columns["query_count"] / study.columns["horizon"]).mean() * self.day)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Plan(Drawable, Storable):
    goal: Goal
    verdict: Literal["sample", "no labels", "unreachable"]
    choice: str
    """The schedule; or the baseline to use; or, if unreachable, the schedule that came closest."""
    gap: float | None
    """The mean gap of `choice`, if it is a schedule."""
    study: Study
    """Replicates of `choice`, on seeds that the search did not use."""
    error_rate_without_delays: float | None
    """On those seeds with no label delay, cost or latency, if there was any."""
    curve: Columns
    """For each ``schedule`` and ``every`` tried: ``labels_per_day``, ``error_rate`` with the
    ``low`` and ``high`` of its interval, ``cost_per_day`` and ``replicates``."""
    baselines: dict[str, float]
    """The error rate of each way to buy no labels."""
    seed: int

    @property
    def every(self) -> float | None:
        """The recommended mean gap between queries, or ``None`` if sampling is not the answer."""
        return self.gap if self.verdict == "sample" else None

    @property
    def error_rate(self) -> float:
        return self.study.error_rate

    @property
    def labels_per_day(self) -> float:
        return self.goal.labels_per_day(self.study)

    @property
    def cost_per_day(self) -> float | None:
        """The price of the labels and of being wrong, as far as prices were given."""
        if self.goal.label_price is None:
            return None
        return float(self.goal.daily_cost(self.labels_per_day, self.error_rate))

    @property
    def miss_share(self) -> float | None:
        """The share of single runs that miss the target."""
        target = self.goal.target
        return None if target is None else float((self.study.error_rates > target).mean())

    @property
    def headline(self) -> str:
        """The answer in a sentence."""
        return plan_headline(self)

    @cached_property
    def table(self) -> pd.DataFrame:
        """`curve` as a frame."""
        return frames.frame(self.curve)

    def to_dict(self) -> dict[str, Any]:
        names = (
            "verdict every choice error_rate labels_per_day cost_per_day miss_share "
            "error_rate_without_delays baselines seed headline"
        )
        return {name: getattr(self, name) for name in names.split()} | {
            "target": self.goal.target,
            "interval": self.study.estimate("error_rate")[1:],
            "curve": self.curve,
        }

    def __str__(self) -> str:
        return describe_plan(self)

    __repr__ = __str__
