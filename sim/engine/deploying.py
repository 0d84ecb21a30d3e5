"""The last stage of an update: freeze the predictor and post it with its due time."""

import math
from typing import Any

import numpy as np

from sim.columns import Array, Floats
from sim.engine.copying import Freezer
from sim.engine.playlist import Function, Playlist
from sim.engine.querying import round_up
from sim.engine.randomness import Delays
from sim.errors import InputError, name_of
from sim.protocols import Constant, Predictor, Rule, Timeline
from sim.results.recording import Recording

Parcel = list[tuple[float, Any]]
"""A frozen predictor as playlist entries, each with the time from which it holds."""


class Deployer:
    def __init__(
        self,
        learner: object,
        playlist: Playlist,
        latency: Delays,
        recording: Recording | None,
        *,
        blind: bool,
        in_rounds: bool,
    ) -> None:
        self._name, self._freezer = name_of(learner), Freezer(learner)
        self._playlist, self.latency, self._recording = playlist, latency, recording
        self._blind, self._in_rounds = blind, in_rounds

    def pack(self, predictor: Predictor) -> Parcel:
        if type(predictor) is Constant:
            return [(0.0, predictor.label)]
        if not isinstance(predictor, Timeline):
            return [(0.0, self._entry(predictor))]
        starts = round_up(predictor.starts) if self._in_rounds else predictor.starts
        return list(zip(starts.tolist(), map(self._entry, predictor.pieces), strict=True))

    def post(self, parcel: Parcel, due: float) -> None:
        """Make the parcel live from ``due``. Its first piece also holds before its own start."""
        if len(parcel) == 1:
            self._playlist.post(due, parcel[0][1])
            return
        first = 0
        while first + 1 < len(parcel) and parcel[first + 1][0] <= due:
            first += 1
        self._playlist.post(due, parcel[first][1])
        for start, entry in parcel[first + 1 :]:
            self._playlist.post(start, entry)

    def send(
        self, parcel: Parcel, note: Any, now: float, query: int, cause: float, newest: float
    ) -> None:
        """Deploy the result of the update whose newest query was number ``query``."""
        latency = self.latency.constant
        due = now + (self.latency[query] if latency is None else latency)
        if self._in_rounds:
            due = max(float(round_up(due)), math.floor(cause) + 1.0)
        self.post(parcel, due)
        if self._recording:
            self._recording.deployment_tape.add_row((due, now, newest, note))

    def send_labels(self, labels: Array, sent: Floats, taken: Floats) -> None:
        """`send` a constant for each of the snapshots ``taken``, with a constant latency."""
        due = sent + self.latency[0]
        if self._in_rounds:
            due = np.maximum(round_up(due), taken + 1)
        self._playlist.post_labels(due, labels)
        if self._recording:
            notes = np.broadcast_to(np.array(None), len(due))
            self._recording.deployment_tape.add(due, sent, taken, notes)

    def _entry(self, predictor: Rule) -> Any:
        if isinstance(predictor, Constant):
            return predictor.label
        if not callable(predictor):
            raise InputError(
                f"{self._name} gave {predictor!r} as a predictor. Give a function of the "
                "instances, sim.Constant(label), a sim.Timeline or None."
            )
        if self._blind:
            raise InputError(
                f"{self._name} deployed a function of the instance, which the blind setting never "
                "shows. Deploy sim.Constant(label), or a sim.Timeline of labels."
            )
        return Function(self._freezer.freeze(predictor))
