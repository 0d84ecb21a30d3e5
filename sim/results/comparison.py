"""Runs of several scenarios on the same random numbers."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sim.conveniences import Playable
from sim.results import frames
from sim.results.run import Run
from sim.results.storage import Storable
from sim.results.text import describe_comparison

if TYPE_CHECKING:
    import pandas as pd


def unscored_start(loss: str, cold_start: Any) -> Any:
    """Return how late a fair comparison must start, so that a slow start cannot pay."""
    return cold_start * (loss != "zero-one")


def fair_score(
    totals: Mapping[str, Any], loss: str, start: float, before: Any
) -> tuple[float, float]:
    """Return a run's error and scored time from ``start`` on, given both ``before`` then."""
    unscored = unscored_start(loss, totals["cold_start"])
    if max(start, unscored) >= totals["horizon"]:
        return math.nan, 0.0  # having no score must not look like having no error
    if not start:
        return totals["error"], totals["scored_time"]
    return max(totals["error"] - before[0], 0.0), max(totals["scored_time"] - before[1], 0.0)


def scored_from(run: Run, start: float) -> tuple[float, float]:
    before = (run.cumulative_error(start), run.cumulative_scored_time(start)) if start else None
    return fair_score(vars(run), run.loss, start, before)


def _deciders(run: Run) -> dict[str, int]:
    notes = (note for note in run.recording.deployments["note"] if isinstance(note, Mapping))
    return dict(Counter(str(note["decided_by"]) for note in notes if "decided_by" in note))


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Mapping[str, Run], Playable, Storable):
    """Named runs, and their scores from a common start.

    Attributes
    ----------
    runs
        A `Run` for each name, which ``comparison[name]`` gives too.

    >>> import sim
    >>> door, looks = sim.streams.Markov(["shut", "open"], dwell=5), sim.schedules.Periodic(2)
    >>> scenario = sim.Scenario(door, sim.learners.HoldLast(), looks, horizon=20)
    >>> sim.compare(sim.each_schedule(scenario, 2), seed=1)["periodic"].query_count
    10
    """

    runs: Mapping[str, Run]

    @property
    def scored_from(self) -> float:
        """0 under 0-1 loss. Under other losses, the latest first deployment of any arm."""
        deploying = (run for run in self.values() if run.cold_start < run.horizon)
        return max((unscored_start(run.loss, run.cold_start) for run in deploying), default=0.0)

    def __getitem__(self, name: str) -> Run:
        return self.runs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.runs)

    def __len__(self) -> int:
        return len(self.runs)

    @cached_property
    def scores(self) -> dict[str, dict[str, Any]]:
        """Each run's totals, with error, scored time and rate from `scored_from` on."""
        scores = {}
        for name, run in self.items():
            error, scored = scored_from(run, self.scored_from)
            rate = error / scored if scored else math.nan
            scores[name] = run.to_dict() | {
                "error": error,
                "scored_time": scored,
                "error_rate": rate,
            }
        return scores

    @cached_property
    def table(self) -> pd.DataFrame:
        """`scores` with a row for each run."""
        names: tuple[str, ...] = ("error", "error_rate", "scored_time", "query_count", "retrains")
        names += "compute_time", "cold_start"
        columns = {name: [score[name] for score in self.scores.values()] for name in names}
        return frames.frame({"arm": list(self), **columns}).set_index("arm")

    @cached_property
    def decided_by(self) -> dict[str, dict[str, int]]:
        """For each recorded arm that selects, how many deployed choices each rule decided."""
        tallies = {name: _deciders(run) for name, run in self.items() if run.recorded}
        return {name: tally for name, tally in tallies.items() if tally}

    def to_dict(self) -> dict[str, Any]:
        decided = {"decided_by": self.decided_by} if self.decided_by else {}
        return {"scored_from": self.scored_from, "arms": self.scores, **decided}

    def __str__(self) -> str:
        stops = [
            f"{name}: {count:,} of {sum(tally.values()):,} selections were decided by the {rule}, "
            "before the method's own end."
            for name, tally in self.decided_by.items()
            for rule, count in tally.items()
            if rule in ("certificate", "budget")
        ]
        return "\n".join([describe_comparison(self), *stops])

    __repr__ = __str__
