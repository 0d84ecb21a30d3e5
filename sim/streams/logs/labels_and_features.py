"""The label and the features of each segment."""

from typing import Any

import numpy as np
import pandas as pd

from sim.arrays import Array, Floats, Ints, column, find_missing, join
from sim.errors import InputError
from sim.streams.logs.names import option
from sim.streams.logs.options import ReadOptions
from sim.streams.logs.raw_table import RawTable
from sim.streams.logs.values import Role, read_values, with_missing


def read_labels(table: RawTable, options: ReadOptions) -> Array:
    """Return each row's label."""
    if options.at_least is None:
        role: Role = "text" if options.keeps_as_text(options.label) else "label"
        return read_values(table, options.label, options.missing, role)
    amounts = read_values(table, options.label, options.missing, "number").astype(float)
    return with_missing((amounts >= options.at_least).astype(np.int64), np.isnan(amounts))


def segment_labels(labels: Array, rows: Ints, uncovered: Any) -> Array:
    """Return each segment's label, where the row -1 has the label ``uncovered``."""
    if uncovered is None:
        return _of_segments(labels, rows)
    if labels.dtype.kind in "biuf" and isinstance(uncovered, str):
        number = pd.to_numeric(uncovered, errors="coerce")
        uncovered = {"true": True, "false": False}.get(uncovered.lower(), uncovered)
        uncovered = number if number == number else uncovered
    elif labels.dtype.kind in "UO":
        uncovered = str(uncovered)
    return join([labels, column([uncovered])])[rows]


def segment_features(
    table: RawTable, options: ReadOptions, rows: Ints, calendar: dict[str, Floats]
) -> tuple[Array | None, dict[str, str], tuple[Any, ...] | None]:
    """Return a row of features for each segment, and each feature's kind and pandas type."""
    columns: dict[str, Array] = {}
    types: dict[str, Any] = {}
    for name in options.features:
        if name in calendar:
            columns[name] = calendar[name]
            continue
        given = table.types.get(name)
        words = isinstance(given, pd.CategoricalDtype) and given.categories.dtype.kind == "O"
        role: Role = "text" if words or options.keeps_as_text(name) else "feature"
        values = read_values(table, name, options.missing, role)
        types[name] = _pandas_type(values, given)
        if pd.isna(values[0]) and pd.isna(values).all():
            raise InputError(f"The column {name!r} has no values: leave it out of the features.")
        columns[name] = _of_segments(values, rows)
    if options.label in columns:
        table.notes.append(f"{options.label!r} is a feature too, so a model can see the label")
    if not columns:
        return None, {}, None
    kinds = {name: "text" if v.dtype.kind in "OU" else "number" for name, v in columns.items()}
    x = np.array(list(columns.values()), object if "text" in kinds.values() else float).T
    for name, values in columns.items():
        if (absent := find_missing(values)) is not None and (gaps := (absent & (rows >= 0)).sum()):
            kinds[name] += f", {gaps:,} missing"
    return x, kinds, tuple(types.get(name, np.dtype(float)) for name in columns)


def _pandas_type(values: Array, given: Any) -> Any:
    """Return the source's own type if the values still fit it, or else what pandas would read."""
    text = values.dtype.kind in "OU"
    if isinstance(given, pd.CategoricalDtype):
        found = pd.Index(pd.unique(values)).dropna().tolist()
        return given if set(found) <= set(given.categories) else pd.CategoricalDtype(sorted(found))
    if given is not None and given.kind in ("O" if text else "biuf"):
        return given
    return pd.api.types.pandas_dtype("str") if text else values.dtype


def _of_segments(values: Array, rows: Ints) -> Array:
    in_order = rows[0] == 0 and rows[-1] == len(rows) - 1 and (rows[1:] > rows[:-1]).all()
    return values[: len(rows)] if in_order else with_missing(values.take(rows), rows < 0)


def refuse_unlabelled(table: RawTable, options: ReadOptions) -> InputError:
    return InputError(
        f"No time in {table.source} has a label in column {options.label!r}, so nothing could be "
        f"scored. Check {option('label')} and {option('missing')}."
    )
