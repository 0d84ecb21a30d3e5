"""Results in words and aligned columns."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sim.results.labelling import overload
from sim.units import format_duration, format_number

if TYPE_CHECKING:
    from sim.results.comparison import Comparison
    from sim.results.run import Run

NOT_REPEATABLE = "Real computing time was charged, so this result is not repeatable."


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Lay out a table with its first column to the left and the others to the right."""
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in rows
    )


def labelled(lines: Mapping[str, object]) -> list[str]:
    """Indent named lines and align their texts, leaving out those that are false."""
    shown = {name: text for name, text in lines.items() if text}
    width = max(map(len, shown), default=0)
    return [f"  {name:<{width}}  {text}" for name, text in shown.items()]


def typical(durations: Sequence[float]) -> float:
    """Return the duration whose unit a column of them should share."""
    return min((each for each in durations if each > 0), default=0.0)


def format_rate(rate: float, loss: str) -> str:
    if math.isnan(rate):
        return "undefined"
    return f"{100 * rate:.3g}%" if loss == "zero-one" else f"{rate:.4g}"


def format_error(error: float, loss: str, unit: str | None, like: float | None = None) -> str:
    """Write an error integral, which is a duration only under 0-1 loss."""
    if math.isnan(error):
        return "undefined"
    return format_duration(error, unit, like) if loss == "zero-one" else format_number(error, 6)


def headline(run: Run) -> str:
    """Answer the question in one sentence."""
    if not run.scored_time:
        return f"{run.learner}: no time was scored."
    rate, scored = format_rate(run.error_rate, run.loss), format_duration(run.scored_time, run.unit)
    if run.loss == "zero-one":
        wrong = format_duration(run.error, run.unit)
        return f"{run.learner} was wrong for {wrong} of {scored} ({rate})."
    return f"{run.learner} had a mean {run.loss} loss of {rate} over {scored}."


def warnings(runs: Mapping[str, Run]) -> list[str]:
    """Return what a reader must know beside these arms' figures."""
    loads = {arm: run.labelling.load if run.labelling else 0.0 for arm, run in runs.items()}
    found = overload(loads), "" if all(run.repeatable for run in runs.values()) else NOT_REPEATABLE
    return [warning for warning in found if warning]


def _mean_age(run: Run) -> float:
    return run.mean_age if all(part.recorded for part in run.parts) else math.nan


def describe_run(run: Run, length: float) -> str:
    def span(time: float) -> str:
        return format_duration(time, run.unit)

    counts = {
        "mistaken": run.mistaken_queries,
        "empty": run.empty_queries,
        "dropped while busy": run.dropped_snapshots,
    }
    queries = [f"{run.query_count:,}", *(f"{n:,} {kind}" for kind, n in counts.items() if n)]
    unscored = length - run.scored_time
    lines = {
        "error": f"{run.error:,.10g}" + (" s" if (run.unit, run.loss) == ("s", "zero-one") else ""),
        "bound": run.bound is not None and f"{run.bound:,.6g}, on the mean over seeds",
        "queries": ", ".join(queries),
        "retrains": run.retrains not in (None, 0, run.query_count) and f"{run.retrains:,}",
        "unscored": unscored > 1e-12 * length and span(unscored),
        "cold start": run.cold_start and span(run.cold_start),
        "computing": run.compute_time and span(run.compute_time),
        "labeller": run.labelling and run.labelling.describe(run.unit),
        "mean age": not math.isnan(age := _mean_age(run)) and span(age),
        "seed": f"{run.seed}" + (f", replicate {run.replicate}" if run.replicate else ""),
    }
    return "\n".join([headline(run), *labelled(lines), *warnings({"": run})])


def describe_comparison(comparison: Comparison) -> str:
    first = next(iter(comparison.values()))
    zero_one = first.loss == "zero-one"
    errors = ["time wrong", "share"] if zero_one else ["error", f"mean {first.loss} loss"]
    rows = [["", *errors, "queries", "retrains", "computing", "mean age"]]
    like_error = typical([score["error"] for score in comparison.scores.values()])
    like_computing = typical([run.compute_time for run in comparison.values()])
    for name, run in comparison.items():
        score, age = comparison.scores[name], _mean_age(run)
        rows.append(
            [
                name,
                format_error(score["error"], run.loss, run.unit, like_error),
                format_rate(score["error_rate"], run.loss),
                f"{run.query_count:,}",
                "" if run.retrains is None else f"{run.retrains:,}",
                format_duration(run.compute_time, run.unit, like_computing),
                # Each has its own unit: with no labels, the age is half the horizon.
                "" if math.isnan(age) else format_duration(age, run.unit),
            ]
        )
    notes = [f"One run each over {format_duration(first.horizon, first.unit)}, seed {first.seed}."]
    if comparison.scored_from:
        start = format_duration(comparison.scored_from, first.unit)
        notes.append(f"All are scored from {start}, when the last got its first predictor.")
    notes += warnings(comparison)
    return aligned(rows) + "\n\n" + " ".join(notes)


def baseline_verdict(scores: Mapping[str, Mapping[str, Any]]) -> str:
    """Say so if the first arm does no better than one of the others."""
    (name, own), *others = scores.items()
    rivals = [(s["query_count"], s["error_rate"], arm) for arm, s in others]
    better = [rival for rival in rivals if rival[1] <= own["error_rate"]]
    if not better:
        return ""
    queries, _, rival = min(better)
    if queries:
        return f"On the same labels, {rival} does at least as well as {name}."
    return f"The labels buy nothing here: {rival} does at least as well without any."
