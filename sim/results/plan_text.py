"""A plan in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sim.results.study_text import caveats, format_estimate
from sim.results.text import format_rate, labelled
from sim.units import format_duration

if TYPE_CHECKING:
    from sim.results.plan import Plan


def plan_headline(plan: Plan) -> str:
    loss, target = plan.study.loss, plan.goal.target
    rate = format_rate(plan.error_rate, loss)
    result = f"wrong {rate} of the time" if loss == "zero-one" else f"mean {loss} loss {rate}"
    if plan.gap is None:
        choice = plan.choice
    else:
        choice = f"every {format_duration(plan.gap, plan.study.unit)} ({plan.choice})"
    if plan.verdict == "sample":
        return f"Query {choice}: {result}."
    if plan.verdict == "no labels":
        return f"Buy no labels. Use {choice}: {result}."
    wanted = format_rate(target or 0.0, loss)
    return f"The target of {wanted} cannot be met. The closest is {choice}: {result}."


def describe_plan(plan: Plan) -> str:
    study, goal = plan.study, plan.goal
    day = "a day" if goal.in_seconds else "per unit of time"

    def rate(value: float) -> str:
        return format_rate(value, study.loss)

    confirmed = format_estimate(study.estimate("error_rate"), rate)
    lines = {
        "error rate": f"{confirmed}, in {len(study):,} runs on fresh seeds",
        "labels": f"{plan.labels_per_day:,.4g} {day}",
    }
    if goal.target is not None:
        lines["target"] = f"{rate(goal.target)}; {plan.miss_share:.0%} of single runs miss it"
    if plan.cost_per_day is not None:
        labels = goal.daily_cost(plan.labels_per_day, 0.0)
        lines["cost"] = f"{plan.cost_per_day:,.5g} {day}, of which {labels:,.5g} for labels"
    if (prompt := plan.error_rate_without_delays) is not None:
        lines["latency"] = f"with no delays the error rate would be {rate(prompt)}"
        if goal.error_price:
            lines["latency"] += (
                f", saving {goal.daily_cost(0.0, plan.error_rate - prompt):,.4g} {day}"
            )
    lines["no labels"] = "; ".join(f"{name}: {rate(r)}" for name, r in plan.baselines.items())
    lines["seed"] = str(plan.seed)
    return "\n".join([plan.headline, *labelled(lines), *caveats([study])])
