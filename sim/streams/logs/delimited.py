"""CSV and its relatives, read as columns of text."""

import csv
import io
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sim.arrays import Ints
from sim.errors import InputError
from sim.files import arrow_reader
from sim.streams.logs.layout import FILLED, Layout, align, find_layout, split
from sim.streams.logs.names import Wanted, find_columns, option
from sim.streams.logs.raw_table import Cells, RawTable, as_text, first, is_empty, to_numpy
from sim.streams.logs.unpack import MOST_VALUES, check_values

HEAD_LINES = 500
"""The header is looked for in this many lines."""

_HEAD = re.compile(rb"(?:[^\r\n]*\r?\n?){%d}" % HEAD_LINES)


def read_delimited(utf8: bytes, source: str, wanted: Wanted) -> RawTable:
    """Return the named columns of a text. Only rows with nothing in them are left out."""
    lines = next(_HEAD.finditer(utf8))[0].splitlines(keepends=True)
    head = [line.decode().rstrip("\r\n") for line in lines]
    if not any(map(FILLED.search, head)):
        part = f" in its first {HEAD_LINES} lines. Remove them" * (len(head) == HEAD_LINES)
        raise InputError(f"{source} is empty{part}.")
    if "\0" in head[0].strip("\0"):
        raise InputError(
            f"{source} is not text, or its {option('encoding')} must be named, such as utf-16-le."
        )
    try:
        layout = find_layout(head, source, wanted)
        places = find_columns(wanted, layout.header)
        if len(utf8) > MOST_VALUES:  # a value takes a byte or more
            check_values(max(map(utf8.count, b"\r\n")), len(places), source)
        table = _read_rows(utf8, sum(map(len, lines[: layout.skip])), source, layout, places)
    except csv.Error as error:
        raise InputError(f"{source} is not a table: {error}.") from error
    table.usual_decimal = _usual_decimal(layout)
    if layout.skip and wanted.form.header is False:
        table.notes.append(f"the rows start at line {layout.skip + 1}")
    if layout.numbered:
        table.notes.append("each row starts with a row number that the header does not name")
    return table


def _read_rows(
    utf8: bytes, start: int, source: str, layout: Layout, places: dict[str, int]
) -> RawTable:
    separator, quotes = layout.separator, utf8.find(b'"', start) >= 0
    if aligned := len(separator) > 1:
        utf8, start, separator = align(_text(utf8[start:]).read(), separator).encode(), 0, "\t"
    elif quotes and re.search(b' "', utf8):  # PyArrow sees a quote only right after the separator
        quoted = f'(?<![^{separator}\r\n]) *+("[^"]*+(?:""[^"]*+)*+")'
        utf8, start = b"".join(re.split(quoted.encode(), utf8[start:])), 0
    body = pa.py_buffer(utf8)[start:]
    width = len(layout.header) + layout.numbered
    wanted = {at + layout.numbered for at in places.values()}
    # Rows may all end in a separator that the header lacks.
    spare = all(row[width:] == [""] for row in layout.sample)
    columns, uneven = _parse(body, separator, width + spare, wanted | {width} if spare else wanted)
    count = len(columns[min(wanted)]) + len(uneven)
    table = RawTable(source, {}, np.arange(layout.skip + 1, layout.skip + 1 + count))
    if quotes and utf8.count(b"\n" if b"\n" in utf8 else b"\r", start, -1) >= count:
        table.lines = _first_lines(_text(utf8[start:]), separator, source, layout.skip)
    if uneven:
        rows = _uneven_rows(table, uneven, separator, width, aligned)
        order = np.argsort(np.append(np.delete(np.arange(count), list(uneven)), list(uneven)))
        for at, cells in columns.items():
            rest = pa.array([row[at] if at < len(row) else "" for row in rows], cells.type)
            columns[at] = pa.chunked_array([*cells.chunks, rest]).take(order)
    if spare and (filled := ~is_empty(as_text(columns[width]))).any():
        value = columns[width][first(filled)].as_py()
        raise table.refuse(first(filled), f"{value!r} is one cell more than there are columns.")
    table.columns = {name: as_text(columns[at + layout.numbered]) for name, at in places.items()}
    return _without_empty_rows(table, body, separator, layout.skip)


def _parse(
    body: Any, separator: str, width: int, wanted: set[int]
) -> tuple[dict[int, Cells], dict[int, str]]:
    """Return the wanted columns of the rows that have this width, and the other rows by place."""
    uneven: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        uneven[row.number - 1] = row.text
        return "skip"

    even = pyarrow.csv.read_csv(
        arrow_reader(body if len(body) else b"\n"),
        pyarrow.csv.ReadOptions(
            column_names=[str(at) for at in range(width)],
            block_size=2**23,  # also the longest row
            use_threads=False,  # rows are numbered only on one thread
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            include_columns=[str(at) for at in wanted],
            column_types={str(at): pa.large_string() for at in wanted},
            check_utf8=False,
        ),
    )
    return {at: even[str(at)] for at in wanted}, uneven


def _text(utf8: bytes) -> io.StringIO:
    return io.StringIO(utf8.decode(), newline=None)


def _first_lines(body: io.StringIO, separator: str, source: str, skip: int) -> Ints:
    """Return each row's line when cells span lines, making sure that no quote is left open."""
    reader = csv.reader(body, delimiter=separator, strict=True)
    lines = [skip + 1]
    try:
        for _ in reader:
            lines.append(skip + reader.line_num + 1)
    except csv.Error as error:
        raise InputError(
            f"{source}, line {lines[-1]}: a quote is not closed where its cell ends ({error})."
        ) from error
    return np.array(lines[:-1])


def _uneven_rows(
    table: RawTable, uneven: dict[int, str], separator: str, width: int, aligned: bool
) -> list[list[str]]:
    """Split the rows of another width. Cells may be absent at the end, but none may be spare."""
    rows = [split(text, separator) for text in uneven.values()]
    short = []
    for at, row in zip(uneven, rows, strict=True):
        if any(row[width:]) or (aligned and any(row) and len(row) < width):
            raise table.refuse(
                at,
                f"{uneven[at][:200]!r} has {len(row)} cells for {width} columns. Give it one cell "
                "for each column, with quotes around any that holds the separator.",
            )
        if len(row) < width and any(row):
            short.append(table.lines[at])
    if short:
        table.notes.append(
            f"rows that end early: {len(short):,}, from line {short[0]}; absent cells are missing"
        )
    return rows


def _without_empty_rows(table: RawTable, body: Any, separator: str, skip: int) -> RawTable:
    empty = np.ones(len(table), bool)
    for cells in table.columns.values():
        empty &= is_empty(cells)
        if not empty.any():
            return table
    # A row that has values only in other columns is not empty.
    lines = pa.array([*body.to_pybytes().splitlines(), b""], pa.large_binary())
    suspects = lines.take(table.lines[empty] - skip - 1)
    empty[empty] = to_numpy(pc.match_substring_regex(suspects, f'^[\\s\\x00"{separator}]*$'))
    if empty.any():
        table.notes.append(f"empty rows passed over: {empty.sum():,}")
    return table.keep(~empty)


def _usual_decimal(layout: Layout) -> str | None:
    cells = "\n".join(cell for row in layout.sample for cell in row)
    for mark in ",.":
        if re.search(rf"(?m)^-?(?:\d+[{mark}](?:\d\d?|\d{{4,}})|0[{mark}]\d+)$", cells):
            return mark
    return "." if layout.separator == "," else None
