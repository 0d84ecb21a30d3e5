"""A run or a comparison, as the one thing that timelines, films and reports draw."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.columns import Array
from sim.errors import InputError, name_of
from sim.results.comparison import Comparison
from sim.results.run import Run
from sim.results.text import format_error, format_rate, headline
from sim.viz.clock import Clock
from sim.viz.style import brief, series


@dataclass(frozen=True)
class Arm:
    name: str
    run: Run
    number: int
    scored_from: float

    @property
    def colour(self) -> str:
        return str(series(self.number)["color"])

    @property
    def pieces(self) -> dict[str, Array]:
        return self.run.recording.pieces

    def error_until(self, time: ArrayLike) -> Any:
        return self._since_start(self.run.cumulative_error, time)

    def scored_until(self, time: ArrayLike) -> Any:
        return self._since_start(self.run.cumulative_scored_time, time)

    def totals(self, time: float) -> str:
        """Say how the arm has done up to a time."""
        run = self.run
        error, scored = float(self.error_until(time)), float(self.scored_until(time))
        rate = format_rate(error / scored if scored else math.nan, run.loss)
        if not scored:
            score = "nothing scored"
        elif run.loss == "zero-one":
            score = f"wrong for {format_error(error, run.loss, run.unit)} ({rate})"
        else:
            score = f"mean loss {rate}"
        count = int(run.cumulative_queries(time))
        return f"{count:,} {'query' if count == 1 else 'queries'}, {score}"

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
        self.scored_from = result.scored_from if isinstance(result, Comparison) else 0.0
        for number, (name, run) in enumerate(runs.items()):
            self.append(Arm(str(name), run, number, self.scored_from))
        first = self[0].run
        self.clock = Clock(max(run.horizon for run in runs.values()), first.unit, first.origin)
        self.zero_one = all(run.loss == "zero-one" for run in runs.values())
        self.measured = all(map(_is_measured, runs.values()))
        """Whether labels are amounts, to draw as lines, and not classes."""

    def share_stream(self) -> bool:
        first = _truth(self[0]) if len(self) > 1 else ()
        return all(all(map(np.array_equal, first, _truth(arm))) for arm in self[1:])

    def error_name(self) -> str:
        losses = {arm.run.loss for arm in self}
        name = f"{losses.pop()} loss" if len(losses) == 1 else "loss"
        return "time wrong" if self.zero_one else f"{name} \N{MULTIPLICATION SIGN} time"

    def headline(self) -> str:
        """Answer the question in one sentence."""
        if isinstance(self.result, Run):
            return headline(self.result)
        rates = {name: score["error_rate"] for name, score in self.result.scores.items()}
        ranked = sorted(
            (name for name in rates if not math.isnan(rates[name])), key=rates.__getitem__
        )
        if not ranked:
            return "No time was scored."
        best, worst = ranked[0], ranked[-1]
        low, high = (format_rate(rates[name], self.result[name].loss) for name in (best, worst))
        claim = f"was wrong {low} of the time" if self.zero_one else f"had a mean loss of {low}"
        if low == high:
            return f"{'Each learner' if len(ranked) > 1 else brief(best, 40)} {claim}."
        return f"{brief(best, 40)} {claim}; {brief(worst, 40)}, {high}."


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
