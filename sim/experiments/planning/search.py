"""How often to look: the cheapest schedule that meets a target, or that balances two prices."""

import dataclasses
import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from sim import schedules
from sim.engine import Scenario
from sim.engine.randomness import chosen_seed
from sim.errors import InputError
from sim.experiments.planning.rates import COARSE, Option, Rates, falling_gaps
from sim.experiments.studies.baselines import without_labels
from sim.experiments.studies.progress import progress_bar
from sim.experiments.studies.runner import Runner, Tally
from sim.results.plan import Goal, Plan
from sim.results.run import Run
from sim.streams import Log
from sim.units import Duration, duration, share

LOOKS = 8, 32, 128, 512
"""The replicates after which an option is judged, until the judgement is clear."""
CONFIRMATION = 256
MOST_QUERIES = 1_000_000
MANY_QUERIES = 5_000
"""Runs with more than this are slow and alike, so the scan makes fewer."""
NEAR = 1.15
"""Gaps between two coarse ones are tried if either comes this near to the goal."""


def plan(
    scenario: Scenario,
    target: float | str | None = None,
    *,
    label_price: float | None = None,
    error_price: float | None = None,
    schedule: str | Sequence[str] = tuple(schedules.KINDS),
    shortest: Duration | None = None,
    seed: int | None = None,
    workers: int | None = 1,
    cluster: Any = None,
) -> Plan:
    """Find the cheapest way to sample. The scenario's own schedule is set aside.

    Parameters
    ----------
    target
        The most that the mean error rate may be, such as ``"5%"``.
    label_price, error_price
        The price of a label and of an hour of being wrong (or of one unit of time, if the clock
        is not in seconds). Without a target, the plan makes their total least.
    schedule
        Which of "periodic", "uniform" and "poisson" to consider.
    shortest
        The shortest mean gap to consider. By default, a millionth of the horizon.
    """
    seed = chosen_seed(seed)
    kinds = [schedule] if isinstance(schedule, str) else list(schedule)
    if not kinds:
        raise InputError("Name at least one schedule to consider.")
    log = scenario.stream
    if isinstance(log, Log):  # the search may try any gap; only its answer is checked
        scenario = dataclasses.replace(scenario, stream=log.as_states())
    free = without_labels(scenario, seed)
    constant = next(iter(free.values())).run(seed)
    goal = _goal(target, label_price, error_price, constant)
    least = constant.horizon / MOST_QUERIES
    if shortest is not None:
        least = duration(shortest, "The shortest gap", positive=True)
    with progress_bar("Planning", None) as advance:
        runner = Runner(seed, workers, cluster, advance=advance)
        search = _Search(scenario, free, goal, runner, kinds, constant, least)
        found = search.plan(constant.horizon)
        if constant.loss != "zero-one" and len(free) == 1:
            # The learner starts cold, in unscored time, so all options must be scored from the
            # latest start among them. Leaving out the far sparser ones keeps that start early.
            longest = min(4 * (found.gap or math.inf), constant.horizon / 8)
            found = search.plan(max(longest, least), common_start=True)
    if isinstance(log, Log) and found.gap is not None:
        log.check_answer(found.gap)
    return found


def _goal(target: float | str | None, label: float | None, error: float | None, run: Run) -> Goal:
    if error is not None and target is None and label == 0:
        raise InputError("With free labels, more are always better. Give them a price above 0.")
    if (target is None) == (error is None) or (error is not None and not label):
        raise InputError(
            "Give either a target error, or both a price per label and a price for being wrong."
        )
    wanted = None if target is None else share(target, "The target")
    if run.loss == "zero-one" and wanted is not None and wanted >= 1:
        raise InputError(f"The target is a share of time, such as 5% or 0.05; got {target}.")
    if run.loss in ("absolute", "squared") and "%" in str(target):
        raise InputError(
            f"Under {run.loss} loss the target is a mean loss in the label's units, not {target}. "
            "Give a plain number, or use the zero-one loss."
        )
    label = None if label is None else duration(label, "The label's price")
    error = None if error is None else duration(error, "The price of being wrong", positive=True)
    return Goal(wanted, label, error, in_seconds=run.unit == "s")


@dataclasses.dataclass
class _Search:
    scenario: Scenario
    free: dict[str, Scenario]
    goal: Goal
    runner: Runner
    kinds: list[str]
    constant: Run
    shortest: float

    def plan(self, longest: float, *, common_start: bool = False) -> Plan:
        whole = self.constant.unit == "rounds"
        self.gaps = list(falling_gaps(longest, max(self.shortest, whole), whole=whole))
        latest = [Option(kind, self.gaps[0]) for kind in self.kinds if common_start]
        self.rates = Rates(self.scenario, self.free, self.goal, self.runner, latest)
        # The next seed's replicates are independent of all that the search has seen.
        fresh_runner = dataclasses.replace(self.runner, seed=self.runner.seed + 1)
        self.fresh = Rates(self.scenario, self.free, self.goal, fresh_runner, latest)
        self.enough_at = 0.0  # below this gap, some schedule has met the target for an octave
        self.scanned = [option for kind in self.kinds for option in self._scan(kind)]

        choice = self._cheapest() if self.goal.target is None else self._first_to_meet()
        verdict: Any = "sample" if choice and choice.gap else "no labels"
        if choice is None:
            options = [*map(Option, self.free), *self.scanned]
            lowest = min(self.rates.error_rate(option, 2).mean for option in options)
            close = [o for o in options if self.rates.error_rate(o, 0).mean <= 1.02 * lowest]
            verdict, choice = "unreachable", max(close, key=lambda option: option.gap or math.inf)
        tally = self.fresh.measure(choice, CONFIRMATION if verdict == "sample" else LOOKS[1])
        return Plan(
            goal=self.goal,
            verdict=verdict,
            choice=choice.name,
            gap=choice.gap,
            study=tally.study(fresh_runner.seed),
            error_rate_without_delays=self._without_delays(tally) if choice.gap else None,
            curve=self.rates.curve(),
            baselines={n: self.rates.error_rate(Option(n), LOOKS[1]).mean for n in self.free},
            seed=self.runner.seed,
        )

    def _scan(self, kind: str) -> Iterator[Option]:
        """Measure coarse gaps from the longest down, until no shorter one can be the answer."""
        goal, met, best = self.goal, 0, math.inf
        lows: list[float] = []
        for gap in dict.fromkeys([*self.gaps[::COARSE], self.gaps[-1]]):
            option = Option(kind, gap)
            many = self.constant.horizon / gap > MANY_QUERIES
            rate = self.rates.error_rate(option, LOOKS[0] // 2 if many else LOOKS[0])
            yield option
            lows.append(min([rate.mean, *lows[-1:]]))
            if goal.target is None:
                best = min(best, self.rates.cost(option, 0).high)
                enough = goal.daily_cost(self.rates.labels_per_day(option), 0.0) > best
                worthwhile = best / goal.daily_cost(0.0, 1.0) / 100
            else:
                met += met > 0 or rate.high <= goal.target
                enough = met > 3 or gap <= self.enough_at  # an octave more, for the curve
                worthwhile = max((lows[-1] - goal.target) / 8, goal.target / 200)
            if enough:
                self.enough_at = max(self.enough_at, gap)
                return
            # Two octaves have gained next to nothing, and no brief event is still being missed.
            flat = len(lows) > 6 and max(lows[-7] - lows[-1], self._hidden_by(gap)) < worthwhile
            if flat:
                dense_gap, dense_rate = self._with_many_labels
                if gap <= dense_gap or lows[-1] - dense_rate < worthwhile:
                    return

    @functools.cached_property
    def _with_many_labels(self) -> tuple[float, float]:
        """A short gap at which the learner does deploy, and the error rate of one run there.

        A learner that collects a batch, or learns slowly, gains nothing for many octaves.
        """
        for queries in MANY_QUERIES, 16 * MANY_QUERIES:
            gap = next((g for g in self.gaps if g * queries < self.constant.horizon), self.gaps[-1])
            run = self.rates.scenario(Option(self.kinds[0], gap)).run(self.runner.seed)
            if len(run.recording.deployments["time"]) > 2:
                break
        return gap, run.error_rate

    def _hidden_by(self, gap: float) -> float:
        """Return roughly the error rate that comes of seeing each change up to a gap late."""
        pieces = self.constant.recording.pieces
        loss = np.nan_to_num(pieces["loss"])
        at_stake = np.maximum(loss, np.append(loss[0], loss[:-1]))
        if self.constant.loss == "zero-one":
            at_stake = np.ones(len(loss))
        late = np.minimum(pieces["end"] - pieces["start"], gap)
        return float(at_stake @ late) / self.constant.scored_time

    def _around(self, promising: Sequence[Option]) -> list[Option]:
        """Return the fine options beside coarse ones, fewest labels first."""
        places = {
            (place, self.kinds.index(option.name))
            for option in promising
            for centre in [self.gaps.index(option.gap or 0.0)]
            for place in range(max(centre - COARSE + 1, 0), min(centre + COARSE, len(self.gaps)))
        }
        return [Option(self.kinds[kind], self.gaps[place]) for place, kind in sorted(places)]

    def _first_to_meet(self) -> Option | None:
        """Try every promising option in order of cost, as error need not fall with the rate."""
        target = self.goal.target or 0.0
        near = [o for o in self.scanned if self.rates.error_rate(o, 0).low <= NEAR * target]
        for option in [*map(Option, self.free), *self._around(near)]:
            for count in LOOKS:
                rate = self.rates.error_rate(option, count)
                if rate.low > target or (rate.high <= target and count > LOOKS[0]):
                    break
            if rate.high <= target:
                count = CONFIRMATION if option.gap else LOOKS[1]
                if self.fresh.error_rate(option, count).high <= target:
                    return option
        return None

    def _cheapest(self) -> Option:
        """Race the options, giving more replicates to those that may still be the cheapest."""
        options = [*map(Option, self.free), *self.scanned]
        for count, most in zip(LOOKS, (24, 12, 4, 1), strict=True):
            costs = {option: self.rates.cost(option, count) for option in options}
            bar = min(cost.high for cost in costs.values())
            ranked = sorted(options, key=lambda option: costs[option].mean)
            options = [option for option in ranked if costs[option].low <= bar][:most]
            if count == LOOKS[1]:
                options += self._around([o for o in options[:1] if o.gap])[1::2]
        return options[0]

    def _without_delays(self, tally: Tally) -> float | None:
        if not {"label_delay", "cost", "latency"} & set(tally.study(0).settings):
            return None
        prompt = dataclasses.replace(tally.scenario, label_delay=0.0, cost=0.0, latency=0.0)
        return self.fresh.extend(Tally(prompt), len(tally.done)).study(0).error_rate
