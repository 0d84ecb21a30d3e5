"""Finding that the rows of a log come from several devices, which one stream would mix up."""

from collections.abc import Callable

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

ROWS_JUDGED = 5_000
"""So many rows, from the middle of the log's span, are looked at."""
_FAR_FEWER = 4
_AS_ONE = f"To take them as one stream, set {option('by', 'none')}."


def refuse_several_devices(
    table: RawTable, starts: Floats, ends: Floats | None, order: Ints, options: ReadOptions
) -> None:
    """Refuse if a column splits the rows into logs of their own. ``order`` sorts them by time."""
    begin = max(0, (len(order) - ROWS_JUDGED) // 2)
    part = order[begin : begin + ROWS_JUDGED]
    used = {*options.time, *options.end, options.duration, options.label}
    sample = table.sample(part)
    columns = {
        table.titles.get(name, name): cells for name, cells in sample.items() if name not in used
    }
    if not columns:
        return
    oddities = _Oddities(
        part, starts[part], None if ends is None else ends[part], sample[options.label]
    )
    for title in sorted(columns, key=lambda title: not names_a_device(title)):
        values, groups = distinct(columns[title])
        if not 2 <= len(values) <= 0.75 * len(part) or not _are_names(
            values := as_text(values), groups
        ):
            continue
        if names_a_device(title) or (_take_turns(groups) and oddities.explained_by(groups)):
            shown = ", ".join(repr(value[:40]) for value in values[:3].to_pylist())
            use = "" if options.rows == "checks" else "use sim.read_fleet or "
            raise InputError(
                f"The rows of {table.source} seem to come from several devices, told apart by the "
                f"column {title!r} ({shown}{', ...' * (len(values) > 3)}). To keep them apart, "
                f"{use}set {option('by', title)}. To pick one, set where "
                f"(--where '{title}=VALUE'). {_AS_ONE}"
            )


def refuse_many_conflicts(table: RawTable, conflicts: int) -> None:
    if conflicts >= max(10, len(table) / 5):
        raise InputError(
            f"{conflicts:,} rows of {table.source} have the time of another row and a different "
            f"label. If they come from several devices, name their column in {option('by')}, or "
            f"pick one with {option('where')}; if a column holds more of the time, add it to "
            f"{option('time')}. {_AS_ONE}"
        )


def _are_names(values: Cells, groups: Ints) -> bool:
    """Whether nearly every row has a value, and none is a number with a fraction."""
    return (
        is_empty(values)[groups].mean() <= 0.1 and not matches(values, r"-?\d*[.,]\d*[1-9]").any()
    )


def _take_turns(groups: Ints) -> bool:
    """Devices report side by side, whereas a season or a holiday comes in long runs."""
    shares = np.bincount(groups) / len(groups)
    return bool(np.mean(groups[1:] != groups[:-1]) > (1 - shares @ shares) / 10)


class _Oddities:
    """What is odd about a mixture of logs, and vanishes when its rows are grouped by device."""

    def __init__(self, part: Ints, starts: Floats, ends: Floats | None, labels: Cells) -> None:
        self._starts = starts
        self._ends = np.nextafter(starts, np.inf) if ends is None else ends
        # Labels are taken as written, since those of unlike devices may not read as one column.
        values, codes = distinct(labels)
        text = pc.replace_substring(as_text(values), ",", ".")
        numbers = to_numpy(pc.if_else(matches(text, r"-?\d+(\.\d+)?"), text, None).cast("double"))[
            codes
        ]
        measured = np.isnan(numbers).mean() < 0.5 and is_measurement(numbers)
        self._labels = numbers if measured else codes
        self._sizes: list[Callable[[Array], Array]] = (
            [np.abs] if measured else [_changed, _repeated]
        )
        self._fewest = max(3, len(part) / 20)
        # The order of the file, downwards or upwards, and the order of time.
        filed = min(np.argsort(part), np.argsort(-part), key=self._overlaps)
        orders = filed, np.arange(len(part))
        self._orders = [by for by in orders if self._overlaps(by) >= self._fewest]

    def explained_by(self, groups: Ints) -> bool:
        return self._part_overlapping_rows(groups) or self._put_labels_in_order(groups)

    def _part_overlapping_rows(self, groups: Ints) -> bool:
        """Rows cover one time twice: at equal times, or as the file goes back for a next device."""
        for by in self._orders:
            by_chance = self._overlaps(by, np.random.default_rng(0).permutation(groups))
            if by_chance >= self._fewest and _FAR_FEWER * self._overlaps(by, groups) < min(
                by_chance, self._overlaps(by)
            ):
                return True
        return False

    def _overlaps(self, by: Ints, groups: Ints | None = None) -> int:
        """Count the rows that start before an earlier row, of their group, has ended."""
        if groups is None:
            return int(np.sum(self._starts[by][1:] < np.maximum.accumulate(self._ends[by])[:-1]))
        reach = pd.Series(self._ends[by]).groupby(groups[by]).cummax().groupby(groups[by]).shift()
        return int(np.sum(self._starts[by] < reach.to_numpy()))

    def _put_labels_in_order(self, groups: Ints) -> bool:
        """A device's labels persist or, in a log of changes, never repeat. A mixture's do not."""
        grouped = np.argsort(groups.astype(np.int16), kind="stable")
        neighbours = np.diff(groups[grouped]) == 0
        own = np.diff(self._labels[grouped])[neighbours]

        def beats(size: Callable[[Array], Array], steps: Array) -> bool:
            sizes = np.nan_to_num(size(steps))
            far_fewer = _FAR_FEWER * np.nan_to_num(size(own)).mean() < sizes.mean()
            return bool(far_fewer and np.count_nonzero(sizes) >= 10)

        if not (sizes := [size for size in self._sizes if beats(size, np.diff(self._labels))]):
            return False
        # A column that gives the label away does as well with each group's rows shuffled.
        shuffled = np.lexsort((np.random.default_rng(0).random(len(groups)), groups))
        return any(beats(size, np.diff(self._labels[shuffled])[neighbours]) for size in sizes)


def _changed(steps: Array) -> Array:
    return np.not_equal(steps, 0)


def _repeated(steps: Array) -> Array:
    return np.equal(steps, 0)
