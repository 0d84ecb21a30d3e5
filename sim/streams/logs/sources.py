"""From a file or a data frame to a table of named columns."""

import lzma
import math
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import charset_normalizer
import pandas as pd
import pyarrow as pa

from sim.errors import InputError
from sim.files import arrow_reader
from sim.streams.logs.delimited import read_delimited
from sim.streams.logs.frames import COLUMNAR, from_columnar, from_frame, from_json_lines
from sim.streams.logs.names import Wanted, option
from sim.streams.logs.raw_table import RawTable
from sim.streams.logs.unpack import unpack
from sim.streams.logs.workbooks import WORKBOOKS, from_workbook

_CODE_PAGE = f"the text was read as Windows-1252; if letters look wrong, set {option('encoding')}"
_DAMAGED = (
    *(OSError, EOFError, ValueError, pa.ArrowException, zlib.error, lzma.LZMAError),
    *(zipfile.BadZipFile, RuntimeError),  # the second for a password or an unknown method
)


def read_table(source: Any, wanted: Wanted) -> RawTable:
    """Read the wanted columns from a local file or a data frame."""
    if (decimal := wanted.form.decimal) not in (None, ".", ","):
        raise InputError(f"{option('decimal')} must be '.' or ',', not {decimal!r}.")
    if isinstance(source, pd.DataFrame):
        table = from_frame(source, "the data frame", wanted)
    elif isinstance(source, str | os.PathLike):
        path = Path(os.path.expanduser(source))
        if not path.exists():
            raise InputError(f"There is no file {str(source)!r}. Give the path of a local file.")
        try:
            table = _from_file(path, wanted)
        except (InputError, MemoryError):
            raise
        except _DAMAGED as error:
            raise InputError(f"{path} cannot be read: {error}") from error
    else:
        raise InputError(f"Give a path or a pandas data frame, not a {type(source).__name__}.")
    if not len(table):
        raise InputError(f"There are no rows of data in {table.source}.")
    table.decimal = decimal
    return table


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
        with pa.OSFile(str(path)) if in_place else arrow_reader(data) as file:
            return from_columnar(file, suffix, path.name, wanted)
    data, encoding = _as_utf8(data, path.name, wanted.form.encoding)
    read = from_json_lines if suffix in (".jsonl", ".ndjson") else read_delimited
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
    if encoding:
        try:
            return data.decode(encoding).encode(), encoding
        except (LookupError, UnicodeError) as error:
            raise InputError(f"{option('encoding')} does not fit {source}: {error}.") from error
    # The library prefers what looks like prose, and so garbles a log of "°C" or "✅". Shown one
    # letter, it goes by the byte order mark or else takes the first of these that fits every byte.
    text = charset_normalizer.from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if text is None:
        raise InputError(
            f"{source} is not text in Unicode or Windows-1252. If it is text, name its "
            f"{option('encoding')}, such as cp1251, shift_jis or gb18030."
        )
    return data if text.encoding == "utf_8" else str(text).encode(), text.encoding
