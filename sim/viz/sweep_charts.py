"""What the figures of sweeps show."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Real
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np

from sim.errors import InputError, unknown
from sim.results.study import Study
from sim.results.sweep import Cell, Sweep
from sim.results.text import format_rate
from sim.units import parse_duration
from sim.viz.chart import Chart, Heat, Scale, Series
from sim.viz.study_charts import BANDS, BARS, baseline_levels, note_on, rate_scale, wide
from sim.viz.style import brief, briefs
from sim.viz.time_axis import scale_of, with_unit
from sim.viz.timeline_data import claim

MAX_SERIES = 16
MAX_NAMES = 60

Done: TypeAlias = list[tuple[Cell, Study]]


def done(sweep: Sweep) -> Done:
    cells = [(cell, cell.study) for cell in sweep.cells if cell.study is not None]
    if not cells:
        raise InputError(f"Every setting of the sweep failed. The first: {sweep.cells[0].failure}")
    return cells


def headline(sweep: Sweep) -> str:
    """Name the best and the worst setting of the first arm, which is the user's own."""
    own = [
        (cell.study.error_rate, _name(replace(cell, arm=None), sweep.parameters), cell.study)
        for cell in sweep.cells
        if cell.study and cell.arm == sweep.cells[0].arm and not np.isnan(cell.study.error_rate)
    ]
    if not own:
        return "No time was scored."
    (low, best, study), (high, worst, _) = (pick(own, key=itemgetter(0)) for pick in (min, max))
    start = f"{brief(sweep.cells[0].arm or study.learner, 60)} {claim(low, study.loss)}"
    if low == high:
        return f"{start} at every setting."
    return f"{start} at best ({best}), and {format_rate(high, study.loss)} at worst ({worst})."


def groups(sweep: Sweep, by: Sequence[str]) -> dict[str, Done]:
    """Return the finished cells of each arm and each setting of these parameters."""
    found: dict[str, Done] = defaultdict(list)
    for cell, study in done(sweep):
        found[_name(cell, by)].append((cell, study))
    if len(found) > MAX_SERIES:
        raise InputError(
            f"{len(found)} lines are too many for one figure, which has room for {MAX_SERIES}. "
            "Sweep fewer values, or draw from sweep.table."
        )
    return dict(zip(briefs(found, 60), found.values(), strict=True))


def against_parameter(sweep: Sweep, x: str | None = None) -> Chart:
    x = _parameter(sweep, x)
    label, factor = rate_scale(done(sweep)[0][1])
    scale, places = _scale(x, [cell.settings.get(x) for cell in sweep.cells])
    if len(scale.names) > MAX_NAMES:
        raise InputError(f"{x} has more than {MAX_NAMES} values. Draw from sweep.table.")
    chart = Chart(
        _title(sweep, f"“{brief(x)}”"),
        scale,
        Scale(label),
        note=_note(sweep, BARS if scale.names else BANDS),
    )
    lines = groups(sweep, [name for name in sweep.parameters if name != x])
    for number, (name, cells) in enumerate(lines.items()):
        aside = 0.6 * (number - (len(lines) - 1) / 2) / len(lines) * bool(scale.names)
        points = ((places[repr(cell.settings.get(x))] + aside, study) for cell, study in cells)
        chart.series.append(_series(name, points, factor, number, joined=not scale.names))
    return chart


def against_rate(sweep: Sweep, x: str | None = None) -> Chart:
    x, first = _parameter(sweep, x), done(sweep)[0][1]
    label, factor = rate_scale(first)
    day, per = (86400, "a day") if first.unit == "s" else (1, "per unit of time")
    series: list[Series] = []
    free, every = {}, []
    for name, cells in groups(sweep, [name for name in sweep.parameters if name != x]).items():
        studies = [study for _, study in cells]
        rates = [day * (s.columns["query_count"] / s.columns["horizon"]).mean() for s in studies]
        if any(rates) or len({study.error_rate for study in studies}) > 1:
            points = zip(rates, studies, strict=True)
            series.append(_series(name, points, factor, len(series), joined=True))
            every += rates
        else:
            free[name] = factor * studies[0].error_rate
    scales = Scale(f"labels {per}", wide(every or [0])), Scale(label)
    return Chart(
        _title(sweep, "labels bought"),
        *scales,
        series,
        baseline_levels(free),
        note=_note(sweep, BANDS),
    )


def heat_map(sweep: Sweep, x: str | None = None, arm: str | None = None) -> Chart:
    if len(sweep.parameters) != 2:
        raise InputError(f"A heat map needs two parameters that vary, not {sweep.parameters}.")
    x, arms = _parameter(sweep, x), arms_of(sweep)
    (y,) = set(sweep.parameters) - {x}
    arm = arms[0] if arm is None else arm
    if arm not in arms:
        raise unknown("arm", arm, arms)
    columns, rows = (_ordered(cell.settings.get(name) for cell in sweep.cells) for name in (x, y))
    across, up = ({repr(value): place for place, value in enumerate(v)} for v in (columns, rows))
    label, factor = rate_scale(done(sweep)[0][1])
    values, rates = np.full((len(rows), len(columns)), np.nan), []
    for cell, study in done(sweep):
        rates.append(factor * study.error_rate)
        if cell.arm == arm:
            values[up[repr(cell.settings.get(y))], across[repr(cell.settings.get(x))]] = rates[-1]
    whose = "" if arm is None else f": {briefs(arms)[arms.index(arm)]}"
    return Chart(
        _title(sweep, f"“{brief(x)}” and “{brief(y)}”{whose}"),
        Scale(x, names=briefs(columns, 16)),
        Scale(y, names=briefs(rows, 16)),
        heat=Heat(label, values, (np.fmin.reduce(rates), np.fmax.reduce(rates))),
    )


def arms_of(sweep: Sweep) -> list[str | None]:
    return list(dict.fromkeys(cell.arm for cell, _ in done(sweep)))


def _note(sweep: Sweep, marks: str) -> str:
    return note_on(marks, (study.estimate("error_rate") for _, study in done(sweep)))


def _title(sweep: Sweep, cause: str) -> str:
    failed, cells = sum(cell.study is None for cell in sweep.cells), len(sweep.cells)
    return f"How the error depends on {cause}" + f" ({failed} of {cells} cells failed)" * bool(
        failed
    )


def _name(cell: Cell, parameters: Sequence[str]) -> str:
    return str(Cell({name: cell.settings.get(name) for name in parameters}, cell.arm))


def _parameter(sweep: Sweep, name: str | None) -> str:
    if not sweep.parameters:
        raise InputError("This sweep has no parameter to draw against.")
    if name is not None and name not in sweep.parameters:
        raise unknown("swept parameter", name, sweep.parameters)
    return sweep.parameters[0] if name is None else name


def _series(
    name: str, points: Iterable[tuple[float, Study]], factor: float, number: int, *, joined: bool
) -> Series:
    rows = np.array(sorted((x, *study.estimate("error_rate")) for x, study in points))
    mean, low, high = factor * rows[:, 1:].T
    joined = joined and (np.isnan(low).all() or not np.isnan(low).any())  # a band has no gaps
    return Series(name, rows[:, 0], mean, (low, high), number, "joined" if joined else "points")


def _amount(value: Any) -> float:
    """Return a number, the seconds in a duration such as "15min", or else NaN."""
    if isinstance(value, str):
        try:
            return parse_duration(value)
        except InputError:
            return np.nan
    return float(value) if isinstance(value, Real) and not isinstance(value, bool) else np.nan


def _ordered(values: Iterable[Any]) -> list[Any]:
    distinct = list({repr(value): value for value in values}.values())
    return (
        distinct if np.isnan(list(map(_amount, distinct))).any() else sorted(distinct, key=_amount)
    )


def _scale(name: str, values: Sequence[Any]) -> tuple[Scale, dict[str, float]]:
    """Return a parameter's scale, and the place on it of each value's ``repr``."""
    distinct = _ordered(values)
    amounts = np.array([_amount(value) for value in distinct])
    if np.isfinite(amounts).all():
        timed = any(isinstance(value, str) for value in distinct)
        unit, length = scale_of(amounts.max(), "s" if timed else None)
        scale, places = Scale(with_unit(name, unit), wide(amounts)), amounts / length
    else:
        scale, places = Scale(name, names=briefs(distinct, 28)), np.arange(len(distinct))
    return scale, dict(zip(map(repr, distinct), places.tolist(), strict=True))
