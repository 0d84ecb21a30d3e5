"""A decision: how often to look, and how often to retrain."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from sim.conveniences import Drawable
from sim.results import frames, plan_text
from sim.results.buffer import Columns
from sim.results.held_out import HeldOut
from sim.results.statistics import Estimate
from sim.results.storage import Storable
from sim.results.study import Study

if TYPE_CHECKING:
    import pandas as pd

METRIC = "metric"
"""The column of a plan's study and curve that holds `Goal.metric`."""


@dataclass(frozen=True)
class Goal(Storable):
    """A target, or prices to balance. Without seconds, a day and an hour are 1."""

    target: float | None
    label_price: float | None
    error_price: float | None
    """Of an hour at a loss of 1."""
    in_seconds: bool
    retrain_price: float | None = None
    metric: str | None = None
    """What the target is for, if not the error rate."""
    scale: str | None = None
    """Of the target: "share", "duration" or "number"."""
    at_least: bool = False
    """Whether the target is a floor, as for recall, and not a ceiling."""
    devices: float = 1.0
    """In a fleet, how many streams are scored at a time, each of which can be wrong."""

    @property
    def sign(self) -> int:
        return -1 if self.at_least else 1

    @property
    def limit(self) -> float:
        """The target times `sign`, so that it is always a ceiling."""
        return self.sign * (self.target or 0.0)

    @property
    def room(self) -> float:
        """How far the target is from a perfect score."""
        return abs(self.limit + self.at_least)

    @property
    def day(self) -> float:
        return 86400.0 if self.in_seconds else 1.0

    def costs(self, labels_per_day: Any, error_rate: Any, retrains_per_day: Any) -> dict[str, Any]:
        """Return the daily cost of whichever of labels, retraining and errors have a price."""
        hours = (24.0 if self.in_seconds else 1.0) * self.devices
        parts = {
            "labels": (self.label_price, labels_per_day),
            "retraining": (self.retrain_price, retrains_per_day),
            "errors": (self.error_price, hours * error_rate),
        }
        return {name: price * count for name, (price, count) in parts.items() if price is not None}

    def daily_cost(self, labels_per_day: Any, error_rate: Any, retrains_per_day: Any = 0.0) -> Any:
        parts = self.costs(labels_per_day, error_rate, retrains_per_day)
        return sum(parts.values(), 0.0 * labels_per_day)

    def per_day(self, columns: Columns, name: str) -> Any:
        """Return a count's daily rate in each replicate."""
        return columns[name] / columns["horizon"] * self.day

    def figures(self, study: Study) -> dict[str, Any]:
        """Return the fields of an `Alternative` that a study of it gives."""
        labels, retrains = (
            float(self.per_day(study.columns, name).mean()) for name in ("query_count", "retrains")
        )
        cost = self.daily_cost(labels, study.error_rate, retrains)
        return {
            "error_rate": study.error_rate,
            "metric": study.estimate(METRIC).mean if self.metric else None,
            "labels_per_day": labels,
            "retrains_per_day": retrains,
            "cost_per_day": None if self.label_price is None else cost,
        }


@dataclass(frozen=True)
class Alternative(Storable):
    """An option near the plan's choice, measured on the same fresh seeds."""

    name: str
    """One of "round gap", "more labels", "fewer labels", "retrain more" and "retrain less"."""
    every: float
    retrain_every: float | None
    error_rate: float
    metric: float | None
    labels_per_day: float
    retrains_per_day: float
    cost_per_day: float | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Plan(Drawable, Storable):
    """How often to look, what that costs, and how sure it is.

    Attributes
    ----------
    goal, seed
        The target or prices that were asked for, and the search's seed.
    verdict
        It is undecided if time ran out before anything was confirmed to meet the target.
    choice
        The schedule; or the baseline to use; or, if none meets the target, the closest.
    gap
        The mean gap of `choice`, if it is a schedule.
    study
        Replicates of `choice`, on seeds that the search did not use.
    error_rate_without_delays
        On those seeds with no label delay, cost or latency, if there was any.
    curve
        For each ``schedule``, ``every`` and any ``retrain_every`` tried: ``labels_per_day``,
        ``retrains_per_day``, ``error_rate`` with the ``low`` and ``high`` of its interval, any
        ``metric``, ``cost_per_day`` and ``replicates``.
    baselines
        The error rate of each way to buy no labels.
    retrain_every
        The retraining interval, if the plan chose one.
    alternatives
        A round gap that does the job, and the next round steps either way.
    caught
        For each class, the share of its episodes in which `choice` predicts it at some point.
    steps
        If time ran out, how far the plan got. With the seed, ``sim.plan(steps=...)`` repeats it.
    left_open
        What the search did not settle, in sentences.
    held_out
        How the best policy, such as a calendar, did on later time. For a target or prices, the
        other fields are still those of the best fixed schedule.

    >>> import sim
    >>> door = sim.Stream(range(0, 200, 10), None, ["shut", "open"] * 10, horizon=200)
    >>> scenario = sim.Scenario(door, sim.learners.HoldLast("shut"), sim.schedules.At([]))
    >>> plan = sim.plan(scenario, target="20%", schedule="periodic", seed=1)
    >>> plan.choice, plan.error_rate < 0.2
    ('periodic', True)
    """

    goal: Goal
    verdict: Literal["sample", "no labels", "unreachable", "undecided"]
    choice: str
    gap: float | None
    study: Study
    error_rate_without_delays: float | None
    curve: Columns
    baselines: dict[str, float]
    seed: int
    retrain_every: float | None = None
    alternatives: list[Alternative] = field(default_factory=list)
    caught: dict[str, float] = field(default_factory=dict)
    steps: int | None = None
    left_open: list[str] = field(default_factory=list)
    held_out: HeldOut | None = None

    @property
    def saving(self) -> float | None:
        """How many times fewer labels that policy takes, or ``None`` if no saving is claimed."""
        return self.held_out.saving if self.held_out and not self.held_out.objection else None

    @property
    def every(self) -> float | None:
        """The recommended mean gap between queries, or ``None`` if sampling is not the answer."""
        return self.gap if self.verdict == "sample" else None

    @property
    def round_every(self) -> float | None:
        """A gap fit for a timetable, which also meets the target or costs about the same."""
        return next((each.every for each in self.alternatives if each.name == "round gap"), None)

    @property
    def error_rate(self) -> float:
        return self.study.error_rate

    @property
    def metric(self) -> Estimate | None:
        """The mean and interval of `Goal.metric`, if there is one."""
        return self.study.estimate(METRIC) if self.goal.metric else None

    @property
    def labels_per_day(self) -> float:
        return float(self.goal.per_day(self.study.columns, "query_count").mean())

    @property
    def retrains_per_day(self) -> float | None:
        """``None`` for a plan that was stored before retrains were counted."""
        if "retrains" not in self.study.columns:
            return None
        return float(self.goal.per_day(self.study.columns, "retrains").mean())

    @property
    def costs(self) -> dict[str, float]:
        """The daily cost of "labels", "retraining" and "errors", as far as prices were given."""
        return self.goal.costs(self.labels_per_day, self.error_rate, self.retrains_per_day)

    @property
    def cost_per_day(self) -> float | None:
        return sum(self.costs.values()) if self.costs else None

    @property
    def held_out_costs(self) -> dict[str, float]:
        """`costs` of the policy in `held_out`, on the later time. Each label is one retrain."""
        if not (held := self.held_out):
            return {}
        labels = held.labels / held.span * self.goal.day
        return self.goal.costs(labels, held.error_rate, labels)

    @property
    def miss_share(self) -> float | None:
        """The share of single runs that miss the target."""
        goal, study = self.goal, self.study
        if goal.target is None:
            return None
        values = study.columns[METRIC] if goal.metric else study.error_rates
        return float((goal.sign * values > goal.limit).mean())

    @property
    def never_caught(self) -> list[str]:
        return [label for label, share in self.caught.items() if not share]

    @property
    def headline(self) -> str:
        """The answer in a sentence, and in another any class that it never catches."""
        return plan_text.headline(self)

    @property
    def sections(self) -> dict[str, dict[str, str]]:
        """The plan in plain words: named lines under "What to do", "What it costs", "How sure"
        and "On what data". A section with nothing to say is left out."""
        return plan_text.sections(self)

    @property
    def caveats(self) -> list[str]:
        """What the search left open, and what the intervals do not cover."""
        return plan_text.caveats(self)

    @cached_property
    def table(self) -> pd.DataFrame:
        """`curve` as a frame."""
        return frames.frame(self._shown_curve())

    def _shown_curve(self) -> Columns:
        return {n: each for n, each in self.curve.items() if self.costs or n != "cost_per_day"}

    def to_dict(self) -> dict[str, Any]:
        names = (
            "verdict every round_every retrain_every choice error_rate labels_per_day "
            "retrains_per_day cost_per_day costs miss_share caught never_caught "
            "error_rate_without_delays baselines seed steps left_open headline saving"
        )
        days, metric = self.study.over_days, self.metric
        return {name: getattr(self, name) for name in names.split()} | {
            "target": self.goal.target,
            "metric": metric and {"name": self.goal.metric, **metric._asdict()},
            "interval": self.study.estimate("error_rate")[1:],
            "interval_over_days": days and days[1:],
            "alternatives": [asdict(each) for each in self.alternatives],
            "held_out": self.held_out and self.held_out.to_dict() | {"costs": self.held_out_costs},
            "curve": self._shown_curve(),
        }

    def __str__(self) -> str:
        return plan_text.describe(self)

    __repr__ = __str__
