"""The learner's computing: one update at a time, each charged in simulated time."""

from __future__ import annotations

import itertools
import math
from collections import deque
from collections.abc import Iterator, Sequence
from time import perf_counter
from typing import TYPE_CHECKING, Any

import simpy
from simpy.events import ProcessGenerator
from simpy.resources.resource import Request

from sim.arrays import block_sizes
from sim.engine.clock import Alarm, Clock, Turn
from sim.engine.deployer import Deployer, Handover
from sim.engine.randomness import Seed
from sim.engine.setup import Setup
from sim.errors import blame
from sim.protocols import Snapshot
from sim.results.recording import Recording
from sim.units import duration, multiples

if TYPE_CHECKING:
    from sim.engine.learner import LearnerActor


class Trainer:
    def __init__(
        self,
        clock: Clock,
        setup: Setup,
        seed: Seed,
        deployer: Deployer,
        processor: simpy.Resource | None,
        recordings: Sequence[Recording],
    ) -> None:
        self._clock, self._setup, self._alarm = clock, setup, Alarm(clock)
        self.deployer, self.processor, self._recordings = deployer, processor, recordings
        self._cost, self._timer = setup.cost.of(seed), setup.every
        self.starts_on_answers = self._timer is None and (setup.takes_time or setup.stepwise)
        """Whether an answer can start `work`, and so has to arrive on the true clock."""
        self.instant = self._timer is None and not self.starts_on_answers
        self.starting = False
        self.next_tick = math.inf
        self._inbox: deque[tuple[int, Snapshot, float]] = deque()
        self._request: Request | None = None
        self._ready: float | None = None  # since when there has been work to do
        self._started: float | None = None
        self._operations = self.dropped = 0
        self.compute_time = 0.0

    def receive(self, now: float, query: int, snapshot: Snapshot, row_ends: float) -> bool:
        """Take an answer, and say whether it has set `work` going."""
        if self.instant:  # there is nothing to wait for
            if (handover := self.deployer.update([snapshot], now)) is not None:
                self.deployer.deploy(handover, now, query, snapshot[0], row_ends)
        elif self._ready is not None and self._timer is None and self._setup.when_busy == "drop":
            self.dropped += 1
        else:
            self._inbox.append((query, snapshot, row_ends))
            if self._ready is None and self._timer is None and self._enough_answers():
                self.starting = True
                self._alarm.at(now, Turn.AT_ONCE)
        return self.starting

    def work(self, learners: Sequence[LearnerActor]) -> ProcessGenerator:
        """Wait for answers or the timer, compute for the update's cost, and deploy the result."""
        clock, deployer = self._clock, self.deployer
        timer = None if self._timer is None else _Timer(self._timer)
        query, taken, row_ends = 0, 0.0, 0.0
        while True:
            if timer:
                yield from self._wait_for_tick(timer, learners)
            while not (timer or self._enough_answers()):
                yield from _undisturbed(self._alarm)
            self._ready, self.starting = clock.now, False

            if self.processor is not None and (yield from self._take(self.processor)):
                _catch_up(learners, clock.now, Turn.TIMER)
            began, batch, stopwatch = clock.now, self._next_batch(), perf_counter()
            if batch:
                query, (taken, *_), row_ends = max(batch)
            if timer:
                timer.skip_to(math.nextafter(began, math.inf))
            handover = deployer.update([snapshot for _, snapshot, _ in batch], began)
            finished = yield from self._compute(self._charge(handover, query, stopwatch))

            self._ready = None
            self._release()
            if finished and handover is not None:
                deployer.deploy(handover, clock.now, query, began if timer else taken, row_ends)

    def _wait_for_tick(self, timer: _Timer, learners: Sequence[LearnerActor]) -> ProcessGenerator:
        """Ticks that were missed while busy merge into one, which is due at once."""
        now = self._clock.now
        missed = timer.skip_to(now)
        if missed and timer.tick > now:
            _catch_up(learners, now, Turn.WORK)
            return
        self.next_tick = tick = timer.tick
        while (yield from _undisturbed(self._alarm.at(tick, Turn.TIMER))) != (tick, Turn.TIMER):
            pass
        _catch_up(learners, tick, Turn.TIMER)
        self.next_tick = math.inf

    def _compute(self, cost: float) -> Any:
        """Hold the processor for ``cost``, and say whether the work was finished."""
        clock = self._clock
        while True:
            self._started = now = clock.now
            ends = now + cost
            while now < ends and self._holds_processor():
                yield from _undisturbed(self._alarm.at(ends, Turn.WORK))
                now = clock.now
            if now >= ends or self._setup.when_preempted == "abandon":
                self._close_stretch(now, self._operations)
                return now >= ends
            self._close_stretch(now, 0)
            self._ready, cost = now, ends - now
            yield from self._take(self.processor)

    def _take(self, processor: Any) -> Any:
        """Request the processor, and say whether that meant waiting."""
        ranked = isinstance(processor, simpy.PriorityResource)
        request = processor.request(self._setup.priority) if ranked else processor.request()
        self._request, waited = request, not request.triggered
        while not request.triggered:
            yield from _undisturbed(request)
        return waited

    def _holds_processor(self) -> bool:
        return self.processor is None or self._request in self.processor.users

    def _release(self) -> None:
        if self.processor is not None and self._request is not None:
            self._request.cancel()
            self.processor.release(self._request)
            self._request = None

    def _close_stretch(self, now: float, operations: int) -> None:
        started, self._started = now if self._started is None else self._started, None
        self.compute_time += now - started
        if self._ready != now:
            for recording in self._recordings:
                recording.work_buffer.add_row((self._ready, started, now, operations))

    def stop(self, horizon: float) -> None:
        """Cut off unfinished work, and leave the processor to others."""
        if self._ready is not None:
            self._close_stretch(horizon, self._operations)
        self._ready = None
        self._release()
        self._alarm.callbacks.clear()
        self.deployer.finish(horizon)

    def _enough_answers(self) -> bool:
        return len(self._inbox) >= getattr(self.deployer.learner, "answers_needed", 1)

    def _next_batch(self) -> list[tuple[int, Snapshot, float]]:
        count = len(self._inbox)
        if self._timer is None and self._setup.when_busy == "queue":
            count = getattr(self.deployer.learner, "answers_needed", 1)
        return [self._inbox.popleft() for _ in range(count)]

    def _charge(self, handover: Handover | None, query: int, stopwatch: float) -> float:
        """An update that reports no change is free."""
        self._operations = 0 if handover is None else handover[1]
        if handover is None:
            return 0.0
        if (model := self._setup.cost_model) is None:
            return self._cost(query)
        try:
            cost = model.charge(self._operations, perf_counter() - stopwatch)
            return duration(cost, "An update's cost")
        except Exception as error:
            blame(error, "cost model", model, self._clock.now)
            raise


class _Timer:
    def __init__(self, every: float) -> None:
        self._ticks = self._multiples(every)
        self.tick = next(self._ticks)

    def skip_to(self, time: float) -> bool:
        """Pass the ticks before ``time``, and say whether there were any."""
        passed = self.tick < time
        while self.tick < time:
            self.tick = next(self._ticks)
        return passed

    @staticmethod
    def _multiples(every: float) -> Iterator[float]:
        sizes, firsts = itertools.tee(block_sizes())
        for size, first in zip(sizes, itertools.accumulate(firsts, initial=1), strict=False):
            yield from multiples(every, first, size).tolist()


def _catch_up(learners: Sequence[LearnerActor], now: float, turn: int) -> None:
    for learner in learners:
        learner.catch_up(now, turn)


def _undisturbed(event: simpy.Event) -> ProcessGenerator:
    """Wait, and return ``None`` if preempted: word of that can come after the work has ended."""
    try:
        return (yield event)
    except simpy.Interrupt:
        return None
