"""The deployed predictor: integrates its loss over the stream, exactly."""

import itertools
import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from simpy.events import ProcessGenerator

from sim.columns import Array, Floats, Ints, Mask
from sim.engine.adversary import AdversaryActor
from sim.engine.clock import Clock, Turn
from sim.engine.playlist import COLD, Function, Playlist
from sim.errors import InputError, blame, name_of
from sim.losses import Loss, zero_one
from sim.results.recording import Recording, expand_pieces

MAX_HELD_FUNCTIONS = 256
"""Past predictors may be large models, so only this many wait to be scored."""
ROWS_WORTH_A_SPAN = 1024
"""With this many segments to a predictor, scoring each alone beats merging the two timelines."""


class Span(NamedTuple):
    """Scored pieces from ``begin``. The last three arrays cover the ``known`` pieces only."""

    begin: float
    starts: Floats
    known: Mask | None
    truth: Array
    prediction: Array
    loss: Array


class PredictorActor:
    def __init__(
        self,
        clock: Clock,
        adversary: AdversaryActor,
        playlist: Playlist,
        loss: Loss,
        recording: Recording | None,
    ) -> None:
        self._clock, self._adversary, self._playlist = clock, adversary, playlist
        self._loss, self._recording = loss, recording
        self._cold_loss = 1.0 if loss is zero_one else math.nan
        self._chunk = adversary.chunk
        self._errors: list[float] = []
        self._scored_times: list[float] = []
        self._scored_to = self._error = 0.0
        self._reading = (0.0, 0.0)
        self._judged: tuple[Any, Any, int, float] = (None, None, 0, 0.0)

    def act(self) -> ProcessGenerator:
        while not self._adversary.finished:
            self._chunk = self._adversary.chunk
            if self._recording:
                self._recording.atoms += self._chunk.atoms
            yield self._clock.wake_at(self._chunk.horizon, Turn.PREDICTOR)
            self._commit(self._chunk.horizon)

    def totals(self) -> tuple[float, float]:
        """Return the error and the scored time, once the run is over."""
        return math.fsum(self._errors), math.fsum(self._scored_times)

    def error_until(self, now: float) -> float:
        """Return the error so far. It is summed apart, so that looking changes no bit."""
        since, error = self._reading
        error += sum(error for _, error, _ in self._score(since, now))
        self._reading = (now, error)
        return error

    def judge(self, time: float, row: int, label: Any) -> float:
        """Return the loss on one segment of the predictor that is live at ``time``."""
        entry, chunk = self._playlist.entries[self._playlist.index_at(time)], self._chunk
        if self._loss is zero_one and type(entry) is not Function:
            return 1.0 if entry != label else 0.0
        judged = self._judged
        if not (judged[0] is entry and judged[1] is chunk and judged[2] == row):
            [loss] = self._live_losses(time, chunk.x[row : row + 1], chunk.y[row : row + 1])
            judged = self._judged = (entry, chunk, row, loss)
        return judged[3]

    def judge_each(
        self, times: list[float], x: Array, y: Array, labels: list[Any], losses: list[float]
    ) -> Iterator[float]:
        """`judge` queries in turn, also into ``losses``. Deployments may come in between.

        A predictor is asked about as many queries ahead as it, or the last one, has lived for.
        """
        due, entries, by_equality = (
            self._playlist.due,
            self._playlist.entries,
            self._loss is zero_one,
        )
        asked, first, stop, ahead = COLD, 0, 0, [0.0]
        for row, time in enumerate(times):
            entry = entries[bisect_right(due, time) - 1]
            if by_equality and type(entry) is not Function:
                loss = 1.0 if entry != labels[row] else 0.0
            else:
                if entry is not asked or row >= stop:
                    reach = 2 * (row - first) - 1 if row else 8
                    asked, first, stop = entry, row, row + max(reach, 2 * (entry is asked))
                    try:
                        ahead = self._live_losses(time, x[first:stop], y[first:stop])
                    except Exception:  # perhaps on a later row, by when it may be replaced
                        ahead = []
                    if not ahead:
                        stop = row + 1
                        ahead = self._live_losses(time, x[row:stop], y[row:stop])
                loss = ahead[row - first]
            losses.append(loss)
            yield loss

    def _live_losses(self, time: float, x: Array, y: Array) -> list[float]:
        playlist = self._playlist
        if playlist.has_functions and playlist.index_at(time) > MAX_HELD_FUNCTIONS:
            self._commit(time)
        losses: list[float] = (
            self.assess(playlist.index_at(time), x, y, time)[1].astype(float).tolist()
        )
        return losses

    def assess(self, which: int | Ints, x: Array, y: Array, time: float) -> tuple[Array, Array]:
        """Return the predictions and losses of the playlist's entries ``which`` on ``(x, y)``."""
        if not len(y) or (isinstance(which, int) and self._playlist.entries[which] is COLD):
            return np.full(len(y), None), np.full(len(y), self._cold_loss)
        prediction = self._playlist.predict(which, x, time)
        if self._loss is zero_one:
            return prediction, zero_one(y, prediction)
        try:
            loss = np.array(self._loss(y, prediction), dtype=float)
        except Exception as error:
            blame(error, "loss", self._loss, time)
            raise
        if loss.shape != y.shape:
            raise InputError(
                f"The loss {name_of(self._loss)} returned shape {loss.shape} for {len(y)} labels. "
                "It must return one loss for each: lift a one-row function with sim.rowwise."
            )
        if not (proper := (loss >= 0) & (loss < np.inf)).all():
            at = int(proper.argmin())
            raise InputError(
                f"The {name_of(self._loss)} loss of predicting {prediction.item(at)!r} for "
                f"{y.item(at)!r} is {loss[at]}, at or after time {time:.12g}. A loss must be "
                "finite and not negative."
            )
        return prediction, loss

    def _commit(self, until: float) -> None:
        for span, error, scored_time in self._score(self._scored_to, until):
            self._errors.append(error)
            self._error += error
            self._scored_times += scored_time
            if self._recording:
                self._recording.piece_tape.add(*span, expand=expand_pieces)
        self._scored_to, self._reading = until, (until, self._error)
        self._playlist.forget_before(until)

    def _score(self, begin: float, end: float) -> Iterator[tuple[Span, float, tuple[float, ...]]]:
        """Yield the spans of ``[begin, end)``, each with its error and terms of scored time."""
        for a, b in itertools.pairwise(self._span_edges(begin, end)):
            starts, x, y, missing, which = self._pieces(a, b)
            lengths = np.empty(len(starts))
            np.subtract(starts[1:], starts[:-1], out=lengths[:-1])
            lengths[-1] = b - starts[-1]
            lengths[0] = (starts[1] if len(starts) > 1 else b) - a
            known = None
            scored: tuple[float, ...] = (b, -a)  # summed exactly, these cancel across spans
            if missing is not None:
                known = ~missing
                x, y, lengths = x[known], y[known], lengths[known]
                which = which if isinstance(which, int) else which[known]
                scored = (float(lengths.sum()),)
            prediction, loss = self.assess(which, x, y, a)
            span = Span(a, starts, known, y, prediction, loss)
            if a < self._playlist.cold_until and self._loss is not zero_one:
                yield span, 0.0, ()
            else:
                lengths *= loss
                yield span, float(lengths.sum()), scored

    def _span_edges(self, begin: float, end: float) -> list[float]:
        playlist = self._playlist
        first, stop = playlist.index_at(begin) + 1, bisect_left(playlist.due, end)
        chunk = self._chunk
        rows = len(chunk) * (end - begin) / (chunk.horizon - chunk.starts.item(0))  # roughly
        few = (stop - first) * ROWS_WORTH_A_SPAN < rows
        cuts = playlist.due[first:stop] if few else [playlist.cold_until]
        return sorted({begin, end, *(cut for cut in cuts if begin < cut < end)})

    def _pieces(
        self, begin: float, end: float
    ) -> tuple[Floats, Array, Array, Mask | None, int | Ints]:
        """Cut ``[begin, end)`` at every change of the stream and of the predictor."""
        chunk, playlist = self._chunk, self._playlist
        first = int(chunk.starts.searchsorted(begin, "right")) - 1
        rows: slice | Ints = slice(first, chunk.starts.searchsorted(end))
        starts, live = chunk.starts[rows], playlist.index_at(begin)
        which: int | Ints = live
        if cuts := playlist.due[live + 1 : bisect_left(playlist.due, end)]:
            edges = np.concatenate((starts, cuts))
            order = edges.argsort(kind="stable")  # a linear merge of the two sorted runs
            deployed = (order >= len(starts)).cumsum()
            starts = edges[order]
            rows, which = np.arange(first, first + len(edges)) - deployed, deployed + live
            if np.count_nonzero(empty := starts[:-1] == starts[1:]):
                holds = np.append(~empty, True)
                starts, rows, which = starts[holds], rows[holds], which[holds]
        missing = None if chunk.missing is None else chunk.missing[rows]
        return starts, chunk.x[rows], chunk.y[rows], missing, which
