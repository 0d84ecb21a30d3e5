"""The ways in: a log as a stream or a fleet, and one column as an array."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from sim.arrays import Array
from sim.calls import remembered
from sim.errors import InputError
from sim.streams.logs.log import Log, LogFleet
from sim.streams.logs.names import FileFormat, Wanted, option
from sim.streams.logs.options import ReadOptions, several
from sim.units import Duration

if TYPE_CHECKING:
    import pandas as pd


class ArrowFrame(Protocol):
    """A frame of polars, PyArrow or the like."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame | ArrowFrame"
Names: TypeAlias = str | int | Iterable[str | int]


@remembered
def read_stream(
    source: Source,
    *,
    time: Names,
    label: str | int,
    features: Names = (),
    time_format: str | None = None,
    end: Names | None = None,
    missing: Any = (),
    where: Mapping[Any, Any] | None = None,
    max_gap: Duration | None = "auto",
    header: bool = True,
    uncovered: Any = None,
    at_least: float | str | None = None,
    day_first: bool | None = None,
    sheet: str | int | None = None,
    categorical: Names = (),
    decimal: str | None = None,
    encoding: str | None = None,
    duration: str | int | None = None,
    timezone: str | None = None,
    comment: str | None = None,
    by: str | None = None,
    rows: str = "auto",
) -> Log:
    """Read a time-stamped log as a stream whose clock is seconds since its first row.

    Rows are sorted by time, the last of equal times wins, and the last time is the horizon.

    Parameters
    ----------
    source
        A pandas, polars or Arrow frame, or the path of a local text, JSON, Parquet or Excel file.
    time, label, features
        Columns, by name or by number from 0. ``time`` may be a date and a time of day.
        ``features`` may include ``"time-of-day"`` (the hour, 0 to 23) and ``"weekday"``
        (Monday is 0), which keep changing while a row of a log of changes or intervals holds.
    time_format
        A ``strptime`` pattern for the time columns joined by a space, or the unit of numeric
        times: ``"s"``, ``"ms"``, ``"us"``, ``"ns"``, ``"min"``, ``"h"``, ``"d"`` or ``"excel"``.
    end, duration, uncovered
        The column where each row's interval ends, or that of its length, and the label of time
        that none covers, which is otherwise unscored.
    timezone
        The zone of local times, such as ``"Europe/Berlin"``, so that clock changes are undone.
    by
        ``"none"`` takes rows that seem to come from several devices as one stream.
    rows
        ``"states"`` says that each row holds until the next, so that nothing happened between.
    comment
        What the lines to pass over start with.
    missing
        Codes that stand for no value, besides the usual ones, which ``""`` switches off. Time
        with no label is unscored.
    where
        ``{column: value or values}``: the rows to keep.
    max_gap
        The longest that a row holds; the rest of a gap is unscored. ``"auto"`` is five median
        gaps in a log with a steady rate, and no limit in a log of changes.
    header
        Whether a row names the columns.
    at_least
        Makes the label 1 where its column is at least this, and 0 elsewhere.
    day_first, decimal, encoding, sheet
        Settle what the file leaves open.
    categorical
        Columns to keep as they are written, even if they look like numbers.

    >>> import pandas as pd
    >>> rows = pd.DataFrame({"at": ["2025-03-01 08:00", "2025-03-01 08:45", "2025-03-01 09:00"]})
    >>> log = read_stream(rows.assign(door=["shut", "open", "shut"]), time="at", label="door")
    >>> log.starts.tolist(), log.y.tolist(), log.horizon
    ([0.0, 2700.0], ['shut', 'open'], 3600.0)
    """
    given = dict(locals())
    if by not in (None, "none"):
        raise InputError(
            f"A stream is of one device. For one from each {by!r}, use sim.read_fleet; or pick one "
            f"with {option('where')}; or take all the rows as one, with {option('by', 'none')}."
        )
    return next(iter(_read_logs(**given).values()))


@remembered
def read_fleet(source: Source, *, by: str | int, **options: Any) -> LogFleet:
    """Read a stream for each device of a log.

    The streams are sorted by name, and each spans the whole file. The time before a stream's first
    row is unscored, unless ``uncovered`` labels it.

    Parameters
    ----------
    source, options
        As for `read_stream`.
    by
        The column that names the device.

    >>> import pandas as pd
    >>> rows = pd.DataFrame({"t": [0, 2, 5, 9], "door": list("abab"), "open": [0, 1, 1, 0]})
    >>> fleet = read_fleet(rows, by="door", time="t", label="open")
    >>> list(fleet), fleet["b"].starts.tolist(), fleet["b"].y.tolist(), fleet.horizon
    (['a', 'b'], [0.0, 2.0], [nan, 1.0], 9.0)
    """
    if by in (None, "none"):
        raise InputError(f"Name the column that tells the devices apart in {option('by')}.")
    return LogFleet(_read_logs(source, by=by, **options))


def _read_logs(source: Source, **given: Any) -> dict[str, Log]:
    options = ReadOptions(**given)
    if options.rows == "checks":
        raise InputError(
            "A stream needs the states between the rows, which spot checks do not give. Read them "
            "with sim.read_snapshots (the commands plan, fit and audit do). "
            f"If each row does hold until the next, set {option('rows', 'states')}."
        )
    from sim.streams.logs.assemble import assemble
    from sim.streams.logs.rows import read_rows

    rows = read_rows(source, options)
    return dict(zip(rows.names, assemble(rows, options), strict=True))


def read_column(
    source: Source,
    column: str | int | None = None,
    *,
    header: bool | None = None,
    missing: Any = (),
    sheet: str | int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Array:
    """Read one column of any file that ``read_stream`` reads, as numbers or as text.

    Parameters
    ----------
    source, sheet, decimal, encoding
        As for `read_stream`.
    column
        Its name or number. A file with one column needs none.
    header
        By default, the first row is the header if it has no number and no value that comes again.
    missing
        Codes for no value, besides the usual ones. Missing values become NaN or ``None``.

    >>> import pandas as pd
    >>> read_column(pd.DataFrame({"wait": ["1,5", "12,25"]})).tolist()
    [1.5, 12.25]
    """
    from sim.streams.logs.sources import read_table
    from sim.streams.logs.values import read_values

    table = read_table(
        source, Wanted(several(column), FileFormat(header, sheet, encoding, decimal))
    )
    if len(table.columns) > 1:
        raise InputError(
            f"{table.source} has several columns. Name one of: {', '.join(table.columns)}."
        )
    return read_values(table, next(iter(table.columns)), several(missing))
