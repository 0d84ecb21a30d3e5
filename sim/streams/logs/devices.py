"""Finding that the rows of a log come from several devices, which one stream would mix up."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from sim.arrays import Array, Floats, Ints
from sim.errors import InputError
from sim.streams.logs.names import names_a_device, option
from sim.streams.logs.options import ReadOptions
from sim.streams.logs.raw_table import (
    Cells,
    RawTable,
    as_text,
    distinct,
    is_empty,
    matches,
    to_numpy,
)
from sim.streams.logs.spacing import JITTER
from sim.streams.logs.values import is_measurement
from sim.wall_clock import DAY

STRETCHES, STRETCH_ROWS = 8, 25_000
"""Of a longer log, so many stretches are looked at, from its start to its end."""
_FAR_FEWER = 4
_AS_ONE = f"To take them as one stream, set {option('by', 'none')}."


def refuse_several_devices(
    table: RawTable, times: Floats, per_second: int, order: Ints, options: ReadOptions
) -> None:
    """Refuse if a column splits the rows into logs of their own.

    ``times`` has the starts and then any ends, and ``order`` sorts the rows by start.
    """
    used = {*options.time, *options.end, options.duration, options.label}
    columns = table.others | {
        table.titles[name]: cells for name, cells in table.columns.items() if name not in used
    }
    columns = {title: cells for title, cells in columns.items() if _are_names(cells[:100])}
    for title in filter(names_a_device, columns):
        if _groups(columns[title]) is not None:
            raise _several(table, title, columns[title], options)
    if not columns:
        return
    if len(order) > STRETCHES * STRETCH_ROWS:
        firsts = np.linspace(0, len(order) - STRETCH_ROWS, STRETCHES, dtype=int)
        order = order[np.add.outer(firsts, np.arange(STRETCH_ROWS)).ravel()]
    labels = table.columns[options.label].take(order)
    starts, *ends = times.reshape(-1, len(table))[:, order] / per_second
    mixture = _Mixture(order, starts, ends[0] if ends else np.nextafter(starts, np.inf), labels)
    for title, cells in columns.items():
        if (groups := _groups(cells.take(order))) is not None and mixture.is_parted_by(groups):
            raise _several(table, title, cells, options)


def _several(table: RawTable, title: str, cells: Cells, options: ReadOptions) -> InputError:
    values = as_text(cells.unique())
    shown = ", ".join(repr(value[:40]) for value in values[:3].to_pylist())
    use = "" if options.rows == "checks" else "use sim.read_fleet or "
    return InputError(
        f"The rows of {table.source} seem to come from several devices, told apart by the column "
        f"{title!r} ({shown}{', ...' * (len(values) > 3)}). To keep them apart, {use}set "
        f"{option('by', title)}. To pick one, set where (--where '{title}=VALUE'). {_AS_ONE}"
    )


def refuse_many_conflicts(table: RawTable, conflicts: int) -> None:
    if conflicts >= max(10, len(table) / 5):
        raise InputError(
            f"{conflicts:,} rows of {table.source} have the time of another row and a different "
            f"label. If they come from several devices, name their column in {option('by')}, or "
            f"pick one with {option('where')}; if a column holds more of the time, add it to "
            f"{option('time')}. {_AS_ONE}"
        )


def _groups(cells: Cells) -> Ints | None:
    """Return each row's group, if nearly all rows have a name and the names come again."""
    values, groups = distinct(cells)
    if not 2 <= len(values) <= 0.75 * len(cells) or not _are_names(values):
        return None
    blank = is_empty(as_text(values))
    return groups if np.sum(~blank) >= 2 and blank[groups].mean() <= 0.1 else None


def _are_names(values: Cells) -> bool:
    return not matches(as_text(values), r"-?\d*[.,]\d*[1-9]0*").any()


class _Mixture:
    """Rows in order of time, and what is odd about them that vanishes within each device."""

    def __init__(self, places: Ints, starts: Floats, ends: Floats, labels: Cells) -> None:
        self._starts, self._ends = starts, ends
        self._labels, self._fewest = _comparable(labels), max(3, min(len(starts) / 20, 250))
        self._disorder = _disorder(np.diff(self._labels))
        self._uneven = _uneven(np.diff(starts))
        # The order of time, and that of the file, downwards or upwards.
        filed = np.argsort(places, kind="stable")
        orders = np.arange(len(starts)), min(filed, filed[::-1], key=self._overlaps)
        self._overlapping = [rows for rows in orders if self._overlaps(rows) >= self._fewest]

    def is_parted_by(self, groups: Ints) -> bool:
        # Devices report side by side, whereas a season or a holiday comes in long runs.
        shares = np.bincount(groups) / len(groups)
        if np.mean(groups[1:] != groups[:-1]) <= (1 - shares @ shares) / 10:
            return False
        return self._ends_overlaps(groups) or self._brings_order(groups)

    def _ends_overlaps(self, groups: Ints) -> bool:
        """Rows cover one time twice: at equal times, or as the file goes back for a next device."""
        for rows in self._overlapping:
            if (own := _FAR_FEWER * self._overlaps(rows, groups)) < self._overlaps(rows):
                by_chance = self._overlaps(rows, np.random.default_rng(0).permutation(groups))
                if by_chance >= self._fewest and own < by_chance:
                    return True
        return False

    def _overlaps(self, rows: Ints, groups: Ints | None = None) -> int:
        """Count the rows that start before an earlier row, of their group, has ended."""
        starts, ends = self._starts[rows], self._ends[rows]
        if groups is None:
            return int(np.sum(starts[1:] < np.maximum.accumulate(ends)[:-1]))
        reach = pd.Series(ends).groupby(groups[rows]).cummax().groupby(groups[rows]).shift()
        return int(np.sum(starts < reach.to_numpy()))

    def _brings_order(self, groups: Ints) -> bool:
        """A device keeps its own beat, and its labels persist or, as changes, never repeat."""
        grouped = np.argsort(groups.astype(np.min_scalar_type(groups.max())), kind="stable")
        neighbours = np.diff(groups[grouped]) == 0
        own = _disorder(np.diff(self._labels[grouped])[neighbours], 0)
        gaps = np.diff(self._starts[grouped])[neighbours]
        steadier = self._uneven > max(_FAR_FEWER * _uneven(gaps), 0.02, 10 / len(groups))
        # One device may be read each morning and evening, or pass its states on a timer.
        if steadier and 0 < np.median(gaps) < 0.9 * DAY and 0 < own[0] <= 1.1 * self._disorder[0]:
            return True
        if not (better := _FAR_FEWER * own < self._disorder).any():
            return False
        # A column that gives the label away does as well with each group's rows shuffled.
        shuffled = np.lexsort((np.random.default_rng(0).random(len(groups)), groups))
        by_chance = _disorder(np.diff(self._labels[shuffled])[neighbours])
        return bool((_FAR_FEWER * own < by_chance)[better].any())


def _comparable(labels: Cells) -> Array:
    """Return measurements as floats, or else codes: unlike devices may not read as one column."""
    values, codes = distinct(labels)
    text = pc.replace_substring(as_text(values), ",", ".")
    numbers = to_numpy(pc.if_else(matches(text, r"-?\d+(\.\d+)?"), text, None).cast("double"))[
        codes
    ]
    return numbers if np.isnan(numbers).mean() < 0.5 and is_measurement(numbers) else codes


def _uneven(gaps: Floats) -> float:
    """Return the share of gaps that are unlike the one before."""
    return np.count_nonzero(np.abs(np.diff(gaps)) > JITTER * gaps[1:]) / max(len(gaps) - 1, 1)


def _disorder(steps: Array, fewest: int = 10) -> Floats:
    """Return the mean step between measurements, or the shares of labels that change and repeat.

    Under ``fewest`` such steps count as none.
    """
    changes = np.count_nonzero(steps)
    counts = np.array([changes] if steps.dtype.kind == "f" else [changes, len(steps) - changes])
    sizes = np.nansum(np.abs(steps)) if steps.dtype.kind == "f" else counts
    return np.where(counts >= fewest, sizes / max(len(steps), 1), 0.0)
