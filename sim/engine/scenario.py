"""The description of a run."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, Literal

import simpy
from simpy.events import ProcessGenerator

from sim import losses
from sim.conveniences import Replicable
from sim.costs import CostModel
from sim.engine.adversary import MAX_SEGMENTS, too_many_segments
from sim.engine.garbage import with_room_for
from sim.engine.labeller import Labeller
from sim.engine.query_times import MAX_QUERIES, too_many_queries
from sim.engine.randomness import Delay, Seed, chosen_seed, constant_delay
from sim.engine.setup import Setup
from sim.engine.simulation import Simulation
from sim.engine.view import View
from sim.errors import InputError, name_of, unknown
from sim.protocols import Adaptive, Learner, Schedule, Sharing, Watching
from sim.results.run import Run
from sim.schedules import Budget
from sim.streams.fleet import Fleet
from sim.streams.stream import Adversary, Stream
from sim.units import Duration, duration, whole_number

_SCHEDULE_METHODS = "times", "next_query", "watch", "schedules"


@dataclass(frozen=True, eq=False)
class Scenario(Replicable):
    """A stream, a learner and a schedule. Running it changes neither it nor its parts.

    Parameters
    ----------
    stream
        A stream, an adversary that draws one for each seed, or a fleet of either.
    learner
        What turns snapshots into predictors: one of `sim.learners`, or your own `Learner`.
    schedule
        When to query. A learner that is also a schedule needs none.
    horizon
        Where the run ends. By default, where the stream does.
    label_delay
        How long an answer travels.
    cost
        How long the learner computes for an update.
    latency
        How long a new predictor travels.
    when_busy
        What becomes of answers that arrive while the learner computes.
    loss
        By default "zero-one", or "absolute" for a regressor or a log of measurements.
    setting
        "update-and-deploy", or "blind", in which predictors never see the instance.
    processor
        Makes the resource that the learner computes on.
    priority
        Of the learner's requests for the processor. As in SimPy, lower goes first.
    when_preempted
        Whether an update that loses the processor goes on later, or deploys nothing.
    labeller
        People who answer the queries in turn, before any ``label_delay``.
    shared_learner
        Whether one learner serves all of a fleet's streams, in place of a copy for each.
    processes
        Your own SimPy processes.
    unit
        The clock's unit, for display. "s" is shown as minutes, hours or days where they fit.
    bound
        A bound on the expected error, to show beside the measurement.

    >>> import sim
    >>> stream = sim.Stream([0, 10], None, ["A", "B"], horizon=20)
    >>> Scenario(stream, sim.learners.HoldLast(), sim.schedules.Periodic(10), latency=3).run().error
    6.0
    """

    stream: Stream | Adversary | Fleet
    learner: Learner
    schedule: Schedule | Adaptive | Watching | Sharing | Budget | None = None
    _: KW_ONLY
    horizon: Duration | None = None
    label_delay: Delay = 0.0
    cost: CostModel | Delay = 0.0
    latency: Delay = 0.0
    when_busy: Literal["batch", "queue", "drop"] = "batch"
    loss: str | losses.Loss | None = None
    setting: Literal["update-and-deploy", "blind"] = "update-and-deploy"
    processor: Callable[[simpy.Environment], simpy.Resource] | None = None
    priority: int = 0
    when_preempted: Literal["resume", "abandon"] = "resume"
    labeller: Labeller | None = None
    shared_learner: bool = False
    processes: Sequence[Callable[[simpy.Environment, View], ProcessGenerator]] = ()
    unit: str | None = None
    bound: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.stream, Fleet):
            _require(self.stream, "stream", "a sim.Stream, an adversary or a sim.Fleet", "chunks")
        _require(self.learner, "learner", "a learner", "start")
        _require(self.learner, "learner", "a learner", "update")
        self._check_schedule()
        for source in self.sources.values():
            self._check_source(source)
        self._check_horizon()
        if self.labeller is not None and not isinstance(self.labeller, Labeller):
            raise InputError(f"labeller must be a sim.Labeller, not {name_of(self.labeller)}.")
        constant_delay(self.label_delay, "label_delay")
        constant_delay(self.latency, "latency")
        if not hasattr(self.cost, "charge"):
            constant_delay(self.cost, "cost")
        if self.loss is not None:
            losses.resolve(self.loss)
        if self.when_busy not in (policies := ("batch", "queue", "drop")):
            raise unknown("when_busy policy", self.when_busy, policies)
        if self.when_preempted not in (choices := ("resume", "abandon")):
            raise unknown("when_preempted policy", self.when_preempted, choices)
        if not isinstance(self.priority, Real):
            raise InputError(f"The priority must be a number, not {self.priority!r}.")
        if self.setting not in (settings := ("update-and-deploy", "blind")):
            raise unknown("setting", self.setting, settings)
        if self.processor is not None and not callable(self.processor):
            raise InputError(
                "processor must make a resource: pass simpy.Resource, say. To share one that you "
                "have, use scenario.attach(env, processor=resource)."
            )
        if not isinstance(self.processes, Sequence) or not all(map(callable, self.processes)):
            raise InputError("processes must be a list of functions of (env, view).")

    def run(
        self,
        seed: int | None = None,
        *,
        replicate: int = 0,
        record: bool = True,
        stepwise: bool = False,
    ) -> Run:
        """Simulate once, on a new environment.

        ``replicate=k`` is run k of a study, and ``record=False`` keeps no tables. With
        ``stepwise=True`` every step is a SimPy event, and the result is the same.
        """
        play = partial(Simulation.played, Setup(self, stepwise), _seed(seed, replicate), record)
        return with_room_for(len(self.sources), lambda: play().result())

    def attach(
        self,
        env: simpy.Environment,
        seed: int | None = None,
        *,
        processor: simpy.Resource | None = None,
        priority: int | None = None,
        when_preempted: Literal["resume", "abandon"] | None = None,
        replicate: int = 0,
        record: bool = True,
        stepwise: bool = False,
    ) -> View:
        """Start the three actors on your own environment. The run's time 0 is ``env.now``.

        ``processor`` is a resource of that environment. It, ``priority`` and ``when_preempted``
        take the place of the scenario's own. The rest are as for `run`.

        >>> import sim
        >>> stream = sim.Stream([0, 10], None, ["A", "B"], horizon=20)
        >>> scenario = Scenario(stream, sim.learners.HoldLast(), sim.schedules.Periodic(10), cost=3)
        >>> env = simpy.Environment()
        >>> cpu = simpy.Resource(env)
        >>> views = [scenario.attach(env, processor=cpu) for _ in range(2)]
        >>> env.run()
        >>> [view.result().error for view in views]
        [6.0, 12.0]
        """
        if not isinstance(env, simpy.Environment):
            raise InputError(f"attach needs a simpy.Environment first, not {name_of(env)}.")
        changes: dict[str, Any] = {"priority": priority, "when_preempted": when_preempted}
        if processor is not None:
            changes["processor"] = processor if callable(processor) else lambda _: processor
        changes = {name: value for name, value in changes.items() if value is not None}
        setup = Setup(replace(self, **changes) if changes else self, stepwise, attached=True)
        simulation = Simulation(env, setup, _seed(seed, replicate), record)
        return View(simulation, simulation.sites, len(self.processes))

    @property
    def sources(self) -> Mapping[Any, Any]:
        """The streams or adversaries by name. A lone one has the name ``None``."""
        return self.stream if isinstance(self.stream, Fleet) else {None: self.stream}

    @property
    def end(self) -> float | None:
        """The horizon as a number, if it is known before the run."""
        if self.horizon is not None:
            return duration(self.horizon, "The horizon", positive=True)
        return self.stream.horizon if isinstance(self.stream, Stream | Fleet) else None

    @property
    def loss_function(self) -> losses.Loss:
        if self.loss is None and getattr(self.learner, "regression", False):
            labels = (getattr(source, "y", None) for source in self.sources.values())
            if all(y is not None and y.dtype.kind in "biuf" for y in labels):
                return losses.absolute  # a regressor hardly ever hits a label exactly
        return losses.resolve(self.loss or getattr(self.stream, "default_loss", "zero-one"))

    def _check_schedule(self) -> None:
        if self.schedule is not None:
            inner = self.schedule.schedule if isinstance(self.schedule, Budget) else self.schedule
            _require(inner, "schedule", "a schedule from sim.schedules", *_SCHEDULE_METHODS)
            if hasattr(inner, "schedules") and not isinstance(self.stream, Fleet):
                raise InputError(f"{name_of(inner)} shares labels among streams: give a sim.Fleet.")
            if hasattr(inner, "check_streams"):
                inner.check_streams(self.sources.values())
        elif not (hasattr(self.learner, "next_query") or hasattr(self.learner, "times")):
            raise InputError(
                f"{name_of(self.learner)} does not choose its own query times, so give the "
                "Scenario a schedule. For no queries at all, use sim.schedules.At([])."
            )

    def _check_source(self, source: Any) -> None:
        if isinstance(history := getattr(self.learner, "history", None), Stream):
            from sim.streams.logs import check_history

            check_history(source, history)
        if hasattr(source, "check_question"):
            source.check_question(self.learner, self.schedule)
        if isinstance(source, Stream) and source.starts.item(0) != 0:
            raise InputError(
                f"The clock starts at 0, but the stream starts at {source.starts[0]}. Subtract "
                "that from its times."
            )
        if (end := self.end) is None:
            if getattr(source, "endless", False) or self.shared_learner:
                cause = "shares a learner" if self.shared_learner else "never ends"
                raise InputError(f"{name_of(source)} {cause}, so give the Scenario a horizon.")
        elif (segments := end / getattr(source, "mean_length", math.inf)) > MAX_SEGMENTS:
            raise too_many_segments(segments)
        elif self.shared_learner and getattr(source, "horizon", end) < end:
            raise InputError(
                "Streams that share a learner must end together. Give the Scenario a horizon of "
                f"at most {source.horizon}."
            )

    def _check_horizon(self) -> None:
        if (end := self.end) is None:
            return
        last = self.stream.horizon if isinstance(self.stream, Stream | Fleet) else None
        if last is not None and end > last:
            raise InputError(f"The horizon, {end}, is after the stream's end, {last}.")
        for gap in getattr(self.schedule, "mean_gap", None), getattr(self.learner, "every", None):
            count = 0 if gap is None else end / duration(gap, "every", positive=True)
            count *= len(self.sources)
            if count > MAX_QUERIES:
                raise too_many_queries(count)


def _require(part: Any, field: str, kind: str, *methods: str) -> None:
    if isinstance(part, type):
        raise InputError(f"{field} is the class {part.__name__}. Make one: {part.__name__}(...).")
    if not any(callable(getattr(part, method, None)) for method in methods):
        raise InputError(
            f"{field} must be {kind}, with a method {' or '.join(methods)}; got {name_of(part)}."
        )


def _seed(seed: int | None, replicate: int) -> Seed:
    return Seed(chosen_seed(seed), whole_number(replicate, "The replicate"))
