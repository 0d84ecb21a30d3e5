"""The description of a run."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from typing import Any, Literal

import simpy
from simpy.events import ProcessGenerator

from sim import losses
from sim.conveniences import Replicable
from sim.costs import CostModel
from sim.engine.adversary import MAX_SEGMENTS, too_many_segments
from sim.engine.query_times import MAX_QUERIES, too_many_queries
from sim.engine.randomness import Delay, Seed, chosen_seed, constant_delay
from sim.engine.setup import Setup
from sim.engine.site import Site
from sim.engine.view import View
from sim.errors import InputError, name_of, unknown
from sim.protocols import Adaptive, Learner, Schedule
from sim.results.run import Run
from sim.schedules import Budget
from sim.streams.stream import Adversary, Stream
from sim.units import Duration, duration, whole_number


@dataclass(frozen=True, eq=False)
class Scenario(Replicable):
    """A stream, a learner and a schedule. Running it changes neither it nor its parts.

    >>> import sim
    >>> stream = sim.Stream([0, 10], None, ["A", "B"], horizon=20)
    >>> Scenario(stream, sim.learners.HoldLast(), sim.schedules.Periodic(10), latency=3).run().error
    6.0
    """

    stream: Stream | Adversary
    """A stream, or an adversary that draws one for each seed."""
    learner: Learner
    schedule: Schedule | Adaptive | Budget | None = None
    """When to query. A learner that is also a schedule needs none."""
    _: KW_ONLY
    horizon: Duration | None = None
    """Where the run ends. By default, where the stream does."""
    label_delay: Delay = 0.0
    """How long an answer travels."""
    cost: CostModel | Delay = 0.0
    """How long the learner computes for an update."""
    latency: Delay = 0.0
    """How long a new predictor travels."""
    when_busy: Literal["batch", "queue", "drop"] = "batch"
    """What becomes of answers that arrive while the learner computes."""
    loss: str | losses.Loss | None = None
    """By default "zero-one", or "absolute" for a log whose labels are measurements."""
    setting: Literal["update-and-deploy", "blind"] = "update-and-deploy"
    processor: Callable[[simpy.Environment], simpy.Resource] | None = None
    """Makes the resource that the learner computes on."""
    priority: int = 0
    """Of the learner's requests for the processor. As in SimPy, lower goes first."""
    when_preempted: Literal["resume", "abandon"] = "resume"
    """Whether an update that loses the processor goes on later, or deploys nothing."""
    processes: Sequence[Callable[[simpy.Environment, View], ProcessGenerator]] = ()
    """Your own SimPy processes."""
    unit: str | None = None
    """The clock's unit, for display. "s" is shown as minutes, hours or days where they fit."""
    bound: float | None = None
    """A bound on the expected error, to show beside the measurement."""

    def __post_init__(self) -> None:
        _require(self.stream, "stream", "a sim.Stream or an adversary", "chunks")
        _require(self.learner, "learner", "a learner", "start")
        _require(self.learner, "learner", "a learner", "update")
        self._check_schedule()
        self._check_horizon()
        if isinstance(history := getattr(self.learner, "history", None), Stream):
            from sim.streams.logs import check_history

            check_history(self.stream, history)
        if hasattr(self.stream, "check_question"):
            self.stream.check_question(self.learner, self.schedule)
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
        return Site.played(Setup(self, stepwise), _seed(seed, replicate), record).result()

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
        setup = Setup(replace(self, **changes) if changes else self, stepwise)
        return View(Site(env, setup, _seed(seed, replicate), record), len(self.processes))

    @property
    def end(self) -> float | None:
        """The horizon as a number, if it is known before the run."""
        if self.horizon is not None:
            return duration(self.horizon, "The horizon", positive=True)
        return self.stream.horizon if isinstance(self.stream, Stream) else None

    @property
    def loss_function(self) -> losses.Loss:
        return losses.resolve(self.loss or getattr(self.stream, "default_loss", "zero-one"))

    def _check_schedule(self) -> None:
        if self.schedule is not None:
            inner = self.schedule.schedule if isinstance(self.schedule, Budget) else self.schedule
            _require(inner, "schedule", "a schedule from sim.schedules", "times", "next_query")
        elif not (hasattr(self.learner, "next_query") or hasattr(self.learner, "times")):
            raise InputError(
                f"{name_of(self.learner)} does not choose its own query times, so give the "
                "Scenario a schedule. For no queries at all, use sim.schedules.At([])."
            )

    def _check_horizon(self) -> None:
        stream, end = self.stream, self.end
        if end is None:
            if getattr(stream, "endless", False):
                raise InputError(f"{name_of(stream)} never ends, so give the Scenario a horizon.")
            return
        if isinstance(stream, Stream) and stream.starts[0] != 0:
            raise InputError(
                f"The clock starts at 0, but the stream starts at {stream.starts[0]}. Subtract "
                "that from its times."
            )
        if isinstance(stream, Stream) and end > stream.horizon:
            raise InputError(f"The horizon, {end}, is after the stream's end, {stream.horizon}.")
        if (segments := end / getattr(stream, "mean_length", math.inf)) > MAX_SEGMENTS:
            raise too_many_segments(segments)
        for gap in getattr(self.schedule, "mean_gap", None), getattr(self.learner, "every", None):
            count = 0 if gap is None else end / duration(gap, "every", positive=True)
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
