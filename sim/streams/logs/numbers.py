"""Numbers as people write them: decimal commas, grouped thousands and typographic signs."""

import unicodedata
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from sim.arrays import Ints, Mask
from sim.streams.logs.names import option
from sim.streams.logs.raw_table import Cells, RawTable, cast, first, matches, raw_chunks

_OTHER = {".": ",", ",": "."}


def _number(mark: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{_OTHER[mark]} ']\d{{3}})+"
    return rf"[-+]?(?:(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?"


def plain_numbers(text: Cells, table: RawTable, gaps: Sequence[str] = ()) -> Cells | None:
    """Return the numbers, with nulls for gaps, if all are written as a program would write them."""
    # PyArrow would also take 0xFFFFFFFFFFFFFFFF, for -1.
    no_letters = all(letters.max() <= ord("9") for letters, _ in raw_chunks(text))
    if no_letters and (integers := cast(text, pa.int64())) is not None:
        return integers
    mark = table.decimal or table.usual_decimal
    if mark == ",":
        if pc.any(pc.match_substring(text, ".")).as_py():
            return None
        gaps = [gap.replace(",", ".") for gap in gaps]
        text = pc.replace_substring(text, ",", ".")
    elif (
        mark is None
        and (matches(text[:64], _number(",")) | ~matches(text[:64], _number("."))).all()
    ):
        return None  # the points may group thousands
    numbers = cast(text, pa.float64())
    if numbers is None:
        absent = pc.is_in(text, pa.array(["", "NA", "N/A", "null", "NULL", *gaps], text.type))
        numbers = cast(pc.if_else(absent, None, text), pa.float64())
    # Beyond 2**53, different codes would become the same float.
    extremes = pc.min_max(numbers).as_py().values() if numbers is not None else [None]
    return numbers if all(end is not None and abs(end) < 2**53 for end in extremes) else None


def respell(values: Cells, rows: Ints, table: RawTable, name: str) -> tuple[Cells, Mask]:
    """Return a column's different values in plain spelling, and which of them are numbers."""
    if not pc.all(pc.string_is_ascii(values)).as_py():
        folded = [unicodedata.normalize("NFKC", value) for value in values.to_pylist()]
        values = pa.array([v.replace("\u2212", "-").replace("\u2019", "'") for v in folded])
    fits = {mark: matches(values, _number(mark)) for mark in ".,"}
    mark = table.decimal or max(fits, key=lambda mark: int(fits[mark][rows].sum()))
    if not table.decimal and (fits["."] == fits[","]).all():
        mark = _settle(values, fits["."], rows, table, name)
    plain = pc.replace_substring_regex(values, f"^[+]|[{_OTHER[mark]} ']", "")
    return pc.replace_substring(plain, ",", "."), fits[mark]


def _points_are_decimal(values: Cells, points: Mask, bare: Mask) -> bool:
    """Tell 20.875, 21 and 21.125, as a program prints them, from 1.200, 987 and 2.345."""
    if not bare.any():
        return True
    pointed, whole = (cast(values.filter(rows), pa.float64()) for rows in (points, bare))
    if pointed is None or whole is None or matches(values.filter(points), ".*0").any():
        return False
    return bool(pc.max(whole).as_py() <= 2 * pc.max(pointed).as_py())


def _settle(values: Cells, numeric: Mask, rows: Ints, table: RawTable, name: str) -> str:
    """Return the decimal mark of a column such as 1,200 and 15,000, which fits both."""
    commas, points = (numeric & matches(values, f".*[{mark}].*") for mark in ",.")
    if commas.any():
        if table.usual_decimal and not points.any():
            return table.usual_decimal
    elif (
        not points.any()
        or table.usual_decimal == "."
        or (table.usual_decimal is None and _points_are_decimal(values, points, numeric & ~points))
    ):
        return "."
    row = first((commas | points)[rows])
    raise table.refuse(
        row,
        f"the mark in {values[rows[row]].as_py()!r}, in column {name!r}, may start decimals or "
        f"group thousands. Name the decimal mark: {option('decimal', '.')} or "
        f"{option('decimal', ',')}.",
    )
