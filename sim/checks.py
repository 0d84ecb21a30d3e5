"""Tells a user which promise their learner, schedule, stream or predictor breaks."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from sim import learners, schedules
from sim.arrays import Array, column, flat_column, is_none
from sim.engine import Scenario
from sim.engine.copying import Copier
from sim.engine.randomness import Seed, Source
from sim.engine.setup import offers
from sim.errors import BrokenPromiseError, InputError, name_of
from sim.protocols import Predictor, Rule, Snapshot, Timeline, Update
from sim.results.fleet import FleetRun
from sim.results.run import Run
from sim.streams import Adversary, Fleet, Stream

QUERIES = 200
PROBES = 64
NEVER_CHANGES = "a predictor never changes after it is deployed"
USE_THE_GENERATOR = (
    "Draw only from the generator that you are given, and keep no state in globals or the class."
)


def check(part: Any, stream: Adversary | Fleet | None = None) -> list[str]:
    """Return the promises that a part keeps, or raise `BrokenPromiseError` on one it breaks.

    Parameters
    ----------
    part
        A learner, schedule, watcher, sharing rule, adversary, fleet, predictor or whole scenario.
    stream
        What to try it on. By default, one with the instances 0 and 1 and the labels 0 and 1. A
        sharing rule gets a fleet of three such streams, named 0, 1 and 2.

    >>> from sim import schedules
    >>> check(schedules.Poisson(2))
    ['it runs on the engine', 'the same seed gives the same result']
    """
    scenario = _scenario_for(part, stream)
    kept = []
    for promise, test in _promises(part):
        try:
            fault = test(scenario)
        except BrokenPromiseError as error:
            raise _broken(part, NEVER_CHANGES, str(error)) from error
        except Exception as error:
            fault = " ".join([f"{type(error).__name__}: {error}", *getattr(error, "__notes__", ())])
            if stream is None and not isinstance(part, Scenario):
                fault += " (If it needs other instances or labels, use sim.check(part, stream).)"
            raise _broken(part, promise, fault) from error
        if fault:
            raise _broken(part, promise, fault)
        kept.append(promise)
    return kept


def _broken(part: Any, promise: str, fault: str) -> BrokenPromiseError:
    return BrokenPromiseError(f"{name_of(part)} breaks the promise that {promise}: {fault}")


def _promises(part: Any) -> Iterator[tuple[str, Callable[[Scenario], str | None]]]:
    yield "it runs on the engine", _runs
    yield "the same seed gives the same result", _repeats
    if isinstance(part, Scenario) or hasattr(part, "update") or _is_predictor(part):
        yield "a prediction depends on its own instance alone", _rowwise
        yield NEVER_CHANGES, _frozen
        yield "its fast paths give the result of update", _fast_paths


def _is_predictor(part: Any) -> bool:
    return callable(part) or isinstance(part, Timeline)


def _scenario_for(part: Any, stream: Adversary | Fleet | None) -> Scenario:
    if isinstance(part, Scenario):
        return part
    if isinstance(part, type):
        raise InputError(f"Check an object, not a class: sim.check({part.__name__}(...)).")
    is_source = hasattr(part, "chunks") or isinstance(part, Fleet)
    source = part if is_source else stream or _plain_stream(part)
    shares = hasattr(getattr(part, "schedule", part), "schedules")
    if shares and not isinstance(source, Fleet):
        source = Fleet(dict.fromkeys(range(3), source))
    horizon = _early_horizon(source)
    often: Any = schedules.Poisson(QUERIES / horizon)
    own_times = hasattr(part, "times") or hasattr(part, "next_query")
    learner: Any = learners.HoldLast()
    if hasattr(part, "update"):
        learner, often = part, None if own_times else often
    elif own_times or shares or hasattr(part, "watch") or isinstance(part, schedules.Budget):
        often = schedules.Budget(part, 1000 * QUERIES)
    elif _is_predictor(part):
        learner = _Deploys(part)
    elif not is_source:
        raise InputError(
            f"{name_of(part)} is no learner, schedule, watcher, sharing rule, adversary or "
            "predictor: it has no method update, times, next_query, watch, schedules or chunks."
        )
    return Scenario(source, learner, often, horizon=horizon)


def _plain_stream(part: Any) -> Stream:
    """Labels equal instances and later flip, unless the learner's class rules that out."""
    x = np.random.default_rng(0).integers(2, size=100)
    every = getattr(part, "every", None)
    length = every / 4 if isinstance(every, int | float) else 1.0
    drifting = Stream(length * np.arange(100), x, x ^ (np.arange(100) >= 50), length * 100)
    if hasattr(part, "update"):
        try:
            Scenario(drifting, part, schedules.At(drifting.starts)).run(0)
        except Exception:  # whatever else is wrong comes up again in the checks
            return drifting.until(length * 50)
    return drifting


def _early_horizon(source: Adversary | Fleet) -> float:
    """Return a horizon that takes in the joins of the first few chunks."""
    if isinstance(source, Fleet):
        return max(map(_early_horizon, source.values()))
    if isinstance(source, Stream):
        return source.horizon
    ends = [1.0]
    with suppress(Exception):  # the engine will say what is wrong, and say it better
        chunks = _copy(source).chunks(Seed(0, 0).generator(Source.ADVERSARY))
        ends += (chunk.horizon for chunk in itertools.islice(chunks, 3))
    return ends[-1]


@dataclasses.dataclass
class _Deploys:
    predictor: Predictor

    def start(self, rng: np.random.Generator) -> Predictor:
        return self.predictor

    def update(self, snapshots: Any, now: float) -> Update:
        return Update()


class _WithoutFastPaths:
    def __init__(self, learner: Any) -> None:
        self._learner = learner

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._learner, name)


def _runs(scenario: Scenario) -> None:
    scenario.run(0)


def _repeats(scenario: Scenario) -> str | None:
    first = scenario.run(0)
    for _ in range(8 * first.repeatable):  # one unseeded coin can fall the same way twice
        if difference := _difference(first, scenario.run(0)):
            return (
                f"two runs differ in their {difference} (unseeded randomness?). {USE_THE_GENERATOR}"
            )
    return None


def _fast_paths(scenario: Scenario) -> str | None:
    free = dataclasses.replace(scenario, cost=0.0, processor=None, processes=())
    plain = dataclasses.replace(free, learner=_WithoutFastPaths(scenario.learner))
    if difference := _difference(free.run(0), plain.run(0)):
        return f"the {difference} differ without its fast paths."
    for lesson in _lessons(scenario):  # a short run may never get to skip
        if lesson.rules and not lesson.informative:
            return f"update deployed at time {lesson.time:.6g}, where informative was False."
    return None


def _difference(one: Run, other: Run) -> str | None:
    tables = {"queries": "time", "pieces": "start truth prediction", "deployments": "time"}
    pairs = zip(_runs_in(one), _runs_in(other), strict=True)
    for pair, (table, names) in itertools.product(pairs, tables.items()):
        ours, theirs = (getattr(run.recording, table) for run in pair)
        if not all(np.array_equal(ours[name], theirs[name]) for name in names.split()):
            return "truth or predictions" if table == "pieces" else table
    return None


def _runs_in(run: Run) -> list[Run]:
    return list(run.runs.values()) if isinstance(run, FleetRun) else [run]


def _rowwise(scenario: Scenario) -> str | None:
    for time, x, rules, _ in itertools.islice(_lessons(scenario), PROBES):
        for rule in rules:
            alone = [_predict(rule, x[row : row + 1]).tolist()[0] for row in range(len(x))]
            if _predict(rule, x).tolist() != alone:
                return f"at time {time:.6g} it labels a batch and its single rows differently."
            if confidence := getattr(rule, "confidence", None):
                alone = [confidence(x[row : row + 1])[0] for row in range(len(x))]
                if not np.allclose(confidence(x), alone):
                    return f"at time {time:.6g} its confidence in a row depends on the other rows."
    return None


def _frozen(scenario: Scenario) -> str | None:
    if offers(scenario.learner, "learns_in_place"):  # the engine copies it where it must
        return None
    deployed: list[tuple[float, Rule, Array]] = []
    for time, x, rules, _ in _lessons(scenario):
        for since, rule, before in deployed[:4] + deployed[4:][-4:]:
            if not np.array_equal(_predict(rule, x), before):
                return (
                    f"the predictor from time {since:.6g} changed with the update at {time:.6g}. "
                    "Build it from a copy of the model, which the learner never touches again."
                )
        deployed += [(time, rule, _predict(rule, x)) for rule in rules]
    return None


class _Lesson(NamedTuple):
    time: float
    probes: Array
    rules: tuple[Rule, ...]
    informative: bool = True


def _lessons(scenario: Scenario) -> Iterator[_Lesson]:
    """Teach a copy of the learner one stream's snapshots; yield what it hands over, uncopied."""
    run, learner = _runs_in(scenario.run(0))[0], _copy(scenario.learner)
    name, source = next(iter(scenario.sources.items()))
    if name is not None and not scenario.shared_learner and hasattr(learner, "for_stream"):
        learner.for_stream(name)
    queries = run.recording.queries
    answered = np.flatnonzero(~is_none(queries["y"]))
    x = next(_copy(source).chunks(np.random.default_rng(0))).x[:PROBES]
    if run.feature_names and hasattr(learner, "name_features"):
        learner.name_features(run.feature_names)
    yield _Lesson(0.0, x, _rules(learner.start(np.random.default_rng(0))))
    for row in answered[:QUERIES]:
        time, seen, y, loss = (values[row] for values in queries.values())
        snapshot = Snapshot(float(time), _native(seen), _native(y), float(loss))
        pair = column([snapshot.x]), flat_column([snapshot.y])
        informative = not offers(learner, "informative") or learner.informative(*pair)[0]
        predictor = (learner.update([snapshot], snapshot.time) or Update()).predictor
        yield _Lesson(snapshot.time, x, _rules(predictor), bool(informative))


def _copy(part: Any) -> Any:
    return Copier(part).for_run()[0]


def _native(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _rules(predictor: Predictor | None) -> tuple[Rule, ...]:
    if predictor is None:
        return ()
    return predictor.pieces[:4] if isinstance(predictor, Timeline) else (predictor,)


def _predict(rule: Rule, x: Array) -> Array:
    return flat_column(np.array(rule(x), dtype=object).tolist())
