"""CSV and its relatives, read as columns of text."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sim.columns import Ints
from sim.errors import InputError
from sim.streams.logs.layout import Layout, align, find_layout, split
from sim.streams.logs.names import find_columns
from sim.streams.logs.table import Table, as_text, to_numpy

HEAD_LINES = 500
"""The header is looked for in this many lines."""


def read_delimited(
    text: str, source: str, names: Sequence[str], optional: Sequence[str], header: bool | None
) -> Table:
    """Return the named columns of a text. Only rows with nothing in them are left out."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.removeprefix("\ufeff")
    if not text or text.isspace():
        raise InputError(f"{source} is empty.")
    head = text[:2_000_000].split("\n", HEAD_LINES)[:HEAD_LINES]
    try:
        layout = find_layout(head, source, names, header)
    except csv.Error as error:
        raise InputError(f"{source} is not a table: {error}.") from error
    places = find_columns(names, optional, layout.header)
    places = {name: at + layout.numbered for name, at in places.items()}
    table = _without_empty_rows(*_parse(text, source, layout, places))
    table.usual_decimal = _usual_decimal(layout)
    if layout.numbered:
        table.notes.append("each row starts with a row number that the header does not name")
    return table


def _parse(
    text: str, source: str, layout: Layout, places: dict[str, int]
) -> tuple[Table, str, str]:
    aligned = len(layout.separator) > 1
    separator = "\t" if aligned else layout.separator
    quotes = '"' in text
    if aligned:
        text = align(text, layout.separator)
    elif quotes and f'{separator} "' in text:
        text = text.replace(f'{separator} "', f'{separator}"')
    width = len(layout.header) + layout.numbered
    # Rows may all end in a separator that the header lacks.
    padded = layout.sample and all(len(row) == width + 1 and not row[-1] for row in layout.sample)
    wanted = sorted({*places.values(), *([width] if padded else [])})
    start = 0
    for _ in range(layout.skip):
        start = text.find("\n", start) + 1 or len(text)
    body = pa.py_buffer(text.encode())[len(text[:start].encode()) :]
    uneven: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        uneven[row.number - 1] = row.text
        return "skip"

    even = pyarrow.csv.read_csv(
        body if len(body) else pa.py_buffer(b"\n"),
        pyarrow.csv.ReadOptions(
            column_names=[str(at) for at in range(width + bool(padded))],
            use_threads=False,  # rows are numbered only on one thread
            block_size=1 << 22,
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=quotes,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            include_columns=[str(at) for at in wanted],
            column_types={str(at): pa.large_string() for at in wanted},
            check_utf8=False,
        ),
    )
    count = len(even) + len(uneven)
    lines = np.arange(count) + layout.skip + 1
    if quotes and text.count("\n", start, -1) >= count:
        lines = _first_lines(text[start:], separator, source, layout.skip)
    table = Table(source, {}, lines)
    rows = _uneven_rows(table, uneven, separator, width, aligned)
    columns = {at: even[str(at)].combine_chunks() for at in wanted}
    if uneven:
        order = np.argsort(np.append(np.delete(np.arange(count), list(uneven)), list(uneven)))
        for at, cells in columns.items():
            rest = pa.array([row[at] if at < len(row) else "" for row in rows], cells.type)
            columns[at] = pa.concat_arrays([cells, rest]).take(order)
    if padded and (row := pc.index(pc.not_equal(as_text(columns[width]), ""), True).as_py()) >= 0:
        raise table.refuse(row, f"{columns[width][row].as_py()!r} is under no column's name.")
    table.columns = {name: as_text(columns[at]) for name, at in places.items()}
    return table, text, separator


def _first_lines(body: str, separator: str, source: str, skip: int) -> Ints:
    """Return each row's line when cells span lines, making sure that no quote is left open."""
    reader = csv.reader(io.StringIO(body), delimiter=separator, strict=True)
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
    table: Table, uneven: dict[int, str], separator: str, width: int, aligned: bool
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


def _without_empty_rows(table: Table, text: str, separator: str) -> Table:
    empty = np.ones(len(table), bool)
    for cells in table.columns.values():
        empty &= to_numpy(pc.binary_length(cells)) == 0
        if not empty.any():
            return table
    lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
    suspects = lines.take(table.lines[empty].clip(max=len(lines)) - 1)
    blank = to_numpy(pc.match_substring_regex(suspects, f'^[\\s\\x00"{separator}]*$'))
    empty[empty] = blank | (table.lines[empty] > len(lines))
    if empty.any():
        table.notes.append(f"empty rows passed over: {empty.sum():,}")
    return table.keep(~empty)


def _usual_decimal(layout: Layout) -> str | None:
    cells = "\n".join(cell for row in layout.sample for cell in row)
    for mark in ",.":
        if re.search(rf"(?m)^-?(?:\d+[{mark}](?:\d\d?|\d{{4,}})|0[{mark}]\d+)$", cells):
            return mark
    return "." if layout.separator == "," else None
