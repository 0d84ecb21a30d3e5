"""Finding that the rows of a log come from several devices, which one stream would mix up."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from sim.arrays import Array, Floats, Ints
from sim.errors import InputError
from sim.streams.logs.names import has_fractions, key, may_be_names, names_a_device, option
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
    """Refuse if a column, or a step back in time, splits the rows into logs of their own.

    ``times`` has the starts and then any ends, and ``order`` sorts the rows by device and start.
    """
    used = {*options.time, *options.end, options.duration, options.label, options.unit}
    given = {table.titles[name]: cells for name, cells in table.columns.items() if name not in used}
    columns = table.others | given
    if options.unit:  # the device with most rows is the likeliest to be several
        order = order[table.devices[order] == np.bincount(table.devices).argmax()]
    else:
        for title, cells in columns.items():
            named = names_a_device(title) and not _are_readings(title, cells, title in given)
            if named and _groups(cells) is not None:
                raise _several(table, title, cells, options)
    columns = {t: cells for t, cells in columns.items() if may_be_names(cells[:100].to_pylist())}
    if len(order) > STRETCHES * STRETCH_ROWS:
        firsts = np.linspace(0, len(order) - STRETCH_ROWS, STRETCHES, dtype=int)
        order = order[np.add.outer(firsts, np.arange(STRETCH_ROWS)).ravel()]
    if len(order) < 2 or not (columns or (np.diff(order) < 0).any()):
        return
    labels = table.columns[options.label].take(order)
    starts, *ends = times.reshape(-1, len(table))[:, order] / per_second
    mixture = _Mixture(order, starts, ends[0] if ends else np.nextafter(starts, np.inf), labels)
    for title, cells in columns.items():
        groups, measured = _groups(cells.take(order)), has_fractions(cells[:100].to_pylist())
        if groups is not None and mixture.is_parted_by(groups, heed_filing=not measured):
            raise _several(table, title, cells, options)
    if not options.unit and (restart := mixture.restart()) is not None:
        raise table.refuse(
            order[restart],
            "the time goes back, and the rows from here tell another story of the same time. A "
            "clock may have restarted or lack AM and PM, or another device's rows begin. Correct "
            f"the times, or add a column for {option('by')}. {_AS_ONE}",
        )


def _are_readings(title: str, cells: Cells, is_feature: bool) -> bool:
    """A column that is called just "sensor" may hold what the sensor reads."""
    return key(title) in ("sensor", "meter") and (is_feature or _comparable(cells).dtype == float)


def _several(table: RawTable, title: str, cells: Cells, options: ReadOptions) -> InputError:
    values = as_text(cells.unique())
    shown = ", ".join(repr(value[:40]) for value in values[:3].to_pylist())
    use = "" if options.rows == "checks" else "use sim.read_fleet or "
    rows, apart, as_one = "rows", f"{use}set {option('by', title)}", _AS_ONE
    if options.unit:
        rows, apart = f"rows for one {options.unit!r}", f"give {option('by')} a column with both"
        as_one = "To take them as one stream, remove that column."
    return InputError(
        f"The {rows} of {table.source} seem to come from several devices, told apart by the column "
        f"{title!r} ({shown}{', ...' * (len(values) > 3)}). To keep them apart, {apart}. "
        f"To pick one, set where (--where '{title}=VALUE'). {as_one}"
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
    if not 2 <= len(values) <= 0.75 * len(cells):
        return None
    blank = is_empty(as_text(values))
    return groups if np.sum(~blank) >= 2 and blank[groups].mean() <= 0.1 else None


class _Mixture:
    """Rows in order of time, and what is odd about them that vanishes within each device."""

    def __init__(self, places: Ints, starts: Floats, ends: Floats, labels: Cells) -> None:
        self._starts, self._ends = starts, ends
        self._labels, self._fewest = _comparable(labels), max(3, min(len(starts) / 20, 250))
        self._disorder = _disorder(np.diff(self._labels))
        self._uneven = _uneven(np.diff(starts))
        # The order of time, and that of the file, downwards or upwards.
        filed = np.argsort(places, kind="stable")
        self._filed = min(filed, filed[::-1], key=lambda rows: np.sum(np.diff(starts[rows]) < 0))
        self._orders = [
            (rows, self._overlaps(rows)) for rows in (np.arange(len(starts)), self._filed)
        ]

    def is_parted_by(self, groups: Ints, *, heed_filing: bool) -> bool:
        """The file's order says nothing if it may have been sorted by a measurement."""
        # Devices report side by side, whereas a season or a holiday comes in long runs.
        shares = np.bincount(groups) / len(groups)
        if np.mean(groups[1:] != groups[:-1]) <= (1 - shares @ shares) / 10:
            return False
        orders = self._orders[: 1 + heed_filing]
        ends_overlaps = any(self._ends_overlaps(groups, *each) for each in orders)
        return ends_overlaps or self._brings_order(groups)

    def restart(self) -> int | None:
        """Return the first of a few steps back, if sorting would shuffle orderly labels."""
        back = np.diff(self._starts[self._filed]) < 0
        if not 0 < back.sum() <= len(back) / 10:
            return None
        steps = np.diff(self._labels[self._filed])[~back]
        # Of rows with one time, the last replaces the others, so they shuffle nothing.
        shuffled = _disorder(np.diff(self._labels)[np.diff(self._starts) > 0])
        by_label = np.count_nonzero(steps) < max(back.sum() / 2, 5)  # how a file may be sorted
        if by_label or not (2 * _disorder(steps, 0) < shuffled).any():
            return None
        return int(self._filed[back.argmax() + 1])

    def _ends_overlaps(self, groups: Ints, rows: Ints, overlaps: int) -> bool:
        """Rows cover one time twice: at equal times, or as the file goes back for a next device."""
        if (
            overlaps < self._fewest
            or (own := _FAR_FEWER * self._overlaps(rows, groups)) >= overlaps
        ):
            return False
        by_chance = self._overlaps(rows, np.random.default_rng(0).permutation(groups))
        return by_chance >= self._fewest and own < by_chance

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
