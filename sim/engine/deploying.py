"""The last stage of an update: freeze the predictor and post it with its due time."""

import math
from bisect import bisect_right
from typing import Any, NamedTuple

import numpy as np

from sim.arrays import Array, Floats, Ints
from sim.engine.playlist import Playlist
from sim.engine.querying import round_up
from sim.engine.randomness import Seed
from sim.engine.setup import Setup
from sim.errors import InputError
from sim.protocols import Constant, Frozen, Predictor, Timeline, Variant
from sim.results.recording import Recording


class _Timed(NamedTuple):
    """A frozen `Timeline`."""

    starts: list[float]
    entries: list[Any]


class Deployer:
    def __init__(
        self,
        setup: Setup,
        seed: Seed,
        playlist: Playlist,
        recording: Recording | None,
        in_rounds: bool,
    ) -> None:
        self._setup, self._playlist, self._recording = setup, playlist, recording
        self._latency, self._in_rounds = setup.latency.of(seed), in_rounds

    def pack(self, predictor: Predictor) -> Any:
        """Return the predictor as a parcel, which the learner can no longer change."""
        if type(predictor) is Variant and not self._setup.blind:
            return predictor
        if isinstance(predictor, Constant):
            return predictor.label
        if isinstance(predictor, Timeline):
            starts = round_up(predictor.starts) if self._in_rounds else predictor.starts
            return _Timed(starts.tolist(), list(map(self.pack, predictor.pieces)))
        if not callable(predictor):
            raise InputError(
                f"{self._setup.name} gave {predictor!r} as a predictor. Give a function of the "
                "instances, sim.Constant(label), a sim.Timeline or None."
            )
        if self._setup.blind:
            raise InputError(
                f"{self._setup.name} deployed a function of the instance, which the blind setting "
                "never shows. Deploy sim.Constant(label), or a sim.Timeline of labels."
            )
        return Frozen(self._setup.freezer.freeze(predictor))

    def post(self, parcel: Any, due: float, query: int) -> None:
        """Make the parcel live from ``due``. Its first piece also holds before its own start."""
        if type(parcel) is not _Timed:
            self._playlist.post(parcel, due, query)
            return
        first = bisect_right(parcel.starts, due, 1) - 1
        starts = [due, *parcel.starts[first + 1 :]]
        for start, entry in zip(starts, parcel.entries[first:], strict=True):
            self._playlist.post(entry, start, query)

    def send(
        self, parcel: Any, note: Any, now: float, query: int, cause: float, newest: float
    ) -> None:
        """Deploy the result of the update whose newest query was number ``query``."""
        due = now + self._latency(query)
        if self._in_rounds:
            due = max(float(round_up(due)), math.floor(cause) + 1.0)
        if type(parcel) is _Timed:
            self.post(parcel, due, query)
        else:  # spares the usual case a call
            self._playlist.post(parcel, due, query)
        if self._recording:
            self._recording.deployment_buffer.add_row((due, now, newest, note))

    def send_labels(self, labels: Array, sent: Floats, taken: Floats, queries: Ints) -> None:
        """`send` a constant for each of the snapshots ``taken``, with a constant latency."""
        due = sent + latency if (latency := self._latency(0)) else sent
        if self._in_rounds:
            due = np.maximum(round_up(due), taken + 1)
        self._playlist.post_labels(due, labels, queries)
        if self._recording:
            notes = np.empty(len(due), object)  # of None
            self._recording.deployment_buffer.add(due, sent, taken, notes)
