"""The search for the oblivious stream on which a learner and schedule do worst."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, cast

import numpy as np

from sim.arrays import Array, Floats, Ints, column
from sim.concepts import Concepts
from sim.engine import Scenario
from sim.engine.randomness import chosen_seed
from sim.errors import InputError, name_of
from sim.experiments.paper.dodging import REHEARSAL_SEED, trap
from sim.experiments.paper.learner_model import QueryModel
from sim.experiments.paper.learner_states import DRAWS, StateExplorer
from sim.protocols import Learner
from sim.results.run import Run
from sim.results.study import Study
from sim.schedules import Budget
from sim.streams import Stream
from sim.units import Duration, duration, whole_number

MOST_LABELS = 400
"""The most entries in the class's table, since the search tries each in every learner state."""
MOST_QUERIES = 500
CELLS_PER_QUERY = 10
RESTARTS = 12


@dataclass(frozen=True)
class WorstStream:
    """The worst stream that was found, and how it fared on seeds that the search never saw.

    Attributes
    ----------
    scenario
        The learner and schedule, on that stream.
    study
        Its mean is an unbiased estimate for this stream, so the true worst case is no lower.

    >>> import sim
    >>> learner = sim.learners.UniformSampler(sim.concepts.Thresholds(1), delta=1)
    >>> found = sim.experiments.worst_stream(learner, horizon=2, replicates=50, seed=1)
    >>> found.study.mean < 1
    True
    """

    scenario: Scenario
    study: Study

    @property
    def stream(self) -> Stream:
        assert isinstance(self.scenario.stream, Stream)
        return self.scenario.stream


def worst_stream(
    learner: Learner,
    schedule: Any = None,
    *,
    horizon: Duration,
    concepts: Concepts | None = None,
    replicates: int = 10_000,
    rehearsals: int = 2000,
    seed: int | None = None,
    **options: Any,
) -> WorstStream:
    """Search the streams that some concept fits for the largest expected error.

    The search learns the query times from rehearsals, and the learner's states from its predictions
    after chosen snapshots. It plans on that model, dodges the queries if their times never vary,
    and judges the winner on fresh seeds.

    Parameters
    ----------
    learner, schedule, horizon, options
        As for `Scenario`.
    concepts
        By default, the learner's class.
    rehearsals, replicates, seed
        The runs to learn from, the runs to judge by, and their seed.

    >>> import sim
    >>> learner = sim.learners.SOA(sim.concepts.Table([[0, 0], [0, 1]]))
    >>> found = worst_stream(learner, sim.schedules.Periodic(1), horizon=10, replicates=2)
    >>> round(found.study.mean, 9)
    10.0
    """
    seed, end = chosen_seed(seed), duration(horizon, "The horizon", positive=True)
    replicates = whole_number(replicates, "replicates", least=1)
    rehearsals = whole_number(rehearsals, "rehearsals", least=1)
    concepts = _checked(concepts or getattr(learner, "concepts", None), learner)
    x, targets = column(concepts.instances), concepts.rows
    rng = np.random.default_rng(seed)

    def rehearse(stream: Stream, count: int) -> Iterator[Run]:
        scenario = Scenario(stream, learner, schedule, **options)
        return (scenario.run(REHEARSAL_SEED + seed, replicate=k) for k in range(count))

    calm = Stream([0], x[:1], targets[0, :1], end)
    capped = Budget(schedule or cast(Any, learner), MOST_QUERIES + 1)
    trial = Scenario(calm, learner, capped, **options).run(REHEARSAL_SEED + seed, record=False)
    if trial.query_count > MOST_QUERIES:
        raise InputError(
            f"The search can plan around {MOST_QUERIES} queries a run, and a horizon of {end:g} "
            "holds more. Use a shorter horizon."
        )
    times = _query_times(rehearse(calm, rehearsals))
    gap = end / max(sum(map(len, times)) / len(times), 1)
    cells = round(CELLS_PER_QUERY * end / gap)
    edges = np.append(np.arange(cells) * end / cells, end)

    def random_plan() -> Ints:
        return rng.choice(len(x), cells, p=rng.dirichlet(np.ones(len(x))))

    def stream_of(plan: Ints, target: Array) -> Stream:
        changes = np.append(True, plan[1:] != plan[:-1])
        return Stream(edges[:-1][changes], x[plan[changes]], target[plan[changes]], end)

    varied = stream_of(np.arange(cells) % len(x), targets[0])
    lag = round(_mean_lag(rehearse(varied, DRAWS)) * cells / end)
    model = QueryModel([edges.searchsorted(path, "right") - 1 for path in times], cells, lag)
    explorer = StateExplorer(learner, x, gap, REHEARSAL_SEED + seed, options)
    automata = [explorer.automaton(target) for target in targets]
    best = int(np.argmax([model.climb(automaton, random_plan())[0] for automaton in automata]))
    tries = [model.climb(automata[best], random_plan()) for _ in range(RESTARTS)]
    stream = stream_of(max(tries, key=lambda tried: tried[0])[1], targets[best])

    if len(times) == 1:
        instances, fitting = x.tolist(), targets[targets[:, 0] == targets[0, 0]].tolist()
        hidden = dict.fromkeys((at, y) for row in fitting for at, y in enumerate(row))
        shown = instances[0], fitting[0][0]
        traps = [trap(times[0], 0, end, shown, (instances[at], y)) for at, y in hidden]
        stream = max(stream, *traps, key=lambda s: sum(run.error for run in rehearse(s, DRAWS)))
    winner = Scenario(stream, learner, schedule, **options)
    return WorstStream(winner, winner.replicate(replicates, seed=seed))


def _query_times(runs: Iterator[Run]) -> list[Floats]:
    """Return the query times of each run, or of one if the first few are all the same."""
    times = (run.recording.queries["time"] for run in runs)
    few = list(islice(times, DRAWS))
    if all(np.array_equal(few[0], each) for each in few):
        return few[:1]
    return [*few, *times]


def _mean_lag(runs: Iterator[Run]) -> float:
    """Return the mean time from a snapshot until the predictor made from it is live."""
    deployments = (run.recording.deployments for run in runs)
    lags = np.concatenate([each["time"] - each["snapshot_time"] for each in deployments])
    return float(np.nanmean(lags)) if np.isfinite(lags).any() else 0.0


def _checked(concepts: object, learner: Learner) -> Concepts:
    if not isinstance(concepts, Concepts):
        raise InputError(
            f"{name_of(learner)} has no concept class, so say which streams are allowed: pass "
            "concepts=sim.concepts.Table(rows)."
        )
    if concepts.size * concepts.domain.size > MOST_LABELS:
        raise InputError(
            f"{concepts!r} is too large to search: concepts times instances is at most "
            f"{MOST_LABELS}. Pass a part of it as concepts=sim.concepts.Table(rows, instances)."
        )
    return concepts
