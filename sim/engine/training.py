"""The learner's computing: one update at a time, each charged in simulated time."""

import itertools
import math
from collections import deque
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any

import simpy
from simpy.resources.resource import Request

from sim.arrays import block_sizes
from sim.costs import CostModel
from sim.engine.deploying import Deployer
from sim.engine.randomness import Seed, Source
from sim.engine.setup import Setup
from sim.errors import InputError, blame, name_of
from sim.protocols import Snapshot, Update
from sim.results.recording import Recording
from sim.units import duration, multiples


class Trainer:
    def __init__(
        self,
        setup: Setup,
        seed: Seed,
        learner: Any,
        deployer: Deployer,
        feature_names: tuple[str, ...] | None,
        recording: Recording | None,
    ) -> None:
        self.learner, self.deployer, self._recording = learner, deployer, recording
        try:
            if feature_names is not None and hasattr(learner, "name_features"):
                learner.name_features(feature_names)
            initial = learner.start(
                seed.generator(Source.LEARNER) if setup.needs_generator else None
            )
        except Exception as error:
            blame(error, "learner", learner, 0.0)
            raise
        if initial is not None:
            deployer.post(deployer.pack(initial), 0.0, -1)

        self._cost, self._cost_model = setup.cost.of(seed), setup.cost_model
        self._when_busy = setup.scenario.when_busy
        self.processor: simpy.Resource | None = None
        self.on_grant: Callable[[simpy.Event], None]
        self._request: Request | None = None
        self._inbox: deque[tuple[int, Snapshot]] = deque()
        self._update: Update | None = None  # whose result is known, and whose cost is being paid
        self._parcel: Any = None
        self._cause = self._remaining = 0.0
        self._ready: float | None = None  # since when there has been work to do
        self._started = 0.0
        self._newest_query, self._newest_time = 0, math.nan
        self._stretches: list[float] = []
        self.dropped = 0
        self.work_ends = math.inf

        every = getattr(learner, "every", None)
        self._ticks = None if every is None else _ticks(duration(every, "every", positive=True))
        self.next_tick = math.inf if self._ticks is None else next(self._ticks)
        self._tick_owed = False
        self.instant = setup.free and every is None
        """Whether every answer is learnt from alone, at once and in no time."""

    def receive(self, query: int, snapshot: Snapshot, now: float) -> None:
        if self.instant:
            taken = snapshot.time
            if not taken <= self._newest_time:
                self._newest_time = taken
            predictor, _, note = self._learn([snapshot], now)
            if predictor is not None:
                parcel = self.deployer.pack(predictor)
                self.deployer.send(parcel, note, now, query, taken, self._newest_time)
        elif self._ticks is None and self._ready is not None and self._when_busy == "drop":
            self.dropped += 1
        else:
            self._inbox.append((query, snapshot))
            if self._ready is None:
                self.work(now)

    def tick(self, now: float) -> None:
        assert self._ticks is not None
        self.next_tick, self._tick_owed = next(self._ticks), True
        self.work(now)

    def work(self, now: float) -> None:
        """End the work that is due, and start what can be started."""
        while True:
            if self.work_ends <= now:
                self._finish(now)
            if self._ready is None:
                # A missed tick waits for one that is due now, so that the two merge.
                timed = self._tick_owed and self.next_tick > now
                if not (self._inbox if self._ticks is None else timed):
                    return
                self._ready = now
            if self.work_ends < math.inf or (
                self.processor is not None and not self._holds(self.processor)
            ):
                return
            if self._update is None:
                self._start_update(now)
            self._started, self.work_ends = now, now + self._remaining

    def preempted(self, now: float) -> None:
        """Another job has taken the processor. The rest of the update waits for it."""
        if self._update and self.work_ends < math.inf:
            self._remaining = self.work_ends - now
            self._close_stretch(now, operations=0)
            self._ready = now
        self._request = None

    def close(self, horizon: float) -> float:
        """Cut off unfinished work at the horizon, and return the time spent computing."""
        if self._ready is not None:
            if self.work_ends == math.inf:
                self._started = horizon
            self._close_stretch(horizon, self._update.operations if self._update else 0)
        return math.fsum(self._stretches)

    def _holds(self, processor: simpy.Resource) -> bool:
        if self._request is None:
            self._request = processor.request()
            if not self._request.triggered:
                self._request.callbacks.append(self.on_grant)
        return self._request.triggered

    def _start_update(self, now: float) -> None:
        inbox, cause, self._tick_owed = self._inbox, now, False
        if len(inbox) == 1 or (self._ticks is None and self._when_busy == "queue"):
            newest: Any = inbox.popleft()
            snapshots = [newest[1]]
        else:
            newest, snapshots = max(inbox, default=None), [snapshot for _, snapshot in inbox]
            inbox.clear()
        if newest:
            self._newest_query, taken = newest[0], newest[1].time
            cause = taken if self._ticks is None else now
            if not taken <= self._newest_time:
                self._newest_time = taken
        if self._cost_model is None:
            update, cost = self._learn(snapshots, now), self._cost(self._newest_query)
        else:
            update, cost = self._learn_and_charge(self._cost_model, snapshots, now)
        self._update, self._cause, self._remaining = update, cause, cost
        if update.predictor is not None:
            self._parcel = self.deployer.pack(update.predictor)

    def _learn(self, snapshots: list[Snapshot], now: float) -> Update:
        try:
            update: Any = self.learner.update(snapshots, now)
        except Exception as error:
            blame(error, "learner", self.learner, now)
            raise
        if not isinstance(update, Update):
            raise self.no_update(update, now)
        return update

    def no_update(self, returned: Any, now: float) -> InputError:
        return InputError(
            f"{name_of(self.learner)}.update returned {returned!r} at time {now:.12g}. Return "
            "sim.Update(predictor), or sim.Update() to keep the live one."
        )

    def _learn_and_charge(
        self, model: CostModel, snapshots: list[Snapshot], now: float
    ) -> tuple[Update, float]:
        began = perf_counter()
        update = self._learn(snapshots, now)
        elapsed = perf_counter() - began
        try:
            return update, duration(model.charge(update.operations, elapsed), "An update's cost")
        except Exception as error:
            blame(error, "cost model", model, now)
            raise

    def _finish(self, now: float) -> None:
        update, self._update = self._update, None
        assert update is not None
        self._close_stretch(now, update.operations)
        if self.processor is not None and self._request is not None:
            self.processor.release(self._request)
        self._ready = self._request = None
        if update.predictor is not None:
            query, newest = self._newest_query, self._newest_time
            self.deployer.send(self._parcel, update.note, now, query, self._cause, newest)

    def _close_stretch(self, now: float, operations: int) -> None:
        self._stretches.append(now - self._started)
        self.work_ends = math.inf
        if self._recording and self._ready != now:
            self._recording.work_buffer.add_row((self._ready, self._started, now, operations))


def _ticks(every: float) -> Iterator[float]:
    sizes, firsts = itertools.tee(block_sizes())
    for size, first in zip(sizes, itertools.accumulate(firsts, initial=1), strict=False):
        yield from multiples(every, first, size).tolist()
