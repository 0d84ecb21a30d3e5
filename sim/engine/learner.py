"""The learner: queries, waits for answers, and has the trainer work on them."""

import math
from bisect import bisect_right
from collections.abc import Callable
from heapq import heappop, heappush
from typing import Any

import simpy
from simpy.events import ProcessGenerator
from simpy.resources.resource import Preempted

from sim.engine.adversary import AdversaryActor
from sim.engine.clock import Clock, Turn
from sim.engine.predictor import PredictorActor
from sim.engine.querying import MAX_QUERIES, AdaptiveTimes, FixedTimes, too_many_queries
from sim.engine.randomness import Delays
from sim.engine.training import Trainer
from sim.protocols import Snapshot
from sim.results.recording import Recording


class LearnerActor:
    def __init__(
        self,
        clock: Clock,
        adversary: AdversaryActor,
        predictor: PredictorActor,
        trainer: Trainer,
        times: FixedTimes | AdaptiveTimes,
        budget: float,
        label_delay: Delays,
        recording: Recording | None,
    ) -> None:
        self.clock, self.adversary, self.predictor = clock, adversary, predictor
        self.trainer, self.times, self.budget = trainer, times, budget
        self.label_delay, self.recording = label_delay, recording
        self.in_flight: list[tuple[float, int, Snapshot]] = []
        self.query_count = self.mistaken_queries = self.empty_queries = 0
        self.paused = self._query_held = False
        self.shortcut: Callable[[], bool] | None = None
        """Makes a block of the next queries in one step if it can, and says whether it did."""
        self._segment: tuple[float, int, Any, Any] = (0.0, 0, None, None)
        self.process: simpy.Process
        trainer.on_grant = lambda _: self.process.interrupt()

    def act(self) -> ProcessGenerator:
        clock, trainer, times, in_flight = self.clock, self.trainer, self.times, self.in_flight
        while True:
            query_time = times.next_time if self.query_count < self.budget else math.inf
            now = min(query_time, trainer.work_ends, trainer.next_tick)
            if in_flight and in_flight[0][0] < now:
                now = in_flight[0][0]
            # Run ahead of SimPy's clock while nobody else is due. A resource reads that clock.
            if (now >= clock.peek() or trainer.processor is not None) and now > clock.now:
                try:
                    yield clock.wake_at(now, Turn.LEARNER)
                except simpy.Interrupt as interrupt:
                    if isinstance(interrupt.cause, Preempted):
                        trainer.preempted(clock.now)
                    trainer.work(clock.now)
                    continue

            # The order of one instant. Deployments need no step: they are live once due.
            while in_flight and in_flight[0][0] <= now:
                self.deliver(*heappop(in_flight))
            if trainer.work_ends <= now:
                trainer.work(now)
            if times.next_time <= now and self.query_count < self.budget:
                self._query(now)
            if trainer.next_tick <= now:
                trainer.tick(now)

    def resume(self) -> None:
        self.paused = False
        if self._query_held and isinstance(self.times, AdaptiveTimes):
            self._query_held = False
            self.times.set(self.clock.now)
            self.process.interrupt()

    def deliver(self, now: float, query: int, snapshot: Snapshot) -> None:
        if snapshot.y is not None:
            self.trainer.receive(query, snapshot, now)
        if type(self.times) is AdaptiveTimes and self.query_count < self.budget:
            self.times.ask(snapshot if snapshot.y is not None else snapshot._replace(x=None), now)

    def _query(self, now: float) -> None:
        if self.paused:
            self._query_held = True
            self.times.advance()
            return
        query = self.query_count
        if query >= MAX_QUERIES:
            raise too_many_queries(query + 1)
        if self.shortcut and self.shortcut():
            return
        snapshot = self._look(now)
        self.query_count += 1
        if snapshot.y is None:
            self.empty_queries += 1
        elif snapshot.loss > 0:
            self.mistaken_queries += 1
        if self.recording:
            self.recording.query_tape.add_row(snapshot)
        self.times.advance()
        arrives = now + self.label_delay[query]
        if arrives == now < self.trainer.next_tick:  # nothing can come in between
            self.deliver(now, query, snapshot)
        else:
            heappush(self.in_flight, (arrives, query, snapshot))

    def _look(self, now: float) -> Snapshot:
        chunk = self.adversary.chunk
        if now in chunk.atoms:
            x, y = chunk.atoms[now]
            return Snapshot(now, x, None, math.nan) if _is_missing(y) else Snapshot(now, x, y, 0.0)
        ends, row, x, y = self._segment
        if now >= ends:
            row = bisect_right(chunk.starts.data, now) - 1
            ends = chunk.starts.item(row + 1) if row + 1 < len(chunk.starts) else chunk.horizon
            x = chunk.x.item(row) if chunk.x.ndim == 1 else chunk.x[row]
            y = None if chunk.missing is not None and chunk.missing[row] else chunk.y.item(row)
            self._segment = (ends, row, x, y)
        return Snapshot(now, x, y, math.nan if y is None else self.predictor.judge(now, row, y))


def _is_missing(label: Any) -> bool:
    return label is None or (isinstance(label, float) and math.isnan(label))
