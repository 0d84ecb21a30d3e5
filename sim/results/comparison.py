"""Runs of several scenarios on the same random numbers."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sim.conveniences import Playable
from sim.results import frames
from sim.results.run import Run
from sim.results.text import describe_comparison

if TYPE_CHECKING:
    import pandas as pd


def fair_start(runs: Sequence[Run]) -> float:
    """Return when scoring starts, so that a slow start cannot hide in unscored time."""
    return max((run.cold_start for run in runs if run.loss != "zero-one"), default=0.0)


def scored_from(run: Run, start: float) -> tuple[float, float]:
    """Return a run's error and scored time on ``[start, horizon)``."""
    if not start or (start == run.cold_start and run.loss != "zero-one"):
        return run.error, run.scored_time
    before, total = run.cumulative_error([start, run.horizon]).tolist()
    skipped, scored = run.cumulative_scored_time([start, run.horizon]).tolist()
    return total - before, scored - skipped


class Comparison(Mapping[str, Run], Playable):
    """Named runs, and their scores from a common start."""

    def __init__(self, runs: Mapping[str, Run]) -> None:
        self._runs = dict(runs)
        self.scored_from = fair_start(list(runs.values()))
        """0 under 0-1 loss. Under other losses, the latest first deployment of any arm."""

    def __getitem__(self, name: str) -> Run:
        return self._runs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._runs)

    def __len__(self) -> int:
        return len(self._runs)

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
        names = ("error", "error_rate", "scored_time", "query_count", "compute_time", "cold_start")
        columns = {name: [score[name] for score in self.scores.values()] for name in names}
        return frames.frame({"arm": list(self), **columns}).set_index("arm")

    def to_dict(self) -> dict[str, Any]:
        return {"scored_from": self.scored_from, "arms": self.scores}

    def __str__(self) -> str:
        return describe_comparison(self)

    __repr__ = __str__
