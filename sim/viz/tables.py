"""The tables of a report."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, NamedTuple

from sim.results.plan import Plan
from sim.results.run import Run
from sim.results.study import Study
from sim.results.sweep import Sweep
from sim.results.text import format_error, format_rate
from sim.units import format_duration
from sim.viz.studies import Studied
from sim.viz.study_charts import named
from sim.viz.style import brief
from sim.viz.timeline_data import Arm, Arms

if TYPE_CHECKING:
    import pandas as pd

MAX_ROWS = 1000
MAX_CONFUSED_LABELS = 20
LONGEST = 10
REPRODUCE = "Settings that reproduce this"


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    windows: Sequence[tuple[float, float]] = ()
    """For each row, the stretch of the timeline that it speaks of."""


def run_tables(arms: Arms, labels: int) -> Iterator[Table]:
    yield _side_by_side("Totals", {arm.name: _totals(arm) for arm in arms})
    for arm in arms:
        run, whose = arm.run, f": {arm.name}" * (len(arms) > 1)
        if run.error:
            yield _worst(arm, arms, f"Worst stretches{whose}")
        if run.scored_time and not arms.measured and labels <= MAX_CONFUSED_LABELS:
            yield _confusion(arm.run, f"Time by truth and prediction{whose}")
    seeds = {
        arm.name: arm.run.settings | {"seed": arm.run.seed, "replicate": arm.run.replicate}
        for arm in arms
    }
    yield _side_by_side(REPRODUCE, seeds)


def study_tables(result: Studied) -> Iterator[Table]:
    yield frame_table(result.table)
    if isinstance(result, Plan):
        goal = {name: value for name, value in vars(result.goal).items() if name != "in_seconds"}
        asked = {name: value for name, value in goal.items() if value is not None}
        settings = {"plan": result.study.settings | asked | {"seed": result.seed}}
    elif isinstance(result, Sweep):
        cells = ({f"cell {c}": c.settings | _settings(c.study)} for c in result.cells if c.study)
        settings = next(cells, {"sweep": {"seed": result.seed}})
    else:
        settings = {name: _settings(study) for name, study in named(result).items()}
    yield _side_by_side(REPRODUCE, settings)


def frame_table(frame: pd.DataFrame) -> Table:
    shown = frame.head(MAX_ROWS).reset_index(drop=frame.index.name is None)
    title = (
        "All figures" if len(frame) <= MAX_ROWS else f"First {MAX_ROWS:,} of {len(frame):,} rows"
    )
    rows = [[_cell(value) for value in row] for row in shown.itertuples(index=False)]
    return Table(title, [str(name) for name in shown.columns], rows)


def _settings(study: Study) -> dict[str, Any]:
    return study.settings | {"seed": study.seed, "replicates": len(study)}


def _totals(arm: Arm) -> dict[str, str]:
    run = arm.run
    error, scored = float(arm.error_until(run.horizon)), float(arm.scored_until(run.horizon))
    totals = {
        "error": format_error(error, run.loss, run.unit),
        "error rate": format_rate(error / scored if scored else math.nan, run.loss),
        "scored time": format_duration(scored, run.unit),
        "queries": f"{run.query_count:,}",
        "mistaken queries": f"{run.mistaken_queries:,}",
        "empty queries": f"{run.empty_queries:,}",
        "computing": format_duration(run.compute_time, run.unit),
        "cold start": format_duration(run.cold_start, run.unit),
    }
    if run.bound is not None:
        totals["bound on the mean error"] = format_error(run.bound, run.loss, run.unit)
    return totals


def _confusion(run: Run, title: str) -> Table:
    rows = [
        [brief(label), *(format_duration(time, run.unit) for time in times)]
        for label, *times in run.confusion.itertuples()
    ]
    return Table(title, ["truth \\ prediction", *map(brief, run.confusion.columns)], rows)


def _worst(arm: Arm, arms: Arms, title: str) -> Table:
    run, worst = arm.run, arm.run.wrong_intervals.nlargest(LONGEST, "error")
    rows = [
        [
            arms.clock.write(start),
            format_duration(length, run.unit),
            format_error(error, run.loss, run.unit),
        ]
        for start, _, length, error in worst.to_numpy().tolist()
    ]
    windows = list(zip(worst["start"], worst["end"], strict=True))
    width = 2 if run.loss == "zero-one" else 3
    return Table(title, ["from", "for", "error"][:width], [row[:width] for row in rows], windows)


def _side_by_side(title: str, columns: Mapping[str, Mapping[str, Any]]) -> Table:
    names = dict.fromkeys(name for column in columns.values() for name in column)
    rows = [[name, *(str(column.get(name, "")) for column in columns.values())] for name in names]
    return Table(title, ["", *columns], rows)


def _cell(value: Any) -> str:
    if isinstance(value, Real) and not isinstance(value, Integral):
        return "" if math.isnan(value) else f"{float(value):,.6g}"
    return str(value)
