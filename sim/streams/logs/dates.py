"""Dates and times of day written as text. One order of day and month serves the whole column."""

import re
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sim.arrays import Array, Ints, Mask
from sim.errors import InputError
from sim.streams.logs.names import option
from sim.streams.logs.raw_table import Cells, cast, distinct, first, matches, to_numpy, unchunked
from sim.streams.logs.time_column import TimeColumn, Times

_MICROS = 10**6
_HALF_YEAR = 183 * 86400
_DAY = r"(?:\d{1,4}|[a-z]{3,9})[-/., ]+(?:\d{1,2}|[a-z]{3,9})[-/., ]+\d{1,4}|\d{8}|\d{4}-\d\d"
_PARTS = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?:(?P<day>{_DAY})(?:[ T_:,]+|$))?(?P<clock>(?s:.*))$"
)
_ZONE = r"(?P<utc>Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<zh>[01]?\d):?(?P<zm>[0-5]\d)?)?"
_CLOCK = (
    r"(?i)^(?:(?P<h>\d{1,2})(?:\.0+|[: ](?P<m>[0-5]?\d)(?:[: ](?P<s>[0-5]?\d|60)"
    rf"(?:[.,](?P<f>\d{{1,9}})\d*)?)?)?)?\s?(?P<half>[ap]\.?m\.?)? ?{_ZONE}$"
)
_ZONE_NAMES = {
    "+00": "WET", "+01": "CET|MEZ|WEST|BST", "+02": "CEST|MESZ|EET", "+03": "EEST|MSK",
    "+09": "JST|KST", "+10": "AEST", "+11": "AEDT", "+12": "NZST", "+13": "NZDT",
    "-04": "EDT", "-05": "EST|CDT", "-06": "MDT", "-07": "MST|PDT", "-08": "PST",
}  # fmt: skip
"""IST and CST are left out, as each is in wide use for several zones."""
_COMPACT_CLOCK = r"^(\d\d)(\d\d)(\d\d)|^(\d\d?)\.(\d\d)\.(\d\d)"
_ELAPSED = r"(?:\d+ days?,? \d+|\d{3,}):\d\d:[\d.]+"
_ORDERS = {
    "year first": ("%Y %m %d", "%Y %b %d", "%Y%m%d", "%Y %m"),
    "day first": ("%d %m %Y", "%d %m %y"),
    "month first": ("%m %d %Y", "%m %d %y"),
    "month by name": ("%d %b %Y", "%d %b %y", "%b %d %Y", "%b %d %y"),
}


class AmbiguousDatesError(InputError):
    """Every date fits both day first and month first."""


def from_timestamps(cells: Cells, reading: str) -> Times:
    per_second = 1000 ** ("s", "ms", "us", "ns").index(cells.type.unit)
    return Times(to_numpy(cells.cast(pa.int64())), per_second, reading, True, cells.type.tz)


def from_format(column: TimeColumn, pattern: str) -> Times:
    """Read times by the user's ``strptime`` pattern."""
    zoned = "%z" in pattern.lower()
    try:
        dates = pd.to_datetime(column.cells.to_pandas(), format=pattern, errors="coerce", utc=zoned)
    except Exception as error:  # a repeated directive surfaces as an error of the re module
        raise InputError(f"{option('time_format')} {pattern!r} is not valid: {error}") from error
    # pandas takes these two words for the present, whatever the pattern.
    bad = dates.isna().to_numpy() | to_numpy(pc.is_in(column.cells, pa.array(["now", "today"])))
    if bad.any():
        raise column.unreadable(first(bad), pattern)
    if "%p" in pattern and "%H" in pattern:  # pandas heeds AM and PM only beside %I
        bad = matches(column.cells, r".*[\d ]pm\b.*") & (dates.dt.hour < 12).to_numpy()
        if bad.any() and not zoned:
            raise column.refuse(first(bad), f"is on a 12-hour clock: put %I for %H in {pattern!r}.")
    times = from_timestamps(pa.array(dates), pattern)
    if not re.search("%[YyGcxdj]", pattern):  # pandas takes the date from 1900
        times.ticks = _over_midnights(column, times.ticks, times.per_second)
    elif not re.search("%[YyGcx]", pattern):
        _refuse_backwards(column, times.ticks, "year", _HALF_YEAR * times.per_second)
    if zoned:
        times.zone = _written_zones(column.cells, pattern, dates)
    return times


def _written_zones(text: Cells, pattern: str, instants: "pd.Series[Any]") -> Ints | str:
    """Return the zone that all the times name, or else each one's seconds ahead of UTC."""
    zones = {"%z": r"(?P<zone>Z|[-+]\d[\d:]*)", "%Z": r"(?P<zone>[A-Za-z][\w/+-]*)"}
    directive = "%z" if "%z" in pattern else "%Z"
    if pattern.endswith("%z"):
        return _written_offsets(text)
    parts = (
        zones[part] if part == directive else ".+?" if part[0] == "%" else re.escape(part)
        for part in re.findall(r"%.|[^%\s]", pattern)
    )
    written = pc.struct_field(pc.extract_regex(text, "^" + r"\s*".join(parts) + "$"), "zone")
    if directive == "%z":
        return _written_offsets(written)
    names, rows = distinct(written)
    if len(names) == 1:
        return str(names[0].as_py())
    ahead = np.zeros(len(rows), np.int64)
    for at, name in enumerate(names.to_pylist()):
        part = instants[rows == at].dt
        ahead[rows == at] = (
            part.tz_convert(name).dt.tz_localize(None) - part.tz_localize(None)
        ).dt.total_seconds()
    return ahead


def _over_midnights(column: TimeColumn, ticks: Ints, per_second: int) -> Ints:
    """Take a time of day that is over half a day before the last for one on the next day."""
    count, day = len(column.table), 86400 * per_second
    midnights = np.append(False, np.diff(ticks[:count]) < -day // 2)
    # At a device's first row, the file may have gone back to the first day instead.
    midnights[np.unique(column.table.devices, return_index=True)[1]] = False
    days = midnights.cumsum()
    ticks = ticks + np.resize(days, len(ticks)) * day
    _refuse_backwards(column, ticks, "date")
    return ticks if len(ticks) == count else ends_past_midnight(ticks, per_second)


def ends_past_midnight(ticks: Ints, per_second: int) -> Ints:
    """Move to the next day each end with no date of its own that is hours before its start."""
    starts, ends = np.split(ticks, 2)
    return np.append(starts, ends + (starts - ends > 3600 * per_second) * 86400 * per_second)


def _refuse_backwards(column: TimeColumn, ticks: Ints, absent: str, slack: int = 0) -> None:
    """Sorting would put the rows of a later day, or year, among the earlier ones."""
    backwards = np.diff(ticks[: len(column.table)]) < -slack
    if backwards.any():
        raise column.refuse(
            first(backwards) + 1,
            f"has no {absent} and is earlier than the one before. "
            f"Name a column with the {absent} as well, first, in {option('time')}.",
        )


def from_text(column: TimeColumn, day_first: bool | None) -> Times:
    """Read times with no pattern given."""
    text = column.cells
    if times := _from_iso(text):
        return times
    if matches(text[-1:], _ELAPSED).all() or matches(text[:1], _ELAPSED).all():
        lengths = pd.to_timedelta(text.to_pandas(), errors="coerce")
        if (bad := lengths.isna().to_numpy() | ~matches(text, ".*:.*")).any():
            raise column.unreadable(first(bad))
        return Times(lengths.to_numpy("m8[us]").view(np.int64), _MICROS, "durations")
    parts = unchunked(pc.extract_regex(text, _PARTS))
    days, day_rows = distinct(parts.field("day"))
    clocks, clock_rows = distinct(parts.field("clock"))
    dated = days.to_pylist() != [""]
    nanos, ahead, zoned, readable = _clocks(clocks, dated)
    readable = readable[clock_rows] & (to_numpy(pc.not_equal(days, ""))[day_rows] == dated)
    if not readable.all():
        raise column.unreadable(first(~readable))
    if zoned.any() and not zoned.all():
        raise column.refuse(
            first(zoned[clock_rows] != zoned[clock_rows[0]]),
            "cannot be compared with the first, as only one of them has a UTC offset. "
            "Write an offset on every time or on none.",
        )
    per_second = 10**9 if (nanos % 1000).any() else _MICROS
    ticks = ((nanos - ahead * 10**9) // (10**9 // per_second))[clock_rows]
    if not dated:
        return Times(
            _over_midnights(column, ticks, per_second), per_second, "hours and minutes with no date"
        )
    seconds, order = _midnights(column, days, day_rows, day_first)
    if np.abs(seconds).max() > 2**63 // per_second - 10**6:  # too far from 1970 for nanoseconds
        ticks, per_second = ticks // 1000, _MICROS
    ticks += (seconds * per_second)[day_rows]
    return Times(ticks, per_second, order, True, ahead[clock_rows] if zoned.any() else None)


def _from_iso(text: Cells) -> Times | None:
    """Let PyArrow read a column that is all in ISO 8601, with slashes or without."""
    if text[0].as_py()[4:5] == "/":
        text = pc.replace_substring(text, "/", "-")
    for unit, zone in product(("us", "ns"), (None, "UTC")):
        if (stamps := cast(text, pa.timestamp(unit, zone))) is not None:
            times = from_timestamps(stamps, "year first")
            times.zone = _written_offsets(text) if zone else None
            return times
    return None


def _written_offsets(text: Cells) -> Ints:
    endings, rows = distinct(pc.utf8_slice_codeunits(text, -6))
    return _ahead(pc.extract_regex(endings, _ZONE + "$"))[rows]


def _field(parts: Cells, name: str) -> Ints:
    digits = pc.utf8_lpad(pc.struct_field(parts, name).fill_null(""), 1, "0")
    return to_numpy(digits.cast(pa.int64()))


def _is(parts: Cells, name: str, pattern: str) -> Mask:
    return matches(pc.struct_field(parts, name).fill_null(""), pattern)


def _ahead(parts: Cells) -> Ints:
    seconds = _field(parts, "zh") * 3600 + _field(parts, "zm") * 60
    return np.where(_is(parts, "sign", "-"), -seconds, seconds)


def _with_offsets(clocks: Cells) -> Cells:
    """Put its offset for a zone's name, or drop the name where it follows an offset."""
    if not matches(clocks, r".*(?:[a-z]{3}|[\])])").any():
        return clocks
    clocks = pc.replace_substring_regex(clocks, r"([-+]\d\d:?\d\d) ?[(\[A-Z].*", r"\1")
    american = {"-06": "MDT|CST"} if matches(clocks, ".*CDT").any() else {}
    for offset, names in (_ZONE_NAMES | american).items():
        clocks = pc.replace_substring_regex(clocks, f" (?:{names})$", offset)
    return clocks


def _clocks(clocks: Cells, dated: bool) -> tuple[Ints, Ints, Mask, Mask]:
    """Return nanoseconds since midnight, UTC offsets, which have an offset, and which are valid."""
    clocks = _with_offsets(clocks)
    clocks = pc.replace_substring_regex(clocks, _COMPACT_CLOCK, r"\1\4:\2\5:\3\6")
    clocks = pc.replace_substring_regex(clocks, r"^(\d\d)(\d\d)", r"\1:\2")
    parts = pc.extract_regex(pc.replace_substring(clocks, "\u202f", " "), _CLOCK)
    hours, half = _field(parts, "h"), _is(parts, "half", ".+")
    valid = to_numpy(parts.is_valid()) & ~(half & (hours > 12))
    hours = np.where(half, hours % 12 + 12 * _is(parts, "half", "p.*"), hours)
    fraction = pc.utf8_rpad(pc.struct_field(parts, "f").fill_null(""), 9, "0").cast(pa.int64())
    seconds = hours * 3600 + _field(parts, "m") * 60 + _field(parts, "s")
    valid &= seconds <= 86400 if dated else _is(parts, "m", ".+")
    zoned = _is(parts, "utc", ".+") | _is(parts, "sign", ".+")
    return seconds * 10**9 + to_numpy(fraction), _ahead(parts), zoned, valid


def _midnights(
    column: TimeColumn, days: Cells, rows: Ints, day_first: bool | None
) -> tuple[Ints, str]:
    """Return the seconds from 1970 to each of the different days, and the order they are in."""
    days = pc.replace_substring_regex(days, r"[-/., ]+", " ")
    text = pc.replace_substring_regex(days, r"([A-Za-z]{3})[A-Za-z]*", r"\1").to_pylist()
    ruled_out = {True: "month first", False: "day first", None: None}[day_first]
    readings = {}
    for order, patterns in _ORDERS.items():
        if order != ruled_out:
            readings[order] = _parse(text, patterns)
    order = max(readings, key=lambda order: int((~np.isnat(readings[order]))[rows].sum()))
    dates = readings[order]
    if np.isnat(dates).any():
        at = first(np.isnat(dates)[rows])
        if np.isnat(dates).all() and day_first is None:
            raise column.unreadable(at)
        expected = "in the order that day_first gives" if np.isnat(dates).all() else f"with {order}"
        raise column.refuse(
            at, f"is no date {expected}. Correct it or set {option('time_format')}."
        )
    if day_first is None and order in ("day first", "month first"):
        _refuse_rivals(column, dates, rows, readings["month first"], text)
    return dates.astype(np.int64), order


def _parse(days: list[str], patterns: tuple[str, ...]) -> Array:
    """Return the dates by the pattern that fits most, with NaT for the rest."""
    tries = (pd.to_datetime(days, format=pattern, errors="coerce") for pattern in patterns)
    return max(tries, key=lambda dates: len(dates.dropna())).to_numpy("datetime64[s]")


def _refuse_rivals(
    column: TimeColumn, dates: Array, rows: Ints, month_first: Array, text: list[str]
) -> None:
    options = "day_first=True or False (--day-first or --month-first)"
    if not np.isnat(month_first).any() and (month_first != dates).any():
        problem = (
            "may have the day or the month first, and so may every other. "
            f"Set {options}, or {option('time_format')}."
        )
        raise AmbiguousDatesError(column.refuse(first((month_first != dates)[rows]), problem))
    year_first = _parse(text, ("%y %m %d",))
    if not np.isnat(year_first).any() and np.ptp(year_first) < np.ptp(dates):
        raise column.refuse(
            0, f"may have the year first or last. Set {option('time_format')}, or {options}."
        )
