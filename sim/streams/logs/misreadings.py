"""Times that can be read, but are unlikely to mean what they would be read as."""

import re
from collections.abc import Sequence

import numpy as np

from sim.arrays import Floats
from sim.streams.logs.names import option
from sim.streams.logs.raw_table import RawTable, as_text, first, is_text, matches
from sim.streams.logs.time_column import TimeColumn
from sim.streams.logs.time_units import SECONDS, unit_of_column


def refuse_unlike_seconds(column: TimeColumn, title: str) -> None:
    """Numbers with no unit are seconds, but not 240131 under "date", nor 0830 and 09.15."""
    sample = as_text(column.cells[:1000])
    clock = is_text(column.cells) and matches(sample, r"[012]\d\.?[0-5]\d").all()
    if re.search(r"(?i)(?<![a-z])(date|month)s?(?![a-z])", title) or (
        clock and matches(sample, "0.*").any()
    ):
        raise column.refuse(
            0,
            f"may be a date, a time of day or a count. Set {option('time_format')} to a pattern "
            "such as '%y%m%d' or '%H%M', or to a unit such as s or d.",
        )


def refuse_false_hours(column: TimeColumn, names: Sequence[str], dated: bool) -> None:
    """The first number after any date was read as the hour, so it must not be a day or a minute."""
    name = names[1] if dated and len(names) == 2 else names[0]
    bare = matches(as_text(column.table.columns[name][:1]), r"\d\d?").all()
    unit = unit_of_column(column.table, name)
    if bare and (unit in ("min", "s") if dated else unit != "h"):
        raise column.refuse(
            0,
            f"would take {name!r} for the hour. Say what the columns are in "
            f"{option('time_format')}, as in '%j %H:%M' for a day's number and a time of day.",
        )


def refuse_stray_date(table: RawTable, ticks: Floats, per_second: int) -> None:
    """One mistyped year, or a clock that was not yet set, would be nearly all of the span."""
    year = SECONDS["y"] * per_second
    if ticks.max() <= year or len(times := np.unique(ticks)) < 4:
        return
    gaps = np.diff(times)
    at, few = int(gaps.argmax()), max(1, len(times) / 20)
    if gaps[at] > max(year, 0.9 * times[-1]) and min(at + 1, len(gaps) - at) <= few:
        raise table.refuse(
            first(ticks == times[at if at + 1 <= few else at + 1]) % len(table),
            f"the date is {gaps[at] / year:,.0f} years from nearly all others. Correct it or, if "
            f"it is right, set {option('max_gap', 'none')}.",
        )
