"""Columns of times as whole numbers of ticks, so that subtracting the origin loses nothing."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sim.errors import InputError
from sim.streams.logs.dates import from_format, from_text, from_timestamps
from sim.streams.logs.misreadings import refuse_false_hours, refuse_unlike_seconds
from sim.streams.logs.names import option
from sim.streams.logs.numbers import plain_numbers, respell
from sim.streams.logs.raw_table import (
    Cells,
    RawTable,
    as_text,
    distinct,
    first,
    is_text,
    to_numpy,
    unchunked,
)
from sim.streams.logs.time_column import TimeColumn, Times
from sim.streams.logs.time_units import (
    PER_SECOND,
    SECONDS,
    named_unit,
    pattern_of_column,
    refuse_multiple,
    unit_of_column,
)

_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(?:[eE][-+]?\d+)?")
_COMPACT = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_EXCEL_1970, _EXCEL_2000, _EXCEL_2050, _EXCEL_9999 = 25569, 36526, 54789, 2958101
_FIRST_EPOCH, _LAST_EPOCH = 10**8, 10**11  # seconds: the years 1973 and 5138


def read_times(
    table: RawTable,
    groups: Sequence[Sequence[str]],
    time_format: str | None,
    day_first: bool | None,
) -> Times:
    """Read each group of columns as one time, all by the same rule, one group after another."""
    column = _one_column(table, groups)
    cells = column.cells
    if cells.null_count:
        raise column.unreadable(first(to_numpy(cells.is_null())))
    if pa.types.is_timestamp(cells.type):
        return from_timestamps(cells, "dates")
    if pa.types.is_duration(cells.type):
        return Times(to_numpy(cells.cast(pa.int64())), PER_SECOND[cells.type.unit], "durations")
    if time_format is not None and time_format.lower() not in ("iso", "iso8601"):
        return _as_told(column, time_format)
    if (
        not time_format
        and len(groups[0]) == 1
        and (named := pattern_of_column(table, groups[0][0]))
    ):
        text = pc.utf8_lpad(as_text(cells), 2 * named.count("%"), "0")  # 930 is 09:30
        return from_format(TimeColumn(text, table), named)
    numeric = [bool(_NUMBER.fullmatch(str(cell))) for cell in cells[:9].to_pylist()]
    if 2 * sum(numeric) >= len(numeric):
        return _in_the_named_unit(column, [group[0] for group in groups])
    times = from_text(TimeColumn(cells if is_text(cells) else as_text(cells), table), day_first)
    if len(groups[0]) > 1:
        refuse_false_hours(column, groups[0], times.dated)
    return times


def _one_column(table: RawTable, groups: Sequence[Sequence[str]]) -> TimeColumn:
    parts = [_joined([table.columns[name] for name in group]) for group in groups]
    if len({part.type for part in parts}) > 1:
        # As text, a duration loses its unit.
        durations = all(pa.types.is_duration(part.type) for part in parts)
        parts = [part.cast(pa.duration("ns")) if durations else as_text(part) for part in parts]
    cells = pa.concat_arrays(list(map(unchunked, parts))) if len(parts) > 1 else parts[0]
    return TimeColumn(cells, table)


def _as_told(column: TimeColumn, time_format: str) -> Times:
    """Read by a pattern such as "%d.%m.%Y", a step such as "10ms", or a unit."""
    if "%" in time_format and time_format != "%s":
        return from_format(TimeColumn(as_text(column.cells), column.table), time_format)
    if step := re.fullmatch(r"(\d{0,6}\.?\d{0,6}[1-9]0{0,6}) ?(\D+)", time_format):
        return _from_steps(column, Fraction(step[1]), named_unit(step[2]) or "s")
    return _from_numbers(column, named_unit(time_format))


def _in_the_named_unit(column: TimeColumn, names: Sequence[str]) -> Times:
    """Read numbers in the unit that their columns' names give, or else as dates or seconds."""
    table = column.table
    hints = {unit_of_column(table, name) for name in names} - {None}
    if len(hints) > 1:
        raise InputError(f"The starts and ends of {table.source} must be in the same unit.")
    times = _from_numbers(column, None, next(iter(hints), None))
    if not times.dated:
        refuse_multiple(table, names[0])
        if not hints:
            refuse_unlike_seconds(column, table.titles[names[0]])
    return times


def _from_steps(column: TimeColumn, count: Fraction, unit: str) -> Times:
    ticks, scale = exact_numbers(column)
    step = count * SECONDS.get(unit, 1) / PER_SECOND.get(unit, 1)
    reading = f"steps of {float(count):g} {unit}"
    return Times(ticks, scale * step.denominator, reading, stretch=step.numerator)


def _joined(columns: list[Cells]) -> Cells:
    if len(columns) == 1:
        return columns[0]
    texts = []
    for at, cells in enumerate(columns):
        if pa.types.is_duration(cells.type):
            cells = cells.cast(pa.duration("ns")).cast(pa.int64()).cast(pa.time64("ns"))
        text = cells if is_text(cells) else as_text(cells)
        if at == 0 and "00:00:00" in text[0].as_py():  # a date that was stored with its midnight
            text = pc.replace_substring_regex(text, r"[ T]00:00:00(\.0+)?$", "")
        texts.append(pc.if_else(pc.equal(text, ""), "(empty)", text))
    return pc.binary_join_element_wise(*texts, pa.scalar(" ", pa.large_string()))


def _from_numbers(column: TimeColumn, unit: str | None, hint: str | None = None) -> Times:
    """Read numbers in the user's unit, or else the column name's, or else one that fits."""
    ticks, scale = exact_numbers(column)
    low, high = int(ticks.min()) / scale, int(ticks.max()) / scale
    if unit is None and (dates := _compact_dates(column, ticks, scale)):
        return dates
    if unit is None and not (hint in SECONDS and low >= _FIRST_EPOCH):  # an "hour" in epoch time
        unit = hint
    if unit is None:
        if low >= _EXCEL_2000 and high < _EXCEL_2050:
            raise column.refuse(
                0,
                f"may be a spreadsheet's date or a number of seconds. Set "
                f"{option('time_format', 'excel')} or {option('time_format', 's')}.",
            )
        unit = _epoch_unit(column, ticks, scale)
    if unit == "excel":
        return _spreadsheet_dates(column, ticks, scale)
    if unit in SECONDS:
        return Times(ticks, scale, f"numbers in {unit}", stretch=SECONDS[unit], unit=unit)
    count = PER_SECOND[unit]
    dated = _FIRST_EPOCH * count <= low and high < _LAST_EPOCH * count
    reading = f"epoch {unit}" if dated else f"numbers in {unit}"
    return Times(ticks, scale * count, reading, dated=dated, zone=0 if dated else None, unit=unit)


def _epoch_unit(column: TimeColumn, ticks: Any, scale: int) -> str:
    low, high = int(ticks.min()) / scale, int(ticks.max()) / scale
    unit = next((u for u, count in PER_SECOND.items() if high < _LAST_EPOCH * count), "ns")
    least = _FIRST_EPOCH * PER_SECOND[unit]
    # A logger whose clock was not set yet writes times near 0 among the real ones.
    if low < least and (unit != "s" or np.mean(ticks / scale >= 10 * least) > 0.9):
        raise column.refuse(
            int(ticks.argmin()),
            f"is far smaller than other times, which look like epoch {unit}. Correct it, "
            f"or give the unit in {option('time_format')}.",
        )
    return unit


def _spreadsheet_dates(column: TimeColumn, ticks: Any, scale: int) -> Times:
    if (outside := (ticks < 0) | (ticks / scale >= _EXCEL_9999)).any():
        raise column.refuse(first(outside), "is not a date that a spreadsheet can hold.")
    seconds = (ticks / scale - _EXCEL_1970) * 86400
    # Serial numbers are rounded, so fractions of a second count only if rows differ by them.
    fine = len(pd.unique(seconds.round())) < len(pd.unique(ticks))
    millis = seconds.round(3 * fine) * 1000
    return Times(millis.round().astype(np.int64), 1000, "spreadsheet dates", dated=True)


def exact_numbers(column: TimeColumn) -> tuple[Any, int]:
    """Return the numbers times a power of ten, as integers, and that power."""
    cells = column.cells
    numbers = plain_numbers(cells, column.table) if is_text(cells) else cells
    if numbers is None:
        values, rows = distinct(cells)
        plain, numeric = respell(values, rows[: len(column.table)], column.table, "time")
        if not numeric.all():
            raise column.unreadable(first(~numeric[rows]))
        cells = plain.take(rows)
        numbers = cells.cast(pa.float64())
    values = to_numpy(numbers)
    if not (np.abs(values) < 2**62).all():
        raise column.unreadable(first(~(np.abs(values) < 2**62)))
    if values.dtype.kind != "f":
        return values.astype(np.int64), 1
    # Up to 16 digits, no two decimals share a float, so one that gives the same float is the one.
    short = not is_text(cells) or pc.max(pc.binary_length(cells)).as_py() <= 17
    micros = np.rint(values * 1e6)
    if short and np.abs(micros).max() < 2**52 and (micros / 1e6 == values).all():
        return micros.astype(np.int64), 10**6
    places = min(18, int(math.log10(2**62 / max(np.abs(values).max(), 1))))
    text = cells if is_text(cells) else cells.cast(pa.string())
    if column.table.decimal == "," or column.table.usual_decimal == ",":
        text = pc.replace_substring(text, ",", ".")
    if pc.max(pc.binary_length(text)).as_py() > 30:  # more digits than a decimal holds
        text = numbers.cast(pa.string())
    text = pc.if_else(np.abs(values) < 10.0**-places, "0", text)
    decimals = unchunked(text.cast(pa.decimal128(38, places), safe=False))
    low_words = np.frombuffer(decimals.buffers()[1], np.int64)[: 2 * len(values) : 2]
    return low_words, 10**places


def _compact_dates(column: TimeColumn, ticks: Any, scale: int) -> Times | None:
    """Return the dates if the numbers are spelled like 20240131 or 202401311200."""
    digits = str(int(ticks[0]) // scale)
    if len(digits) not in _COMPACT or digits[:2] not in ("19", "20") or (ticks % scale).any():
        return None
    text = as_text(pa.array(ticks // scale))
    pattern = _COMPACT[len(digits)]
    fit = pd.to_datetime(
        text[:: max(1, len(text) // 500)].to_pylist(), format=pattern, errors="coerce"
    )
    # A column of dates with a slip in it is refused, not read as seconds.
    return (
        from_format(TimeColumn(text, column.table), pattern) if fit.notna().mean() > 0.7 else None
    )
