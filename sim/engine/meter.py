"""The error integral: what was predicted, set against the truth over exact intervals."""

import math
from bisect import bisect_left, bisect_right
from typing import Any

import numpy as np

from sim.arrays import Array, Floats, Ints, Mask, flat_column, join
from sim.errors import InputError, blame, name_of
from sim.losses import Loss, zero_one
from sim.results.recording import Recording, expand_pieces
from sim.streams.stream import Stream


class Meter:
    """Collects predictions as a timeline of labels, and scores it an array at a time."""

    def __init__(self, loss: Loss, recording: Recording | None, marks: Floats | None) -> None:
        self.loss, self._recording, self._marks = loss, recording, marks
        self.cold_loss = 1.0 if loss is zero_one else math.nan
        self.cold_until = math.inf
        """When the first predictor went live."""
        self.times: list[float] = []
        self.labels: list[Any] = []
        """``labels[i]`` is predicted from ``times[i]`` until the next."""
        self._blocks: list[tuple[Floats, Array]] = []  # the timeline before `times`
        self._scored_to = self._unscored = self.error = self._rounding = 0.0
        self._before_marks: Any = None if marks is None else np.zeros((2, len(marks)))
        self.labels_met: set[Any] | None = set() if hasattr(loss, "check_labels") else None

    @property
    def scored_time(self) -> float:
        return self._scored_to - self._unscored

    @property
    def by_mark(self) -> Any:
        """Two rows: the error and the scored time before each of the ``marks``."""
        if self._marks is None:
            return 0.0
        errors, unscored = self._before_marks
        return np.array(
            [errors, np.maximum(np.minimum(self._marks, self._scored_to) - unscored, 0)]
        )

    def note_chunk(self, chunk: Stream) -> None:
        if self._recording:
            self._recording.add_chunk(chunk.starts, chunk.x, chunk.atoms)

    def extend(self, times: Floats, labels: Array) -> None:
        self._pack()
        self._blocks.append((times, labels))

    def score_until(self, chunk: Stream, end: float) -> None:
        """Score the timeline up to ``end``. Its last label goes on holding."""
        if end <= self._scored_to:
            return
        self._pack()
        every_start = chunk.starts.data
        first, stop = bisect_right(every_start, self._scored_to), bisect_left(every_start, end)
        rows: Any = slice(first - 1, stop)
        starts, predictions = chunk.starts[rows], None
        if self._blocks:
            times, labels = _joined(self._blocks)
            self._blocks = []
            self.times.append(end)
            self.labels.append(labels.item(-1))
            starts, rows, which = _merged(starts, times, self._scored_to, end)
            rows, predictions = rows + (first - 1) if first > 1 else rows, labels[which]
        self._integrate(chunk, starts, rows, predictions, end)

    def score_rows(
        self, chunk: Stream, begin: float, rows: slice, predictions: Array, end: float
    ) -> None:
        """Score ``[begin, end)`` with a prediction for each row, so there is nothing to merge."""
        self.score_until(chunk, begin)
        self._blocks, self.times[:], self.labels[:] = [], (), ()
        self._integrate(chunk, chunk.starts[rows], rows, predictions, end)

    def finish(self) -> None:
        if self.labels_met is not None:
            self.loss.check_labels(self.labels_met)  # type: ignore[attr-defined]

    def losses(
        self, y: Array, missing: Mask | None, cold: int, predictions: Array | None, time: float
    ) -> tuple[Array, Mask | None]:
        """Return each row's loss, NaN if unscored, and which rows were predicted, unless all.

        The first ``cold`` rows had no predictor.
        """
        if missing is None and not cold and predictions is not None:
            return self._lose(y, predictions, time), None
        asked = np.ones(len(y), bool) if missing is None else ~missing
        asked[:cold] = False
        loss = np.full(len(y), self.cold_loss)
        if missing is not None:
            loss[missing] = math.nan
        if predictions is not None and asked.any():
            loss[asked] = self._lose(y[asked], predictions[asked], time)
        return loss, asked

    def _pack(self) -> None:
        if self.times:
            self._blocks.append(
                (np.fromiter(self.times, float, len(self.times)), flat_column(self.labels))
            )
            self.times.clear()
            self.labels.clear()

    def _integrate(
        self, chunk: Stream, starts: Floats, rows: Any, predictions: Array | None, end: float
    ) -> None:
        """Add pieces. The first runs from where scoring stopped, and the last to ``end``."""
        begin, self._scored_to = self._scored_to, end
        y, missing = chunk.y[rows], None if chunk.missing is None else chunk.missing[rows]
        cold = int(starts.searchsorted(self.cold_until)) if begin < self.cold_until else 0
        loss, asked = self.losses(y, missing, cold, predictions, begin)
        wrong = (loss if loss.dtype == bool else loss > 0).nonzero()[0]
        since, until = _bounds(starts, wrong, begin, end)
        errors = until - since if loss.dtype == bool else (until - since) * loss[wrong]
        self._add(float(np.add.reduce(errors)))
        self._mark(0, since, until, errors)
        if asked is not None and len(unscored := np.isnan(loss).nonzero()[0]):
            since, until = _bounds(starts, unscored, begin, end)
            self._unscored += float(np.add.reduce(until - since))
            if end - self._unscored < 1e-12 * end:  # rounding must leave no sliver of scored time
                self._unscored = end
            self._mark(1, since, until, until - since)
        if self.labels_met is not None:
            self.labels_met.update((y if missing is None else y[~missing]).tolist())
            self.labels_met.update(() if predictions is None else predictions[cold:].tolist())
        if self._recording:
            columns = begin, starts, y, missing, asked, predictions, loss
            self._recording.piece_buffer.add(*columns, expand=expand_pieces)

    def _mark(self, row: int, since: Floats, until: Floats, terms: Floats) -> None:
        """Add to a row of `_before_marks` terms that are spread evenly over their intervals."""
        if self._marks is not None and len(terms):
            edges, totals = np.empty((2, 2 * len(terms)))
            edges[::2], edges[1::2], totals[0] = since, until, 0.0
            totals[2::2] = np.add.accumulate(terms, out=totals[1::2])[:-1]
            self._before_marks[row] += np.interp(self._marks, edges, totals)

    def _add(self, error: float) -> None:
        """Kahan's sum, so that a million looks at the error cost it no digits."""
        term = error - self._rounding
        total = self.error + term
        self.error, self._rounding = total, (total - self.error) - term

    def _lose(self, y: Array, prediction: Array, time: float) -> Array:
        if self.loss is zero_one:
            return zero_one(y, prediction)
        try:
            loss = np.array(self.loss(y, prediction), dtype=float)
        except Exception as error:
            blame(error, "loss", self.loss, time)
            raise
        if loss.shape != y.shape:
            raise InputError(
                f"The loss {name_of(self.loss)} returned shape {loss.shape} for {len(y)} labels. "
                "It must return one loss for each: lift a one-row function with sim.rowwise."
            )
        if not (proper := (loss >= 0) & (loss < np.inf)).all():
            at = int(proper.argmin())
            raise InputError(
                f"The {name_of(self.loss)} loss of predicting {prediction.item(at)!r} for "
                f"{y.item(at)!r} is {loss[at]}, at or after time {time:.12g}. A loss must be "
                "finite and not negative."
            )
        return loss


def _bounds(starts: Floats, pieces: Ints, begin: float, end: float) -> tuple[Floats, Floats]:
    """Return where these pieces start and end, which is quick if they are few."""
    since, until = starts[pieces], starts.take(pieces + 1, mode="clip")
    if len(pieces):
        if pieces.item(0) == 0:
            since[0] = begin
        if pieces.item(-1) == len(starts) - 1:
            until[-1] = end
    return since, until


def _joined(blocks: list[tuple[Floats, Array]]) -> tuple[Floats, Array]:
    if len(blocks) == 1:
        return blocks[0]
    times, labels = zip(*blocks, strict=True)
    return np.concatenate(times), join(labels)


def _merged(starts: Floats, times: Floats, begin: float, end: float) -> tuple[Floats, Any, Any]:
    """Cut ``[begin, end)`` at both kinds of change. Return each piece's start, row and label."""
    edges = np.concatenate((starts, times, (end,)))
    edges[0] = begin
    order = edges.argsort(kind="stable")  # a linear merge of the sorted halves
    edges = edges[order]
    kept = (edges[1:] > edges[:-1]).nonzero()[0]
    changes = np.add.accumulate(order >= len(starts), dtype=np.intp)[kept]
    return edges[kept], kept - changes, changes - 1
