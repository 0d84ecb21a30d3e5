"""A file of spot checks, whose rows tell of their own instants alone."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sim.arrays import Array, find_missing
from sim.calls import remembered
from sim.streams.logs.names import option
from sim.streams.logs.options import ReadOptions, one_column, several
from sim.streams.logs.reader import Names, Source
from sim.streams.snapshots import Snapshots

if TYPE_CHECKING:
    from sim.streams.logs.rows import Rows

_MISSED = re.compile(r"(?i)[-\u2013\u2014]+|na|miss(?:ed|ing)|skip(?:ped)?|not checked")
_PER = {"min": "a minute", "h": "an hour", "d": "a day", "w": "a week", "y": "a year"}


@remembered
def read_snapshots(
    source: Source,
    time: Names = "time",
    label: str | int = "label",
    prediction: str | int | None = None,
    by: str | int | None = None,
    *,
    time_format: str | None = None,
    day_first: bool | None = None,
    timezone: str | None = None,
    at_least: float | str | None = None,
    missing: Any = (),
    where: Mapping[Any, Any] | None = None,
    categorical: Names = (),
    header: bool = True,
    sheet: str | int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    comment: str | None = None,
) -> Snapshots:
    """Read spot checks for `sim.audit` or `sim.fit`. Every row counts, the last one too.

    Parameters
    ----------
    source, time, label
        The table and its columns. The defaults fit a sheet from ``sim schedule``.
    prediction
        The column of what the model said at each check. By default, one of that name, if any.
    by
        The column that tells units apart, or ``"none"`` to take all the rows as one unit's.
    time_format, day_first, timezone, at_least, missing, where
        As for `read_stream`.
    categorical, header, sheet, decimal, encoding, comment
        The same.

    >>> import pandas as pd
    >>> read_snapshots(pd.DataFrame({"time": [1, 5, 6], "label": ["dry", None, "wet"]}))
    <3 snapshots, 1 blank>
    """
    given = {name: v for name, v in locals().items() if name not in ("source", "prediction")}
    from sim.streams.logs.labels_and_features import read_labels
    from sim.streams.logs.rows import read_rows
    from sim.streams.logs.time_units import SECONDS
    from sim.streams.logs.values import read_values

    said = "prediction" if prediction is None else one_column(prediction, "prediction")
    options = ReadOptions(
        **given, features=several(prediction), optional=[said, "design"], rows="checks"
    )
    rows = read_rows(source, options)
    table, written = rows.table, rows.times

    def column(name: str, *, as_text: bool = True) -> Array | None:
        if name not in table.columns:
            return None
        return read_values(table, name, options.missing, "text" if as_text else "label")

    _refuse_marks_of_missed_checks(rows, options)
    predictions = column(said, as_text=options.keeps_as_text(said))
    amounts = predictions is not None and predictions.dtype.kind in "if" and (predictions > 1).any()
    if amounts and options.at_least is not None:
        predictions = read_labels(table, replace(options, label=said))
    if predictions is not None and (absent := find_missing(predictions)) is not None:
        predictions = None if absent.all() else predictions
    snapshots = Snapshots(
        rows.starts / rows.per_second + written.zero,
        rows.labels,
        predictions,
        units=column(options.unit) if options.unit else None,
        origin=rows.origin,
        unit="s",
        designs=column("design"),
    )
    if rows.origin is None:
        snapshots.per = (
            _PER.get(written.unit or "s", "a second"),
            SECONDS.get(written.unit or "s", 1),
        )
    snapshots.notes = [f"In {table.source}, {note}." for note in table.notes]
    return snapshots


def _refuse_marks_of_missed_checks(rows: Rows, options: ReadOptions) -> None:
    """As a class, each such mark would count as a mistake, and as two changes."""
    labels = rows.labels.tolist()
    if "" in options.missing or options.keeps_as_text(options.label) or "+" in labels:
        return
    if marks := [label for label in set(labels) if _MISSED.fullmatch(str(label))]:
        row = min(map(labels.index, marks))
        raise rows.table.refuse(
            row,
            f"{labels[row]!r} may mark a missed check. If so, add it to {option('missing')}; "
            f"if it is a class, set {option('missing', '')}.",
        )
