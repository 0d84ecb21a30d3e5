"""Many replicates of one scenario, or of several on the same random numbers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Floats
from sim.conveniences import Drawable
from sim.errors import InputError
from sim.results import frames
from sim.results.buffer import Columns
from sim.results.statistics import Estimate, estimate_over_days, paired_estimate, supported_estimate
from sim.results.storage import Storable
from sim.results.study_text import describe_paired, describe_study

if TYPE_CHECKING:
    import pandas as pd

STRETCHES = 10


def rates(errors: Floats, scored_times: Floats) -> Floats:
    return errors / np.where(scored_times > 0, scored_times, np.nan)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Study(Drawable, Storable):
    """Replicate k is ``scenario.run(study.seed, replicate=k)``. Intervals are at 95%.

    Attributes
    ----------
    columns
        For each replicate: ``error``, ``scored_time``, ``horizon``, ``query_count``,
        ``mistaken_queries``, ``retrains``, ``compute_time``, ``cold_start``, ``scored_from`` and
        any `measures`.
    curve
        At each ``time``: the ``mean`` cumulative error, the ``low`` and ``high`` ends of its
        interval, and the mean ``scored_time``. It uses the first 1,000 replicates.
    seed, repeatable, learner, loss, unit, origin, bound, settings
        As for a `Run`.
    fixed_stream
        Whether all replicates share one stream, so that intervals say nothing of other streams.
    exact
        Whether the scenario is known to draw no random number, so that any one run is the mean.
    days
        On a log, for each ``day``: the mean ``error`` and ``scored_time``.
    measures
        The further columns, each with its scale: "share", "duration" or "number".

    >>> import sim
    >>> door, looks = sim.streams.Markov(["shut", "open"], dwell=5), sim.schedules.Periodic(2)
    >>> scenario = sim.Scenario(door, sim.learners.HoldLast(), looks, horizon=20)
    >>> study = scenario.replicate(50, seed=1)
    >>> bool(study.errors[7] == scenario.run(1, replicate=7).error)
    True
    """

    columns: Columns
    curve: Columns | None
    seed: int
    fixed_stream: bool
    repeatable: bool
    learner: str
    loss: str
    unit: str | None
    origin: datetime | None
    bound: float | None
    settings: dict[str, str]
    exact: bool = False
    days: Columns | None = None
    measures: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.errors)

    @property
    def errors(self) -> Floats:
        return self.columns["error"]

    @property
    def error_rates(self) -> Floats:
        return rates(self.errors, self.columns["scored_time"])

    @property
    def mean(self) -> float:
        """The mean error integral."""
        return self.estimate("error").mean

    @property
    def interval(self) -> tuple[float, float]:
        """The confidence interval of `mean`, or NaNs if too few runs differ to support one."""
        return self.estimate("error")[1:]

    @property
    def error_rate(self) -> float:
        """The mean of the replicates' error rates."""
        return self.estimate("error_rate").mean

    def estimate(self, name: str) -> Estimate:
        """Return the mean and interval of a column, or of ``"error_rate"``."""
        values = self.error_rates if name == "error_rate" else self.columns[name]
        mean, low, high = supported_estimate(values, exact=self.exact)
        return self._possible(name, mean, low, high)

    @property
    def over_days(self) -> Estimate | None:
        """On a log, the error rate with an interval for other days like the log's own.

        Its ends are NaN if the log is too short for one.
        """
        if self.days is None:
            return None
        rate, low, high = estimate_over_days(self.days["error"], self.days["scored_time"])
        mean, least, most = self.estimate("error_rate")
        low, high = min(low and low + mean - rate, least), max(high + mean - rate, most)
        return self._possible("error_rate", mean, low, high)

    @property
    def risk(self) -> Estimate:
        """The error rate with the interval to quote: `over_days` where there is one."""
        days = self.over_days
        return days if days and days.low <= days.high else self.estimate("error_rate")

    @cached_property
    def by_day(self) -> pd.DataFrame:
        """`days` as a frame, with each one's ``error_rate``."""
        if self.days is None:
            raise InputError(
                'Only replicates of a log keep their days. Elsewhere use measures="daily-error".'
            )
        rate = rates(self.days["error"], self.days["scored_time"])
        return frames.frame(self.days | {"error_rate": rate}).set_index("day")

    def _possible(self, name: str, mean: float, low: float, high: float) -> Estimate:
        scale = self.measures.get(name)
        a_share = scale == "share" or (name, self.loss) == ("error_rate", "zero-one")
        least = -np.inf if scale == "number" else 0.0
        return Estimate(mean, max(low, least), min(high, 1.0 if a_share else np.inf))

    def quantiles(self, shares: ArrayLike = (0.05, 0.5, 0.95)) -> Any:
        """Return quantiles of a single run's error."""
        scored = self.errors[~np.isnan(self.errors)]
        return np.quantile(scored if len(scored) else [np.nan], np.asarray(shares, dtype=float))

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each replicate."""
        columns = self.columns | {"error_rate": self.error_rates}
        return frames.frame(columns).rename_axis("replicate")

    @property
    def stretch_rates(self) -> Floats:
        """The mean error rate in each tenth of the run, NaN where nothing was scored."""
        if self.curve is None:
            raise InputError("A sweep's or plan's study has no curve. Use scenario.replicate.")
        step = (len(self.curve["time"]) - 1) // STRETCHES
        return rates(*(np.diff(self.curve[name][::step]) for name in ("mean", "scored_time")))

    def summary(self) -> dict[str, float]:
        """Return the means, with the ends of the intervals for error and rate."""
        summary: dict[str, float] = {"replicates": int(np.count_nonzero(~np.isnan(self.errors)))}
        for name in "error", "error_rate", *self.measures:
            keys = name, f"{name}_low", f"{name}_high"
            summary |= dict(zip(keys, self.estimate(name), strict=True))
        if days := self.over_days:
            summary |= {"error_rate_days_low": days.low, "error_rate_days_high": days.high}
        others = "scored_time", "horizon", "query_count", "retrains", "compute_time"
        return summary | {n: float(self.columns[n].mean()) for n in others if n in self.columns}

    def to_dict(self) -> dict[str, Any]:
        about = "seed", "learner", "loss", "unit", "fixed_stream", "repeatable", "bound"
        return self.summary() | {name: getattr(self, name) for name in about}

    def __str__(self) -> str:
        return describe_study(self)

    __repr__ = __str__


@dataclass(frozen=True, eq=False, repr=False)
class PairedStudy(Mapping[str, Study], Drawable, Storable):
    """Named studies whose replicate k all used the same random numbers.

    Attributes
    ----------
    studies
        A `Study` for each name, which ``paired[name]`` gives too.

    >>> import sim
    >>> door, looks = sim.streams.Markov(["shut", "open"], dwell=5), sim.schedules.Periodic(2)
    >>> scenario = sim.Scenario(door, sim.learners.HoldLast(), looks, horizon=20)
    >>> paired = sim.compare(sim.each_schedule(scenario, 2), 50, seed=1)
    >>> paired.difference("poisson", "periodic").mean > 0
    True
    """

    studies: dict[str, Study]

    def __getitem__(self, name: str) -> Study:
        return self.studies[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.studies)

    def __len__(self) -> int:
        return len(self.studies)

    @property
    def seed(self) -> int:
        return next(iter(self.values())).seed

    def difference(self, arm: str, other: str | None = None) -> Estimate:
        """Return the mean of ``arm``'s error minus ``other``'s (by default the first arm's)."""
        study, reference = self[arm], self[other or next(iter(self))]
        exact = study is reference or (study.exact and reference.exact)
        return paired_estimate(study.errors, reference.errors, exact=exact)

    def summary(self) -> dict[str, dict[str, float]]:
        """Return each arm's `Study.summary`, with its paired difference from the first arm."""
        keys = "difference", "difference_low", "difference_high"
        return {
            arm: study.summary() | dict(zip(keys, self.difference(arm), strict=True))
            for arm, study in self.items()
        }

    @cached_property
    def table(self) -> pd.DataFrame:
        """`summary` with a row for each arm."""
        rows = [{"arm": arm, **row} for arm, row in self.summary().items()]
        return frames.records(rows).set_index("arm")

    def to_dict(self) -> dict[str, Any]:
        return {"arms": {arm: self[arm].to_dict() | row for arm, row in self.summary().items()}}

    def __str__(self) -> str:
        return describe_paired(self)

    __repr__ = __str__
