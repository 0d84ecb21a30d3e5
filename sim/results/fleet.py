"""The result of one run of a fleet."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from sim.results import frames
from sim.results.run import Run
from sim.results.text import aligned, describe_run, format_error, format_rate
from sim.units import Duration

if TYPE_CHECKING:
    import pandas as pd

SHOWN = 5
_COLUMNS = "error", "error_rate", "scored_time", "query_count", "mistaken_queries", "cold_start"


def pooled(streams: Sequence[Mapping[str, Any]], shared_learner: bool) -> dict[str, Any]:
    """Return the totals of the whole. Its cold start lasts until the last first deployment."""
    whole = {name: sum(each[name] for each in streams) for name in streams[0]}
    if shared_learner:
        whole |= {
            name: streams[0][name] for name in ("compute_time", "dropped_snapshots", "retrains")
        }
    horizon = max(each["horizon"] for each in streams)
    starts = (each["cold_start"] for each in streams if each["cold_start"] < each["horizon"])
    return whole | {"horizon": horizon, "cold_start": max(starts, default=horizon)}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FleetRun(Run):
    """The totals of `Run` for all the streams together, and each stream's own run.

    Attributes
    ----------
    runs
        A `Run` for each stream's name.
    shared_learner
        Whether one learner served them all.

    >>> import sim
    >>> fleet = sim.Fleet({name: sim.Stream([0, 4], None, [0, name], 9) for name in (0, 1)})
    >>> run = sim.Scenario(fleet, sim.learners.HoldLast(), sim.schedules.At([0])).run()
    >>> run.error, run.runs[0].error, list(run.worst(1))
    (5.0, 0.0, [1])
    """

    runs: dict[Any, Run]
    shared_learner: bool = False

    def cumulative_error(self, time: ArrayLike | Duration) -> Any:
        return sum(run.cumulative_error(time) for run in self.runs.values())

    def cumulative_scored_time(self, time: ArrayLike | Duration) -> Any:
        return sum(run.cumulative_scored_time(time) for run in self.runs.values())

    def cumulative_queries(self, time: ArrayLike | Duration) -> Any:
        return sum(run.cumulative_queries(time) for run in self.runs.values())

    @cached_property
    def table(self) -> pd.DataFrame:
        """The totals of each stream."""
        columns = {name: [getattr(run, name) for run in self.runs.values()] for name in _COLUMNS}
        return frames.frame({"stream": list(self.runs), **columns}).set_index("stream")

    def worst(self, count: int = SHOWN) -> dict[Any, Run]:
        """Return the streams with the highest error rates, worst first."""
        scored = [name for name, run in self.runs.items() if run.scored_time]
        names = sorted(scored, key=lambda name: -self.runs[name].error_rate)
        return {name: self.runs[name] for name in names[:count]}

    @cached_property
    def mean_age(self) -> float:
        """The mean over the streams that had a predictor."""
        ages = [run.mean_age for run in self.runs.values() if not math.isnan(run.mean_age)]
        return sum(ages) / len(ages) if ages else math.nan

    def _frame(self, name: str) -> pd.DataFrame:
        """Every stream's table, under a first column ``stream``, or a shared learner's own."""
        import pandas as pd

        if self.shared_learner and name in ("work", "deployments"):
            return next(iter(self.runs.values()))._frame(name)
        tables = {stream: run._frame(name) for stream, run in self.runs.items()}
        whole = pd.concat(tables.values(), keys=map(str, tables), names=["stream"]).reset_index(0)
        order = "time" if "time" in whole else "start"
        return whole.sort_values(order, kind="stable", ignore_index=True)

    @cached_property
    def confusion(self) -> pd.DataFrame:
        import pandas as pd

        tables = pd.concat(run.confusion for run in self.runs.values())
        return tables.groupby(level=0, sort=False).sum()

    def to_dict(self) -> dict[str, Any]:
        whole = super().to_dict()
        del whole["runs"]
        rows = {name: {c: getattr(run, c) for c in _COLUMNS} for name, run in self.runs.items()}
        return whole | {"worst": list(self.worst()), "streams": rows}

    def __str__(self) -> str:
        rows = [["worst streams", "error", "rate", "queries"]]
        for name, run in self.worst().items():
            error = format_error(run.error, run.loss, run.unit)
            rate = format_rate(run.error_rate, run.loss)
            rows.append([str(name), error, rate, f"{run.query_count:,}"])
        whole = replace(self, learner=f"{self.learner} on {len(self.runs):,} streams")
        span = sum(run.horizon for run in self.runs.values())
        return f"{describe_run(whole, span)}\n\n{aligned(rows)}"
