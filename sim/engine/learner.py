"""The learner: queries, waits for answers, and has the trainer work on them."""

from __future__ import annotations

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
from sim.engine.predictor import MAX_HELD_FUNCTIONS, PredictorActor
from sim.engine.querying import MAX_QUERIES, AdaptiveTimes, FixedTimes, too_many_queries
from sim.engine.randomness import Seed
from sim.engine.setup import Setup
from sim.engine.training import Trainer
from sim.protocols import Snapshot


class LearnerActor:
    def __init__(
        self,
        setup: Setup,
        seed: Seed,
        adversary: AdversaryActor,
        predictor: PredictorActor,
        trainer: Trainer,
        times: FixedTimes | AdaptiveTimes,
        shortcut: Callable[[LearnerActor, float], bool] | None,
    ) -> None:
        self.adversary, self.predictor, self.trainer = adversary, predictor, trainer
        self.times, self.budget, self.ledger = times, setup.budget, predictor.ledger
        self._label_delay = setup.label_delay.of(seed)
        self.in_flight: list[tuple[float, int, Snapshot]] = []
        self.query_count = self.empty_queries = 0
        self._next_check = MAX_HELD_FUNCTIONS
        self.paused = self._query_held = False
        self._shortcut = shortcut
        """Makes a block of queries before a time in one step if it can, and says whether it did."""
        self._segment: tuple[float, int, Any, Any] = (0.0, 0, None, None)

    def start(self, clock: Clock) -> simpy.Process:
        process = self._process = simpy.Process(clock, self._act(clock))
        self.trainer.on_grant = lambda _: process.interrupt()
        return process

    def _act(self, clock: Clock) -> ProcessGenerator:
        while True:
            # Run ahead of SimPy's clock while nobody else is due. A resource reads that clock.
            limit = math.nextafter(clock.now, math.inf)
            if self.trainer.processor is None:
                limit = max(limit, clock.peek())
            try:
                yield clock.wake_at(self.run_until(limit), Turn.LEARNER)
            except simpy.Interrupt as interrupt:
                if isinstance(interrupt.cause, Preempted):
                    self.trainer.preempted(clock.now)
                self.trainer.work(clock.now)

    def run_until(self, limit: float) -> float:
        """Do all that falls due before ``limit``, and return when the next thing does."""
        trainer, times, in_flight = self.trainer, self.times, self.in_flight
        while True:
            now = times.next_time if self.query_count < self.budget else math.inf
            if trainer.work_ends < now:
                now = trainer.work_ends
            if trainer.next_tick < now:
                now = trainer.next_tick
            if in_flight and in_flight[0][0] < now:
                now = in_flight[0][0]
            if now >= limit:
                return now

            # The order of one instant. Deployments need no step: they are live once due.
            while in_flight and in_flight[0][0] <= now:
                self.deliver(*heappop(in_flight))
            if trainer.work_ends <= now:
                trainer.work(now)
            if times.next_time <= now and self.query_count < self.budget:
                self._query(now, limit)
            if trainer.next_tick <= now:
                trainer.tick(now)

    def resume(self, now: float) -> None:
        self.paused = False
        if self._query_held and isinstance(self.times, AdaptiveTimes):
            self._query_held = False
            self.times.set(now)
            self._process.interrupt()

    def deliver(self, now: float, query: int, snapshot: Snapshot) -> None:
        if snapshot.y is not None:
            self.trainer.receive(query, snapshot, now)
        if type(self.times) is AdaptiveTimes and self.query_count < self.budget:
            self.times.ask(snapshot if snapshot.y is not None else snapshot._replace(x=None), now)

    def pass_over(self, queries: int, answered: int) -> None:
        """Count a block of queries as made."""
        self.query_count += queries
        self.empty_queries += queries - answered
        self.times.advance(queries)

    def _query(self, now: float, limit: float) -> None:
        if self.paused:
            self._query_held = True
            self.times.advance()
            return
        query, ledger = self.query_count, self.ledger
        if query >= self._next_check:
            if query >= MAX_QUERIES:
                raise too_many_queries(query + 1)
            self._next_check = min(query + MAX_HELD_FUNCTIONS, MAX_QUERIES)
            self.predictor.release(now)
        if self._shortcut and self._shortcut(self, limit):
            return
        snapshot = self._look(now)
        self.query_count += 1
        if snapshot.y is None:
            self.empty_queries += 1
        elif snapshot.loss > 0:
            ledger.mistaken_queries += 1
        if ledger.recording:
            ledger.recording.query_buffer.add_row(snapshot)
        self.times.advance()
        arrives = now + self._label_delay(query)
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
        loss = math.nan if y is None else self.predictor.judge(now, row, y)
        return tuple.__new__(Snapshot, (now, x, y, loss))  # half the cost of the constructor


def _is_missing(label: Any) -> bool:
    return label is None or (isinstance(label, float) and math.isnan(label))
