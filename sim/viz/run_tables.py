"""The tables in the report of a run or a comparison. All leave out time that is not scored."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC
from typing import Any

import numpy as np

from sim.arrays import Floats
from sim.results import frames
from sim.results.buffer import Columns
from sim.results.comparison import scored_from
from sim.results.fleet import FleetRun
from sim.results.labelling import Labelling
from sim.viz.style import brief, briefs
from sim.viz.tables import (
    Table,
    durations,
    if_any,
    numbers,
    rates,
    settings_table,
    shares,
    table,
)
from sim.viz.timeline_data import Arm, Arms, worst_first

WORST = 10
MAX_PAIRS, MAX_CONFUSED_LABELS = 12, 1000
PERIODS = (60, 600, 3600, 6 * 3600, 86400, 7 * 86400)
"""In seconds: the lengths of period by which the loss on measurements may be ranked."""


def run_tables(arms: Arms, labels: int) -> Iterator[Table]:
    yield _totals(arms)
    for arm in arms[:1] if arms[0].streams else arms:
        row = arm.rows[0]  # of a fleet, the worst stream
        whose = f": {row.name}" * (len(arms.rows) > 1)
        if row.error_until(row.run.horizon):
            worst = _worst_periods if arms.measured else _worst_stretches
            yield worst(row, arms, f"Worst stretches{whose}")
            if not arms.measured and labels <= MAX_CONFUSED_LABELS:
                yield _mistakes(row, f"Commonest mistakes{whose}")
    if labelled := {arm.name: arm.run.labelling for arm in arms if arm.run.labelling}:
        yield _labeller(labelled, arms.clock.unit)
    if isinstance(fleet := arms[0].run, FleetRun):
        yield _streams(fleet, arms)
    runs = {arm.name: arm.run for arm in arms}
    yield settings_table(
        {name: r.settings | {"seed": r.seed, "replicate": r.replicate} for name, r in runs.items()}
    )


def _totals(arms: Arms) -> Table:
    def each(name: str) -> list[float]:
        return [getattr(arm.run, name) for arm in arms]

    unit, loss = arms.clock.unit, arms[0].run.loss
    error = np.array([arm.error_until(arm.run.horizon) for arm in arms])
    scored = np.array([arm.scored_until(arm.run.horizon) for arm in arms])
    errors: dict[str, Any] = {arms.error_name(): error, "bound on its mean": each("bound")}
    return table(
        "Totals",
        {"": [arm.name for arm in arms]},
        rates(error / np.where(scored, scored, np.nan), loss),
        *(durations(n, values, unit if arms.zero_one else None) for n, values in errors.items()),
        durations("time scored", scored, unit),
        numbers("queries", each("query_count")),
        numbers("mistaken queries", each("mistaken_queries")),
        if_any(numbers("empty queries", each("empty_queries"))),
        if_any(numbers("retrains", each("retrains"))),
        if_any(numbers("dropped while busy", each("dropped_snapshots"))),
        if_any(durations("computing", each("compute_time"), unit)),
        if_any(durations("no predictor yet", each("cold_start"), unit)),
    )


def _labeller(arms: dict[str, Labelling], unit: str | None) -> Table:
    return table(
        "The labeller",
        {"": list(arms)},
        shares("work, of working time", [each.load for each in arms.values()]),
        durations("mean wait", [each.mean_wait for each in arms.values()], unit),
        durations("longest wait", [each.longest_wait for each in arms.values()], unit),
        numbers("unanswered at the end", [each.unanswered for each in arms.values()]),
    )


def _streams(fleet: FleetRun, arms: Arms) -> Table:
    names = worst_first(fleet)
    runs = [fleet.runs[name] for name in names]
    error, scored = np.array([scored_from(run, arms.scored_from) for run in runs]).T
    return table(
        "Streams, worst first" + f", for {arms[0].name}" * (len(arms) > 1),
        {"stream": briefs(names)},
        rates(error / np.where(scored, scored, np.nan), fleet.loss),
        durations("time scored", scored, fleet.unit),
        numbers("queries", [run.query_count for run in runs]),
    )


def _scored_pieces(arm: Arm) -> Columns:
    first = arm.pieces["end"].searchsorted(arm.scored_from, "right")
    pieces = {name: values[first:] for name, values in arm.pieces.items()}
    return pieces | {"start": np.maximum(pieces["start"], arm.scored_from)}


def _worst_stretches(arm: Arm, arms: Arms, title: str) -> Table:
    worst = frames.wrong_intervals(_scored_pieces(arm)).nlargest(WORST, "error")
    step = worst["duration"].min() / 100
    return table(
        title,
        {"from": [arms.clock.write(start, step) for start in worst["start"]]},
        durations("wrong for", worst["duration"], arm.run.unit),
        {} if arms.zero_one else rates(worst["error"] / worst["duration"], arm.run.loss),
        windows=list(zip(worst["start"], worst["end"], strict=True)),
    )


def _worst_periods(arm: Arm, arms: Arms, title: str) -> Table:
    """Measurements are nearly always a little wrong, so periods are ranked by their mean loss."""
    edges, pieces, loss = _period_edges(arms), _scored_pieces(arm), arm.run.loss
    scored, times = np.isfinite(pieces["loss"]), np.append(pieces["start"], arm.run.horizon)

    def integrals(values: Floats) -> Any:
        areas = np.where(scored, values, 0) * np.diff(times)
        return np.diff(np.interp(edges, times, np.append(0, areas.cumsum())))

    lengths = integrals(np.ones(len(scored)))
    errors, truth, prediction = (
        integrals(pieces[name].astype(float)) / np.where(lengths > 0, lengths, np.nan)
        for name in ("loss", "truth", "prediction")
    )
    rows = np.argsort(-errors, kind="stable")[: min(WORST, np.count_nonzero(errors > 0))]
    return table(
        title,
        {"from": [arms.clock.write(start, np.diff(edges).max()) for start in edges[rows]]},
        durations("time scored", lengths[rows], arm.run.unit),
        numbers("root mean squared error", np.sqrt(errors[rows]))
        if loss == "squared"
        else rates(errors[rows], loss),
        numbers("mean truth", truth[rows]),
        numbers("mean prediction", prediction[rows]),
        windows=list(zip(edges[rows], edges[rows + 1], strict=True)),
    )


def _period_edges(arms: Arms) -> Floats:
    """Cut the run into 30 or more periods of a round length, which start on the hour or day."""
    clock, longest = arms.clock, arms.clock.horizon / 30
    fitting = [period for period in PERIODS if period <= longest and clock.unit == "s"]
    period = max(fitting, default=10 ** np.floor(np.log10(longest)))
    wall = clock.origin.replace(tzinfo=UTC).timestamp() if clock.origin else 0.0
    on_the_wall = np.arange(-wall % period, clock.horizon + period, period)
    edges = on_the_wall
    for change, ahead in clock.changes():
        edges = np.where(on_the_wall >= change, on_the_wall - ahead, edges)
    return np.unique(np.append(edges, [0, clock.horizon]).clip(0, clock.horizon))


def _mistakes(arm: Arm, title: str) -> Table:
    pieces = _scored_pieces(arm)
    wrong = {name: values[pieces["loss"] > 0] for name, values in pieces.items()}
    confusion = frames.confusion(wrong)
    times = confusion.to_numpy().ravel()
    places = np.argsort(-times, kind="stable")[: min(MAX_PAIRS, np.count_nonzero(times))]
    rows, columns = np.divmod(places, confusion.shape[1])
    return table(
        title,
        {"truth": [brief(label) for label in confusion.index[rows]]},
        {"prediction": [brief(label) for label in confusion.columns[columns]]},
        durations("time", times[places], arm.run.unit),
        shares("share of time scored", times[places] / arm.scored_until(arm.run.horizon)),
    )
