"""Numbers as people write them: decimal commas, grouped thousands and typographic signs."""

import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sim.columns import Ints, Mask
from sim.streams.logs.names import option
from sim.streams.logs.table import Cells, Table, cast, first, is_empty, matches

_OTHER = {".": ",", ",": "."}


def _number(mark: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{_OTHER[mark]} ']\d{{3}})+"
    return rf"[-+]?(?:(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?"


def plain_numbers(text: Cells, table: Table) -> Cells | None:
    """Return the numbers if all are written as a program would write them, and mean that."""
    if (empty := is_empty(text)).any():
        text = pc.if_else(empty, None, text)
    elif (integers := cast(text, pa.int64())) is not None:
        return integers
    if table.decimal == ",":
        return None
    if not table.decimal and table.usual_decimal != ".":
        start = text[:64].drop_null()
        if (matches(start, _number(",")) | ~matches(start, _number("."))).all():
            return None  # the points may group thousands
    numbers = cast(text, pa.float64())
    # Beyond 2**53, different codes would become the same float.
    extremes = pc.min_max(numbers).as_py().values() if numbers is not None else [None]
    return numbers if all(end is not None and abs(end) < 2**53 for end in extremes) else None


def respell(values: Cells, rows: Ints, table: Table, name: str) -> tuple[Cells, Mask]:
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


def _settle(values: Cells, numeric: Mask, rows: Ints, table: Table, name: str) -> str:
    """Return the decimal mark of a column such as 1,200 and 15,000, which fits both."""
    commas, points = (numeric & matches(values, f".*[{mark}].*") for mark in ",.")
    if commas.any():
        if table.usual_decimal and not points.any():
            return table.usual_decimal
    elif not points.any() or table.usual_decimal == ".":
        return "."
    elif table.usual_decimal is None and np.array_equal(points, numeric):
        return "."  # three decimals throughout
    row = first((commas | points)[rows])
    raise table.refuse(
        row,
        f"the mark in {values[rows[row]].as_py()!r}, in column {name!r}, may start decimals or "
        f"group thousands. Name the decimal mark: {option('decimal', '.')} or "
        f"{option('decimal', ',')}.",
    )
