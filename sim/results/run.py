"""The result of one run."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Floats
from sim.conveniences import Playable
from sim.errors import InputError
from sim.results import frames
from sim.results.buffer import Columns
from sim.results.labelling import Labelling
from sim.results.measures import Measure, by_class
from sim.results.recording import Recording
from sim.results.storage import Storable
from sim.results.text import describe_run
from sim.results.timeline import Timeline
from sim.results.trace import trace
from sim.units import Duration, duration

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Run(Playable, Storable):
    """Totals, and tables that are built on first use. Times are on the run's clock.

    Attributes
    ----------
    error
        The integral of the loss over scored time. Under 0-1 loss, the time spent wrong.
    scored_time, horizon
        The time that had a label and was scored, and where the run ended.
    cold_start
        The time before there was any predictor.
    compute_time
        The time that the learner spent computing before the horizon.
    query_count, mistaken_queries, empty_queries
        All the queries, those that found the predictor wrong, and those that found no label.
    dropped_snapshots
        Answers that the learner never saw, under ``when_busy="drop"``.
    seed, replicate
        What `Scenario.run` needs to make it again.
    repeatable
        False if real computing time was charged, which no seed can reproduce.
    learner, loss, feature_names
        Their names.
    unit, origin
        The clock's unit, and the date of its 0.
    bound
        A bound on the expected error, if the scenario states one.
    settings
        The scenario in words. Empty if the run was not recorded.
    recorded
        The columns behind the tables, or ``None`` with ``record=False``.
    retrains
        Updates that sent a predictor. ``None`` in a run that was stored without the count.
    labelling
        The labeller's load and waiting times, if there is one.

    >>> import sim
    >>> door = sim.Stream([0, 4], None, ["shut", "open"], horizon=9)
    >>> run = sim.Scenario(door, sim.learners.HoldLast(), sim.schedules.Periodic(3)).run()
    >>> run.error, run.wrong_intervals.start.tolist()
    (2.0, [4.0])
    """

    error: float
    scored_time: float
    horizon: float
    cold_start: float
    compute_time: float
    query_count: int
    mistaken_queries: int
    empty_queries: int
    dropped_snapshots: int
    seed: int
    replicate: int
    repeatable: bool
    learner: str
    loss: str
    unit: str | None
    origin: datetime | None
    feature_names: tuple[str, ...] | None
    bound: float | None
    settings: dict[str, str]
    recorded: Recording | None
    retrains: int | None = None
    labelling: Labelling | None = None

    @property
    def error_rate(self) -> float:
        """The error per unit of scored time, or NaN if no time was scored."""
        return self.error / self.scored_time if self.scored_time else math.nan

    @property
    def recording(self) -> Recording:
        """The tables as NumPy columns."""
        if self.recorded is None:
            raise InputError(
                "This run has no recording of its own. Run it again with record=True, or for a "
                "fleet use run.runs[name]."
            )
        return self.recorded

    @property
    def parts(self) -> list[Run]:
        """The run of each stream: just this one, unless it is a fleet's."""
        return list(getattr(self, "runs", {None: self}).values())

    def measure(self, name: str, tolerance: float | None = None) -> float:
        """Return a `sim.Measure`, such as ``"recall:fault"`` or ``"longest-wrong"``."""
        return Measure(name, tolerance)(self)

    def by_class(self, tolerance: float | None = None) -> pd.DataFrame:
        """Return each class's ``recall`` and ``precision`` by time, and its share ``caught``."""
        return by_class(self, tolerance)

    def by_day(self, tolerance: float | None = None) -> pd.DataFrame:
        """Return each day's ``error``, ``scored_time``, ``error_rate`` and ``longest_wrong``."""
        return self._stacked(lambda run: Timeline(run, tolerance).days).set_index("day")

    def episodes(self, tolerance: float | None = None) -> pd.DataFrame:
        """Return each stay of the truth at one label, and the ``delay`` in noticing it."""
        return self._stacked(lambda run: Timeline(run, tolerance).episodes)

    def _stacked(self, table: Callable[[Run], Columns]) -> pd.DataFrame:
        runs = getattr(self, "runs", None)
        if runs is None:
            return frames.frame(table(self))
        return frames.stacked({name: frames.frame(table(run)) for name, run in runs.items()})

    def cumulative_error(self, time: ArrayLike | Duration) -> Any:
        """Return the error integral over ``[0, time)``, for one time or an array."""
        return self._integral(self._error_curve, time)

    def cumulative_scored_time(self, time: ArrayLike | Duration) -> Any:
        """Return the scored time in ``[0, time)``, for one time or an array."""
        return self._integral(self._scored_curve, time)

    def cumulative_queries(self, time: ArrayLike | Duration) -> Any:
        """Return the number of queries in ``[0, time]``, for one time or an array."""
        return self.recording.queries["time"].searchsorted(_times(time), "right")

    @cached_property
    def mean_age(self) -> float:
        """How long ago the live predictor's newest snapshot was taken, averaged over scored time.

        An initial predictor counts its age from 0, and the cold start is left out.
        """
        deployments, pieces = self.recording.deployments, self.recording.pieces
        edges = np.concatenate(([self.cold_start], deployments["time"], [self.horizon]))
        born = np.append(0.0, np.nan_to_num(deployments["snapshot_time"]))
        lived = np.diff(self.cumulative_scored_time(edges))
        warm = np.isfinite(pieces["loss"]) & (pieces["end"] > self.cold_start)
        if not warm.any():
            return math.nan
        start, end = np.maximum(pieces["start"][warm], self.cold_start), pieces["end"][warm]
        mean_now = np.average((start + end) / 2, weights=end - start)
        return float(mean_now - np.average(born, weights=lived))

    @cached_property
    def confusion(self) -> pd.DataFrame:
        """The scored time spent in each pair of truth (rows) and prediction (columns)."""
        return frames.confusion(self.recording.pieces)

    @cached_property
    def pieces(self) -> pd.DataFrame:
        """The timeline: ``start``, ``end``, ``truth``, ``prediction``, ``loss``."""
        return self._frame("pieces")

    @cached_property
    def wrong_intervals(self) -> pd.DataFrame:
        """The longest intervals of positive loss: ``start``, ``end``, ``duration``, ``error``."""
        return self._frame("wrong_intervals")

    @cached_property
    def queries(self) -> pd.DataFrame:
        """``time``, ``x`` (or one column a feature), ``y``, ``loss``, ``mistaken``, ``empty``."""
        return self._frame("queries")

    @cached_property
    def deployments(self) -> pd.DataFrame:
        """Predictors that went live: ``time``, ``sent``, ``snapshot_time``, ``note``."""
        return self._frame("deployments")

    @cached_property
    def work(self) -> pd.DataFrame:
        """Stretches of waiting and computing: ``ready``, ``start``, ``end``, ``operations``."""
        return self._frame("work")

    @cached_property
    def events(self) -> pd.DataFrame:
        """What the three actors did, in order: ``time``, ``actor``, ``event``, ``detail``."""
        return self._frame("events")

    @property
    def table(self) -> pd.DataFrame:
        """The main table, as for every result: `pieces`."""
        return self.pieces

    def to_dict(self) -> dict[str, Any]:
        """Return the totals and settings as plain values."""
        names = [each.name for each in fields(self) if each.name != "recorded"]
        values = {name: getattr(self, name) for name in ("error_rate", *names)}
        return values | {"labelling": self.labelling and asdict(self.labelling)}

    def __str__(self) -> str:
        return describe_run(self, self.horizon)

    def __repr__(self) -> str:
        return (
            f"<Run of {self.learner}: error {self.error:.6g} in {self.scored_time:.6g}, "
            f"{self.query_count:,} queries, seed {self.seed}>"
        )

    def _frame(self, name: str) -> pd.DataFrame:
        if name == "events":
            return trace(self.recording)
        if name == "queries":
            return frames.queries(self.recording.queries, self.feature_names)
        if name == "wrong_intervals":
            return frames.wrong_intervals(self.recording.pieces)
        return frames.frame(getattr(self.recording, name))

    @cached_property
    def _error_curve(self) -> tuple[Floats, Floats]:
        return self._curve(np.nan_to_num(self.recording.pieces["loss"]))

    @cached_property
    def _scored_curve(self) -> tuple[Floats, Floats]:
        return self._curve(np.isfinite(self.recording.pieces["loss"]).astype(float))

    def _curve(self, slopes: Floats) -> tuple[Floats, Floats]:
        pieces = self.recording.pieces
        return np.append(0.0, (slopes * (pieces["end"] - pieces["start"])).cumsum()), slopes

    def _integral(self, curve: tuple[Floats, Floats], time: ArrayLike | Duration) -> Any:
        totals, slopes = curve
        starts = self.recording.pieces["start"]
        clipped = np.clip(_times(time), 0.0, self.horizon)
        piece = starts.searchsorted(clipped, "right") - 1
        return totals[piece] + slopes[piece] * (clipped - starts[piece])


def _times(time: ArrayLike | Duration) -> Floats:
    with_unit = isinstance(time, str | timedelta | np.timedelta64)
    return np.asarray(duration(cast(Duration, time), "The time") if with_unit else time, float)
