"""From a file or a data frame to a table of named columns."""

import bz2
import gzip
import io
import json
import lzma
import math
import os
import zipfile
import zlib
from collections.abc import Callable, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa

from sim.errors import InputError, unknown
from sim.files import arrow_reader
from sim.streams.logs.delimited import read_delimited
from sim.streams.logs.names import Wanted, find_columns, option
from sim.streams.logs.table import Cells, Table, as_text

_DECOMPRESS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
    ".zst": lambda data: pa.input_stream(pa.py_buffer(data), compression="zstd").read(),
}
_FRAMES: dict[str, Callable[[Any], pd.DataFrame]] = {
    ".parquet": pd.read_parquet,
    ".pq": pd.read_parquet,
    ".feather": pd.read_feather,
    ".arrow": pd.read_feather,
    ".jsonl": lambda file: pd.DataFrame(
        [json.loads(line) for line in file.read().splitlines() if line.strip()]
    ),
}
# A log has too few words to tell other code pages apart: a free guess turns "°C" into Chinese.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252"]
_CODE_PAGE = f"the text was read as Windows-1252; if letters look wrong, set {option('encoding')}"
_DAMAGED = (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


def read_table(
    source: Any,
    names: Sequence[str] = (),
    *,
    optional: Sequence[str] = (),
    header: bool | None = True,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Table:
    """Read the named columns, or all of them, from a local file or a data frame.

    With ``header=None``, the first row is a header unless it holds a number or comes again.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"{option('decimal')} must be '.' or ',', not {decimal!r}.")
    wanted = Wanted(names, optional, header, sheet, encoding, decimal)
    if isinstance(source, pd.DataFrame):
        table = _from_frame(source, "the data frame", wanted)
    elif isinstance(source, str | os.PathLike):
        path = Path(os.path.expanduser(source))
        if not path.exists():
            raise InputError(f"There is no file {str(source)!r}. Give the path of a local file.")
        try:
            table = _from_file(path, wanted)
        except InputError:
            raise
        except _DAMAGED as error:
            raise InputError(f"{path} cannot be read: {error}") from error
    else:
        raise InputError(f"Give a path or a pandas data frame, not a {type(source).__name__}.")
    if not len(table):
        raise InputError(f"There are no rows of data in {table.source}.")
    table.decimal = decimal
    return table


def _from_file(path: Path, wanted: Wanted) -> Table:
    data, suffix = _unpack(path)
    if suffix in (".xlsx", ".xlsm"):
        return _from_workbook(data, path.name, wanted)
    if suffix in (".xls", ".xlsb", ".ods"):
        raise InputError(f"{path.name} cannot be read as it is. Save it as .xlsx or .csv.")
    if wanted.sheet is not None:
        raise InputError(f"{option('sheet')} is for workbooks, and {path.name} is not one.")
    if suffix in _FRAMES:
        return _from_frame(_FRAMES[suffix](arrow_reader(data)), path.name, wanted)
    return _from_text(data, path.name, wanted)


def _unpack(path: Path) -> tuple[bytes, str]:
    """Return the bytes and the suffix of the file, or of the file inside it."""
    suffix = path.suffix.lower()
    if suffix in _DECOMPRESS:
        return _DECOMPRESS[suffix](path.read_bytes()), Path(path.stem).suffix.lower()
    if suffix != ".zip":
        return path.read_bytes(), suffix
    with zipfile.ZipFile(path) as archive:
        files = [name for name in archive.namelist() if not name.endswith("/")]
        files = [name for name in files if not Path(name).name.startswith(".")]
        if len(files) != 1:
            raise InputError(f"{path.name} holds {len(files)} files. Unpack the one to read.")
        return archive.read(files[0]), Path(files[0]).suffix.lower()


def _from_text(data: bytes, source: str, wanted: Wanted) -> Table:
    encoding = wanted.encoding or _encoding(data, source)
    try:
        utf8 = data if encoding == "ascii" and data.isascii() else data.decode(encoding).encode()
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{option('encoding')} does not fit {source}: {error}.") from error
    notes = [_CODE_PAGE] if encoding == "cp1252" and not wanted.encoding else []
    try:
        table = read_delimited(utf8, source, wanted)
    except InputError as refusal:
        for note in notes:
            refusal.add_note(f"Note: {note}.")
        raise
    table.notes += notes
    return table


def _encoding(data: bytes, source: str) -> str:
    # The library rates text by how much it looks like prose, which a log of "✅" and "€" does not.
    fits = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    if not fits:
        raise InputError(
            f"{source} is not text in Unicode or Windows-1252. If it is text, name its "
            f"{option('encoding')}, such as cp1251, shift_jis or gb18030."
        )
    return max(fits, key=lambda fit: fit.encoding == "utf_8" and fit.multi_byte_usage > 0).encoding


def _from_workbook(data: bytes, source: str, wanted: Wanted) -> Table:
    """Read the given sheet, or the first that holds the columns."""
    with pd.ExcelFile(io.BytesIO(data), engine="openpyxl") as book:
        titles = [str(title) for title in book.sheet_names]
        if (sheet := wanted.sheet) is not None:
            by_number = {str(at): title for at, title in enumerate(titles)}
            title = str(sheet) if str(sheet) in titles else by_number.get(str(sheet))
            if title is None:
                raise unknown("sheet", sheet, titles)
            titles = [title]
        refusals = []
        for title in titles:
            grid = pd.read_excel(book, title, header=None, dtype=object, na_filter=False)
            grid = grid.map(lambda cell: " ".join(str(cell).splitlines()), na_action="ignore")
            text = grid.to_csv(sep="\t", header=False, index=False).encode()
            try:
                table = read_delimited(text, f"{source}, sheet {title}", wanted)
            except InputError as refusal:
                refusals.append((grid.size, refusal))
            else:
                table.line_word, table.usual_decimal = "row", table.usual_decimal or "."
                return table
    raise max(refusals, key=itemgetter(0))[1]  # the largest sheet is likely the log


def _from_frame(frame: pd.DataFrame, source: str, wanted: Wanted) -> Table:
    header = [str(name).strip() for name in frame.columns]
    columns: list[Any] = [values for _, values in frame.items()]
    if wanted.names:  # times are often the index
        for level, name in enumerate(frame.index.names):
            title = "index" if name is None else str(name)
            if title not in header:
                header.append(title)
                columns.append(frame.index.get_level_values(level))
    places = find_columns(wanted, header)
    cells = {name: _cells(columns[at]) for name, at in places.items()}
    return Table(source, cells, np.arange(1, len(frame) + 1), line_word="row")


def _cells(values: "pd.Series[Any]") -> Cells:
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(object)
    if values.dtype == object and pd.api.types.infer_dtype(values) == "boolean":
        values = values.astype("boolean")
    if values.dtype == object or isinstance(values.dtype, pd.PeriodDtype | pd.IntervalDtype):
        values = values.astype("str")
    cells = pa.table({"": pa.array(values, from_pandas=True)})[0]
    native = cells.type in (pa.bool_(), pa.float64()) or pa.types.is_signed_integer(cells.type)
    if native or pa.types.is_timestamp(cells.type) or pa.types.is_duration(cells.type):
        return cells
    return as_text(cells)
