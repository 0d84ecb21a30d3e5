"""Replicates of one scenario, and comparisons of several."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any, overload

import numpy as np

from sim import losses, schedules
from sim.calls import remembered
from sim.engine import Scenario
from sim.engine.randomness import chosen_seed
from sim.errors import InputError, SimError, name_of
from sim.experiments.studies.blocks import COLUMNS
from sim.experiments.studies.progress import progress_bar
from sim.experiments.studies.runner import Runner, Tally, check_count
from sim.results.comparison import Comparison
from sim.results.measures import Measures, named_measures
from sim.results.statistics import estimate, paired_estimate, supported_estimate
from sim.results.study import PairedStudy, Study
from sim.units import Duration, share

FIRST_LOOK = 100
"""Stopping sooner favours samples that understate their spread, and the interval suffers."""
RARE_EVENT_RUNS = 12
"""12 / p replicates meet, 19 times in 20, any event with a chance of a quarter of precision p."""
LONGEST_SEARCH = 10_000
"""The most replicates to run only in search of a rare event, unless a count is given."""
DEFAULT_MOST = 1_000_000


@remembered
def replicate(
    scenario: Scenario,
    count: int | None = None,
    seed: int | None = None,
    *,
    precision: float | str | None = None,
    workers: int | None = 1,
    cluster: Any = None,
    measures: Measures = (),
) -> Study:
    """Run independent replicates. The result does not depend on where they run.

    Parameters
    ----------
    scenario
        What to run.
    count
        How many; with a precision, the most to try before giving up.
    seed
        Of the whole study. By default one is drawn, and kept in the result.
    precision
        Run until half the width of the 95% interval is at most this much error, or this share
        of the mean if written like ``"2%"``.
    workers
        Processes on this machine; ``None`` for one on each core. A short study uses none.
    cluster
        A Dask client, or a scheduler's address.
    measures
        Further columns: names as for `sim.Measure`, or functions of a run; or a dict of them.

    >>> import sim
    >>> door, looks = sim.streams.Markov(["shut", "open"], dwell=5), sim.schedules.Periodic(2)
    >>> scenario = sim.Scenario(door, sim.learners.HoldLast(), looks, horizon=20)
    >>> len(replicate(scenario, 10, seed=1))
    10
    """
    return _studies([scenario], count, seed, precision, workers, cluster, measures)[0]


@overload
def compare(
    scenarios: Mapping[str, Scenario], *, seed: int | None = None, replicate: int = 0
) -> Comparison: ...
@overload
def compare(
    scenarios: Mapping[str, Scenario],
    count: int | None,
    seed: int | None = None,
    *,
    precision: float | str | None = None,
    workers: int | None = 1,
    cluster: Any = None,
    measures: Measures = (),
) -> PairedStudy: ...
@remembered
def compare(
    scenarios: Mapping[str, Scenario],
    count: int | None = None,
    seed: int | None = None,
    *,
    precision: float | str | None = None,
    workers: int | None = 1,
    cluster: Any = None,
    measures: Measures = (),
    replicate: int = 0,
) -> Comparison | PairedStudy:
    """Run scenarios on the same random numbers: once each, or many times.

    Parameters
    ----------
    scenarios
        A `Scenario` for each name.
    count, seed, workers, cluster, measures
        As for `replicate`. With no count and no precision, each runs once.
    precision
        Of each paired difference from the first arm. ``"2%"`` is a share of that arm's mean error.
    replicate
        The one replicate of such a study to rerun.

    >>> import sim
    >>> door, looks = sim.streams.Markov(["shut", "open"], dwell=5), sim.schedules.Periodic(2)
    >>> scenario = sim.Scenario(door, sim.learners.HoldLast(), looks, horizon=20)
    >>> list(compare(sim.each_schedule(scenario, 2), 10, seed=1))
    ['periodic', 'uniform', 'poisson']
    """
    arms = named_arms(scenarios)
    if count is None and precision is None:
        if measures:
            raise InputError("Measures need a number of replicates. For one run, use run.measure.")
        seed = chosen_seed(seed)
        return Comparison({name: arm.run(seed, replicate=replicate) for name, arm in arms.items()})
    studies = _studies(list(arms.values()), count, seed, precision, workers, cluster, measures)
    return PairedStudy(dict(zip(arms, studies, strict=True)))


def each_schedule(scenario: Scenario, every: Duration) -> dict[str, Scenario]:
    """Return the scenario under periodic, uniform and Poisson queries, for `compare`.

    Parameters
    ----------
    scenario
        Its own schedule is set aside.
    every
        The mean gap of all three.

    >>> import sim
    >>> door, looks = sim.streams.Markov(["shut", "open"], dwell=5), sim.schedules.Periodic(2)
    >>> scenario = sim.Scenario(door, sim.learners.HoldLast(), looks, horizon=20)
    >>> each_schedule(scenario, 4)["poisson"].schedule
    Poisson(0.25)
    """
    return {
        kind: dataclasses.replace(scenario, schedule=schedules.with_mean_gap(kind, every))
        for kind in schedules.KINDS
    }


def named_arms(scenarios: Any) -> dict[str, Scenario]:
    arms = scenarios if isinstance(scenarios, Mapping) else {}
    if not arms or not all(isinstance(arm, Scenario) for arm in arms.values()):
        raise InputError(f"Expected a dict of Scenarios by name; got {name_of(scenarios)}.")
    if len({arm.loss_function is losses.zero_one for arm in arms.values()}) > 1 and any(
        arm.loss is None and arm.loss_function is not losses.zero_one for arm in arms.values()
    ):
        raise InputError("The arms would be scored by different losses. Give each the same loss=.")
    return {str(name): arm for name, arm in arms.items()}


def _studies(
    scenarios: Sequence[Scenario],
    count: int | None,
    seed: int | None,
    precision: float | str | None,
    workers: int | None,
    cluster: Any,
    measures: Measures,
) -> list[Study]:
    if count is None and precision is None:
        raise InputError("Give a number of replicates, or a precision to run until.")
    most = check_count(DEFAULT_MOST if count is None else count, len(scenarios))
    tallies, named = [Tally(each) for each in scenarios], named_measures(measures, COLUMNS)
    with progress_bar("Replicates", None if precision else most * len(tallies)) as advance:
        runner = Runner(
            chosen_seed(seed), workers, cluster, curves=True, measures=named, advance=advance
        )
        if precision is None:
            runner.extend_fairly(tallies, most)
        else:
            _run_until(runner, tallies, precision, count)
    return [tally.study(runner.seed) for tally in tallies]


def _run_until(
    runner: Runner, tallies: list[Tally], precision: float | str, allowed: int | None
) -> None:
    relative = isinstance(precision, str) and "%" in precision
    most, longest_search = allowed or DEFAULT_MOST, allowed or LONGEST_SEARCH
    tolerance, count = share(precision, "The precision"), min(FIRST_LOOK, most)
    if not tolerance:
        raise InputError("The precision must be more than 0.")
    while True:
        runner.extend_fairly(tallies, count)
        exact = [tally.exact(runner.seed) for tally in tallies]
        if all(exact):
            return
        reached = _half_width(tallies, exact)
        mean = estimate(tallies[0].columns["error"]).mean
        wanted = tolerance * mean if relative else tolerance
        if math.isnan(reached):
            if count >= longest_search or math.isnan(mean):
                raise SimError(
                    f"After {count:,} replicates, too few differ from the rest to support an "
                    f"interval: their mean error is {mean:.6g}, but a rarer event could move it. "
                    "Allow more replicates, or ask for a number of them instead of a precision."
                )
            count = min(4 * count, longest_search)
            continue
        if reached <= wanted:
            # A narrow interval from few runs may only mean that none has met a rare error yet.
            fewest = min(
                RARE_EVENT_RUNS * abs(mean) / wanted if wanted else 0, LONGEST_SEARCH, most
            )
            if count >= round(fewest):
                return
            count = math.ceil(min(max(round(fewest), 1.1 * count), most))
            continue
        needed = count * (reached / wanted) ** 2 if wanted > 1e-9 * reached else math.inf
        # Far more than allowed is refused now, rather than after hours.
        if count == most or not needed < 4 * most:
            raise SimError(
                f"After {count:,} replicates the interval is ±{reached:.3g}; ±{wanted:.3g} needs "
                f"about {needed:,.0f}, and at most {most:,} are allowed. Ask for less precision, "
                "or allow more replicates."
            )
        count = min(math.ceil(np.clip(needed, 1.1 * count, 8 * count)), most)


def _half_width(tallies: Sequence[Tally], exact: Sequence[bool]) -> float:
    """Return half the widest interval of a paired difference, or of a lone scenario's mean."""
    first, *others = (tally.columns["error"] for tally in tallies)
    pairs = zip(others, exact[1:], strict=True)
    differences = [paired_estimate(each, first, exact=own and exact[0]) for each, own in pairs]
    return float(np.max([(e.high - e.low) / 2 for e in differences or [supported_estimate(first)]]))
