"""Data frames, and the files whose values have types: Parquet, Feather and JSON."""

import json
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sim.errors import InputError
from sim.streams.logs.names import Wanted, find_columns, key, may_be_names, other_columns
from sim.streams.logs.raw_table import Cells, RawTable, as_text
from sim.streams.logs.unpack import check_values

COLUMNAR = {".parquet": "parquet", ".pq": "parquet", ".feather": "feather", ".arrow": "feather"}
_NAME_TYPES = "string", "categorical", "integer", "mixed-integer", "floating", "empty"


def from_columnar(file: Any, suffix: str, source: str, wanted: Wanted) -> RawTable:
    """Read only the wanted columns, unless one is given by its number or is not stored."""
    from pyarrow import dataset

    parquet = COLUMNAR[suffix] == "parquet"
    stored = (dataset.ParquetFileFormat if parquet else dataset.IpcFileFormat)().make_fragment(file)
    schema, count = stored.physical_schema, stored.count_rows()
    names, keys = schema.names, set(map(key, (*wanted.names, *wanted.optional)))
    if wanted.names and set(map(key, wanted.names)) <= set(map(key, names)):
        taken = [at for at, name in enumerate(names) if key(name) in keys]
        others = other_columns(names, taken, lambda at: _is_name_type(schema[at].type), count)
        if len(set(chosen := [names[at] for at in (*taken, *others.values())])) == len(chosen):
            names = chosen
    check_values(count, len(names), source)
    read = pd.read_parquet if parquet else pd.read_feather
    # By default, pandas would round integers to floats in a column with gaps.
    return from_frame(read(file, columns=names, dtype_backend="numpy_nullable"), source, wanted)


def _is_name_type(kind: Any) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return bool(pa.types.is_integer(kind) or kind in (pa.string(), pa.large_string()))


def from_json(data: bytes, source: str, wanted: Wanted) -> RawTable:
    """Read an array of objects, which may be the longest in an object, or columns, or lines."""
    try:
        rows = json.loads(data)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            return from_json_lines(data, source, wanted)
        raise InputError(
            f"{source}, line {error.lineno}: this is not JSON ({error.msg})."
        ) from None
    if isinstance(rows, dict):
        arrays = [v for v in rows.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        rows = max(arrays, key=len, default=rows)
    elif isinstance(rows, list) and all(isinstance(part, list) for part in rows):
        rows = [row for part in rows for row in part]  # an array for each device, say
    by_row = isinstance(rows, list) and all(isinstance(row, dict) for row in rows)
    by_column = isinstance(rows, dict) and all(isinstance(v, list | dict) for v in rows.values())
    if not rows or not (by_row or by_column):
        raise InputError(f"{source} must hold an array with an object for each row.")
    return from_frame(pd.DataFrame(rows, dtype=object), source, wanted)


def from_json_lines(data: bytes, source: str, wanted: Wanted) -> RawTable:
    lines = (line.strip() or b"{}" for line in data.splitlines())
    try:  # one call for all the lines is quicker, and an error still names the right one
        rows = json.loads(b"[%b]" % b",\n".join(lines))
        bad = next((at for at, row in enumerate(rows, 1) if not isinstance(row, dict)), None)
    except json.JSONDecodeError as error:
        bad = error.lineno
    if bad:
        raise InputError(f"{source}, line {bad}: each line must be one whole JSON object.")
    if not any(rows):
        raise InputError(f"{source} is empty.")
    frame = pd.DataFrame(list(filter(None, rows)), dtype=object)  # or gaps turn integers to floats
    table = from_frame(frame, source, wanted)
    table.lines, table.line_word = np.flatnonzero(list(map(bool, rows))) + 1, "line"
    return table


def from_frame(frame: pd.DataFrame, source: str, wanted: Wanted) -> RawTable:
    header = [str(name).strip() for name in frame.columns]
    columns: list[Any] = [values for _, values in frame.items()]
    if wanted.names:  # times are often the index
        for level, name in enumerate(frame.index.names):
            title = "index" if name is None else str(name)
            if title not in header:
                header.append(title)
                columns.append(frame.index.get_level_values(level))
    table = RawTable(source, {}, np.arange(1, len(frame) + 1), line_word="row")
    places = find_columns(wanted, header)
    table.titles = {name: header[at] for name, at in places.items()}
    table.types = {name: columns[at].dtype for name, at in places.items()}

    def suitable(at: int) -> bool:
        sample = pd.Series(columns[at]).head(100)
        return pd.api.types.infer_dtype(sample) in _NAME_TYPES and may_be_names(sample.tolist())

    for name, at in other_columns(header, places.values(), suitable, len(frame)).items():
        with suppress(pa.ArrowException, UnicodeError):
            table.others[name] = _cells(columns[at], None)
    for name, at in places.items():
        try:
            table.columns[name] = _cells(columns[at], wanted.form.decimal)
        except (pa.ArrowException, UnicodeError) as error:
            raise InputError(
                f"The column {name!r} of {source}, of type {columns[at].dtype}, cannot be read "
                f"({error}). Convert it to plain numbers, text or times."
            ) from error
    return table


def _cells(values: "pd.Series[Any]", decimal: str | None) -> Cells:
    if isinstance(values.dtype, pd.CategoricalDtype | pd.SparseDtype):
        values = values.astype(object)
    if values.dtype == object and pd.api.types.infer_dtype(values) == "boolean":
        values = values.astype("boolean")
    if values.dtype == object and decimal == ",":  # numbers among text are about to become text
        values = values.map(
            lambda v: v if isinstance(v, str) or pd.isna(v) else str(v).replace(".", ",")
        )
    if values.dtype == object or isinstance(values.dtype, pd.PeriodDtype | pd.IntervalDtype):
        values = values.astype("str")
    cells = pa.table({"": pa.array(values, from_pandas=True)})[0]
    if pa.types.is_float32(cells.type):  # through text, so that 0.1 stays 0.1
        cells = cells.cast(pa.string()).cast(pa.float64())
    elif pa.types.is_decimal(cells.type) and decimal == ",":
        return pc.replace_substring(as_text(cells), ".", ",")
    native = cells.type in (pa.bool_(), pa.float64()) or pa.types.is_signed_integer(cells.type)
    if native or pa.types.is_timestamp(cells.type) or pa.types.is_duration(cells.type):
        return cells
    return as_text(cells)
