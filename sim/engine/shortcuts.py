"""The ways to make a block of queries in one step. Each gives the result of one by one."""

import itertools
import math
from collections.abc import Iterator, Sequence
from operator import length_hint
from typing import Any, NamedTuple

import numpy as np

from sim.arrays import Array, Floats, Ints, Mask, column
from sim.engine.learner import LearnerActor
from sim.errors import InputError, blame, name_of
from sim.protocols import Snapshot, Unjudged, Update
from sim.results.recording import expand_queries
from sim.streams.stream import Stream


class Seen(NamedTuple):
    """What a block of queries finds."""

    times: Floats
    x: Array
    y: Array
    missing: Mask | None

    def labelled(self) -> "Seen":
        if self.missing is None:
            return self
        known = ~self.missing
        return _read_only(self.times[known], self.x[known], self.y[known], None)

    def numbers(self, first: int) -> Sequence[int]:
        """Return the numbers of the `labelled` queries, given that of the first of all."""
        if self.missing is None:
            return range(first, first + len(self.times))
        numbers: list[int] = ((~self.missing).nonzero()[0] + first).tolist()
        return numbers


def look(chunk: Stream, times: Floats, rows: Ints | None = None) -> Seen:
    rows = chunk.rows_at(times) if rows is None else rows
    missing = None if chunk.missing is None else chunk.missing[rows]
    return _read_only(times, chunk.x[rows], chunk.y[rows], missing)


def receive_each(actor: LearnerActor, seen: Seen) -> None:
    """Hand the answers, which have no delay, to a trainer whose work takes time."""
    trainer, answered = actor.trainer, seen.labelled()
    losses: list[float] = []
    times = answered.times.tolist()
    snapshots = _snapshots(actor, answered, times, losses)
    for query, now in zip(seen.numbers(actor.query_count), times, strict=True):
        while trainer.work_ends <= now:
            trainer.work(trainer.work_ends)
        trainer.receive(query, next(snapshots), now)
    _book(actor, seen, 1, _spread(losses, seen))


def update_each(actor: LearnerActor, seen: Seen, delay: float) -> int:
    """Do an instant update on each answer. Return the last query that deployed, or -1."""
    trainer, answered, lesson = actor.trainer, seen.labelled(), -1
    losses: list[float] = []
    times, learn, deployer = answered.times.tolist(), trainer.learner.update, trainer.deployer
    snapshots = _snapshots(actor, answered, times, losses)
    arrivals = (answered.times + delay).tolist() if delay else times
    numbers = seen.numbers(actor.query_count)
    for snapshot, query, now in zip(snapshots, numbers, arrivals, strict=True):
        try:  # as the trainer would, less a call for each query
            update = learn([snapshot], now)
        except Exception as error:
            blame(error, "learner", trainer.learner, now)
            raise
        if not isinstance(update, Update):
            raise trainer.no_update(update, now)
        if (predictor := update[0]) is not None:
            lesson, taken = query, snapshot[0]
            deployer.send(deployer.pack(predictor), update[2], now, query, taken, taken)
    _book(actor, seen, 1, _spread(losses, seen))
    return lesson


def update_unjudged(actor: LearnerActor, seen: Seen, delay: float) -> int:
    """`update_each` for a learner that needs no losses, and tells only of what it deploys."""
    trainer, (times, x, y, _), first, lesson = actor.trainer, seen.labelled(), actor.query_count, -1
    taken, unread = times.tolist(), iter(y.tolist())
    answers = zip(taken, x.tolist() if x.ndim == 1 else x, unread, itertools.count())
    try:
        learner: Unjudged = trainer.learner
        updates = learner.updates_that_deploy(answers, actor.ledger.recording is not None)
    except Exception as error:
        blame(error, "learner", trainer.learner, taken[-1 - length_hint(unread)] + delay)
        raise
    send, numbers = trainer.deployer.send, seen.numbers(first)
    for place, predictor, note in updates:
        lesson, time = numbers[place], taken[place]
        send(predictor, note, time + delay, lesson, time, time)
    actor.predictor.judge_afterwards(first, *seen)
    actor.pass_over(len(seen.times), len(taken))
    return lesson


def update_together(actor: LearnerActor, seen: Seen, delay: float) -> None:
    """Have the learner take all the answers at once, each of which deploys a label."""
    (taken, x, y, _), first = seen.labelled(), actor.query_count
    if len(taken):
        numbers = np.arange(first, first + len(seen.times))
        numbers = numbers if seen.missing is None else numbers[~seen.missing]
        labels = _ask(actor, "update_block", taken, x, y)
        actor.trainer.deployer.send_labels(
            labels, taken + delay if delay else taken, taken, numbers
        )
    actor.predictor.judge_afterwards(first, *seen)
    actor.pass_over(len(seen.times), len(taken))


def skip(actor: LearnerActor, chunk: Stream, times: Floats) -> int:
    """Pass over the queries, under one predictor, before the first informative one. Count them."""
    now, predictor, (rows, counts) = times.item(0), actor.predictor, _group(chunk, times)
    _, x, y, missing = seen = look(chunk, chunk.starts[rows], rows)
    answered = seen.labelled()
    informative = _ask(actor, "informative", answered.x, answered.y).astype(bool, copy=False)
    if informative.any():
        if not (stop := seen.numbers(0)[int(informative.argmax())]):
            return 0
        counts, x, y = counts[:stop], x[:stop], y[:stop]
        times, missing = times[: counts.sum()], None if missing is None else missing[:stop]
    live = predictor.playlist.entries[predictor.playlist.index_at(now)]
    loss = predictor.assessor.assess([[live]], None, [now], x, y, missing).loss
    _book(actor, Seen(times, x, y, missing), counts, loss)
    return len(times)


def _snapshots(
    actor: LearnerActor, answered: Seen, times: list[float], losses: list[float]
) -> Iterator[Snapshot]:
    """Make snapshots lazily, so that each is judged after the update before it."""
    x, labels = answered.x, answered.y.tolist()
    judged = actor.predictor.judge_each(times, x, answered.y, labels, losses)
    fields: Any = zip(times, x.tolist() if x.ndim == 1 else x, labels, judged, strict=True)
    return map(tuple.__new__, itertools.repeat(Snapshot), fields)


def _ask(actor: LearnerActor, method: str, *arrays: Array) -> Array:
    count, now, learner = len(arrays[0]), actor.times.next_time, actor.trainer.learner
    try:
        answer = column(getattr(learner, method)(*arrays)) if count else np.empty(0)
    except Exception as error:
        blame(error, "learner", learner, now)
        raise
    if answer.shape != (count,):
        raise InputError(
            f"{name_of(learner)}.{method} returned shape {answer.shape} for {count} "
            f"snapshots at time {now:.12g}. It must return one value for each."
        )
    return answer


def _book(actor: LearnerActor, seen: Seen, counts: Ints | int, loss: Array) -> None:
    """Enter judged queries in the ledger. Row i stands for ``counts[i]`` of them."""
    ledger, count = actor.ledger, len(seen.times)
    ledger.mistaken_queries += _total(counts, loss > 0)
    if ledger.recording:
        ledger.recording.query_buffer.add(*seen, counts, loss, expand=expand_queries)
    actor.pass_over(count, count if seen.missing is None else _total(counts, ~seen.missing))


def _total(counts: Ints | int, mask: Mask) -> int:
    return int(np.count_nonzero(mask) if isinstance(counts, int) else counts @ mask)


def _spread(losses: list[float], seen: Seen) -> Floats:
    if seen.missing is None:
        return np.array(losses)
    loss = np.full(len(seen.times), math.nan)
    loss[~seen.missing] = losses
    return loss


def _group(chunk: Stream, times: Floats) -> tuple[Ints, Ints]:
    """Return the segments that the times fall in, and how many each stands for."""
    first, last = chunk.rows_at(times[[0, -1]]).tolist()
    if last - first >= len(times):
        return chunk.rows_at(times), np.ones(len(times), np.int64)
    counts = np.diff(times.searchsorted(chunk.starts[first : last + 1]), append=len(times))
    seen = counts.nonzero()[0]
    return seen + first, counts[seen]


def _read_only(times: Floats, x: Array, y: Array, missing: Mask | None) -> Seen:
    x.setflags(write=False)  # as they would be one by one
    y.setflags(write=False)
    return tuple.__new__(Seen, (times, x, y, missing))
