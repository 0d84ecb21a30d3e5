"""What a plan is asked for, checked against the scenario."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sim.errors import InputError, name_of
from sim.results.measures import Measure, Measurer, read_time
from sim.results.plan import Goal
from sim.results.run import Run
from sim.units import Duration, duration, share


def chosen_metric(
    metric: Measurer | None, tolerance: float | None
) -> Callable[[Any], float] | None:
    """Return the function of a run that the target is for, or ``None`` for the error rate."""
    if callable(metric):
        if tolerance is not None:
            raise InputError("A tolerance goes with a metric's name, not with a function.")
        return metric
    if metric in (None, "error-rate", "error_rate"):
        return None if tolerance is None else Measure("time-wrong", tolerance)
    return Measure(str(metric), tolerance)


def checked_goal(
    target: Duration | None,
    label_price: float | None,
    error_price: float | None,
    retrain_price: float | None,
    metric: Callable[[Any], float] | None,
    constant: Run,
) -> Goal:
    """``constant`` is a recorded run of the scenario, or of its fleet."""
    if error_price is not None and target is None and label_price == 0:
        raise InputError("With free labels, more are always better. Give them a price above 0.")
    if (target is None) == (error_price is None) or (error_price is not None and not label_price):
        raise InputError(
            "Give either a target error, or both a price per label and a price for being wrong."
        )
    if retrain_price is not None and not label_price:
        raise InputError("To weigh retraining against labels, give labels a price above 0 too.")
    if metric and target is None:
        raise InputError("A metric or a tolerance needs a target. Prices weigh the loss itself.")

    def price(value: float | None, name: str, *, positive: bool = False) -> float | None:
        return None if value is None else duration(value, name, positive=positive)

    name, scale, at_least = None, "share" if constant.loss == "zero-one" else "number", False
    if isinstance(metric, Measure):
        _check_applies(metric, constant)
        name, scale, at_least = metric.name, metric.scale(constant.loss), metric.more_is_better
        name += "" if metric.tolerance is None else f" (tolerance {metric.tolerance:g})"
    elif metric:
        name, scale = name_of(metric), "number"
    return Goal(
        None if target is None else _read_target(target, scale, at_least, name, constant),
        price(label_price, "The label's price"),
        price(error_price, "The price of being wrong", positive=True),
        in_seconds=constant.unit == "s",
        retrain_price=price(retrain_price, "The price of retraining"),
        metric=name,
        scale=scale,
        at_least=at_least,
        devices=constant.scored_time / constant.horizon if len(constant.parts) > 1 else 1.0,
    )


def _read_target(target: Any, scale: str, at_least: bool, metric: str | None, run: Run) -> float:
    if scale == "duration":
        return read_time(target, run.unit, f"The target for {metric}")
    wanted = share(target, "The target")
    if scale == "share" and (wanted > 1 or (wanted == 1 and not at_least)):
        what = "a share" if metric else "a share of time"
        raise InputError(f"The target is {what}, such as 5% or 0.05; got {target}.")
    if not metric and run.loss in ("absolute", "squared") and "%" in str(target):
        raise InputError(
            f"Under {run.loss} loss the target is a mean loss in the label's units, not {target}. "
            "Give a plain number, or a tolerance within which a prediction counts as right."
        )
    return wanted


def _check_applies(metric: Measure, run: Run) -> None:
    metric(run)  # a limit that cannot be read is refused before the search
    if run.loss in ("absolute", "squared") and metric.tolerance is None:
        if not metric.name.startswith("daily"):
            raise InputError(
                f"A measurement is hardly ever predicted exactly, so {metric.name} needs a "
                "tolerance within which a prediction counts as right."
            )
    elif metric.label and np.isnan(Measure(f"recall:{metric.label}")(run)):
        classes = map(str, Measure("recall").each(run))
        raise InputError(f"The label is never {metric.label}. It is one of: {', '.join(classes)}.")
