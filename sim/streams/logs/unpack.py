"""The bytes of a file, which may be compressed, and the limits on its size."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa

from sim.errors import InputError

MOST_BYTES = 4_000_000_000
MOST_VALUES = 500_000_000
"""Rows times the columns read. Parquet can hold any number of them in a small file."""
UNMEASURED_BYTES = 2**28
"""So much is unpacked into memory before the whole is known to be within the limit."""

_OPEN: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.input_stream(path, compression="zstd"),
}


def unpack(path: Path) -> tuple[bytes, str]:
    """Return the bytes and the suffix of the file, or of the file inside it."""
    suffix = path.suffix.lower()
    if suffix in _OPEN:
        return _decompress(path, _OPEN[suffix]), Path(path.stem).suffix.lower()
    if suffix != ".zip":
        check_bytes(path.stat().st_size, path.name)
        return path.read_bytes(), suffix
    with zipfile.ZipFile(path) as archive:
        files = [file for file in archive.infolist() if not file.is_dir()]
        files = [file for file in files if not Path(file.filename).name.startswith(".")]
        if len(files) != 1:
            raise InputError(f"{path.name} holds {len(files)} files. Unpack the one to read.")
        check_bytes(files[0].file_size, path.name)
        return archive.read(files[0].filename), Path(files[0].filename).suffix.lower()


def _decompress(path: Path, opener: Callable[[Path], Any]) -> bytes:
    """These formats do not state their size, so a large file is measured and then read again."""
    parts, size = [], 0
    with opener(path) as file:
        while part := file.read(2**20):
            check_bytes(size := size + len(part), path.name)
            if size <= UNMEASURED_BYTES:
                parts.append(part)
    if size <= UNMEASURED_BYTES:
        return b"".join(parts)
    with opener(path) as file:
        return bytes(file.read(size))


def check_bytes(size: int, source: str) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"{source} holds more than {MOST_BYTES / 1e9:g} GB, which is the limit for a file. "
            "Cut it to a shorter period or to the columns that you need, or save it as Parquet."
        )


def check_values(rows: int, columns: int, source: str) -> None:
    if rows * columns > MOST_VALUES:
        raise InputError(
            f"{source} has {rows:,} rows of {columns:,} columns to read, and the limit is "
            f"{MOST_VALUES:,} values. Cut it to a shorter period or to fewer columns."
        )
