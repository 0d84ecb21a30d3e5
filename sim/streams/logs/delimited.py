"""CSV and its relatives, read as columns of text."""

import csv
import io
import re
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sim.arrays import Ints
from sim.errors import InputError
from sim.files import arrow_reader
from sim.streams.logs.layout import COMMENT, FILLED, SPACES, Layout, align, find_layout, split
from sim.streams.logs.names import Wanted, find_columns, may_be_names, option, other_columns
from sim.streams.logs.raw_table import Cells, RawTable, as_text, first, is_empty, to_numpy
from sim.streams.logs.unpack import MOST_VALUES, check_values

HEAD_LINES = 500
"""The header is looked for in this many lines."""

_LINE = rb"(?<![^\r\n])%b[^\r\n]*"
_HEAD = re.compile(rb"(?:[^\r\n]*\r?\n?){%d}" % HEAD_LINES)


def read_delimited(utf8: bytes, source: str, wanted: Wanted) -> RawTable:
    """Return the named columns of a text, without its comments and empty rows."""
    comments = 0
    if mark := wanted.form.comment:
        utf8, comments = re.subn(_LINE % re.escape(mark.encode()), b"", utf8)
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
        start = sum(map(len, lines[: layout.skip]))
        if not mark and utf8.find(b"#", start) >= 0:
            utf8, comments = _without_comments(utf8, start, layout, next(iter(places.values())))
        rows = len(utf8) * len(lines) // sum(map(len, lines))  # roughly
        others = other_columns(layout.header, places.values(), partial(_may_be_names, layout), rows)
        table, count = _read_rows(utf8, start, source, layout, places, others)
    except csv.Error as error:
        raise InputError(f"{source} is not a table: {error}.") from error
    table.usual_decimal = _usual_decimal(layout)
    table.titles = {name: layout.header[at] for name, at in places.items()}
    if layout.units:
        table.units = {name: "".join(layout.units[0][at : at + 1]) for name, at in places.items()}
        table.pass_over("rows of units", len(layout.units), repr(", ".join(layout.units[0])[:60]))
    table.pass_over("comments", comments)
    table.pass_over("empty rows", max(0, count - len(table) - comments))  # comments were emptied
    if layout.skip and wanted.form.header is False:
        table.notes.append(f"the rows start at line {layout.skip + 1}")
    if layout.numbered:
        table.notes.append("each row starts with a row number that the header does not name")
    return table


def _without_comments(utf8: bytes, start: int, layout: Layout, key: int) -> tuple[bytes, int]:
    """Empty the lines that start with #, but not rows whose first cell is like #12 or #general."""
    count = 0

    def emptied(found: re.Match[bytes]) -> bytes:
        nonlocal count
        cells = split(line := found[0].decode(), layout.separator)
        fits = len(cells) == len(layout.header) + layout.numbered and not line.startswith("# ")
        is_row = fits and (len(cells) == 1 or re.search(r"(^|\W)\d", cells[key]))
        if is_row or not COMMENT.match(line) or line.count('"') % 2:
            return found[0]
        count += 1
        return b""

    return utf8[:start] + re.sub(_LINE % b"#", emptied, utf8[start:]), count


def _may_be_names(layout: Layout, at: int) -> bool:
    return may_be_names([cell for row in layout.sample for cell in row[at + layout.numbered :][:1]])


def _read_rows(
    utf8: bytes,
    start: int,
    source: str,
    layout: Layout,
    places: dict[str, int],
    others: dict[str, int],
) -> tuple[RawTable, int]:
    """Return the rows that hold anything, and how many there are in all."""
    separator, quotes = layout.separator, utf8.find(b'"', start) >= 0
    if len(separator) > 1:
        utf8, start, separator = align(_text(utf8[start:]).read(), separator).encode(), 0, "\t"
    elif quotes and re.search(b' "', utf8):  # PyArrow sees a quote only right after the separator
        quoted = f'(?<![^{separator}\r\n]) *+("[^"]*+(?:""[^"]*+)*+")'
        utf8, start = b"".join(re.split(quoted.encode(), utf8[start:])), 0
    body = pa.py_buffer(utf8)[start:]
    width = len(layout.header) + layout.numbered
    wanted = {at + layout.numbered for at in (*places.values(), *others.values())}
    # Rows may all end in a separator that the header lacks.
    spare = all(row[width:] == [""] for row in layout.sample)
    columns, uneven = _parse(body, separator, width + spare, wanted | {width} if spare else wanted)
    count = len(columns[min(wanted)]) + len(uneven)
    table = RawTable(source, {}, np.arange(layout.skip + 1, layout.skip + 1 + count))
    if quotes and utf8.count(b"\n" if b"\n" in utf8 else b"\r", start, -1) >= count:
        table.lines = _first_lines(_text(utf8[start:]), separator, source, layout.skip)
    if uneven:
        rows = {at: split(text, separator) for at, text in uneven.items()}
        if layout.separator == SPACES and layout.header[0] == "0":
            _cut_remarks(table, rows, width, columns.get(width - 1))
        _check_widths(table, rows, uneven, layout, width)
        columns = _merged(columns, rows)
    if spare and (filled := ~is_empty(as_text(columns[width]))).any():
        value = columns[width][first(filled)].as_py()
        raise table.refuse(first(filled), f"{value!r} is one cell more than there are columns.")
    table.columns = {name: as_text(columns[at + layout.numbered]) for name, at in places.items()}
    table.others = {name: columns[at + layout.numbered] for name, at in others.items()}
    return _without_empty_rows(table, body, separator, layout.skip), count


def _merged(columns: dict[int, Cells], uneven: dict[int, list[str]]) -> dict[int, Cells]:
    """Put the rows of another width back in their places."""
    if not uneven:
        return columns
    merged, count = {}, len(next(iter(columns.values()))) + len(uneven)
    order = np.argsort(np.append(np.delete(np.arange(count), list(uneven)), list(uneven)))
    for at, cells in columns.items():
        rest = pa.array([row[at] if at < len(row) else "" for row in uneven.values()], cells.type)
        merged[at] = pa.chunked_array([*cells.chunks, rest]).take(order)
    return merged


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


def _cut_remarks(table: RawTable, rows: dict[int, list[str]], width: int, last: Cells) -> None:
    """Drop the words after a row's last cell, unless they may be the rest of that cell."""
    whole = None if last is None else set(last.unique().to_pylist())
    longer = [row for row in rows.values() if len(row) > width]
    if whole is None or all(
        row[width - 1] in whole or row[width - 1][-1:].isdigit() for row in longer
    ):
        table.pass_over("remarks after a row's last cell", len(longer))
        for row in longer:
            del row[width:]


def _check_widths(
    table: RawTable, rows: dict[int, list[str]], uneven: dict[int, str], layout: Layout, width: int
) -> None:
    """Cells may be absent at the end, but none may be spare until a longer header names them."""
    short, widest, aligned = [], width, len(layout.separator) > 1
    for at, row in rows.items():
        if row[:width] == layout.header:
            widest = max(widest, len(row))
        if any(row[widest:]) or (aligned and any(row) and len(row) < width):
            raise table.refuse(
                at,
                f"{uneven[at][:200]!r} has {len(row)} cells for {width} columns. Give it one cell "
                "for each column, with quotes around any that holds the separator, or pass over "
                f"such lines with {option('comment')}.",
            )
        if len(row) < width and any(row):
            short.append(table.lines[at])
    if short:
        table.notes.append(
            f"rows that end early: {len(short):,}, from line {short[0]}; absent cells are missing"
        )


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
    return table.keep(~empty)


def _usual_decimal(layout: Layout) -> str | None:
    cells = "\n".join(cell for row in layout.sample for cell in row)
    for mark in ",.":
        if re.search(rf"(?m)^-?(?:\d+[{mark}](?:\d\d?|\d{{4,}})|0[{mark}]\d+)$", cells):
            return mark
    return "." if layout.separator == "," else None
