"""The deployed predictor: has its loss integrated over the stream, exactly."""

import itertools
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import Any

import numpy as np
from simpy.events import ProcessGenerator

from sim.arrays import BLOCK, Array, Floats, Mask
from sim.engine.adversary import TINY, AdversaryActor
from sim.engine.clock import Clock, Turn
from sim.engine.ledger import Ledger
from sim.engine.meter import Meter, Queries, Span
from sim.engine.playlist import COLD, Playlist
from sim.losses import zero_one
from sim.protocols import Frozen

MAX_HELD_FUNCTIONS = 256
"""Past predictors may be large models, so only this many wait to be scored."""
MAX_HELD_LABELS = 2 * BLOCK
ROWS_WORTH_A_SPAN = TINY  # no less, or a run that waits would be summed in another order
"""With this many segments to a predictor, scoring each alone beats merging the two timelines."""


class PredictorActor:
    def __init__(
        self,
        adversary: AdversaryActor,
        playlist: Playlist,
        meter: Meter,
        ledger: Ledger,
        unwatched: bool,
    ) -> None:
        self._adversary, self.playlist, self._meter = adversary, playlist, meter
        self.ledger, self.assessor = ledger, meter.assessor
        self._chunk = chunk = adversary.chunk
        self._may_wait = unwatched and meter.assessor.built_in and adversary.tiny
        if self._may_wait:
            meter.admit(chunk)
        self._scored_to = 0.0
        self._reading = (0.0, 0, 0.0, 0.0)
        self._judged: tuple[Any, Any, int, float] = (None, None, 0, 0.0)

    def act(self, clock: Clock) -> ProcessGenerator:
        last = False
        while not last:
            self._chunk, last = self._adversary.chunk, self._adversary.last
            if self.ledger.recording:
                self.ledger.recording.atoms += self._chunk.atoms
            yield clock.wake_at(self._chunk.horizon, Turn.PREDICTOR)
            self.end_chunk()

    def end_chunk(self) -> None:
        """Score what is left of the chunk, once the learner is through with it."""
        end, playlist = self._chunk.horizon, self.playlist
        if self._may_wait and not playlist.has_functions and len(playlist.due) <= TINY:
            self._meter.waiting_spans.append(self._span(self.ledger, 0.0, end))
        else:
            self.release(end)
            self._commit(end)

    def release(self, now: float) -> None:
        """Score and forget old predictors if there are many, at times that they alone decide."""
        due = self.playlist.due
        most = MAX_HELD_FUNCTIONS if self.playlist.has_functions else MAX_HELD_LABELS
        while len(due) > most and due[most] <= now:
            self._commit(due[most])

    def error_until(self, now: float) -> float:
        """Return the error so far. It is summed apart, so that looking changes no bit."""
        since, counted, committed, extra = self._reading
        if counted < len(errors := self.ledger.errors):
            since, committed, extra = self._scored_to, sum(errors[counted:], committed), 0.0
        self._score(apart := Ledger(), since, now)
        extra = sum(apart.errors, extra)
        self._reading = (now, len(errors), committed, extra)
        return committed + extra

    def judge(self, time: float, row: int, label: Any) -> float:
        """Return the loss on one segment of the predictor that is live at ``time``."""
        playlist, chunk = self.playlist, self._chunk
        entry = playlist.entries[playlist.index_at(time)]
        if self.assessor.loss is zero_one and not isinstance(entry, Frozen):
            return 1.0 if entry != label else 0.0
        judged = self._judged
        if not (judged[0] is entry and judged[1] is chunk and judged[2] == row):
            [loss] = self._losses(entry, time, chunk.x[row : row + 1], chunk.y[row : row + 1])
            judged = self._judged = (entry, chunk, row, loss)
        return judged[3]

    def judge_each(
        self, times: list[float], x: Array, y: Array, labels: list[Any], losses: list[float]
    ) -> Iterator[float]:
        """`judge` queries in turn, also into ``losses``. Deployments may come in between.

        A predictor is asked about as many queries ahead as it, or the last one, has lived for.
        """
        due, entries, index_at = self.playlist.due, self.playlist.entries, self.playlist.index_at
        by_equality = self.assessor.loss is zero_one
        asked, first, stop, ahead = COLD, 0, 0, [0.0]
        for row, time in enumerate(times):
            entry = entries[-1 if time >= due[-1] else index_at(time)]
            if entry is asked and row < stop:
                loss = ahead[row - first]
            elif by_equality and not isinstance(entry, Frozen):
                loss = 1.0 if entry != labels[row] else 0.0
            else:
                reach = 2 * (row - first) - 1 if row else 8
                asked, first, stop = entry, row, row + max(reach, 2 * (entry is asked))
                try:
                    ahead = self._losses(entry, time, x[first:stop], y[first:stop])
                except Exception:  # perhaps on a later row, by when it may be replaced
                    ahead = []
                if not ahead:
                    stop = row + 1
                    ahead = self._losses(entry, time, x[row:stop], y[row:stop])
                loss = ahead[0]
            losses.append(loss)
            yield loss

    def judge_afterwards(
        self, first: int, times: Floats, x: Array, y: Array, missing: Mask | None
    ) -> None:
        """`judge` queries, numbered from ``first``, whose deployments are posted already."""
        playlist, ledger = self.playlist, self.ledger
        due, entries, causes = playlist.due, playlist.entries, playlist.causes
        if self._may_wait and first + x.size <= TINY and not playlist.has_functions:
            block = Queries(ledger, first, times, x, y, missing, due, entries, causes)
            self._meter.waiting_queries.append(block)  # what is posted later cannot reach these
            return
        live = min(bisect_left(causes, first), bisect_right(due, times.item(0))) - 1
        met = slice(live, bisect_right(due, times.item(-1)))
        block = Queries(ledger, first, times, x, y, missing, due[met], entries[met], causes[met])
        self._meter.judge([block])

    def _losses(self, entry: Any, time: float, x: Array, y: Array) -> list[float]:
        self.release(time)
        return self.assessor.losses(entry, time, x, y)

    def _commit(self, until: float) -> None:
        self._meter.settle()  # waiting queries read the playlist
        self._score(self.ledger, self._scored_to, until)
        self._scored_to = until
        self.playlist.forget_before(until)

    def _score(self, ledger: Ledger, begin: float, end: float) -> None:
        playlist, chunk = self.playlist, self._chunk
        rows = len(chunk) * (end - begin) / (chunk.horizon - chunk.starts.item(0))  # roughly
        cuts: Any = ()
        if rows > ROWS_WORTH_A_SPAN and len(chunk) > ROWS_WORTH_A_SPAN:
            first, stop = playlist.index_at(begin) + 1, bisect_left(playlist.due, end)
            few = not playlist.labels_only and (stop - first) * ROWS_WORTH_A_SPAN < rows
            cuts = playlist.due[first:stop] if few else [playlist.cold_until]
        edges = sorted({begin, end, *(cut for cut in cuts if begin < cut < end)})
        for a, b in itertools.pairwise(edges):
            self._meter.score([self._span(ledger, a, b)])

    def _span(self, ledger: Ledger, begin: float, end: float) -> Span:
        chunk, due = self._chunk, self.playlist.due
        starts, x, y, missing = chunk.starts, chunk.x, chunk.y, chunk.missing
        if begin or end < chunk.horizon:
            rows = slice(starts.searchsorted(begin, "right") - 1, starts.searchsorted(end))
            starts, x, y = starts[rows], x[rows], y[rows]
            missing = None if missing is None else missing[rows]
        if self.playlist.labels_only and max(len(x), x.size) > ROWS_WORTH_A_SPAN:
            changes = np.append(True, y[1:] != y[:-1]).nonzero()[0]  # no instance will be read
            starts, missing = starts[changes], None if missing is None else missing[changes]
            x = y = y[changes]
        entries, first = self.playlist.entries, bisect_right(due, begin) - 1
        if first or due[-1] >= end:
            live = slice(first, bisect_left(due, end))
            due, entries = due[live], entries[live]
        return Span(ledger, begin, end, starts, x, y, missing, due, entries)
