"""The tables in the reports of studies, sweeps and plans."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from sim.results.plan import METRIC, Plan
from sim.results.study import STRETCHES, PairedStudy, Study
from sim.results.sweep import Sweep
from sim.viz.plan_charts import near_choice, per_day
from sim.viz.study_charts import named
from sim.viz.tables import (
    Cells,
    Table,
    between,
    cell,
    durations,
    if_any,
    numbers,
    rates,
    settings_table,
    shares,
    table,
)
from sim.viz.time_axis import Clock


def study_tables(result: Study | PairedStudy) -> Iterator[Table]:
    studies = named(result)
    yield table("Totals", {"": list(studies)}, *_means(list(studies.values())))
    first = next(iter(studies.values()))
    if first.fixed_stream and all(study.curve for study in studies.values()):
        yield _tenths(studies, first)
    yield settings_table({name: _settings(study) for name, study in studies.items()})


def sweep_tables(sweep: Sweep) -> Iterator[Table]:
    cells = [each for each in sweep.cells if each.study]
    studies = [each.study for each in cells if each.study]
    varied = {
        name.replace("_", " "): [cell(each.settings.get(name)) for each in cells]
        for name in sweep.parameters
    }
    if studies:
        yield table("Totals", varied, {"arm": [cell(each.arm) for each in cells]}, *_means(studies))
        yield settings_table({str(c): _settings(s) for c, s in zip(cells, studies, strict=True)})


def plan_tables(plan: Plan) -> Iterator[Table]:
    goal, curve, loss, unit = plan.goal, near_choice(plan), plan.study.loss, plan.study.unit
    metric: Cells = {}
    if goal.metric:
        write: dict[Any, Any] = {"share": shares, "duration": partial(durations, unit=unit)}
        metric = write.get(goal.scale, numbers)(goal.metric, curve[METRIC])
    yield table(
        "Options near the choice, as the search measured them",
        {"schedule": curve["schedule"].tolist()},
        durations("mean gap", curve["every"], unit),
        numbers(f"labels {per_day(plan)}", curve["labels_per_day"]),
        metric,
        rates(curve["error_rate"], loss),
        between(rates(curve["low"], loss), rates(curve["high"], loss)),
        numbers(f"cost {per_day(plan)}", curve["cost_per_day"]) if plan.costs else {},
    )
    prices = {
        "price of a label": goal.label_price,
        f"price of {'an hour' if goal.in_seconds else 'a unit of time'} wrong": goal.error_price,
        "price of retraining": goal.retrain_price,
    }
    given = {name: price for name, price in prices.items() if price is not None}
    yield settings_table({"": given | plan.study.settings | {"seed": plan.seed}})


def _means(studies: Sequence[Study]) -> Iterator[Cells]:
    def means(name: str) -> list[float]:
        return [float(study.columns[name].mean()) for study in studies]

    loss, unit = studies[0].loss, studies[0].unit
    mean, low, high = np.array([study.risk for study in studies]).T
    yield rates(mean, loss)
    yield between(rates(low, loss), rates(high, loss))
    least, most = np.array([np.quantile(_known(s.error_rates), [0.05, 0.95]) for s in studies]).T
    yield between(rates(least, loss), rates(most, loss), "90% of single runs")
    if loss == "zero-one":
        yield durations("time wrong", [study.mean for study in studies], unit)
    bounds = np.array([study.bound for study in studies], float)
    yield durations("bound on the mean error", bounds, unit if loss == "zero-one" else None)
    yield durations("time scored", means("scored_time"), unit)
    yield numbers("queries a run", means("query_count"))
    yield if_any(durations("computing", means("compute_time"), unit))


def _known(values: Any) -> Any:
    return values if np.isnan(values).all() else values[~np.isnan(values)]


def _tenths(studies: Mapping[str, Study], first: Study) -> Table:
    clock = Clock(float(first.columns["horizon"].max()), first.unit, first.origin)
    step = clock.horizon / STRETCHES
    (name,) = rates([], first.loss)
    return table(
        f"{name.capitalize()}, in each tenth of the stream",
        {"starting at": [clock.write(step * tenth, step / 100) for tenth in range(STRETCHES)]},
        *(rates(study.stretch_rates, study.loss, arm) for arm, study in studies.items()),
    )


def _settings(study: Study) -> dict[str, Any]:
    return study.settings | {"seed": study.seed, "replicates": len(study)}
