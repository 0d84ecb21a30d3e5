"""Finding that the rows of a log come from several devices, which one stream would mix up."""

from functools import cached_property
from operator import itemgetter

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
from sim.streams.logs.values import is_measurement

STRETCHES, STRETCH_ROWS = 8, 25_000
"""Of a longer log, so many stretches are looked at, from its start to its end."""
_FAR_FEWER = 4
_AS_ONE = f"To take them as one stream, set {option('by', 'none')}."


def refuse_several_devices(
    table: RawTable, starts: Floats, ends: Floats | None, order: Ints, options: ReadOptions
) -> None:
    """Refuse if a column splits the rows into logs of their own. ``order`` sorts them by time."""
    used = {*options.time, *options.end, options.duration, options.label}
    columns = table.others | {
        table.titles[name]: cells for name, cells in table.columns.items() if name not in used
    }
    for title in filter(names_a_device, columns):
        if _groups(columns[title]) is not None:
            raise _several(table, title, columns[title], options)
    judged = np.ones(len(order), bool)
    if len(order) > STRETCHES * STRETCH_ROWS:
        firsts = np.linspace(0, len(order) - STRETCH_ROWS, STRETCHES, dtype=int)
        part = order[np.add.outer(firsts, np.arange(STRETCH_ROWS)).ravel()]
        judged[:], judged[part] = False, True
        starts, ends = starts[judged], None if ends is None else ends[judged]
        order = np.argsort(starts, kind="stable")
    oddities = _Oddities(order, starts, ends, table.columns[options.label].filter(judged))
    for title, cells in columns.items():
        groups = _groups(cells.filter(judged)) if _are_names(as_text(cells[:100])) else None
        if (
            groups is not None
            and _take_turns(groups[order])
            and oddities.explained_by(groups[order])
        ):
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
    if not 2 <= len(values) <= 0.75 * len(cells) or not _are_names(values := as_text(values)):
        return None
    blank = is_empty(values)
    return groups if np.sum(~blank) >= 2 and blank[groups].mean() <= 0.1 else None


def _are_names(values: Cells) -> bool:
    return not matches(values, r"-?\d*[.,]\d*[1-9]0*").any()


def _take_turns(groups: Ints) -> bool:
    """Devices report side by side, whereas a season or a holiday comes in long runs."""
    shares = np.bincount(groups) / len(groups)
    return bool(np.mean(groups[1:] != groups[:-1]) > (1 - shares @ shares) / 10)


class _Oddities:
    """What is odd about a mixture of logs, and vanishes when its rows are grouped by device.

    ``order`` sorts the file's rows by time, and the methods take each row's group in that order.
    """

    def __init__(self, order: Ints, starts: Floats, ends: Floats | None, labels: Cells) -> None:
        self._order, self._starts, self._ends, self._cells = order, starts, ends, labels
        self._fewest = max(3, min(len(order) / 20, 250))

    def explained_by(self, groups: Ints) -> bool:
        return self._part_overlapping_rows(groups) or self._put_labels_in_order(groups)

    def _part_overlapping_rows(self, groups: Ints) -> bool:
        """Rows cover one time twice: at equal times, or as the file goes back for a next device."""
        if not self._overlapping_orders:
            return False
        filed = np.empty_like(groups)
        filed[self._order] = groups
        at_random = np.random.default_rng(0).permutation(groups)
        for rows, overlaps in self._overlapping_orders:
            if _FAR_FEWER * (own := self._overlaps(rows, filed)) < overlaps:
                by_chance = self._overlaps(rows, at_random)
                if by_chance >= self._fewest and _FAR_FEWER * own < by_chance:
                    return True
        return False

    @cached_property
    def _overlapping_orders(self) -> list[tuple[Ints, int]]:
        """Of the order of the file, downwards or upwards, and that of time, those with overlaps."""
        down = np.arange(len(self._order))
        counted = [(rows, self._overlaps(rows)) for rows in (self._order, down, down[::-1])]
        both = counted[0], min(counted[1:], key=itemgetter(1))
        return [(rows, count) for rows, count in both if count >= self._fewest]

    def _overlaps(self, rows: Ints, groups: Ints | None = None) -> int:
        """Count the rows that start before an earlier row, of their group, has ended."""
        starts = self._starts[rows]
        ends = np.nextafter(starts, np.inf) if self._ends is None else self._ends[rows]
        if groups is None:
            return int(np.sum(starts[1:] < np.maximum.accumulate(ends)[:-1]))
        reach = pd.Series(ends).groupby(groups[rows]).cummax().groupby(groups[rows]).shift()
        return int(np.sum(starts < reach.to_numpy()))

    @cached_property
    def _labels(self) -> Array:
        """Measurements as numbers, or else codes: unlike devices may not read as one column."""
        values, codes = distinct(self._cells)
        text = pc.replace_substring(as_text(values), ",", ".")
        numbers = to_numpy(pc.if_else(matches(text, r"-?\d+(\.\d+)?"), text, None).cast("double"))
        measured = np.isnan(numbers)[codes].mean() < 0.5 and is_measurement(numbers[codes])
        return (numbers[codes] if measured else codes)[self._order]

    @cached_property
    def _mixed(self) -> Floats:
        return _disorder(np.diff(self._labels))

    def _put_labels_in_order(self, groups: Ints) -> bool:
        """A device's labels persist or, in a log of changes, never repeat. A mixture's do not."""
        grouped = np.argsort(groups.astype(np.min_scalar_type(groups.max())), kind="stable")
        neighbours = np.diff(groups[grouped]) == 0
        own = _FAR_FEWER * _disorder(np.diff(self._labels[grouped])[neighbours], 0)
        if not (better := own < self._mixed).any():
            return False
        # A column that gives the label away does as well with each group's rows shuffled.
        shuffled = np.lexsort((np.random.default_rng(0).random(len(groups)), groups))
        return bool((own < _disorder(np.diff(self._labels[shuffled])[neighbours]))[better].any())


def _disorder(steps: Array, fewest: int = 10) -> Floats:
    """Return the mean step between measurements, or the shares of labels that change and repeat.

    Under ``fewest`` such steps count as none.
    """
    changes = np.count_nonzero(steps)
    if steps.dtype.kind == "f":
        return np.array([np.nansum(np.abs(steps)) / len(steps) * (changes >= fewest)])
    counts = np.array([changes, len(steps) - changes])
    return counts * (counts >= fewest) / len(steps)
