"""The two array forms, by which a learner that is catching up takes many queries in one step."""

import math
from bisect import bisect_left
from typing import NamedTuple, TypeAlias

import numpy as np

from sim.arrays import BLOCK, Array, Floats, Ints, Mask, column, flat_column, join
from sim.engine.deployer import Deployer
from sim.engine.predictor import PredictorActor
from sim.engine.query_times import FixedTimes
from sim.engine.setup import Setup
from sim.errors import InputError, blame, name_of
from sim.protocols import Snapshot
from sim.results.recording import Recording
from sim.streams.stream import Stream

Answer: TypeAlias = tuple[float, int, Snapshot, float]
"""When it arrives, its query's number, the snapshot, and when the row that it shows ends."""

WORTH_ARRAYS = 24
"""Fewer queries than this are quicker one by one."""
MOST_BYTES = 2**24
"""A block copies the instance of each of its queries."""


class Queries(NamedTuple):
    """Queries that have been made. Row i of the later columns stands for ``counts[i]`` of them."""

    times: Floats
    x: Array
    y: Array
    missing: Mask | None
    counts: Ints | int
    loss: Array

    def total(self, rows: Mask) -> int:
        alone = isinstance(self.counts, int)
        return int(np.count_nonzero(rows) if alone else np.dot(self.counts, rows))


def affordable_rows(chunk: Stream) -> int:
    return MOST_BYTES // max(chunk.x[:1].nbytes, 1) + 1


class Bulk:
    """For free updates on a fixed schedule with a constant label delay."""

    def __init__(
        self,
        setup: Setup,
        times: FixedTimes,
        deployer: Deployer,
        predictor: PredictorActor,
        recording: Recording | None,
    ) -> None:
        self._setup, self._times, self._deployer = setup, times, deployer
        self._predictor, self._recording = predictor, recording
        self._delay = setup.label_delay.constant or 0.0
        self.next_try = 0 if setup.deploys_labels else WORTH_ARRAYS
        """The number of the first query that need not be made alone."""
        self._reach = 0  # how many queries the last try skipped; the next looks further
        self._atoms: tuple[Stream | None, list[float]] = None, []

    def take(
        self, first: int, room: float, before: float, travelling: list[Answer]
    ) -> Queries | None:
        """Make up to ``room`` queries from number ``first``, all answered before ``before``."""
        predictor, now = self._predictor, self._times.next_time
        self.next_try = first + WORTH_ARRAYS + len(travelling)
        times = self._times.upcoming(min(before, self._next_atom(now)), int(min(room, 2**40)) or 1)
        if self._delay:
            times = times[: (times[: 8 * BLOCK] + self._delay).searchsorted(before)]
        if min(len(times), room) < WORTH_ARRAYS + len(travelling):
            return None
        predictor.advance(now)
        on_their_way = [answer for answer in sorted(travelling) if answer[2].y is not None]
        queries = None
        if self._setup.deploys_labels and predictor.deploys_only_labels(times.item(-1)):
            queries = self._update_together(times, on_their_way)
        elif self._setup.skips:
            queries = self._skip(first, times, on_their_way)
        if queries is None:
            return None
        travelling.clear()
        self._times.advance(len(queries.times))
        if self._setup.deploys_labels:
            self.next_try = 0
        return queries

    def _update_together(self, times: Floats, on_their_way: list[Answer]) -> Queries | None:
        """Have the learner take all the answers at once, each of which deploys a label."""
        chunk, deployer = self._predictor.chunk, self._deployer
        times = times[: min(BLOCK, affordable_rows(chunk))]
        rows = _rows_at(chunk, times)
        x, y, missing = _look(chunk, rows)
        answers = [times, x, y]
        if deployer.waits_for_next_row:
            answers.append(np.append(chunk.starts, chunk.horizon)[rows + 1])
        sent_before = np.arange(len(on_their_way), len(on_their_way) + len(times))
        if missing is not None:
            answers = [each[~missing] for each in answers]
            sent_before -= missing.cumsum() - missing
        if on_their_way:
            earlier = zip(
                *((*snapshot[:3], ends) for *_, snapshot, ends in on_their_way), strict=True
            )
            forms = column, column, flat_column, column
            answers = [
                join([form(old), new])
                for form, old, new in zip(forms, earlier, answers, strict=False)
            ]
        taken, *_ = answers
        if not len(taken):
            return None
        labels = self._ask("update_block", *answers[:3])
        sent = taken + self._delay if self._delay else taken
        due = deployer.due_of_labels(sent, taken, answers[3] if len(answers) > 3 else None)
        deployer.has_seen(taken.item(-1))
        met, cold = self._predictor.receive_labels(due, labels, times, sent_before)
        return self._judge(times, x, y, missing, 1, cold, met)

    def _skip(self, first: int, times: Floats, on_their_way: list[Answer]) -> Queries | None:
        """Pass over the queries, under one predictor, that come before an informative one."""
        predictor, chunk = self._predictor, self._predictor.chunk
        if on_their_way:
            _, x, y, _ = zip(*(answer[2] for answer in on_their_way), strict=True)
            if self._ask("informative", column(x), flat_column(y)).any():
                return None
        self._reach = 4 * max(self._reach, 4 * WORTH_ARRAYS)
        times = times[: min(self._reach, int(times.searchsorted(predictor.next_due)))]
        rows, counts = _grouped(chunk, times, affordable_rows(chunk))
        x, y, missing = _look(chunk, rows)
        known = np.arange(len(rows)) if missing is None else (~missing).nonzero()[0]
        useful = self._ask("informative", *((x, y) if missing is None else (x[known], y[known])))
        stop = int(known[useful.argmax()]) if useful.any() else len(rows)
        made = stop if isinstance(counts, int) else int(counts[:stop].sum())
        self._reach = made
        # The informative query is made alone. After a short skip, so are the next few.
        self.next_try = (
            first + made + (stop < len(rows)) * (1 if made > WORTH_ARRAYS else WORTH_ARRAYS)
        )
        if not stop:
            return None
        rule, now = predictor.rule, times.item(0)
        predictions = None if rule is None else predictor.forecast.on_rows(rule, rows[:stop], now)
        self._deployer.has_seen(times.item(made - 1))
        missing = None if missing is None else missing[:stop]
        counts = counts if isinstance(counts, int) else counts[:stop]
        return self._judge(times[:made], x[:stop], y[:stop], missing, counts, 0, predictions)

    def _judge(
        self,
        times: Floats,
        x: Array,
        y: Array,
        missing: Mask | None,
        counts: Ints | int,
        cold: int,
        predictions: Array | None,
    ) -> Queries:
        loss, _ = self._predictor.meter.losses(y, missing, cold, predictions, times.item(0))
        if self._recording and self._delay:
            self._recording.answer_buffer.add(times + self._delay, times)
        return Queries(times, x, y, missing, counts, loss)

    def _ask(self, method: str, *arrays: Array) -> Array:
        count, now, learner = len(arrays[0]), self._times.next_time, self._deployer.learner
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

    def _next_atom(self, now: float) -> float:
        if not (chunk := self._predictor.chunk).atoms:
            return math.inf
        if self._atoms[0] is not chunk:
            self._atoms = chunk, [*chunk.atoms, math.inf]
        return self._atoms[1][bisect_left(self._atoms[1], now)]


def _rows_at(chunk: Stream, times: Floats) -> Ints:
    """`Stream.rows_at`, searching only the rows that the sorted times span."""
    first, last = chunk.rows_at(times[[0, -1]]).tolist()
    rows: Ints = chunk.starts[first + 1 : last + 1].searchsorted(times, "right") + first
    return rows


def _look(chunk: Stream, rows: Ints) -> tuple[Array, Array, Mask | None]:
    x, y = chunk.x[rows], chunk.y[rows]
    x.setflags(write=False)  # as they would be one by one
    y.setflags(write=False)
    return x, y, None if chunk.missing is None else chunk.missing[rows]


def _grouped(chunk: Stream, times: Floats, most: int) -> tuple[Ints, Ints | int]:
    """Return up to ``most`` of the rows that the times fall in, and how many fall in each."""
    if len(times) <= 1024:
        return chunk.rows_at(times[:most]), 1
    first, last = chunk.rows_at(times[[0, -1]]).tolist()
    if last - first >= len(times):
        return _rows_at(chunk, times[:most]), 1
    counts = np.diff(times.searchsorted(chunk.starts[first : last + 1]), append=len(times))
    seen = counts.nonzero()[0][:most]
    return seen + first, counts[seen]
