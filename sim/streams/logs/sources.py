"""From a file or a data frame to a table of named columns."""

import codecs
import lzma
import os
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from sim.errors import InputError
from sim.files import arrow_reader
from sim.streams.logs.asides import without_asides
from sim.streams.logs.delimited import read_delimited
from sim.streams.logs.frames import COLUMNAR, from_columnar, from_frame, from_json, from_json_lines
from sim.streams.logs.names import Wanted, option
from sim.streams.logs.raw_table import RawTable
from sim.streams.logs.unpack import unpack
from sim.streams.logs.workbooks import WORKBOOKS, from_workbook

_CODE_PAGE = f"the text was read as Windows-1252; if letters look wrong, set {option('encoding')}"
_READERS = {".json": from_json, ".jsonl": from_json_lines, ".ndjson": from_json_lines}
_MARKS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF32_BE: "utf-32"}
_MARKS |= {codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_DAMAGED = (
    *(OSError, EOFError, ValueError, pa.ArrowException, zlib.error, lzma.LZMAError),
    *(zipfile.BadZipFile, RuntimeError),  # the second for a password or an unknown method
)


def read_table(source: Any, wanted: Wanted) -> RawTable:
    """Read the wanted columns from a local file or a data frame."""
    if (decimal := wanted.form.decimal) not in (None, ".", ","):
        raise InputError(f"{option('decimal')} must be '.' or ',', not {decimal!r}.")
    table = _from_source(source, wanted)
    if not len(table) or not len(table := without_asides(table, wanted)):
        raise InputError(f"There are no rows of data in {table.source}.")
    table.decimal = decimal
    return table


def _from_source(source: Any, wanted: Wanted) -> RawTable:
    if isinstance(source, pd.DataFrame):
        return from_frame(source, "the data frame", wanted)
    if hasattr(source, "__arrow_c_stream__") and hasattr(source, "columns"):  # such as polars
        frame = pa.table(source).to_pandas(types_mapper=_keeping_gaps)
        return from_frame(frame, "the data frame", wanted)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Give a path or a data frame, not a {type(source).__name__}.")
    path = Path(os.path.expanduser(source))
    if not path.exists():
        raise InputError(f"There is no file {str(source)!r}. Give the path of a local file.")
    try:
        return _from_file(path, wanted)
    except (InputError, MemoryError):
        raise
    except _DAMAGED as error:
        raise InputError(f"{path} cannot be read: {error}") from error


def _keeping_gaps(kind: Any) -> Any:
    """By default, pandas would round integers to floats where there are gaps, and fail on lists."""
    return pd.ArrowDtype(kind) if pa.types.is_integer(kind) or pa.types.is_nested(kind) else None


def _from_file(path: Path, wanted: Wanted) -> RawTable:
    in_place = path.suffix.lower() in COLUMNAR  # so that unwanted columns stay on the disk
    data, suffix = (b"", path.suffix.lower()) if in_place else unpack(path)
    if suffix in WORKBOOKS:
        return from_workbook(data, path.name, wanted)
    if suffix == ".xlsb":
        raise InputError(f"{path.name} cannot be read as it is. Save it as .xlsx or .csv.")
    if wanted.form.sheet is not None:
        raise InputError(f"{option('sheet')} is for workbooks, and {path.name} is not one.")
    if suffix in COLUMNAR:
        file = pa.OSFile(str(path)) if in_place else arrow_reader(data)  # closed with the table
        return from_columnar(file, suffix, path.name, wanted)
    data, encoding = _as_utf8(data, path.name, wanted.form.encoding)
    read = _READERS.get(suffix, read_delimited)
    notes = [_CODE_PAGE] if encoding == "cp1252" and not wanted.form.encoding else []
    try:
        table = read(data.removeprefix("\ufeff".encode()), path.name, wanted)
    except InputError as refusal:
        for note in notes:
            refusal.add_note(f"Note: {note}.")
        raise
    table.notes += notes
    return table


def _as_utf8(data: bytes, source: str, encoding: str | None) -> tuple[bytes, str]:
    """Return the text, and the encoding that it was in."""
    named = encoding or _MARKS.get(data[:4]) or _MARKS.get(data[:2])
    if not named and data.isascii():
        return data, "utf-8"
    for name in [named] if named else ["utf-8", "cp1252"]:
        with suppress(LookupError, UnicodeError):
            return data.decode(name).encode(), name
    raise InputError(
        f"{source} is not text in {encoding or 'Unicode or Windows-1252'}. If it is text, name "
        f"its {option('encoding')}, such as cp1251, shift_jis or gb18030."
    )
