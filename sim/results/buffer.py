"""A table that is cheap to append to during a run, and is put together when first read."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Callable, Iterator
from typing import IO, Any, TypeAlias

import numpy as np

from sim.arrays import BLOCK, Array, column, flat_column, join, objects

Columns: TypeAlias = dict[str, Array]
Expand: TypeAlias = Callable[..., tuple[Array, ...]]
Batch: TypeAlias = tuple[Expand | None, tuple[Any, ...]]

MEMORY_BYTES = 16 * 2**20
"""What a buffer holds before it puts further batches in an unnamed temporary file."""


def _floats(times: list[float]) -> Array:
    return np.fromiter(times, float, len(times))


_PACKERS: dict[str, Callable[[Any], Array]] = {
    "x": column,
    "note": objects,
    **dict.fromkeys(("time", "sent", "snapshot_time", "ready", "start", "end"), _floats),
}


class ColumnBuffer:
    def __init__(self, *names: str, spills: bool = True) -> None:
        self.names = names
        self._spills = spills
        self._cells: list[Any] = []  # row after row, as tuples would busy the garbage collector
        self._batches: list[Batch | int] = []  # a number is a place in the file
        self._bytes = 0
        self._file: IO[bytes] | None = None

    def add_row(self, row: tuple[Any, ...]) -> None:
        self._cells += row
        if len(self._cells) >= 4 * BLOCK:
            self._pack_rows()

    def add(self, *parts: Any, expand: Expand | None = None) -> None:
        """Append columns, or parts from which ``expand`` will make the columns when read."""
        self._pack_rows()
        self._bytes += sum(part.nbytes for part in parts if isinstance(part, np.ndarray))
        spill = self._spills and self._bytes > MEMORY_BYTES
        self._batches.append(self._spill((expand, parts)) if spill else (expand, parts))

    def read(self) -> Columns:
        self._pack_rows()
        parts = [expand(*parts) if expand else parts for expand, parts in self._all_batches()]
        return {name: join([part[i] for part in parts]) for i, name in enumerate(self.names)}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_batches": list(self._all_batches()), "_file": None}

    def _pack_rows(self) -> None:
        if self._cells:
            cells, self._cells, width = self._cells, [], len(self.names)
            packers = (_PACKERS.get(name) or flat_column for name in self.names)
            self.add(*(pack(cells[first::width]) for first, pack in enumerate(packers)))

    def _spill(self, batch: Batch) -> Batch | int:
        try:
            packed = pickle.dumps(batch, pickle.HIGHEST_PROTOCOL)
        except (pickle.PicklingError, AttributeError, TypeError):
            return batch  # a user's notes and instances can be anything
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the buffer)
            weakref.finalize(self, self._file.close)
        place = self._file.seek(0, os.SEEK_END)
        self._file.write(packed)
        return place

    def _all_batches(self) -> Iterator[Batch]:
        for batch in self._batches:
            if not isinstance(batch, int):
                yield batch
            elif self._file:
                self._file.seek(batch)
                yield pickle.load(self._file)
