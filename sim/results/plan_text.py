"""A plan in words."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from sim.results import study_text
from sim.results.measures import format_measure
from sim.results.study_text import format_estimate
from sim.results.text import format_rate, labelled
from sim.units import format_duration, format_number

if TYPE_CHECKING:
    from sim.results.plan import Alternative, Plan

MOST_CLASSES_NAMED = 5


def headline(plan: Plan) -> str:
    result = _result(plan, plan.error_rate, plan.metric.mean if plan.metric else None)
    choice = plan.choice
    if plan.gap is not None:
        choice = f"every {_time(plan, plan.gap)} ({choice})"
    if plan.retrain_every:
        choice += f" and retrain every {_time(plan, plan.retrain_every)}"
    target, closest = f"The target of {_target(plan)}", f"The closest is {choice}"
    answer = {
        "sample": f"Query {choice}",
        "no labels": f"Buy no labels{' and never retrain' * bool(plan.goal.retrain_price)}. "
        f"Use {choice}",
        "unreachable": f"{target} cannot be met. {closest}",
        "undecided": f"{target} was not confirmed within the time limit. {closest}",
    }[plan.verdict]
    missed = _some([f'"{label}"' for label in plan.never_caught])
    never = f" It never catches the label {missed}." if missed else ""
    own = f"{answer}: {result}.{never}"
    if not (held := plan.held_out):
        return own
    rate = held.baselines[held.best_free]
    free = f"{held.best_free}: {_result(plan, rate, None)} on later time."
    if _history_suffices(plan):
        return f"Buy no labels. Use {free} With a fixed schedule instead: {own[0].lower()}{own[1:]}"
    if held.best_free not in plan.baselines and rate < plan.error_rate and not held.recommended:
        own += f" Better still, with no labels, is {free}"
    if _has_fixed_alternative(plan):
        return f"{held.headline} With a fixed schedule instead: {own[0].lower()}{own[1:]}"
    return held.headline + never if held.recommended else f"{own} {held.headline}"


def _history_suffices(plan: Plan) -> bool:
    """Whether the answer is a way to buy no labels that was fitted on the earlier part."""
    held, goal = plan.held_out, plan.goal
    if not held or held.recommended or held.best_free in plan.baselines:
        return False
    rate = held.baselines[held.best_free]
    if goal.target is not None:
        return rate <= goal.target and plan.verdict != "no labels"
    return bool(goal.error_price and goal.daily_cost(0.0, rate) < (plan.cost_per_day or 0.0))


def _has_fixed_alternative(plan: Plan) -> bool:
    held = plan.held_out
    return bool(held and held.recommended and held.policy != plan.choice) or _history_suffices(plan)


def sections(plan: Plan) -> dict[str, dict[str, str]]:
    fixed = " (the fixed schedule)" * _has_fixed_alternative(plan)
    parts = {
        "On later time": _later_time(plan),
        "The fixed schedule" if fixed else "What to do": _actions(plan),
        f"What it costs{fixed}": _costs(plan),
        f"How sure{fixed}": _certainty(plan),
        "On what data": _data(plan),
    }
    shown = {title: {k: v for k, v in lines.items() if v} for title, lines in parts.items()}
    return {title: lines for title, lines in shown.items() if lines}


def caveats(plan: Plan) -> list[str]:
    repeat = f"To repeat this plan, give it seed {plan.seed} and {plan.steps} steps (--steps)."
    return [
        *plan.left_open,
        *[repeat] * (plan.steps is not None),
        *study_text.caveats({"": plan.study}),
    ]


def describe(plan: Plan) -> str:
    lines = [plan.headline]
    for title, named in plan.sections.items():
        lines += ["", title, *labelled(named)]
    return "\n".join([*lines, "", *plan.caveats]).rstrip()


def _later_time(plan: Plan) -> dict[str, str]:
    if not (held := plan.held_out):
        return {}
    costs = plan.held_out_costs
    parts = ", ".join(f"{name} {format_number(cost)}" for name, cost in costs.items())
    return held.lines | {"cost": parts and f"{_daily(plan, sum(costs.values()))} ({parts})"}


def _actions(plan: Plan) -> dict[str, str]:
    lines = {"labels": _daily(plan, plan.labels_per_day)}
    if plan.retrains_per_day and plan.retrains_per_day != plan.labels_per_day:
        lines["retrains"] = _daily(plan, plan.retrains_per_day)
    lines |= {each.name: _alternative(plan, each) for each in plan.alternatives}
    free = []
    for name, rate in plan.baselines.items():
        cost = _daily(plan, plan.goal.daily_cost(0.0, rate))
        free.append(
            f"{name}: {_rate(plan, rate)}" + f", costs {cost}" * bool(plan.goal.error_price)
        )
    return lines | {"never retrain" if plan.goal.retrain_price else "no labels": "; ".join(free)}


def _alternative(plan: Plan, other: Alternative) -> str:
    retraining = other.name.startswith("retrain")
    every = (other.retrain_every or 0.0) if retraining else other.every
    parts = [_result(plan, other.error_rate, other.metric)]
    if not retraining:
        parts.append(_daily(plan, other.labels_per_day, " labels"))
    if other.cost_per_day is not None:
        parts.append(f"costs {_daily(plan, other.cost_per_day)}")
    return f"every {_time(plan, every)}: {', '.join(parts)}"


def _costs(plan: Plan) -> dict[str, str]:
    lines = {name: _daily(plan, cost) for name, cost in plan.costs.items()}
    return lines | ({"total": _daily(plan, sum(plan.costs.values()))} if len(lines) > 1 else {})


def _certainty(plan: Plan) -> dict[str, str]:
    study, goal, rate = plan.study, plan.goal, partial(_rate, plan)
    confirmed = format_estimate(study.estimate("error_rate"), rate)
    lines = {"error rate": confirmed}
    if (days := study.over_days) and not study_text.lacks_interval(days):
        lines = {
            "error rate": f"{format_estimate(days, rate)} on days like the log's",
            "on the log": confirmed,
        }
    if goal.metric and plan.metric:
        lines[goal.metric] = format_estimate(plan.metric, partial(_on_scale, plan))
    if goal.target is not None:
        lines["target"] = f"{_target(plan)}; {plan.miss_share:.0%} of single runs miss it"
    worst_first = sorted(plan.caught.items(), key=lambda pair: pair[1])
    lines["caught"] = _some([f'{share:.0%} of "{name}" episodes' for name, share in worst_first])
    if (prompt := plan.error_rate_without_delays) is not None:
        lines["latency"] = f"with no delays the error rate would be {rate(prompt)}"
        if goal.error_price:
            saving = goal.daily_cost(0.0, plan.error_rate - prompt)
            lines["latency"] += f", saving {_daily(plan, saving)}"
    return lines | {"runs": f"{len(study):,} on fresh seeds", "seed": str(plan.seed)}


def _data(plan: Plan) -> dict[str, str]:
    study = plan.study
    span = _time(plan, float(study.columns["horizon"].mean()))
    start = f" from {study.origin:%Y-%m-%d %H:%M}" if study.origin else ""
    kind = "recorded" if study.fixed_stream else "simulated afresh for each run"
    return {"stream": f"{span}{start}, {kind}", "learner": study.learner * bool(plan.gap)}


def _result(plan: Plan, error_rate: float, metric: float | None) -> str:
    rate, loss = _rate(plan, error_rate), plan.study.loss
    result = f"wrong {rate} of the time" if loss == "zero-one" else f"mean {loss} loss {rate}"
    return (
        result if metric is None else f"{plan.goal.metric} is {_on_scale(plan, metric)}, {result}"
    )


def _target(plan: Plan) -> str:
    goal, target = plan.goal, plan.goal.target or 0.0
    if not goal.metric:
        return _rate(plan, target)
    return f"at {'least' if goal.at_least else 'most'} {_on_scale(plan, target)} for {goal.metric}"


def _some(items: list[str]) -> str:
    more = len(items) - MOST_CLASSES_NAMED
    return ", ".join(items[:MOST_CLASSES_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def _daily(plan: Plan, amount: float, what: str = "") -> str:
    return (
        f"{format_number(amount)}{what} {'a day' if plan.goal.in_seconds else 'per unit of time'}"
    )


def _on_scale(plan: Plan, value: float) -> str:
    return format_measure(plan.goal.scale or "number", plan.study.unit, value)


def _rate(plan: Plan, rate: float) -> str:
    return format_rate(rate, plan.study.loss)


def _time(plan: Plan, time: float) -> str:
    return format_duration(time, plan.study.unit)
