"""What happened in a run, as columns. The engine writes it and `Run` reads it."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from sim.arrays import Array, Floats, Ints, Mask
from sim.results.buffer import ColumnBuffer, Columns
from sim.results.storage import Storable

INSTANCES_PER_CHUNK = 4096
FEATURES_KEPT = 4


class Recording(Storable):
    """Buffers, and the tidy columns that each gives. Missing labels are ``None``."""

    def __init__(self, *, stream_in_memory: bool) -> None:
        self.horizon, self._stream_in_memory = 0.0, stream_in_memory
        self.atoms: list[float] = []
        # Pieces of a stream that is in memory anyway are mostly views of it.
        self.piece_buffer = ColumnBuffer(
            "start", "truth", "prediction", "loss", spills=not stream_in_memory
        )
        self.instance_buffer = ColumnBuffer("start", "x", spills=not stream_in_memory)
        self.query_buffer = ColumnBuffer("time", "x", "y", "loss")
        self.deployment_buffer = ColumnBuffer("time", "sent", "snapshot_time", "note")
        self.answer_buffer = ColumnBuffer("time", "snapshot_time")
        self.labelling_buffer = ColumnBuffer("asked", "start", "end")
        self.work_buffer = ColumnBuffer("ready", "start", "end", "operations")
        self.pause_edges: list[float] = []

    def add_chunk(self, starts: Floats, x: Array, atoms: Iterable[float]) -> None:
        self.atoms += atoms
        # An odd step, or instances that alternate would look constant.
        kept = slice(None, None, -(-len(starts) // INSTANCES_PER_CHUNK) | 1)
        shown = x[kept, :FEATURES_KEPT] if x.ndim == 2 else x[kept]
        if x.ndim <= 2 and self._stream_in_memory:
            self.instance_buffer.add(starts[kept], shown)
        elif x.ndim <= 2 and not x.dtype.hasobject:  # a view would keep the whole chunk alive
            self.instance_buffer.add(starts[kept].copy(), shown.copy())

    def share_updates_with(self, other: "Recording") -> None:
        self.deployment_buffer, self.work_buffer = other.deployment_buffer, other.work_buffer

    def close(self, horizon: float) -> None:
        self.horizon = horizon
        self.pause_edges += [horizon] * (len(self.pause_edges) % 2)

    @cached_property
    def instances(self) -> Columns:
        """For pictures: the instance from each start on, thinned, and of its first features."""
        return self.instance_buffer.read()

    @cached_property
    def pauses(self) -> Columns:
        return {"start": np.array(self.pause_edges[::2]), "end": np.array(self.pause_edges[1::2])}

    @cached_property
    def labelling(self) -> Columns:
        """When each query joined the labeller's queue, and when work on it started and ended."""
        return self.labelling_buffer.read()

    @cached_property
    def pieces(self) -> Columns:
        """The longest intervals on which truth and prediction hold; loss is NaN if unscored."""
        raw = self.piece_buffer.read()
        truth, prediction = raw["truth"], raw["prediction"]
        changes = np.append(True, (truth[1:] != truth[:-1]) | (prediction[1:] != prediction[:-1]))
        start, *rest = ((name, values[changes]) for name, values in raw.items())
        return dict([start, ("end", np.append(start[1][1:], self.horizon)), *rest])

    @cached_property
    def queries(self) -> Columns:
        return self.query_buffer.read()

    @cached_property
    def answers(self) -> Columns:
        """When each answer that had a delay was due."""
        return self.answer_buffer.read()

    @cached_property
    def deployments(self) -> Columns:
        """Those that went live: not overtaken by a newer one, and due before the horizon."""
        posted = self.deployment_buffer.read()
        due = posted["time"]
        live = (due <= np.minimum.accumulate(due[::-1])[::-1]) & (due < self.horizon)
        return {name: values[live] for name, values in posted.items()}

    @cached_property
    def work(self) -> Columns:
        return self.work_buffer.read()

    def stored_fields(self) -> dict[str, Any]:
        names: tuple[str, ...] = (
            "horizon",
            "atoms",
            "pieces",
            "queries",
            "answers",
            "deployments",
            "work",
        )
        names += "instances", "pauses", "labelling"
        return {name: getattr(self, name) for name in names}

    @classmethod
    def from_stored(cls, fields: dict[str, Any]) -> "Recording":
        recording = cls(stream_in_memory=True)
        vars(recording).update(fields)
        return recording


def expand_pieces(
    begin: float,
    starts: Floats,
    truth: Array,
    missing: Mask | None,
    asked: Mask | None,
    prediction: Array | None,
    loss: Array,
) -> tuple[Array, ...]:
    """Make the columns of a scored span, whose predictions count on the ``asked`` pieces only."""
    if prediction is None:
        prediction = np.full(len(truth), None)
    elif asked is not None:
        prediction = _labels(prediction, ~asked)
    return np.append(begin, starts[1:]), _labels(truth, missing), prediction, loss.astype(float)


def expand_queries(
    times: Floats, x: Array, y: Array, missing: Mask | None, counts: Ints | int, loss: Array
) -> tuple[Array, ...]:
    """Make the columns of a block of queries, of which ``counts[i]`` saw ``x[i]``."""
    rows = x, _labels(y, missing), loss.astype(float)
    return times, *(np.repeat(values, counts, axis=0) for values in rows)


def _labels(y: Array, missing: Mask | None) -> Array:
    return y if missing is None or not missing.any() else _spread(y[~missing], ~missing)


def _spread(values: Array, known: Mask) -> Array:
    spread = np.full(len(known), None)
    spread[known] = values
    return spread
