"""``--metric`` and ``--tolerance``, for commands that report measures beside the error."""

from functools import partial
from typing import Annotated, Any

from typer import Option

import sim
from sim import scripts
from sim.experiments.planning.goals import chosen_metric
from sim.results.measures import format_measure, measure_scales, measured, named_measures
from sim.results.text import aligned

NAMES = (
    "recall:CLASS, precision:CLASS, caught:CLASS, delay, longest-wrong, daily-error, "
    "'longest-wrong within 30min' (a share of days) and so on, or file.py:function."
)
Metrics = Annotated[list[str] | None, Option(help=f"A measure to report. Repeatable: {NAMES}")]
Tolerance = Annotated[
    float | None, Option(help="How far off a measurement may be and count as right.")
]


def loaded(metric: str | None) -> Any:
    return scripts.load_object(metric) if metric and ".py:" in metric else metric


def chosen(metrics: list[str] | None, tolerance: float | None) -> list[Any]:
    """Return the measures. A tolerance alone asks for the share of time outside it."""
    each = (chosen_metric(loaded(name), tolerance) for name in metrics or ["error-rate"])
    return [measure for measure in each if measure]


def of_single_runs(result: Any, measures: list[Any]) -> tuple[dict[str, Any], str]:
    """Return a run's or a comparison's measures, for JSON and as a table. A study has its own."""
    if not measures or not isinstance(result, sim.Run | sim.Comparison):
        return {}, ""
    runs = {result.learner: result} if isinstance(result, sim.Run) else result
    named, since = named_measures(measures, ()), getattr(result, "scored_from", 0.0)
    values = {arm: measured(named, run, since) for arm, run in runs.items()}
    first, names = next(iter(runs.values())), {name for row in values.values() for name in row}
    rows = [["", *runs]]
    for name, scale in measure_scales(named, names, {"loss": first.loss}).items():
        write = partial(format_measure, scale, first.unit)
        rows.append([name, *(write(row[name]) if name in row else "" for row in values.values())])
    return {"measures": values}, aligned(rows)
