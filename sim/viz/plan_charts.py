"""What the figures of a plan show: the options near its choice."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from sim.arrays import Floats
from sim.errors import InputError
from sim.results.buffer import Columns
from sim.results.measures import format_measure
from sim.results.plan import METRIC, Plan
from sim.results.text import format_rate
from sim.units import format_number
from sim.viz import style
from sim.viz.chart import Chart, Level, Scale, Series
from sim.viz.study_charts import BANDS, baseline_levels, possible, rate_scale
from sim.viz.time_axis import scale_of, with_unit

REACH = 6
"""Options are shown if they buy up to this many times more, or fewer, labels than the choice."""
FEWEST = 5
"""However far they are, so many of the nearest rates are shown."""
HEADROOM = 2.5
"""A baseline that is this many times higher than every option would flatten the curves."""


def near_choice(plan: Plan) -> Columns:
    """Return the rows of the plan's curve that somebody might choose, by schedule and rate."""
    curve = plan.curve
    labels = curve["labels_per_day"]
    kept = labels > 0
    if plan.retrain_every:  # one line can show only one retraining interval
        kept &= curve["retrain_every"] == plan.retrain_every
    rows = np.flatnonzero(kept)
    if len(rows):
        errors, schedules = curve["error_rate"][rows], curve["schedule"][rows]
        # A plan that buys no labels is set beside the cheapest option that is as good, or the best.
        rivals = labels[rows][errors <= max(plan.error_rate, errors.min())]
        distances = np.abs(np.log(labels[rows] / (plan.labels_per_day or rivals.min())))
        nearest = np.sort(distances[schedules == schedules[distances.argmin()]])[:FEWEST]
        rows = rows[distances <= max(np.log(REACH), nearest.max())]
        rows = rows[np.lexsort((labels[rows], curve["schedule"][rows]))]
    return {name: values[rows] for name, values in curve.items()}


def plan_errors(plan: Plan) -> Chart:
    (label, factor), curve = rate_scale(plan.study), near_choice(plan)
    chart = _chart(plan, curve, plan.headline, label, factor * _rates(plan, curve))
    if (target := plan.goal.target) is not None and not plan.goal.metric:
        name = f"target: {format_rate(target, plan.study.loss)}"
        chart.levels.append(Level(name, factor * target, style.WRONG, "-"))
    _add_baselines(chart, {name: factor * rate for name, rate in _baselines(plan).items()})
    return _with_choice(chart, plan, factor * plan.error_rate)


def plan_metric(plan: Plan) -> Chart:
    goal, curve, unit = plan.goal, near_choice(plan), plan.study.unit
    assert plan.metric is not None
    word, length = scale_of(plan.metric.mean, unit) if goal.scale == "duration" else ("", 1.0)
    word, length = ("%", 0.01) if goal.scale == "share" else (word, length)
    title, label = f"How {goal.metric} depends on the labels", with_unit(str(goal.metric), word)
    chart = _chart(plan, curve, title, label, curve[METRIC][None] / length)
    if goal.target is not None:
        name = f"target: {format_measure(goal.scale or 'number', unit, goal.target)}"
        chart.levels.append(Level(name, goal.target / length, style.WRONG, "-"))
    return _with_choice(chart, plan, plan.metric.mean / length)


def plan_costs(plan: Plan) -> Chart:
    goal, curve = plan.goal, near_choice(plan)
    if plan.cost_per_day is None:
        raise InputError("This plan has no prices. Give sim.plan a label_price for a cost curve.")
    labels, retrains = curve["labels_per_day"], curve.get("retrains_per_day", 0)
    costs = np.array([goal.daily_cost(labels, each, retrains) for each in _rates(plan, curve)])
    which = "choice" if plan.verdict in ("sample", "no labels") else "closest"
    which = _outdone(plan) or which
    title = f"The {which} costs {format_number(plan.cost_per_day)} {per_day(plan)}"
    chart = _chart(
        plan, curve, title, f"cost of {' and '.join(plan.costs)}, {per_day(plan)}", costs
    )
    if goal.error_price:
        ordered = np.sort(labels)
        alone = Series("labels alone", ordered, goal.daily_cost(ordered, 0.0), None, 2, "guide")
        chart.series.append(alone)
        _add_baselines(chart, {n: goal.daily_cost(0.0, r) for n, r in _baselines(plan).items()})
    return _with_choice(chart, plan, plan.cost_per_day)


def per_day(plan: Plan) -> str:
    return "a day" if plan.goal.in_seconds else "per unit of time"


def _rates(plan: Plan, curve: Columns) -> Floats:
    return possible([curve[name] for name in ("error_rate", "low", "high")], plan.study)


def _baselines(plan: Plan) -> dict[str, float]:
    """A chosen baseline was measured again on fresh seeds, and the title gives that figure."""
    return plan.baselines | ({plan.choice: plan.error_rate} if plan.gap is None else {})


def _add_baselines(chart: Chart, values: Mapping[str, float]) -> None:
    top = max((np.max(each.y, initial=0) for each in chart.series), default=0) or np.inf
    for level in baseline_levels(values):
        far = level._replace(name=f"{level.name}, at {level.y:,.3g} (off the chart)", y=np.nan)
        chart.levels.append(far if level.y > HEADROOM * top else level)


def _chart(plan: Plan, curve: Columns, title: str, label: str, ys: Floats) -> Chart:
    """``ys`` has a row of means, and may have two more for the ends of their intervals."""
    chart = Chart(title, Scale(f"labels {per_day(plan)}", log=True), Scale(label), note=BANDS)
    for number, name in enumerate(dict.fromkeys(curve["schedule"].tolist())):
        rows = curve["schedule"] == name
        mean, *ends = ys[:, rows]
        band = (np.fmin(ends[0], mean), np.fmax(ends[1], mean)) if ends else None
        labels = curve["labels_per_day"][rows]
        chart.series.append(Series(f"{name} queries", labels, mean, band, number, "joined"))
    return chart


def _with_choice(chart: Chart, plan: Plan, y: float) -> Chart:
    if plan.gap is not None:
        name = _outdone(plan) or ("recommended" if plan.verdict == "sample" else "closest")
        chart.series.append(Series(name, [plan.labels_per_day], [y], kind="choice"))
    return chart


def _outdone(plan: Plan) -> str:
    """Name the figures' choice, if the plan recommends a policy that they do not show."""
    held = plan.held_out
    return "fixed schedule" if held and held.recommended and held.policy != plan.choice else ""
