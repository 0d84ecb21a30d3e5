"""The learner's computing: one update at a time, each charged in simulated time."""

from __future__ import annotations

import itertools
import math
from collections import deque
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import TYPE_CHECKING, Any, TypeAlias

import simpy
from simpy.events import ProcessGenerator
from simpy.resources.resource import Request

from sim.arrays import block_sizes
from sim.engine.clock import Alarm, Clock, Turn
from sim.engine.deployer import Deployer, Handover
from sim.engine.randomness import Seeds
from sim.engine.setup import Setup
from sim.errors import blame
from sim.protocols import Snapshot
from sim.results.recording import Recording
from sim.units import duration, multiples

if TYPE_CHECKING:
    from sim.engine.learner import LearnerActor

CatchUp: TypeAlias = Callable[[float, int], None]


class Trainer:
    def __init__(
        self,
        clock: Clock,
        setup: Setup,
        seed: Seeds,
        deployer: Deployer,
        processor: simpy.Resource | None,
        recording: Recording | None,
    ) -> None:
        self.clock, self._setup, self._alarm = clock, setup, Alarm(clock)
        self.deployer, self.processor, self._recording = deployer, processor, recording
        self._cost, self._timer = setup.cost.of(seed), setup.every
        self.starts_on_answers = self._timer is None and (setup.takes_time or setup.stepwise)
        self.instant = self._timer is None and not self.starts_on_answers
        """Whether there is never anything to wait for, so that `work` need not run."""
        self.starting = self._stopped = False
        self.next_tick = math.inf
        self._inbox: deque[tuple[Snapshot, tuple[float, int, float]]] = deque()
        self._request: Request | None = None
        self._ready: float | None = None  # since when there has been work to do
        self._started: float | None = None
        self._operations = self.dropped = 0
        self.compute_time = 0.0

    def receive(self, now: float, query: int, snapshot: Snapshot, row_ends: float) -> bool:
        """Take an answer for `work`, and say whether it has set that going."""
        if self._ready is not None and self._timer is None and self._setup.when_busy == "drop":
            self.dropped += 1
        else:
            self._inbox.append((snapshot, (snapshot.time, query, row_ends)))
            if self._ready is None and self._timer is None and self._enough_answers():
                self.starting = True
                self._alarm.at(now, Turn.AT_ONCE)
        return self.starting

    @property
    def listening(self) -> bool:
        """Whether the next answer may start work, and so has to arrive on the true clock."""
        return self.starts_on_answers and self._ready is None and not self.starting

    def work(self, learner: LearnerActor | None) -> ProcessGenerator:
        """Wait for answers or the timer, compute for the update's cost, and deploy the result.

        The ``learner`` may sleep meanwhile. It is ``None`` if no learner of this trainer does.
        """
        clock, deployer = self.clock, self.deployer
        catch_up = learner.catch_up if learner else lambda now, turn: None
        timer = None if self._timer is None else _Timer(self._timer)
        query, taken, row_ends = 0, math.nan, 0.0
        while True:
            if timer:
                yield from self._wait_for_tick(timer, catch_up)
            while not (timer or self._enough_answers()):
                if learner:
                    learner.wake_for_next_step()
                yield from _undisturbed(self._alarm)
            self._ready = began = clock.now
            self.starting = False

            if self.processor is not None and (yield from self._take(self.processor)):
                catch_up(began := clock.now, Turn.TIMER)
            if timer:
                timer.skip_to(math.nextafter(began, math.inf))
            snapshots, newest = self._next_batch()
            if newest:
                taken, query, row_ends = newest
            stopwatch = perf_counter()
            handover = deployer.update(snapshots, began, taken)
            ended = yield from self._compute(
                began, self._charge(handover, query, stopwatch), catch_up
            )

            self._ready = None
            if self._request is not None:
                self._release()
            if ended is not None and handover is not None:
                deployer.deploy(handover, ended, query, began if timer else taken, row_ends)

    def _wait_for_tick(self, timer: _Timer, catch_up: CatchUp) -> ProcessGenerator:
        """Ticks that were missed while busy merge into one, which is due at once."""
        now = self.clock.now
        missed = timer.skip_to(now)
        if missed and timer.tick > now:
            catch_up(now, Turn.WORK)
            return
        self.next_tick = tick = timer.tick
        while (yield from _undisturbed(self._alarm.at(tick, Turn.TIMER))) != (tick, Turn.TIMER):
            pass
        catch_up(tick, Turn.TIMER)
        self.next_tick = math.inf

    def _compute(self, now: float, cost: float, catch_up: CatchUp) -> Any:
        """Hold the processor for ``cost``. Return when the work ended, unless it was abandoned."""
        while True:
            self._started, ends = now, now + cost
            while now < ends and (self.processor is None or self._request in self.processor.users):
                try:
                    now, _ = yield self._alarm.at(ends, Turn.WORK)
                    catch_up(now, Turn.WORK)
                except simpy.Interrupt:
                    catch_up(now := self.clock.now, Turn.TIMER)
            if now >= ends or self._setup.when_preempted == "abandon":
                self._close_stretch(now, self._operations)
                return now if now >= ends else None
            self._close_stretch(now, 0)
            self._ready, cost = now, ends - now
            yield from self._take(self.processor)
            now = self.clock.now

    def _take(self, processor: Any) -> Any:
        """Request the processor, and say whether that meant waiting."""
        ranked, waited = isinstance(processor, simpy.PriorityResource), False
        while self._request not in processor.users:  # it can be lost in the instant it is granted
            request = processor.request(self._setup.priority) if ranked else processor.request()
            self._request = request
            while not request.triggered:
                waited = True
                yield from _undisturbed(request)
        return waited

    def _release(self) -> None:
        if self.processor is not None and self._request is not None:
            self._request.cancel()
            self.processor.release(self._request)
            self._request = None

    def _close_stretch(self, now: float, operations: int) -> None:
        started, self._started = now if self._started is None else self._started, None
        self.compute_time += now - started
        if self._recording and self._ready != now:
            self._recording.work_buffer.add_row((self._ready, started, now, operations))

    def stop(self, horizon: float) -> None:
        """Cut off unfinished work, and leave the processor to others."""
        if self._stopped:  # by another stream that shares the learner
            return
        self._stopped = True
        if self._ready is not None:
            self._close_stretch(horizon, self._operations)
        self._ready = None
        self._release()
        self._alarm.callbacks.clear()
        self.deployer.finish(horizon)

    def _answers_needed(self) -> int:
        return getattr(self.deployer.learner, "answers_needed", 1) if self._setup.takes_time else 1

    def _enough_answers(self) -> bool:
        return len(self._inbox) >= self._answers_needed()

    def _next_batch(self) -> tuple[list[Snapshot], tuple[float, int, float] | None]:
        """Return the snapshots, and the time, number and row's end of the newest query."""
        count = len(self._inbox)
        if self._timer is None and self._setup.when_busy == "queue":
            count = self._answers_needed()
        snapshots, newest = [], None
        for _ in range(count):
            snapshot, place = self._inbox.popleft()
            snapshots.append(snapshot)
            newest = place if newest is None or place > newest else newest
        return snapshots, newest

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
            blame(error, "cost model", model, self.clock.now)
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


def _undisturbed(event: simpy.Event) -> ProcessGenerator:
    """Wait, and return ``None`` if preempted: word of that can come after the work has ended."""
    try:
        return (yield event)
    except simpy.Interrupt:
        return None
