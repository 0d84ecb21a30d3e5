"""A run or a comparison, as the one thing that timelines, films and reports draw."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Array, Floats, Ints
from sim.errors import InputError, name_of
from sim.results.comparison import Comparison
from sim.results.fleet import FleetRun
from sim.results.run import Run
from sim.results.text import format_rate, headline
from sim.viz.downsample import overlap
from sim.viz.pooled import Pooled
from sim.viz.style import briefs, series
from sim.viz.time_axis import Clock, roughly

MAX_STREAMS, MAX_ROWS = 12, 24
"""A fleet shows its worst streams: so many at most, and in a comparison about so many in all."""


@dataclass(frozen=True, eq=False)
class Arm:
    name: str
    run: Run
    number: int
    scored_from: float
    least_error: float
    """Of any arm that has some. It sets the unit, so that totals compare at a glance."""
    streams: tuple[Arm, ...] = ()
    """If the run is a fleet's, those of its streams that are shown."""

    @property
    def colour(self) -> str:
        return str(series(self.number)["color"])

    @property
    def pieces(self) -> dict[str, Array]:
        return self.run.recording.pieces

    @property
    def rows(self) -> tuple[Arm, ...]:
        """Those that have a recording to draw."""
        return self.streams or (self,)

    @property
    def runs(self) -> list[Run]:
        """Those of all its streams, shown or not."""
        return list(self.run.runs.values()) if isinstance(self.run, FleetRun) else [self.run]

    @cached_property
    def whole(self) -> Run | Pooled:
        return Pooled(self.run) if isinstance(self.run, FleetRun) else self.run

    @property
    def starts(self) -> Floats:
        """The times at which the total error may change its slope."""
        return self.whole.edges if isinstance(self.whole, Pooled) else self.pieces["start"]

    @cached_property
    def queue(self) -> tuple[Floats, Ints]:
        """How many labels are waiting for the labeller or being worked on, from each time on."""
        jobs = [run.recording.labelling for run in self.runs]
        return overlap(*(np.concatenate([each[n] for each in jobs]) for n in ("asked", "end")))

    def error_until(self, time: ArrayLike) -> Any:
        return self._since_start(self.whole.cumulative_error, time)

    def scored_until(self, time: ArrayLike) -> Any:
        return self._since_start(self.whole.cumulative_scored_time, time)

    def totals(self, time: float) -> str:
        """Say how the arm has done up to a time."""
        run = self.run
        error, scored = float(self.error_until(time)), float(self.scored_until(time))
        rate = format_rate(error / scored if scored else math.nan, run.loss)
        if not scored:
            score = "nothing scored"
        elif run.loss == "zero-one":
            score = f"wrong for {roughly(error, run.unit, 4, like=self.least_error)} ({rate})"
        else:
            score = f"mean loss {rate}"
        count = int(self.whole.cumulative_queries(time))
        return f"{count:,} {'query' if count == 1 else 'queries'}, {score}"

    def remark(self) -> str:
        """Say which of a fleet's streams are shown, or how long an update computes for."""
        if self.streams:
            shown, count = len(self.streams), len(self.runs)
            which = f"the same {shown}" if self.number else f"the {shown} worst"
            return f"{which} of {count:,} streams" if shown < count else f"{count} streams"
        work = self.run.recording.work
        if not self.run.compute_time:
            return ""
        over = work["end"] < self.run.horizon
        # An update that is interrupted has several stretches, and its operations on the last.
        if not (updates := np.count_nonzero(work["operations"][over]) or over.sum()):
            return "no update finishes"
        mean = (work["end"] - work["start"])[over].sum() / updates
        return f"computes for {roughly(mean, self.run.unit, 2)} per update"

    def _since_start(self, total: Any, time: ArrayLike) -> Any:
        return total(np.maximum(time, self.scored_from)) - total(self.scored_from)


class Arms(list[Arm]):
    def __init__(self, result: Run | Comparison) -> None:
        if not isinstance(result, Run | Comparison):
            raise InputError(f"A timeline shows a run or a comparison, not {name_of(result)}.")
        self.result = result
        runs = result if isinstance(result, Comparison) else {result.learner: result}
        if not runs:
            raise InputError("The comparison is empty. Give it at least one run.")
        self.runs_by_name = runs
        self.scored_from = result.scored_from if isinstance(result, Comparison) else 0.0
        least = min((run.error for run in runs.values() if run.error), default=0.0)
        room = min(MAX_STREAMS, max(3, MAX_ROWS // len(runs)))
        shown: list[Any] = []
        for number, (name, run) in enumerate(zip(briefs(runs), runs.values(), strict=True)):
            arm = Arm(name, run, number, self.scored_from, least)
            if isinstance(run, FleetRun):
                # Every arm shows the streams that are worst for the first, so that rows compare.
                shown = [key for key in shown if key in run.runs] or worst_first(run)[:room]
                rows = zip(briefs(shown), (run.runs[key] for key in shown), strict=True)
                arm = replace(arm, streams=tuple(replace(arm, name=n, run=r) for n, r in rows))
            self.append(arm)
        self.rows = [row for arm in self for row in arm.rows]
        first = self[0].run
        self.clock = Clock(max(run.horizon for run in runs.values()), first.unit, first.origin)
        self.zero_one = all(run.loss == "zero-one" for run in runs.values())
        self.measured = all(_is_measured(row.run) for row in self.rows)
        """Whether labels are amounts, to draw as lines, and not classes."""

    def share_stream(self) -> bool:
        if any(arm.streams for arm in self):
            return False
        first = _truth(self[0]) if len(self) > 1 else ()
        return all(all(map(np.array_equal, first, _truth(arm))) for arm in self[1:])

    def longest_queue(self) -> int:
        return max([1, *(int(arm.queue[1].max()) for arm in self if arm.run.labelling)])

    def error_name(self) -> str:
        losses = {arm.run.loss for arm in self}
        name = f"{losses.pop()} loss" if len(losses) == 1 else "loss"
        return "time wrong" if self.zero_one else f"{name} \N{MULTIPLICATION SIGN} time"

    def headline(self) -> str:
        """Answer the question in one sentence."""
        if isinstance(self.result, Run):
            many = f" on {len(self[0].runs):,} streams" * bool(self[0].streams)
            return headline(replace(self.result, learner=self.result.learner + many))
        scores = self.scores()
        return own_first({name: (s["error_rate"], s["loss"]) for name, s in scores.items()})

    def scores(self) -> dict[str, dict[str, Any]]:
        """Return each arm's totals from the common start."""
        if isinstance(self.result, Comparison):
            return self.result.scores
        return {self[0].name: self.result.to_dict()}


def worst_first(fleet: FleetRun) -> list[Any]:
    """Return the names of all the streams, with those that have no score last."""
    return list(fleet.worst(len(fleet.runs)) | fleet.runs)


def own_first(scores: Mapping[str, tuple[float, str]]) -> str:
    """Give the first arm's result, which is the user's own, and then that of the best other."""
    (name, own), *others = zip(briefs(scores, 60), scores.values(), strict=True)
    if math.isnan(own[0]):
        return f"{name}: no time was scored."
    first = f"{name} {claim(*own)}"
    if not (rivals := [(score, arm) for arm, score in others if not math.isnan(score[0])]):
        return f"{first}."
    score, best = min(rivals)
    among = "the best of the others, " * (len(others) > 1)
    return f"{first}; {among}{best}, {format_rate(*score)}."


def claim(rate: float, loss: str) -> str:
    text = format_rate(rate, loss)
    return f"was wrong {text} of the time" if loss == "zero-one" else f"had a mean loss of {text}"


def _is_measured(run: Run) -> bool:
    if run.loss in ("zero-one", "CostMatrix"):
        return False
    pieces = run.recording.pieces
    some = slice(None, None, len(pieces["truth"]) // 100 + 1)
    values = [*pieces["truth"][some].tolist(), *pieces["prediction"][some].tolist()]
    kinds = set(map(type, values)) - {type(None)}
    return run.loss in ("absolute", "squared") or float in kinds <= {int, float}


def _truth(arm: Arm) -> tuple[ArrayLike, ...]:
    truth = arm.pieces["truth"]
    changes = np.append(True, truth[1:] != truth[:-1])
    return arm.run.horizon, arm.pieces["start"][changes], truth[changes]
