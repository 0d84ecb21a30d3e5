"""The learner: waits for its query time, takes a snapshot, and passes the answer to its trainer."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import Any

import numpy as np
import simpy
from simpy.events import ProcessGenerator

from sim.arrays import BLOCK, Ints
from sim.engine.adversary import AdversaryActor
from sim.engine.bulk import Answer, Bulk, Queries, affordable_rows
from sim.engine.clock import Alarm, Clock, Turn
from sim.engine.labeller import LabellingQueue
from sim.engine.predictor import PredictorActor
from sim.engine.query_times import MAX_QUERIES, QueryTimes, round_up, too_many_queries
from sim.engine.randomness import Seeds
from sim.engine.setup import Setup
from sim.engine.trainer import Trainer
from sim.protocols import Snapshot
from sim.results.recording import Recording, expand_queries

_new_tuple: Any = tuple.__new__  # half the cost of a named tuple's constructor


@dataclass(slots=True)
class Shared:
    """What the learners of a fleet draw on together."""

    queue: LabellingQueue | None
    budget: float
    coupled: bool
    """Whether a step can affect another stream, so that no learner may lag behind the clock."""


class LearnerActor:
    """It sleeps through the steps that nobody can observe, and takes them when it catches up."""

    def __init__(
        self,
        clock: Clock,
        setup: Setup,
        seed: Seeds,
        predictor: PredictorActor,
        trainer: Trainer,
        times: QueryTimes,
        bulk: Bulk | None,
        shared: Shared,
        places: Ints | None,
        recording: Recording | None,
    ) -> None:
        self._clock, self._alarm = clock, Alarm(clock)
        self._predictor, self._trainer, self._times, self._bulk = predictor, trainer, times, bulk
        self._budget, self._shared, self._recording = setup.budget, shared, recording
        at_once = setup.label_delay.constant == 0 and not (setup.stepwise or shared.queue)
        self._label_delay = None if at_once else setup.label_delay.of(seed)
        self._never_sleeps = setup.stepwise or shared.coupled
        self._places = places  # of its queries in the labeller's queue, if booked ahead
        self.queried: simpy.Event | None = None
        self.query_count = self.empty_queries = self.mistaken_queries = 0
        self._paused = self._missed_a_query = False
        self._next_check = 0 if shared.budget < math.inf else min(self._budget, BLOCK)
        self._asked_at: list[float] = []  # single queries, until they are booked together
        self._losses: list[float] = []
        self._requests: list[float] = []  # the times of looks that a user has asked for
        self._requests_to_come = 0
        self._travelling: list[Answer] = []
        self._answers_before = self._queries_before = 0.0
        self._steps = self._story()
        self._next_step: tuple[float, int] | None = None

    def live(self, adversary: AdversaryActor) -> ProcessGenerator:
        """Wake at the end of each chunk, and for each step that somebody could notice."""
        now, turn = 0.0, Turn.CATCH_UP
        while True:
            self.catch_up(now, turn)
            if turn == Turn.CATCH_UP:
                self._book_single_queries()
                if now >= self._clock.end:
                    break
                self._alarm.at(adversary.chunk.horizon, Turn.CATCH_UP)
            now, turn = yield self._alarm
        self._steps = iter(())
        self._trainer.stop(now)

    def catch_up(self, now: float, turn: int) -> None:
        """Take every step up to this turn of this instant."""
        through_now = math.nextafter(now, math.inf)
        self._answers_before = through_now if turn >= Turn.ANSWER else now
        self._queries_before = through_now if turn >= Turn.QUERY else now
        self._next_step = next(self._steps, None)
        self.wake_for_next_step()

    def wake_for_next_step(self) -> None:
        """Set the alarm, if somebody could notice the step being late."""
        watched = self._never_sleeps or self.queried or self._predictor.deployed
        if (watched or self._trainer.listening) and self._next_step:
            self._alarm.at(*self._next_step)

    def _story(self) -> Iterator[tuple[float, int]]:
        """Query and receive answers. Yield the time of the next step whenever it is not due.

        `live` turns that into a SimPy event only if somebody could notice the step being late.
        """
        times, trainer, predictor = self._times, self._trainer, self._predictor
        travelling, requests, label_delay = self._travelling, self._requests, self._label_delay
        note_time, note_loss = self._asked_at.append, self._losses.append
        bulk, adaptive, declines = self._bulk, times.answered, times.declines
        deployer = trainer.deployer if trainer.instant else None
        x, y, loss = None, None, math.nan
        while True:
            now = times.next_time
            if requested := requests and requests[0] < now:
                now = requests[0]

            if travelling and travelling[0][0] <= now:  # an answer comes before the next query
                if travelling[0][0] >= self._answers_before:
                    yield travelling[0][0], Turn.ANSWER
                    continue
                now, query, snapshot, row_ends = heappop(travelling)
            elif now >= self._queries_before:
                yield now, Turn.QUERY
                continue
            else:
                query = self.query_count
                if requested:
                    heappop(requests)
                elif bulk and query >= bulk.next_try and self._query_in_bulk(bulk):  # noqa: SIM114
                    continue
                elif declines and declines(now, len(travelling)):
                    continue
                else:
                    times.advance()
                if query >= self._next_check and not self._may_query(bool(requested)):
                    continue

                # Take the snapshot, and send it on its way.
                if now >= predictor.seen_until:
                    x, y, loss = predictor.look(now)
                snapshot, row_ends = _new_tuple(Snapshot, (now, x, y, loss)), predictor.row_ends
                if now in predictor.atoms:
                    snapshot = self._atom(now, *predictor.atoms[now])
                else:
                    note_time(now)
                    note_loss(loss)
                self.query_count = query + 1
                if self.queried:
                    event, self.queried = self.queried, None
                    event.succeed(snapshot)
                while now == trainer.next_tick:  # the timer fires before the answer is back
                    yield now, Turn.TIMER
                if label_delay:
                    heappush(
                        travelling,
                        (self._arrival(now, query, label_delay(query)), query, snapshot, row_ends),
                    )
                    continue

            # The answer is here: learn from it, and let an adaptive schedule name its next time.
            if snapshot.y is None:
                pass
            elif deployer:
                if (handover := deployer.update([snapshot], now, snapshot.time)) is not None:
                    deployer.deploy(handover, now, query, snapshot.time, row_ends)
            elif trainer.receive(now, query, snapshot, row_ends):
                while trainer.starting:
                    yield now, Turn.ANSWER
            if adaptive and self.query_count < self._budget:
                adaptive(snapshot, now)

    def _arrival(self, now: float, query: int, delay: float) -> float:
        arrives, recording = now + delay, self._recording
        if queue := self._shared.queue:
            place = queue.join(now) if self._places is None else self._places.item(query)
            start, end = queue.starts[place], queue.ends[place]
            arrives = end + delay
            if recording:
                recording.labelling_buffer.add_row((now, start, end))
        if recording and arrives > now:
            recording.answer_buffer.add_row((arrives, now))
        return arrives

    def _may_query(self, requested: bool) -> bool:
        """Apply the budgets, the limit and any pause, and set when that is next needed."""
        if self.query_count >= self._budget or self._shared.budget < 1:
            self._times.stop()
            return False
        if self.query_count >= MAX_QUERIES:
            raise too_many_queries(self.query_count + 1)
        if self._paused and not requested:
            self._missed_a_query = True
            return False
        if self._shared.budget < math.inf:
            self._shared.budget -= 1
        elif not self._paused:
            self._book_single_queries()
            self._next_check = min(self._budget, MAX_QUERIES, self.query_count + BLOCK)
        return True

    def _query_in_bulk(self, bulk: Bulk) -> bool:
        if self._paused or self._requests:
            return False
        room = min(self._budget, MAX_QUERIES) - self.query_count
        queries = bulk.take(self.query_count, room, self._answers_before, self._travelling)
        if queries is not None:
            self._book_single_queries()
            self._book(queries)
            self.query_count += len(queries.times)
        return queries is not None

    def _book_single_queries(self) -> None:
        if self._asked_at:
            times, losses = (np.fromiter(each, float) for each in (self._asked_at, self._losses))
            del self._asked_at[:], self._losses[:]
            chunk = self._predictor.chunk
            if not self._recording and chunk.missing is None:
                self.mistaken_queries += int(np.count_nonzero(losses > 0))
                return
            rows = chunk.rows_at(times)
            missing = None if chunk.missing is None else chunk.missing[rows]
            most = affordable_rows(chunk)
            for part in (slice(first, first + most) for first in range(0, len(rows), most)):
                x, y = chunk.x[rows[part]], chunk.y[rows[part]]
                self._book(
                    Queries(
                        times[part],
                        x,
                        y,
                        None if missing is None else missing[part],
                        1,
                        losses[part],
                    )
                )

    def _book(self, queries: Queries) -> None:
        self.mistaken_queries += queries.total(queries.loss > 0)
        if queries.missing is not None:
            self.empty_queries += queries.total(queries.missing)
        if self._recording:
            self._recording.query_buffer.add(*queries, expand=expand_queries)

    def _atom(self, now: float, x: Any, y: Any) -> Snapshot:
        empty = y is None or (isinstance(y, float) and math.isnan(y))
        snapshot = Snapshot(now, x, None, math.nan) if empty else Snapshot(now, x, y, 0.0)
        self.empty_queries += empty
        if self._recording:
            self._book_single_queries()
            self._recording.query_buffer.add_row(snapshot)
        return snapshot

    def request(self, now: float) -> None:
        """Make an extra query, in the query's turn of this instant."""
        heappush(self._requests, float(round_up(now)) if self._predictor.chunk.in_rounds else now)
        self.catch_up(now, Turn.QUERY)

    def request_soon(self, now: float) -> None:
        """`request` once the caller has yielded, so that it can wait for what follows."""

        def ring(_: simpy.Event) -> None:
            self._requests_to_come -= 1
            self.request(now)

        self._requests_to_come += 1
        self._clock.schedule(ring, (now, Turn.QUERY))

    @property
    def queries_asked_for(self) -> int:
        return int(min(self.query_count + self._requests_to_come, self._budget))

    def pause(self, now: float) -> None:
        if self._recording and not self._paused:
            self._recording.pause_edges.append(now)
        self._paused, self._next_check = True, 0

    def resume(self, now: float) -> None:
        if self._recording and self._paused:
            self._recording.pause_edges.append(now)
        if self._missed_a_query:
            self._times.make_up(now)
            self._alarm.at(now, Turn.QUERY)
        self._paused = self._missed_a_query = False
