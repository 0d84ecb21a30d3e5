"""Puts what was learned about policies into a plan."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from sim import learners
from sim.engine import Scenario
from sim.errors import InputError
from sim.experiments.planning.capacity import full_load_gap
from sim.experiments.planning.catching import caught
from sim.experiments.planning.trials import Allowance, OutOfTimeError
from sim.experiments.planning.weighing import SHORTEST_GAP, Weighing
from sim.experiments.starts import started
from sim.experiments.studies.blocks import on_fixed_streams
from sim.experiments.studies.runner import Runner
from sim.results.held_out import HeldOut
from sim.results.plan import Goal, Plan
from sim.streams import split
from sim.streams.splitting import Moment
from sim.units import format_duration


class Asked(NamedTuple):
    history: Any
    policies: dict[str, Any] | None
    """``None`` stands for whichever suit the log."""
    hours: str | None
    shortest: float
    seed: int
    allowance: Allowance


def split_scenario(scenario: Scenario, at: Moment) -> tuple[Any, Scenario]:
    """Return the earlier part of the stream, and the scenario on the rest, starting from that."""
    whole: Any = scenario.stream
    if scenario.end != getattr(whole, "horizon", scenario.end):
        whole = split(whole, scenario.end or 0.0)[0]
    history, later = split(whole, at)
    learner = scenario.learner
    if getattr(learner, "history", None) is None:
        learner = started(learner, history, later)
    return history, dataclasses.replace(scenario, stream=later, learner=learner, horizon=None)


def with_policies(plan: Plan, scenario: Scenario, asked: Asked) -> Plan:
    """Return the plan for fixed schedules, with the best policy beside them if there is one."""
    if asked.policies and plan.goal.metric:
        raise InputError("Policies are weighed by the error rate. Leave out the metric.")
    if not (_invites_policies(plan, scenario) if asked.policies is None else asked.policies):
        return plan
    try:
        weighing = _weighing(scenario, plan.goal, None, asked)
    except InputError:
        if asked.policies:
            raise
        return plan
    found = _findings(weighing, asked, plan.left_open, plan.steps)
    if (held := found["held_out"]) and plan.goal.target is not None and held.recommended:
        met = plan.verdict in ("sample", "no labels")
        if met and held.labels / held.span * plan.goal.day >= plan.labels_per_day:
            reason = "At the gap chosen for it, it buys more labels than the target needs."
            found["held_out"] = dataclasses.replace(held, shortfall=reason)
    return dataclasses.replace(plan, **found)


def _invites_policies(plan: Plan, scenario: Scenario) -> bool:
    """Whether policies that nobody named could improve on this plan."""
    return (
        on_fixed_streams(scenario)
        and isinstance(scenario.learner, learners.HoldLast)
        and plan.goal.in_seconds
        and not plan.goal.metric
        and (plan.verdict != "no labels" or plan.goal.target is None)
        and (plan.verdict != "sample" or 5 * (plan.gap or 0) > SHORTEST_GAP)
    )


def plan_for_budget(scenario: Scenario, goal: Goal, every: float, kind: str, asked: Asked) -> Plan:
    """Return the best use of a budget, with every figure from the later part of the log."""
    weighing = _weighing(scenario, goal, every, asked)
    stretch, found = weighing.later.stretch, _findings(weighing, asked, [], None)
    held: HeldOut | None = found["held_out"]
    if held and held.recommended:
        choice, schedule, count = held.policy, weighing.chosen, 2
    else:
        choice, count = kind, max(stretch.phases(every), 4)
        schedule = stretch.plain(every)
        if kind != "periodic":
            schedule = weighing.later.policies.make(kind, every)
    answer = dataclasses.replace(stretch.scenario, schedule=schedule)
    study = answer.replicate(count, asked.seed)
    free = min(weighing.baselines, key=weighing.baselines.__getitem__)
    if idle := weighing.baselines[free] <= study.error_rate:
        choice, answer, count = free, weighing.free[free][0], 1
        study = answer.replicate(2, asked.seed)
    example = next(iter(weighing.free.values()))[0].run(asked.seed)
    for rounded in np.floor, np.ceil:  # the curve passes the budget, even with no saving to find
        stretch.rung(int(rounded(2 * np.log2(every))))
    gaps, days = map(list, zip(*stretch.ladder.items(), strict=True))
    labels = np.array([each.labels.sum() for each in days]) / (stretch.scenario.end or 1) * goal.day
    rates = np.array([each.error_rate for each in days])
    curve = {"schedule": np.full(len(gaps), "periodic"), "every": np.array(gaps)}
    curve |= {"labels_per_day": labels, "error_rate": rates}
    curve |= dict.fromkeys(("low", "high"), np.full(len(gaps), np.nan))
    return Plan(
        goal=goal,
        verdict="no labels" if idle else "sample",
        choice=choice,
        gap=None if idle else every,
        study=study,
        error_rate_without_delays=None,
        curve=curve | {"cost_per_day": goal.daily_cost(labels, rates)},
        baselines=weighing.baselines,
        seed=asked.seed,
        caught=caught(answer, example, Runner(asked.seed, 1, None), count),
        **found,
    )


def _weighing(scenario: Scenario, goal: Goal, every: float | None, asked: Asked) -> Weighing:
    history = asked.history
    if history is None:
        history, scenario = split_scenario(scenario, "50%")
    if every and every > (scenario.end or 0):
        raise InputError(
            "That budget is too small to judge: it would not look once at each stream in the later "
            "part of the log. Shorten every (--every), or split the log earlier."
        )
    if every and every < (shortest := full_load_gap(scenario, asked.hours)):
        gap = format_duration(shortest, "s" if goal.in_seconds else None)
        raise InputError(
            f"The labeller cannot keep up with that budget: with gaps under {gap}, the queue grows "
            "without end. Lengthen every (--every), or add workers or hours."
        )
    return Weighing(scenario, history, goal, every, *asked[2:])


def _findings(
    weighing: Weighing, asked: Asked, said: list[str], steps: int | None
) -> dict[str, Any]:
    """Return the fields of a plan that weighing sets. Policies that were named must work."""
    held, why = None, ""
    try:
        if steps is not None:
            raise OutOfTimeError
        asked.allowance.enforced = True
        if policies := weighing.usual_policies() if asked.policies is None else asked.policies:
            held = weighing.held_out(policies)
    except OutOfTimeError:
        why = "The time limit came first."
    except InputError as reason:
        if asked.policies:
            raise
        why = str(reason)
    if why:
        said = [*said, f"Calendars and other policies were not weighed. {why}"]
    steps = asked.allowance.steps if weighing.cut_short else steps
    return {"held_out": held, "left_open": said, "steps": steps}
