"""Many queries in one step, for learners that offer a way. The result is the same.

A block stops before anything else can happen or look: the next SimPy event (and so the end of
the chunk), the next atom, and the end of the budget.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from heapq import heappop
from typing import Any

import numpy as np

from sim.columns import BLOCK, Array, Floats, Ints, Mask, column
from sim.engine.learner import LearnerActor
from sim.engine.playlist import Playlist
from sim.engine.querying import FixedTimes
from sim.errors import InputError, blame, name_of
from sim.results.recording import expand_queries
from sim.streams.stream import Stream

SHORTEST_BLOCK = 8
"""Fewer queries than this are quicker one by one."""
LONGEST_PAUSE = 64
"""The most single queries between two attempts that come to little."""


def shortcut_for(actor: LearnerActor, playlist: Playlist) -> Callable[[], bool] | None:
    """Return the fast path that this run allows, if any."""
    trainer, times = actor.trainer, actor.times
    if not trainer.instant or actor.label_delay.constant is None or type(times) is not FixedTimes:
        return None
    if _offers(trainer.learner, "update_block") and trainer.deployer.latency.constant is not None:
        return _Blocks(actor, times, playlist).update
    if _offers(trainer.learner, "informative"):
        return _Blocks(actor, times, playlist).skip
    return None


def _offers(learner: object, method: str) -> bool:
    """A fast path speaks for the `update` beside it, not for a subclass's new one."""
    for base in type(learner).__mro__:
        if method in vars(base) or "update" in vars(base):
            return vars(base).get(method) is not None
    return False


class _Blocks:
    def __init__(self, actor: LearnerActor, times: FixedTimes, playlist: Playlist) -> None:
        self._actor, self._times, self._playlist = actor, times, playlist
        self._learner: Any = actor.trainer.learner
        self._wait = 0  # single queries to make before the next attempt
        self._pause = 1
        self._reach = 256
        self._atoms: tuple[Stream | None, list[float]] = (None, [])

    def skip(self) -> bool:
        """Pass over the queries that the learner calls uninformative."""
        now, chunk = self._times.next_time, self._actor.adversary.chunk
        if (times := self._upcoming(self._reach, one_predictor=True)) is None:
            return False
        rows, counts = _group(chunk, times)
        known, x, y = _labelled(chunk, rows)
        informative = self._ask("informative", x, y).astype(bool, copy=False)
        if informative.any():
            stop = labelled = int(informative.argmax())
            if known is not None:
                stop = int(known.nonzero()[0][labelled])
                known = known[:stop]
            rows, counts, x, y = rows[:stop], counts[:stop], x[:labelled], y[:labelled]
            times = times[: counts.sum()]
            # Where most snapshots teach something, looking ahead costs more than it saves.
            wasted = len(times) < SHORTEST_BLOCK
            self._wait = self._pause = min(2 * self._pause, LONGEST_PAUSE) if wasted else 1
            self._reach = max(256, 2 * len(times))
            if not stop:
                return False
        else:
            self._reach = min(4 * self._reach, 4 * BLOCK)
        _, loss = self._actor.predictor.assess(self._playlist.index_at(now), x, y, now)
        self._count(times, counts, x if known is None else chunk.x[rows], known, y, loss)
        return True

    def update(self) -> bool:
        """Have the learner take a block of snapshots, each of which deploys a label."""
        actor, playlist, now = self._actor, self._playlist, self._times.next_time
        chunk = actor.adversary.chunk
        if now < playlist.cold_until or (times := self._upcoming(BLOCK)) is None:
            return False
        # An answer that arrives after this chunk might arrive after the horizon.
        times = times[: (times + actor.label_delay[0]).searchsorted(chunk.horizon)]
        if not len(times):
            self._wait = LONGEST_PAUSE
            return False
        rows = chunk.rows_at(times)
        known, x, y = _labelled(chunk, rows)
        taken = times if known is None else times[known]
        loss: Array = np.empty(0)
        if len(taken):
            live = playlist.index_at(now)
            labels = self._ask("update_block", taken, x, y)
            actor.trainer.newest_time = taken.item(-1)
            actor.trainer.deployer.send_labels(labels, taken + actor.label_delay[0], taken)
            due = np.frombuffer(playlist.due[live:]).searchsorted(taken, "right") + (live - 1)
            posted_before = np.arange(len(playlist.due) - len(taken), len(playlist.due)) - 1
            _, loss = actor.predictor.assess(np.minimum(due, posted_before), x, y, now)
        self._count(times, 1, x if known is None else chunk.x[rows], known, y, loss)
        return True

    def _upcoming(self, most: int, *, one_predictor: bool = False) -> Floats | None:
        if self._wait:
            self._wait -= 1
            return None
        actor, now = self._actor, self._times.next_time
        limit, in_flight = min(actor.clock.peek(), self._next_atom(now)), actor.in_flight
        if not in_flight or max(in_flight)[0] < actor.adversary.chunk.horizon:
            # With no cost and a constant delay, nobody can tell that these are handed in early.
            while in_flight:
                actor.deliver(*heappop(in_flight))
            if one_predictor:
                limit = min(limit, self._playlist.next_change(now))
            most = int(min(most, actor.budget - actor.query_count))
            if (times := self._times.upcoming(limit, SHORTEST_BLOCK, most)) is not None:
                return times
        self._wait = SHORTEST_BLOCK - 1 + len(in_flight)
        return None

    def _next_atom(self, now: float) -> float:
        chunk = self._actor.adversary.chunk
        if self._atoms[0] is not chunk:
            self._atoms = (chunk, [*chunk.atoms, math.inf])
        return self._atoms[1][bisect_left(self._atoms[1], now)]

    def _ask(self, method: str, *arrays: Array) -> Array:
        count, now = len(arrays[0]), self._times.next_time
        try:
            answer = column(getattr(self._learner, method)(*arrays)) if count else np.empty(0)
        except Exception as error:
            blame(error, "learner", self._learner, now)
            raise
        if answer.shape != (count,):
            raise InputError(
                f"{name_of(self._learner)}.{method} returned shape {answer.shape} for {count} "
                f"snapshots at time {now:.12g}. It must return one value for each."
            )
        return answer

    def _count(
        self, times: Floats, counts: Ints | int, x: Array, known: Mask | None, y: Array, loss: Array
    ) -> None:
        actor, weights = self._actor, np.broadcast_to(counts, len(x))
        answered = weights if known is None else weights[known]
        actor.query_count += len(times)
        actor.empty_queries += 0 if known is None else len(times) - int(answered.sum())
        actor.mistaken_queries += int(answered @ (loss > 0))
        if actor.recording:
            actor.recording.query_tape.add(times, counts, x, known, y, loss, expand=expand_queries)
        self._times.advance(len(times))


def _group(chunk: Stream, times: Floats) -> tuple[Ints, Ints]:
    """Return the segments that the times fall in, and how many each stands for."""
    first, last = chunk.rows_at(times[[0, -1]]).tolist()
    if last - first >= len(times):
        return chunk.rows_at(times), np.ones(len(times), np.int64)
    counts = np.diff(times.searchsorted(chunk.starts[first : last + 1]), append=len(times))
    seen = counts.nonzero()[0]
    return seen + first, counts[seen]


def _labelled(chunk: Stream, rows: Ints) -> tuple[Mask | None, Array, Array]:
    known = None if chunk.missing is None else ~chunk.missing[rows]
    labelled = rows if known is None else rows[known]
    return known, chunk.x[labelled], chunk.y[labelled]
