"""How often to look, by a fit to spot checks: with a margin, and with what they cannot show."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from sim.engine import Scenario
from sim.engine.randomness import Delay, chosen_seed, constant_delay
from sim.errors import InputError
from sim.estimation.staleness import Staleness, staleness
from sim.experiments.planning import planner
from sim.learners import Constant, HoldLast
from sim.results.fit import BRIEF_CHANGES, Fit, FitPlan
from sim.results.plan import Goal, Plan
from sim.schedules import At, with_mean_gap
from sim.units import format_duration, share
from sim.wall_clock import DAY

FEWEST_CLOSE_PAIRS = 20
"""With fewer pairs of checks closer than the planned gap, a third of plans miss by half."""
RUNS, STAYS_PER_RUN = 64, 60
"""A run is long enough that the wait for its first label adds under 1% to its error."""
QUERIES = 1_000_000
"""Past this many in all, fewer runs are made."""
LEAST_TARGET = 1e-4


def plan_on_fit(
    fit: Fit,
    target: float | str | None = None,
    *,
    cautious: bool = True,
    schedule: str | Sequence[str] = "periodic",
    label_delay: Delay = 0.0,
    cost: Any = 0.0,
    latency: Delay = 0.0,
    when_busy: Any = "batch",
    seed: int | None = None,
    **options: Any,
) -> FitPlan:
    """Find how often to look if each label is held until the next.

    Parameters
    ----------
    target
        The most that the share of time wrong may be, such as ``"5%"``.
    cautious
        Aim below the target by a margin for the fit's uncertainty. Otherwise, the best guess.
    schedule, options
        As for `sim.plan`, which also takes prices in place of a target.
    label_delay, cost, latency, when_busy
        As for `sim.Scenario`.
    """
    if not fit.recurrent:
        raise InputError(
            "In this fit some label never comes back, so the error depends on when you start. "
            "Give sim.plan a Scenario with fit.stream and a horizon."
        )
    if "learner" in options:
        raise InputError("Checks hold no features, so a plan on them is for hold-last alone.")
    if any(options.get(name) is not None for name in ("metric", "tolerance")):
        raise InputError("A plan on checks is for the share of time wrong. Leave out the metric.")
    wanted = None if target is None else share(target, "The target")
    if wanted is not None and not LEAST_TARGET <= wanted < 1:
        raise InputError(
            f"The target is a share of time from {LEAST_TARGET:.2%} up, such as 5%; got {target}."
        )
    seed, curve = chosen_seed(seed), staleness(fit)
    if wanted and not curve.cautious(wanted) > wanted / 100:
        raise InputError("The rates are too uncertain to plan on. Add closer checks, or the prior.")
    horizon = STAYS_PER_RUN * fit.stream.mean_length
    scenario = Scenario(
        fit.stream,
        HoldLast(fit.labels[fit.shares.argmax()]),
        At([]),
        horizon=np.ceil(horizon / DAY) * DAY if fit.model == "daily" else horizon,
        label_delay=label_delay,
        cost=cost,
        latency=latency,
        when_busy=when_busy,
        unit=fit.unit,
    )
    delays = hasattr(cost, "charge") or any(
        constant_delay(each, "A delay") != 0 for each in (label_delay, cost, latency)
    )
    limits = (options.get(name) for name in ("error_price", "retrain_price", "shortest"))
    plain = schedule in ("periodic", ["periodic"]) and not delays and not any(limits)

    def aiming_at(aim: float | None) -> Plan:
        if plain and aim:
            goal = Goal(aim, options.get("label_price"), None, in_seconds=fit.unit == "s")
            return _by_formula(fit, curve, scenario, goal, seed)
        return planner.plan(scenario, aim, schedule=schedule, seed=seed, **options)

    best = aiming_at(wanted)
    careful = aiming_at(curve.cautious(wanted)) if wanted else None
    chosen = careful if cautious and careful else best

    close = int(np.count_nonzero(fit.pairs["gap"] < (best.gap or np.inf)))
    warnings = [*fit.cautions, *fit.misfit(best.gap)]
    if close < FEWEST_CLOSE_PAIRS:
        within = format_duration(best.gap or float(fit.pairs["gap"].max()), fit.unit)
        warnings.append(
            f"Only {close} pairs of checks are within {within} of each other, so they cannot show "
            "what happens at that gap, and the error may be several times the target. Add at "
            f"least {FEWEST_CLOSE_PAIRS - close} closer pairs, at varied hours, and plan again."
        )
    if careful is None:
        margin = "With prices in place of a target, the plan has no margin for the fit's error."
    elif plain:
        margin = "The margin is no guarantee: on real logs it met the target in most trials."
    else:
        margin = "The margin was measured only for periodic queries without delays."
    rate = curve.error_at(chosen.gap) if plain and chosen.gap else chosen.error_rate
    reach = float(curve.reach(chosen.gap or np.inf))
    fields = {each.name: getattr(chosen, each.name) for each in dataclasses.fields(chosen)}
    fields["goal"] = dataclasses.replace(chosen.goal, target=wanted)
    return FitPlan(
        **fields,
        best_guess=best.every,
        cautious=careful.every if careful else None,
        fit_interval=(rate / reach, min(rate * reach, 1.0)),
        fitted_error_rate=float(rate),
        close_pairs=close,
        extrapolated=close < FEWEST_CLOSE_PAIRS,
        warnings=warnings,
        notes=["The error rates are the fitted chain's, not measurements.", margin, BRIEF_CHANGES],
    )


def _by_formula(fit: Fit, curve: Staleness, scenario: Scenario, goal: Goal, seed: int) -> Plan:
    """Read the period off the fit's exact curve. The engine then shows how single runs vary."""
    assert goal.target is not None
    label, least = fit.labels[fit.shares.argmax()], float(1 - fit.shares.max())
    constant = f"the best constant ({label})"
    gap = None if least <= goal.target else float(f"{curve.gap_for(goal.target):.3g}")
    if gap is None:
        scenario = dataclasses.replace(scenario, learner=Constant(label))
    else:
        scenario = dataclasses.replace(scenario, schedule=with_mean_gap("periodic", gap))
    centre = curve.gap_for(min(goal.target, least))
    gaps = centre * 2 ** np.linspace(-3, 3, 49)
    rates = curve.error_at(gaps)
    reach = curve.reach(gaps)
    return Plan(
        goal=goal,
        verdict="no labels" if gap is None else "sample",
        choice=constant if gap is None else "periodic",
        gap=gap,
        study=scenario.replicate(
            int(np.clip(QUERIES * centre / (scenario.end or 1), 8, RUNS)), seed
        ),
        error_rate_without_delays=None,
        curve={
            "schedule": np.full(len(gaps), "periodic"),
            "every": gaps,
            "labels_per_day": goal.day / gaps,
            "error_rate": rates,
            "low": rates / reach,
            "high": np.minimum(rates * reach, 1),
            "replicates": np.zeros(len(gaps), int),
            "cost_per_day": goal.daily_cost(goal.day / gaps, rates),
        },
        baselines={constant: least},
        seed=seed,
    )
