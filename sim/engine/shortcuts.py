"""Many queries in one step, where updates are free and the schedule is fixed.

The result is the same as one by one. A block stops before anything else can happen or look: the
next SimPy event (and so the end of the chunk), the next atom, and the end of the budget.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from heapq import heappop
from itertools import compress, repeat
from typing import Any

import numpy as np

from sim.columns import BLOCK, Array, Floats, Ints, Mask, column
from sim.engine.learner import LearnerActor
from sim.engine.playlist import Playlist
from sim.engine.querying import FixedTimes
from sim.errors import InputError, blame, name_of
from sim.protocols import Snapshot
from sim.results.recording import expand_queries
from sim.streams.stream import Stream

SHORTEST_BLOCK = 4
"""Fewer queries than this are quicker one by one."""
WORTH_ARRAYS = 48
"""A learner's own fast path pays from about this many queries."""


def shortcut_for(actor: LearnerActor, playlist: Playlist) -> Callable[[], bool] | None:
    """Return a function that makes the next block of queries and says whether it could."""
    times, delay = actor.times, actor.label_delay.constant
    if actor.trainer.instant and delay is not None and type(times) is FixedTimes:
        return _Blocks(actor, times, playlist, delay).take
    return None


def offers(learner: object, method: str) -> bool:
    """A fast path speaks for the `update` beside it, not for a subclass's new one."""
    for base in type(learner).__mro__:
        if method in base.__dict__ or "update" in base.__dict__:
            return base.__dict__.get(method) is not None
    return False


class _Blocks:
    def __init__(
        self, actor: LearnerActor, times: FixedTimes, playlist: Playlist, label_delay: float
    ) -> None:
        self._actor, self._times, self._playlist, self._delay = actor, times, playlist, label_delay
        self._learner: Any = actor.trainer.learner
        self._skips = offers(self._learner, "informative")
        self._labels_blocks = offers(self._learner, "update_block") and (
            actor.trainer.deployer.latency.constant is not None
        )
        self._quiet = 0  # queries since the learner last learnt something
        self._wait = 0  # single queries to make before the next attempt
        self._atoms: tuple[Stream | None, list[float]] = (None, [])

    def take(self) -> bool:
        if self._wait:
            self._wait -= 1
            return False
        chunk = self._actor.adversary.chunk
        if (times := self._upcoming(chunk)) is None:
            self._wait = SHORTEST_BLOCK - 1 + len(self._actor.in_flight)
            return False
        warm = self._times.next_time >= self._playlist.cold_until
        if self._labels_blocks and warm and len(times) >= WORTH_ARRAYS:
            self._update_together(chunk, times[:BLOCK])
        elif not (self._skips and self._quiet >= WORTH_ARRAYS and self._skip(chunk, times)):
            soon_faster = self._skips or self._labels_blocks
            self._update_each(chunk, times[: 2 * WORTH_ARRAYS if soon_faster else BLOCK // 8])
        return True

    def _upcoming(self, chunk: Stream) -> Floats | None:
        actor, in_flight = self._actor, self._actor.in_flight
        # Nobody can tell if answers are handed in early, unless the horizon would have come first.
        if in_flight and max(in_flight)[0] >= chunk.horizon:
            return None
        limit = min(actor.clock.peek(), self._next_atom(chunk) if chunk.atoms else math.inf)
        most = int(min(4 * BLOCK, actor.budget - actor.query_count))
        times = self._times.upcoming(limit, SHORTEST_BLOCK, most)
        if times is not None and times.item(-1) + self._delay >= chunk.horizon:
            times = times[: (times + self._delay).searchsorted(chunk.horizon)]
        if times is None or not len(times):
            return None
        while in_flight:
            actor.deliver(*heappop(in_flight))
        return times

    def _next_atom(self, chunk: Stream) -> float:
        if self._atoms[0] is not chunk:
            self._atoms = (chunk, [*chunk.atoms, math.inf])
        return self._atoms[1][bisect_left(self._atoms[1], self._times.next_time)]

    def _update_each(self, chunk: Stream, times: Floats) -> None:
        """Look up a block of snapshots at once, and hand them to the learner one by one."""
        actor, rows, first = self._actor, chunk.rows_at(times), self._actor.query_count
        known, x, y = _labelled(chunk, rows)
        taken, numbers = times, list(range(first, first + len(times)))
        if known is not None:
            taken, numbers = times[known], (known.nonzero()[0] + first).tolist()
        instants, labels = taken.tolist(), y.tolist()
        losses: list[float] = []
        judged = actor.predictor.judge_each(instants, x, y, labels, losses)
        fields = zip(instants, x.tolist() if x.ndim == 1 else x, labels, judged, strict=True)
        # These are lazy, so each query is judged after the update before it.
        snapshots = map(tuple.__new__, repeat(Snapshot), fields)
        arrivals = (taken + self._delay).tolist() if self._delay else instants
        deployed = map(actor.trainer.learn_at_once, numbers, snapshots, arrivals)
        lessons = list(compress(numbers, deployed))
        self._count(times, 1, x if known is None else chunk.x[rows], known, y, np.array(losses))
        self._quiet = actor.query_count - lessons[-1] if lessons else self._quiet + len(times)

    def _skip(self, chunk: Stream, times: Floats) -> bool:
        """Pass over the queries, if any, that come before the first informative one."""
        now, playlist = self._times.next_time, self._playlist
        times = times[: min(16 * self._quiet, times.searchsorted(playlist.next_change(now)))]
        rows, counts = _group(chunk, times)
        known, x, y = _labelled(chunk, rows)
        informative = self._ask("informative", x, y).astype(bool, copy=False)
        self._quiet += len(times)
        if informative.any():
            self._quiet = 0
            stop = labelled = int(informative.argmax())
            if known is not None:
                stop = int(known.nonzero()[0][labelled])
                known = known[:stop]
            if not stop:
                return False
            rows, counts, x, y = rows[:stop], counts[:stop], x[:labelled], y[:labelled]
            times = times[: counts.sum()]
        _, loss = self._actor.predictor.assess(playlist.index_at(now), x, y, now)
        self._count(times, counts, x if known is None else chunk.x[rows], known, y, loss)
        return True

    def _update_together(self, chunk: Stream, times: Floats) -> None:
        """Have the learner take a block of snapshots, each of which deploys a label."""
        actor, playlist, now = self._actor, self._playlist, self._times.next_time
        rows = chunk.rows_at(times)
        known, x, y = _labelled(chunk, rows)
        taken = times if known is None else times[known]
        loss: Array = np.empty(0)
        if len(taken):
            live = playlist.index_at(now)
            labels = self._ask("update_block", taken, x, y)
            actor.trainer.newest_time = taken.item(-1)
            actor.trainer.deployer.send_labels(labels, taken + self._delay, taken)
            due = np.frombuffer(playlist.due[live:]).searchsorted(taken, "right") + (live - 1)
            posted_before = np.arange(len(playlist.due) - len(taken), len(playlist.due)) - 1
            _, loss = actor.predictor.assess(np.minimum(due, posted_before), x, y, now)
        self._count(times, 1, x if known is None else chunk.x[rows], known, y, loss)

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
        """Book the block. If ``counts`` is an array, row i stands for that many queries."""
        actor, answered, mistaken = self._actor, len(y), int(np.count_nonzero(loss > 0))
        if not isinstance(counts, int):
            weights = counts if known is None else counts[known]
            answered, mistaken = int(weights.sum()), int(weights @ (loss > 0))
        actor.query_count += len(times)
        actor.empty_queries += len(times) - answered
        actor.mistaken_queries += mistaken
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
    x, y = chunk.x[labelled], chunk.y[labelled]
    x.flags.writeable = y.flags.writeable = False  # as they would be one by one
    return known, x, y
