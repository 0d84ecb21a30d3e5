"""A report's tables, and columns that name their unit once, in the heading."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from sim.results.text import format_rate
from sim.units import format_number
from sim.viz.style import brief
from sim.viz.time_axis import scale_of, with_unit

if TYPE_CHECKING:
    import pandas as pd

MAX_ROWS = 1000
LONG_WORD, PHONE_LINE = 14, 41
"""In characters."""
INTERVAL = "95% interval"
_NUMBER = re.compile(r"([-+\d.,e%]|inf| to )*")

Cells: TypeAlias = dict[str, list[str]]
"""Columns of text, by heading."""


class Table(NamedTuple):
    title: str
    columns: Cells
    windows: Sequence[tuple[float, float]] = ()
    """For each row, the stretch of the timeline that it speaks of."""

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*self.columns.values(), strict=True))

    @property
    def kinds(self) -> list[str]:
        """For each column: "number", "long" if a word in it may have to be broken, or ""."""
        return [
            "number"
            if all(map(_NUMBER.fullmatch, cells))
            else "long" * any(len(word) > LONG_WORD for cell in cells for word in cell.split())
            for cells in self.columns.values()
        ]

    @property
    def wide(self) -> bool:
        """Whether it is wider than a phone, even with its words wrapped."""
        needed = 0
        for (name, cells), kind in zip(self.columns.items(), self.kinds, strict=True):
            words = name.split() + (cells if kind == "number" else " ".join(cells).split())
            needed += 1 + min(max(map(len, words), default=0), LONG_WORD if kind == "long" else 99)
        return needed > PHONE_LINE


def table(title: str, *parts: Cells, windows: Sequence[tuple[float, float]] = ()) -> Table:
    """Join columns, less the blank ones. If rows are left out, the title says so."""
    columns = {name: cells for part in parts for name, cells in part.items() if any(cells)}
    if (count := max(map(len, columns.values()), default=0)) > MAX_ROWS:
        title += f": the first {MAX_ROWS:,} of {count:,} rows"
    return Table(title, {name: cells[:MAX_ROWS] for name, cells in columns.items()}, windows)


def numbers(name: str, values: ArrayLike) -> Cells:
    return {name: [_number(value) for value in np.asarray(values, float).tolist()]}


def durations(name: str, values: ArrayLike, unit: str | None) -> Cells:
    """Write a column in the unit that suits its middle value."""
    lengths = np.asarray(values, float)
    lasting = np.abs(lengths[np.isfinite(lengths) & (lengths != 0)])
    word, length = scale_of(float(np.median(lasting)) if len(lasting) else 0.0, unit)
    return numbers(with_unit(name, word), lengths / length)


def if_any(column: Cells) -> Cells:
    """Return a column of numbers, unless they are all 0."""
    return {name: cells for name, cells in column.items() if set(cells) - {"0", ""}}


def rates(values: Iterable[float], loss: str, name: str | None = None) -> Cells:
    name = name or ("share of time wrong" if loss == "zero-one" else f"mean {loss} loss")
    return {name: ["" if math.isnan(value) else format_rate(value, loss) for value in values]}


def shares(name: str, values: Iterable[float]) -> Cells:
    return rates(values, "zero-one", name)


def between(low: Cells, high: Cells, name: str = INTERVAL) -> Cells:
    """Join two columns into one of intervals."""
    pairs = zip(*low.values(), *high.values(), strict=True)
    return {name: [f"{a} to {b}" if a != b else "" for a, b in pairs]}


def settings_table(settings: Mapping[str, Mapping[str, Any]]) -> Table:
    """List each setting once. Where arms differ, each value says whose it is."""
    owners: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for arm, own in settings.items():
        for name, value in own.items():
            owners[name.replace("_", " ")][str(value)].append(arm)
    columns: Cells = {"setting": [], "value": [], "only for": []}
    for name, values in owners.items():
        for value, arms in values.items():
            whose = "" if len(arms) == len(settings) else brief("; ".join(arms), 200)
            for cells, text in zip(columns.values(), (name, value, whose), strict=True):
                cells.append(text)
    return table("Settings", columns)


def frame_table(frame: pd.DataFrame) -> Table:
    """Show a frame whose units are not known, with words for its columns' names."""
    frame = frame.reset_index(drop=frame.index.name is None)
    columns = {str(name).replace("_", " "): list(map(cell, frame[name])) for name in frame}
    return table("In detail", columns)


def cell(value: Any) -> str:
    if isinstance(value, Real) and not isinstance(value, Integral):
        return _number(float(value))
    return "" if value is None else str(value)


def _number(value: float) -> str:
    return "" if math.isnan(value) else format_number(value)
