"""Where the table starts in a text file, and what separates its columns."""

import csv
import io
import re
import statistics
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from sim.errors import InputError, unknown
from sim.streams.logs.names import NO_HEADER, Wanted, key

SAMPLE_ROWS = 40
"""The rows under the header that are looked at to learn the layout."""

FILLED = re.compile(r'[^\s,;|"]')
"""Found in any line that holds more than separators."""

# Commas come late, as they may be decimal marks. Longer entries are patterns that line columns up.
_SEPARATORS = ("\t", ";", "|", ",", r"[ \t]{2,}|\t", r"[ \t]+")
SPACES = _SEPARATORS[-1]
_RULE = re.compile(r"(?=.*(?:--|==))[-=+|:,; \t]+")
# A spreadsheet's hint, sep=;, is a comment. Its errors, such as #REF!, are not.
COMMENT = re.compile(r'#(?!N/A|[A-Z/0]+[!?])|"?sep=.[\s",;]*$')
_NUMERAL = re.compile(r"\W{0,2}\d")
_NO_UNIT = re.compile(r"n/?a|[-+]?(?:nan|inf\w*)|null|none|#.+[!?A]|[?.]", re.IGNORECASE)
_NAME = re.compile(r'"?(?!(?:n/?a|nan|null|none|inf|infinity)\b)[^\W\d]', re.IGNORECASE)
_DATA = re.compile(r"[-+]?[.,]?\d[\d.,:/ TZ+-]*(?:e[-+]?\d+)?", re.IGNORECASE)


class Layout(NamedTuple):
    separator: str
    header: list[str]
    skip: int
    """The lines above the first row of data."""
    sample: list[list[str]]
    numbered: bool
    """Whether rows start with a number that the header does not name."""
    units: Sequence[list[str]] = ()
    """Rows between the header and the data, such as one of units."""


def align(text: str, separator: str) -> str:
    """Put one tab for each stretch of padding outside quotes."""
    if '"' not in text and separator == SPACES and text.isascii():
        return "\n".join(map("\t".join, map(str.split, text.split("\n"))))
    if '"' not in text:
        return re.sub(separator, "\t", "\n".join(map(str.strip, text.split("\n"))))
    text = re.sub(r"(?m)^[ \t]+|(?<![ \t])[ \t]+$", "", text)
    return re.sub(rf'("[^"\n]*")|{separator}', lambda found: found[1] or "\t", text)


def split(line: str, separator: str) -> list[str]:
    if len(separator) > 1:
        line, separator = align(line, separator), "\t"
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def find_layout(lines: list[str], source: str, wanted: Wanted) -> Layout:
    """Return the layout of a file that starts with these lines."""
    header = wanted.form.header
    words = [name for name in wanted.names if not name.isdecimal()]
    if words and header is False:
        raise InputError(
            f"With {NO_HEADER}, columns are numbered from 0: give a number, not {words[0]!r}."
        )
    separator, top = (
        _named_row(lines, source, words)
        if words
        else _first_full_row(lines, wanted.form.decimal, header)
    )
    cells = split(lines[top].lstrip("# "), separator) or [""]
    if not words:
        values = [cell for cell in cells if _DATA.fullmatch(cell)]
        if header and values and values != [str(at) for at in range(len(values))]:
            raise InputError(
                f"{source}, line {top + 1}: {values[0]!r} is a value, not the name of a column. "
                f"If the file has no header, set {NO_HEADER}."
            )
        if header is False or (
            header is None and (values or _recur(cells, lines[top:], separator))
        ):
            rows = _sample(lines[top:], separator)
            widths = list(map(len, rows)) or [1]
            width = statistics.mode(widths) if separator == SPACES else max(widths)
            return Layout(separator, [str(at) for at in range(width)], top, rows, False)
    skip = top + 1
    ruled = skip < len(lines) and bool(_RULE.fullmatch(lines[skip]))
    skip += ruled
    rows = _sample(lines[skip:], separator)
    if separator == "\t" and _padded_with_tabs(cells, rows, ruled):
        separator = r" *\t[ \t]*"
        cells, rows = split(lines[top], separator), _sample(lines[skip:], separator)
    rows = list(takewhile(cells.__ne__, rows)) or rows  # up to the header of a next file
    units: list[list[str]] = []
    while len(units) < 3 and rows and _is_units(rows[0], rows[1:], wanted.timed):
        skip += next(at for at, line in enumerate(lines[skip:], 1) if _sample([line], separator))
        units.append(rows.pop(0))
    quoted = skip < len(lines) and lines[skip].startswith('"')
    return Layout(separator, cells, skip, rows, _numbered(cells, rows, quoted), units)


def _sample(lines: list[str], separator: str) -> list[list[str]]:
    text = "\n".join(line for line in lines[:SAMPLE_ROWS] if not line.startswith("# "))
    if len(separator) > 1:
        text, separator = align(text, separator), "\t"
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return [row for row in ([cell.strip() for cell in row] for row in rows) if any(row)]


def _is_units(row: list[str], below: list[list[str]], timed: bool) -> bool:
    """Whether a row has words where the rows below have numbers, and is unlike them all through."""
    bracketed = all(re.fullmatch(r"\(\D+\)|\[.*\]|-?", cell) for cell in row)
    columns = [[other[at] for other in below if at < len(other)] for at in range(len(row))]
    filled = [(cell, column) for cell, column in zip(row, columns, strict=True) if cell]
    if any(re.match(r"(.*\s)?\W{0,2}\d", cell) or cell in column[2:] for cell, column in filled):
        return False
    units = sum(
        not _NO_UNIT.fullmatch(cell)
        and 2 * sum(bool(_NUMERAL.match(value)) for value in column) > len(column)
        for cell, column in filled
    )
    # Among samples, a single word may be a slip in the first of them, which must be refused.
    return units >= (1 if timed or bracketed else 2)


def _recur(cells: list[str], lines: list[str], separator: str) -> bool:
    """Whether a cell of the first line comes again in its column, as a name would not."""
    below = (zip(cells, split(line, separator), strict=False) for line in lines[1:])
    return any(cell and cell == other for pairs in below for cell, other in pairs)


def _named_row(lines: list[str], source: str, names: Sequence[str]) -> tuple[str, int]:
    """Return the separator and place of the first line that holds every name, titles aside."""
    wanted = set(map(key, names))
    nearest: list[str] = []
    most = 0
    too_wide = None  # for the rows below, so perhaps a title that mentions the names
    for at, line in enumerate(lines):
        if too_wide and _DATA.match(line):
            break
        if not any(name in key(line) for name in wanted):
            continue
        for separator in _SEPARATORS:
            cells = split(line.lstrip("# "), separator)
            found = len(wanted.intersection(map(key, cells)))
            if found == len(wanted):
                below = _sample(lines[at + 1 :], separator)
                if any(len(row) >= sum(map(bool, cells)) for row in below):
                    return separator, at
                too_wide = too_wide or (separator, at)
            if found > most:
                nearest, most = cells, found
    if too_wide:
        return too_wide
    if not nearest:
        separator, at = _first_full_row(lines)
        nearest = split(lines[at], separator)
    absent = next(name for name in names if key(name) not in map(key, nearest))
    if not most and any(map(_DATA.fullmatch, nearest)):
        raise InputError(
            f"There is no column {absent!r}: {source} seems to have no header. "
            f"Set {NO_HEADER} and give columns by number, from 0."
        )
    raise unknown("column", absent, filter(None, nearest))


def _first_full_row(
    lines: list[str], decimal: str | None = None, header: bool | None = None
) -> tuple[str, int]:
    """Return the separator that splits most lines alike, and the first line of the table."""
    filled = [at for at, line in enumerate(lines) if FILLED.search(line)]
    filled = [at for at in filled if not COMMENT.match(lines[at])][: 2 * SAMPLE_ROWS] or filled[:1]
    for separator in _SEPARATORS:
        if separator == decimal and '"' not in lines[filled[-1]]:
            continue
        rows = [split(lines[at], separator) for at in filled]
        width, count = Counter(map(len, reversed(rows))).most_common(1)[0]
        if width > 1 and 2 * count > len(rows):
            table = (at for at, row in zip(filled, rows, strict=True) if not _is_title(row, width))
            return separator, next(table, filled[0])
    return "\t", filled[0] if header is False else _lone_header(lines, filled)


def _lone_header(lines: list[str], filled: list[int]) -> int:
    """Return the line that heads a single column: the first, unless a title is above numbers."""
    cells = [lines[at].strip() for at in filled]
    numbers = [at for at, cell in enumerate(cells) if _DATA.fullmatch(cell.strip('"'))]
    if not numbers or numbers[0] < 2 or 2 * len(numbers) <= len(cells) - numbers[0]:
        return filled[0]
    # A name over a stray word has the same shape, and that word must not be dropped.
    name = cells[numbers[0] - 1]
    titled = " " in cells[0] or filled[1] > filled[0] + 1
    named = _NAME.match(name) and cells.count(name) == 1
    return filled[numbers[0] - 1] if titled and named else filled[0]


def _is_title(row: list[str], width: int) -> bool:
    if _DATA.fullmatch(row[0]):
        return False  # a short row of data
    return len(row) < width - 1 or not any(row[1:])


def _padded_with_tabs(header: list[str], rows: list[list[str]], ruled: bool) -> bool:
    """Tell tabs that line columns up from tabs around empty cells."""
    if not any("\t\t" in "\t".join(row).rstrip() for row in [header, *rows]):
        return False
    filled = {sum(map(bool, row)) for row in [header, *rows]}
    too_wide = any(any(row[len(header) :]) for row in rows)
    uneven = any(len(row) != len(header) for row in rows)
    return (ruled and too_wide) or (len(filled) == 1 and (ruled or uneven))


def _numbered(header: list[str], rows: list[list[str]], quoted: bool) -> bool:
    if not all(len(row) == len(header) + 1 and row[0].isdecimal() for row in rows):
        return False
    counting = all(int(b[0]) == int(a[0]) + 1 < 10**8 for a, b in pairwise(rows))
    return (counting or quoted) and any(row[-1] for row in rows)
