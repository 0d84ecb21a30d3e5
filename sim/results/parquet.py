"""NumPy columns as Parquet, and back. A Python object is kept as JSON text."""

import json
import math
from collections.abc import Callable
from typing import IO, Any, TypeAlias

import numpy as np

from sim.arrays import Array, objects
from sim.files import arrow_reader
from sim.results.buffer import Columns

Layout: TypeAlias = dict[str, tuple[str, tuple[int, ...]]]
"""Each column's dtype and shape."""


def layout_of(columns: Columns) -> Layout:
    return {name: (_stored_type(values), values.shape) for name, values in columns.items()}


def bytes_of(layout: Layout) -> int:
    return sum(np.dtype(dtype).itemsize * math.prod(shape) for dtype, shape in layout.values())


def write_table(columns: Columns, file: IO[bytes], encode: Callable[[Any], Any]) -> None:
    """``encode`` turns an object into JSON data."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    def text(cell: Any) -> str | None:
        if type(cell) is str:
            return json.encoder.encode_basestring_ascii(cell)
        if type(cell) is int or (type(cell) is float and math.isfinite(cell)):
            return repr(cell)
        return None if cell is None else json.dumps(encode(cell))

    def arrow(values: Array) -> Any:
        if not values.size:
            return pa.nulls(len(values))
        flat = values.astype(_stored_type(values), copy=False).ravel()
        if flat.dtype == object:
            cells = pa.array(map(text, flat), pa.large_string(), size=len(flat))
        elif flat.dtype.kind in "SU":  # Arrow would end NumPy's own strings at a zero byte
            cells = pa.array(flat.astype(object))
        else:  # Arrow lacks most of NumPy's units of time, so those go as integers
            cells = pa.array(flat.view(np.int64) if flat.dtype.kind in "mM" else flat)
        if values.ndim == 1:
            return cells
        return pa.FixedSizeListArray.from_arrays(cells, math.prod(values.shape[1:]))

    pq.write_table(pa.table({name: arrow(values) for name, values in columns.items()}), file)


def read_table(data: bytes, layout: Layout, decode: Callable[[Any], Any]) -> Columns:
    import pyarrow.parquet as pq

    texts = [n for n, (kind, shape) in layout.items() if kind[1] in "OSU" and len(shape) == 1]
    file = pq.ParquetFile(arrow_reader(data), read_dictionary=texts)
    if {shape[0] for _, shape in layout.values()} != {file.metadata.num_rows}:
        raise ValueError("a table has another length than is stated")
    table = file.read()
    columns = {name: np.empty(shape, dtype) for name, (dtype, shape) in layout.items()}
    for name, values in columns.items():
        if values.size:
            cells = table[name].combine_chunks()
            cells = cells.flatten() if values.ndim > 1 else cells
            values.ravel()[:] = _values(cells, values.dtype, decode)
    return columns


def _stored_type(values: Array) -> str:
    plain = values.dtype.kind in "biufmMSU" and values.dtype.char != "g"
    return values.dtype.newbyteorder("=").str if plain else "|O"


def _values(cells: Any, dtype: np.dtype[Any], decode: Callable[[Any], Any]) -> Any:
    if dtype.kind not in "OSU":
        return cells.to_numpy(zero_copy_only=False)
    coded = cells.dictionary_encode()  # labels repeat, so each distinct one is read once
    distinct = coded.dictionary.to_pylist()
    if dtype.kind == "O":
        read = json.loads(f"[{','.join(text or 'null' for text in distinct)}]")
        distinct = objects([*decode(read), None])
    return np.asarray(distinct, dtype)[coded.indices.fill_null(-1).to_numpy()]
