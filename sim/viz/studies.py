"""Figures of studies, sweeps and plans. Each draws on ``ax``, or new axes, and returns them."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, TypeAlias

from matplotlib.axes import Axes

from sim.errors import InputError, name_of
from sim.results.plan import Plan
from sim.results.study import PairedStudy, Study
from sim.results.sweep import Sweep
from sim.viz import plan_charts, study_charts, sweep_charts
from sim.viz.chart import Chart

Studied: TypeAlias = Study | PairedStudy | Sweep | Plan
MAX_HEAT_MAPS = 6


def error_curve(study: Study | PairedStudy, ax: Axes | None = None) -> Axes:
    """Draw the mean cumulative error, with its band and any bound.

    Parameters
    ----------
    study
        A study, or a paired study.
    ax
        The Matplotlib axes to draw on. By default, new ones.

    >>> import sim
    >>> from matplotlib.figure import Figure
    >>> stream = sim.streams.Markov(["dry", "wet"], dwell=5)
    >>> learner, schedule = sim.learners.HoldLast(), sim.schedules.Poisson(1)
    >>> scenario = sim.Scenario(stream, learner, schedule, horizon=50)
    >>> error_curve(scenario.replicate(20, seed=1), Figure().add_subplot()).get_ylabel()
    'total time wrong'
    """
    return study_charts.mean_curve(_checked(study, Study, PairedStudy)).draw(ax)


def error_spread(study: Study | PairedStudy, ax: Axes | None = None) -> Axes:
    """Draw the distribution of single runs' error rates.

    Parameters
    ----------
    study
        A study, or a paired study.
    ax
        The Matplotlib axes to draw on. By default, new ones.

    >>> import sim
    >>> door, looks = sim.streams.Markov(["shut", "open"], dwell=5), sim.schedules.Periodic(2)
    >>> scenario = sim.Scenario(door, sim.learners.HoldLast(), looks, horizon=20)
    >>> ax = error_spread(scenario.replicate(9))
    """
    return study_charts.spread(_checked(study, Study, PairedStudy)).draw(ax)


def differences(paired: PairedStudy, ax: Axes | None = None, reference: str | None = None) -> Axes:
    """Draw each arm's paired difference from one of them.

    Parameters
    ----------
    paired
        What `sim.compare` returns for several replicates.
    ax
        The Matplotlib axes to draw on. By default, new ones.
    reference
        The arm to subtract. By default, the first.

    >>> import sim
    >>> door, looks = sim.streams.Markov(["shut", "open"], dwell=5), sim.schedules.Periodic(2)
    >>> scenario = sim.Scenario(door, sim.learners.HoldLast(), looks, horizon=20)
    >>> ax = differences(sim.compare(sim.each_schedule(scenario, 2), 9), reference="poisson")
    """
    return study_charts.differences(_checked(paired, PairedStudy), reference).draw(ax)


def against_bound(result: Study | PairedStudy | Sweep, ax: Axes | None = None) -> Axes:
    """Draw each mean error against its bound.

    Parameters
    ----------
    result
        A study, or named studies, whose scenarios state a ``bound``.
    ax
        The Matplotlib axes to draw on. By default, new ones.

    >>> import dataclasses
    >>> import sim
    >>> door, looks = sim.streams.Markov(["shut", "open"], dwell=5), sim.schedules.Periodic(2)
    >>> scenario = sim.Scenario(door, sim.learners.HoldLast(), looks, horizon=20)
    >>> ax = against_bound(dataclasses.replace(scenario, bound=5).replicate(9, seed=1))
    """
    return _against_bound(_checked(result, Study, PairedStudy, Sweep)).draw(ax)


def against_rate(result: Plan | Sweep, ax: Axes | None = None, x: str | None = None) -> Axes:
    """Draw the error rate against labels bought. Whatever buys none is a level line.

    Parameters
    ----------
    result
        A plan or a sweep.
    ax
        The Matplotlib axes to draw on. By default, new ones.
    x
        In a sweep, the parameter that sets the rate. By default, the first.

    >>> import sim
    >>> def scenario(gap=2, dwell=5):
    ...     door, looks = sim.streams.Markov([0, 1], dwell), sim.schedules.Periodic(gap)
    ...     return sim.Scenario(door, sim.learners.HoldLast(), looks, horizon=20)
    >>> ax = against_rate(sim.sweep(scenario, {"gap": [1, 2]}, 3))
    """
    if isinstance(result, Plan):
        return plan_charts.plan_errors(result).draw(ax)
    return sweep_charts.against_rate(_checked(result, Plan, Sweep), x).draw(ax)


def against_parameter(sweep: Sweep, ax: Axes | None = None, x: str | None = None) -> Axes:
    """Draw the error rate against a parameter, with a line for each setting of the others.

    Parameters
    ----------
    sweep
        What `sim.sweep` returned.
    ax
        The Matplotlib axes to draw on. By default, new ones.
    x
        The parameter along the bottom. By default, the first.

    >>> import sim
    >>> def scenario(gap=2, dwell=5):
    ...     door, looks = sim.streams.Markov([0, 1], dwell), sim.schedules.Periodic(gap)
    ...     return sim.Scenario(door, sim.learners.HoldLast(), looks, horizon=20)
    >>> ax = against_parameter(sim.sweep(scenario, {"gap": [1, 2]}, 3), x="gap")
    """
    return sweep_charts.against_parameter(_checked(sweep, Sweep), x).draw(ax)


def heat_map(
    sweep: Sweep, ax: Axes | None = None, x: str | None = None, arm: str | None = None
) -> Axes:
    """Draw one arm's error rate over two parameters. All arms share one scale of colour.

    Parameters
    ----------
    sweep
        One over two parameters.
    ax
        The Matplotlib axes to draw on. By default, new ones.
    x, arm
        The parameter along the bottom, and the arm to draw. By default, the first of each.

    >>> import sim
    >>> def scenario(gap=2, dwell=5):
    ...     door, looks = sim.streams.Markov([0, 1], dwell), sim.schedules.Periodic(gap)
    ...     return sim.Scenario(door, sim.learners.HoldLast(), looks, horizon=20)
    >>> ax = heat_map(sim.sweep(scenario, {"gap": [1, 2], "dwell": [3, 9]}, 3))
    """
    return sweep_charts.heat_map(_checked(sweep, Sweep), x, arm).draw(ax)


def cost_curve(plan: Plan, ax: Axes | None = None) -> Axes:
    """Draw the daily cost of labels and of being wrong against labels bought.

    Parameters
    ----------
    plan
        One that was made with prices.
    ax
        The Matplotlib axes to draw on. By default, new ones.

    >>> import sim
    >>> door, looks = sim.streams.Markov(["shut", "open"], dwell=5), sim.schedules.Periodic(2)
    >>> scenario = sim.Scenario(door, sim.learners.HoldLast(), looks, horizon=20)
    >>> ax = cost_curve(sim.plan(scenario, label_price=1, error_price=2, schedule="periodic"))
    """
    return plan_charts.plan_costs(_checked(plan, Plan)).draw(ax)


def main_charts(result: Studied) -> list[Chart]:
    """Return the charts that tell a result best."""
    if isinstance(result, Plan):
        metric = [plan_charts.plan_metric(result)] if result.goal.metric else []
        costs = [plan_charts.plan_costs(result)] if result.goal.error_price else []
        return [plan_charts.plan_errors(result), *metric, *costs]
    if isinstance(result, Sweep):
        if (
            len(result.parameters) == 2
            and len(arms := sweep_charts.arms_of(result)) <= MAX_HEAT_MAPS
        ):
            return [sweep_charts.heat_map(result, arm=arm) for arm in arms]
        return [sweep_charts.against_parameter(result)]
    if isinstance(result, Study) and result.curve is None:
        return [study_charts.spread(result)]
    if isinstance(result, PairedStudy) and len(result) > 1:
        return [study_charts.mean_curve(result), study_charts.differences(result)]
    return [study_charts.mean_curve(result)]


def all_charts(result: Studied) -> list[Chart]:
    """Return every chart that the result has the data for."""
    charts = []
    with suppress(InputError):
        charts += main_charts(result)
    if isinstance(result, Sweep):
        with suppress(InputError):
            charts.append(_against_bound(result))
    elif isinstance(result, PairedStudy) or (isinstance(result, Study) and result.curve):
        charts.append(study_charts.spread(result))
    return charts


def _against_bound(result: Study | PairedStudy | Sweep) -> Chart:
    if not isinstance(result, Sweep):
        return study_charts.against_bound({n: [s] for n, s in study_charts.named(result).items()})
    arms = sweep_charts.groups(result, by=[])
    return study_charts.against_bound({n: [s for _, s in cells] for n, cells in arms.items()})


def _checked(result: Any, *kinds: type) -> Any:
    if not isinstance(result, kinds):
        wanted = " or ".join(kind.__name__ for kind in kinds)
        raise InputError(f"This figure shows a {wanted}, not a {name_of(result)}.")
    return result
