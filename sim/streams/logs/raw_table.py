"""Named columns that remember where in the file each row was."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sim.arrays import Array, Ints, Mask
from sim.errors import InputError

Cells: TypeAlias = Any
"""A PyArrow array, whole or in chunks. Text is trimmed, and an empty cell is ``""``."""


@dataclass
class RawTable:
    """Columns under the names that the user gave them."""

    source: str
    columns: dict[str, Cells]
    lines: Ints
    line_word: str = "line"
    decimal: str | None = None
    """The decimal mark, if the user or the kind of file fixes it."""
    usual_decimal: str | None = "."
    """The mark that the file's other numbers suggest, if they suggest one."""
    notes: list[str] = field(default_factory=list)
    titles: dict[str, str] = field(default_factory=dict)
    """What the file itself calls each column."""
    units: dict[str, str] = field(default_factory=dict)
    """What a row of units says of each column."""
    types: dict[str, Any] = field(default_factory=dict)
    """The pandas type of each column, if the source has types."""
    others: dict[str, Cells] = field(default_factory=dict)
    """Columns that nobody named, by title. They may tell of devices or of a row of totals."""

    devices: Ints = field(init=False)
    """Each row's device, by number. All are 0 until a column tells them apart."""

    def __post_init__(self) -> None:
        self.devices = np.zeros(len(self), np.int8)

    def __len__(self) -> int:
        return len(self.lines)

    def keep(self, rows: Mask) -> "RawTable":
        columns = {name: cells.filter(rows) for name, cells in self.columns.items()}
        others = {name: cells.filter(rows) for name, cells in self.others.items()}
        return replace(self, columns=columns, others=others, lines=self.lines[rows])

    def pass_over(self, what: str, count: int, example: str = "") -> None:
        if count:
            self.notes.append(f"{what} passed over: {count:,}{example and f', such as {example}'}")

    def refuse(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.source}, {self.line_word} {self.lines[row]}: {problem}")


def is_text(cells: Cells) -> bool:
    return bool(pa.types.is_large_string(cells.type))


def as_text(cells: Cells) -> Cells:
    """Return any column as trimmed text."""
    text = cells.cast(pa.large_string())
    text = text.fill_null("") if text.null_count else text
    padded = any(itertools.starmap(_may_be_padded, raw_chunks(text)))
    return pc.utf8_trim(text, " \t\r\n\0\xa0\u3000\ufeff") if padded else text


def raw_chunks(text: Cells) -> Iterator[tuple[Array, Ints]]:
    """Yield each chunk's bytes, signed so that all but ASCII is negative, and its cells' edges."""
    for chunk in getattr(text, "chunks", [text]):
        _, offsets, data = chunk.buffers()
        if data:
            edges = np.frombuffer(offsets, np.int64, len(chunk) + 1, 8 * chunk.offset)
            yield np.frombuffer(data, np.int8), edges


def _may_be_padded(letters: Array, edges: Ints) -> bool:
    """Look at the first and last byte of each cell, which costs far less than trimming."""
    if letters.min() > ord(" "):
        return False
    return any(letters.take(at, mode="clip").min() <= ord(" ") for at in (edges, edges - 1))


def is_empty(text: Cells) -> Mask:
    return to_numpy(pc.equal(text, ""))


def unchunked(cells: Cells) -> Cells:
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def to_numpy(cells: Cells) -> Array:
    array: Array = cells.to_numpy(zero_copy_only=False)
    return array


def matches(text: Cells, pattern: str) -> Mask:
    """Return where the whole of the text fits the pattern, in any letter case."""
    return to_numpy(pc.match_substring_regex(text, f"(?i)^(?:{pattern})$"))


def distinct(cells: Cells) -> tuple[Cells, Ints]:
    """Return the different values and each row's place among them: logs repeat themselves."""
    encoded = unchunked(cells.dictionary_encode(null_encoding="encode"))
    return encoded.dictionary, to_numpy(encoded.indices)


def cast(cells: Cells, kind: Any) -> Cells | None:
    """Return the cells as another type, or ``None`` if one does not fit."""
    try:
        cells[:256].cast(kind)  # a cast that fails on every row is slow
        return cells.cast(kind)
    except pa.ArrowInvalid:
        return None


def first(mask: Mask) -> int:
    return int(np.argmax(mask))
