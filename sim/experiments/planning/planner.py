"""How often to look and to retrain: the cheapest way to meet a target, or to balance prices."""

import dataclasses
import functools
import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sim import learners, schedules
from sim.calls import remembered
from sim.engine import Scenario
from sim.engine.randomness import chosen_seed
from sim.errors import InputError
from sim.experiments.planning.capacity import full_load_gap
from sim.experiments.planning.catching import caught
from sim.experiments.planning.goals import checked_goal, chosen_metric
from sim.experiments.planning.judging import settled_mean
from sim.experiments.planning.ladders import fine_gaps, round_gaps
from sim.experiments.planning.policies import Policies, sorted_by_kind
from sim.experiments.planning.policy_plans import (
    Asked,
    plan_for_budget,
    split_scenario,
    with_policies,
)
from sim.experiments.planning.search import Search
from sim.experiments.planning.trials import (
    CLOSING_RUNS,
    Allowance,
    Choices,
    Option,
    OutOfTimeError,
    Trials,
)
from sim.experiments.studies.baselines import without_labels
from sim.experiments.studies.progress import progress_bar
from sim.experiments.studies.runner import Runner, Tally
from sim.results.measures import Measurer
from sim.results.plan import METRIC, Alternative, Goal, Plan
from sim.results.run import Run
from sim.streams import Stream
from sim.streams.splitting import Moment
from sim.units import Duration, duration, format_duration, whole_number

MOST_QUERIES = 1_000_000
WIDENINGS = 4


@remembered
def plan(
    scenario: Scenario,
    target: Duration | None = None,
    *,
    label_price: float | None = None,
    error_price: float | None = None,
    retrain_price: float | None = None,
    metric: Measurer | None = None,
    tolerance: float | None = None,
    every: Duration | None = None,
    schedule: Any = None,
    history: Any = None,
    split: Moment | None = None,
    hours: str | None = None,
    shortest: Duration | None = None,
    time_limit: Duration | None = 60.0,
    steps: int | None = None,
    seed: int | None = None,
    workers: int | None = 1,
    cluster: Any = None,
) -> Plan:
    """Find the cheapest way to sample. The scenario's own schedule is set aside.

    Parameters
    ----------
    scenario
        The stream, learner and delays to plan for.
    target
        What the mean error rate, or the mean of ``metric``, must reach, such as ``"5%"``.
    label_price, error_price
        The price of a label and of an hour of being wrong (or of one unit of time, if the clock
        is not in seconds). Without a target, the plan makes the total least.
    retrain_price
        The price of a retrain. The plan then chooses a model's retraining interval too.
    metric, tolerance
        A `sim.Measure`'s name and tolerance, or a function of a run that is to be kept low.
    every
        In place of a target or prices: the budget, as a mean gap for each stream.
    schedule
        What to consider: a name or a list, of "periodic", "uniform", "poisson", "calendar",
        "doubt", "uncertain" and a fleet's sharing rules; your own schedule; or a function of a
        history and a gap that makes one. By default, the first three and whichever others suit.
    history, split
        An earlier stream or fleet, or where to split this one. Policies are fitted and chosen on
        that alone. By default they get the first half, and fixed schedules are judged on it all.
    hours
        Working hours to keep to, as in ``"Mon-Fri 09:00-17:00"``. Gaps are counted in them.
    shortest
        The shortest mean gap to consider. By default, a millionth of the horizon. Gaps that a
        labeller cannot keep up with are never considered.
    time_limit
        Real time after which to give the best answer so far, or ``None``.
    steps
        Stop where a plan with these `Plan.steps` did, whatever the time.
    seed, workers, cluster
        As for `replicate`.

    >>> import sim
    >>> door = sim.Stream(range(0, 200, 10), None, ["shut", "open"] * 10, horizon=200)
    >>> scenario = sim.Scenario(door, sim.learners.HoldLast("shut"), sim.schedules.At([]))
    >>> plan(scenario, target="20%", schedule="periodic", seed=1).verdict
    'sample'
    """
    allowance = _allowance(time_limit, steps)
    seed, measure = chosen_seed(seed), chosen_metric(metric, tolerance)
    kinds, policies = sorted_by_kind(schedule)
    log: Any = scenario.stream
    if hasattr(log, "as_states"):  # the search may try any gap; only its answer is checked
        scenario = dataclasses.replace(scenario, stream=log.as_states())
    if split is not None:
        if history is not None:
            raise InputError("A split takes the history from the stream. Give only one of the two.")
        history, scenario = split_scenario(scenario, split)
    scenario = dataclasses.replace(scenario, schedule=schedules.At([]))
    fixed = Policies(scenario, None, hours)
    makers = {kind: functools.partial(fixed.make, kind) for kind in kinds}
    free = without_labels(scenario, seed)
    constant = next(iter(free.values())).run(seed)
    least = len(constant.parts) * constant.horizon / MOST_QUERIES
    if shortest is not None:
        least = duration(shortest, "The shortest gap", positive=True)
    full_load = full_load_gap(scenario, hours)
    least = max(least, full_load)
    asked = Asked(history, None if schedule is None else policies, hours, least, seed, allowance)
    if every is not None:
        if any(each is not None for each in (target, error_price, retrain_price, measure)):
            raise InputError("every sets the budget, so leave out the target and other prices.")
        goal = Goal(None, label_price, None, in_seconds=constant.unit == "s")
        gap = duration(every, "The mean gap", positive=True)
        found = plan_for_budget(scenario, goal, gap, kinds[0], asked)
    else:
        goal = checked_goal(target, label_price, error_price, retrain_price, measure, constant)
        choices = Choices(scenario, free, makers, _rows(scenario, constant))
        with progress_bar("Planning", None) as advance:
            measures = ((METRIC, measure),) if measure else ()
            runner = Runner(seed, workers, cluster, measures=measures, advance=advance)
            found = _Planner(choices, goal, runner, allowance, constant, least, full_load).plan()
        found = with_policies(found, scenario, asked)
    if hasattr(log, "check_answer") and found.gap is not None:
        log.check_answer(found.gap)
    return found


def _allowance(time_limit: Duration | None, steps: int | None) -> Allowance:
    if steps is not None:
        return Allowance(math.inf, whole_number(steps, "The number of steps"))
    if time_limit is None:
        return Allowance(math.inf, math.inf)
    return Allowance(duration(time_limit, "The time limit", positive=True), math.inf)


def _rows(scenario: Scenario, constant: Run) -> int:
    return sum(
        len(source) if isinstance(source, Stream) else len(run.recording.pieces["start"])
        for source, run in zip(scenario.sources.values(), constant.parts, strict=True)
    )


@dataclasses.dataclass
class _Planner:
    """Runs the search within its allowance, and measures what a reader needs beside the answer."""

    choices: Choices
    goal: Goal
    runner: Runner
    allowance: Allowance
    constant: Run
    shortest: float
    full_load_gap: float

    def plan(self) -> Plan:
        self._begin(self.constant.horizon)
        alternatives: list[Alternative] = []
        prompt, searched, finished = None, False, False
        with suppress(OutOfTimeError):
            self._search()
            searched, choice = True, self.search.best or self.search.closest()
            self._confirmation(choice, self.fresh.affordable(choice, 0.3, 4, 256))
            settled_mean(self.fresh, choice)
            if choice.gap and self.search.best:
                for alternative in self._alternatives(choice):
                    alternatives.append(alternative)
            prompt, finished = self._without_delays(choice), True
        self.allowance.enforced = False

        best = self.search.best
        if best and self.goal.target is None:
            # A narrow win in the search may be luck, which the fresh seeds then show.
            self._confirmation(best, CLOSING_RUNS)
            free = min(self.search.free, key=self.trials.mean)
            if best.gap and self.trials.mean(free) <= self.fresh.mean(best) < math.inf:
                best, alternatives, prompt = free, [], None
        choice = best or self.search.closest()
        verdict: Any = "sample" if choice.gap else "no labels"
        study = self._confirmation(choice, CLOSING_RUNS).study(self.fresh.runner.seed, curve=False)
        rates = {o.name: self.trials.error_rates(o) for o in self.search.free}
        runs = self.fresh.affordable(choice, 0.03, 1, 64)
        return Plan(
            goal=self.goal,
            verdict=verdict if best else "unreachable" if searched else "undecided",
            choice=choice.name,
            gap=choice.gap,
            retrain_every=choice.retrain,
            study=study,
            error_rate_without_delays=prompt,
            curve=self.trials.curve(),
            baselines={name: float(each.mean()) for name, each in rates.items()},
            seed=self.runner.seed,
            alternatives=alternatives,
            caught=caught(self.choices.scenario_of(choice), self.constant, self.runner, runs),
            steps=None if finished else self.allowance.steps,
            left_open=list(self._left_open(choice, searched, finished)),
        )

    def _begin(self, longest: float, rough: Option | None = None) -> None:
        """Set up a search. Given a rough answer, it scores all options from a common start."""
        unit, kinds = self.constant.unit, list(self.choices.schedules)
        gaps = fine_gaps(longest, self.shortest, unit)
        learner, intervals = self.choices.scenario.learner, []
        adapted = isinstance(learner, learners.River | learners.Sklearn)
        on_drift = getattr(learner, "retrain_when", None) is not None
        if self.goal.retrain_price is not None and adapted and not on_drift:
            # Without a history, the first model waits for the first retrain.
            rarest = 3 * rough.retrain if rough and rough.retrain else math.inf
            intervals = round_gaps(min(rarest, self.constant.horizon / 2), gaps[-1], unit)
        latest = [Option(kind, gaps[0], *intervals[:1]) for kind in kinds if rough]
        # The next seed's replicates are independent of all that the search has seen.
        fresh = dataclasses.replace(self.runner, seed=self.runner.seed + 1, curves=True)
        self.trials, self.fresh = (
            Trials(self.choices, self.goal, runner, self.allowance, latest)
            for runner in (self.runner, fresh)
        )
        free = [Option(name) for name in self.choices.free]
        parts = self.goal, self.trials, self.fresh, self.allowance, free, kinds, gaps, intervals
        self.search = Search(*parts, self.constant)
        self.allowance.enforced = False  # every plan has its baselines, however short the time
        for option in free:
            count = self.trials.affordable(option, 0.1, 2, 32)
            self.trials.tally(option, 2 if self.trials.exact(option) else count)
        self.allowance.enforced = True

    def _search(self) -> None:
        if self.constant.loss == "zero-one" or len(self.choices.free) > 1:
            return self.search.run()
        # The learner starts cold, in unscored time, so all options must be scored from the latest
        # start among them. Leaving out the far sparser ones keeps that start early.
        answer, widest = self.search.rough_answer(), self.constant.horizon / 8
        for _ in range(WIDENINGS):
            gap = answer.gap or widest
            longest = min(4 * gap, widest)
            while (
                longest > 1.5 * gap and self.trials.mean(answer._replace(gap=longest)) == math.inf
            ):
                longest /= 1.4  # it deploys too late to be scored
            self._begin(longest, answer)
            self.search.run()
            answer = self.search.best or Option("")
            gaps, intervals = self.search.gaps, self.search.intervals
            sparser = answer.gap == gaps[0] and self.shortest < longest == 4 * gap
            rarer = answer.retrain in intervals[:1] and intervals[0] < widest
            if not (sparser or rarer):
                return

    def _confirmation(self, option: Option, count: int) -> Tally:
        return self.fresh.tally(option, 2 if self.fresh.exact(option) else count)

    def _alternatives(self, choice: Option) -> Iterator[Alternative]:
        """Yield a round gap that does the job, then the next round steps either way."""
        gap, unit = choice.gap or 0.0, self.constant.unit
        ladder = round_gaps(self.constant.horizon, self.search.gaps[-1], unit)
        longer = [choice._replace(gap=each) for each in reversed(ladder) if each > gap]
        shorter = [choice._replace(gap=each) for each in ladder if each <= gap]
        if self.goal.target is None:
            near = shorter[:1] + longer[:1]
            rounded = min(near, key=functools.partial(settled_mean, self.fresh), default=None)
        else:
            rounded = next(filter(self.search.confirms, shorter[:3]), None)
        if rounded:
            yield self._alternative("round gap", rounded)
        steps = {
            "more labels": [o for o in shorter if (o.gap or 0) < ((rounded or choice).gap or 0)],
            "fewer labels": longer,
        }
        if choice.retrain:
            others = [choice._replace(retrain=each) for each in self.search.intervals]
            place = others.index(choice)
            steps |= {"retrain more": others[place + 1 :], "retrain less": others[:place][::-1]}
        for name, options in steps.items():
            for option in [each for each in options if each not in (choice, rounded)][:1]:
                yield self._alternative(name, option)

    def _alternative(self, name: str, option: Option) -> Alternative:
        settled_mean(self.fresh, option)
        study = self.fresh.tally(option).study(self.fresh.runner.seed, curve=False)
        return Alternative(name, option.gap or 0.0, option.retrain, **self.goal.figures(study))

    def _without_delays(self, choice: Option) -> float | None:
        tally = self.fresh.tally(choice)
        delays = {"label_delay", "cost", "latency"} & set(tally.study(0, curve=False).settings)
        if not delays or not choice.gap:
            return None
        prompt = Tally(dataclasses.replace(tally.scenario, label_delay=0.0, cost=0.0, latency=0.0))
        return self.fresh.extend(prompt, choice, len(tally.done)).study(0, curve=False).error_rate

    def _left_open(self, choice: Option, searched: bool, finished: bool) -> Iterator[str]:
        tried = [option.gap for option in self.trials.tallies if option.gap]
        shortest = format_duration(min(tried, default=0.0), self.constant.unit)
        if not searched:
            reach = f"No gap under {shortest} was tried" if tried else "No schedule was tried"
            yield f"The time limit ended the search. {reach}, and a better answer may exist."
        elif not finished:
            yield "The time limit came after the search, before all nearby options were measured."
        if (
            self.search.gaps[-1] in tried
            and self.shortest == self.full_load_gap
            and not (self.search.best and self.goal.target is not None)
        ):
            yield (
                f"The labeller cannot keep up with gaps under {shortest}, so none was tried. More "
                "workers or hours would allow them."
            )
        elif choice.gap == self.search.gaps[-1] and self.constant.unit != "rounds":
            yield f"The gap is the shortest allowed, {shortest}. A shorter one may do better."
