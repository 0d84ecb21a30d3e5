"""Columns of labels and features: numbers or text, with some values missing."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sim.arrays import Array, Ints, Mask, objects
from sim.errors import unknown
from sim.streams.logs.names import folded, option
from sim.streams.logs.numbers import plain_numbers, respell
from sim.streams.logs.raw_table import (
    Cells,
    RawTable,
    as_text,
    cast,
    distinct,
    first,
    is_empty,
    is_text,
    matches,
    to_numpy,
)

MOST_CLASSES = 10
"""Whole numbers with more different values than this are measurements."""

_NO_VALUE = r"[-+]?nan|n/a|<na>|null|\\n|#(?:n/a|[a-z/0]+[!?])|\?+|unavailable|unknown|no ?data"
_NO_NUMBER = _NO_VALUE + r"|na|-+|\.|#nv|missing"
_CODE = re.compile(r"-99+\.0|-?99+\.9+|9{3,}\.0|(?:-3276[78]|32767|65535)\.0|-?[\d.]+e\+3\d")
_WITH_UNIT = r"^(?P<before>\p{Sc}?) ?(?P<number>[-+\x{2212}]?[\d.,]*\d)"
_WITH_UNIT += r"(?P<after>[\s\p{Z}]?(?:[\pL°%\p{Sc}℃℉]\S{0,7}(?: \pL\pL?)?)?)$"
_SIGN = r"[[:punct:]\s\xa0\p{Sc}°≈≤≥±\x{2013}\x{2212}]"
_NEARLY_A_NUMBER = (
    _SIGN + r"{0,2}\d+(?:[.,]\d{3})*(?:[.,]\d+)? ?(?:°[CF]|[%)€$-])?|[-+]?inf(?:inity)?"
)
_WIDEST_TEXT = 24  # NumPy pads every string to the longest

Role = Literal["sample", "label", "feature", "number", "text"]


def is_measurement(values: Array) -> bool:
    """Tell measurements from classes: see ``Log.default_loss``."""
    if values.dtype.kind not in "iuf":
        return False
    values = values[values == values] if values.dtype.kind == "f" else values
    if (values[:1000] % 1).any():
        return True
    different = pd.unique(values)
    rarely_repeat = len(different) > max(5, len(values) / 2)
    return bool(len(different) > MOST_CLASSES or rarely_repeat or (different % 1).any())


def read_values(
    table: RawTable, name: str, missing: Sequence[Any] = (), role: Role = "sample"
) -> Array:
    """Return a column as numbers with NaN for missing ones, or as text with ``None``.

    The usual words and codes for no value count as missing, unless ``missing`` holds ``""``.
    """
    values = _typed(table.columns[name], table, name, [str(code).strip() for code in missing], role)
    if values.dtype.kind in "if" and "" not in missing:
        values = _without_codes(values, table, name)
    return _whole(values)


def _without_codes(values: Array, table: RawTable, name: str) -> Array:
    """Take a number such as -999 or 9999 for no value, where no other comes near it."""
    for extreme in np.fmin, np.fmax:
        code = float(extreme.reduce(values))
        usual = _CODE.fullmatch(repr(code))
        if not usual and not ((code <= -100 and code % 1 == 0) or code == 99):
            continue
        coded = values == code
        rest = values[~coded & (values == values)]
        rest = _without_codes(rest, replace(table, notes=[]), name) if usual and len(rest) else rest
        rest = rest[rest == rest]
        near = 2 / 3 if usual and abs(code) >= 999 else 1 / 3
        if not (len(rest) if code < 0 else rest.any()) or extreme.reduce(rest) / code >= near:
            continue
        if usual:
            _note_missing(table, name, f"{code:g}", coded)
            return _without_codes(with_missing(values, coded), table, name)
        if coded.sum() > 1 and len(table) == len(values) and is_measurement(rest):
            raise table.refuse(
                first(coded),
                f"{code:g} in column {name!r} comes again and is far from all other values. If it "
                f"stands for no value, add it to {option('missing')}; if not, set "
                f"{option('missing', '')}.",
            )
    return values


def _note_missing(table: RawTable, name: str, value: str, rows: Mask) -> None:
    table.notes.append(
        f"{value} in {name!r} is read as no value (rows: {rows.sum():,}); to keep it, "
        f"set {option('missing', '')}"
    )


def _typed(cells: Cells, table: RawTable, name: str, codes: list[str], role: Role) -> Array:
    if pa.types.is_duration(cells.type):
        return np.asarray(cells.to_pandas().dt.total_seconds())
    if pa.types.is_boolean(cells.type) and role != "text":
        return to_numpy(cells.cast(pa.float64()) if cells.null_count else cells)
    if role == "text" or pa.types.is_temporal(cells.type):
        cells = as_text(cells)
    numbers = plain_numbers(cells, table, codes) if is_text(cells) else cells
    if numbers is None or role == "text":
        return _from_text(cells, table, name, codes, role)
    if numbers.null_count and pa.types.is_integer(numbers.type):  # a float would round them
        values = with_missing(to_numpy(numbers.fill_null(0)), to_numpy(numbers.is_null()))
    else:
        values = to_numpy(numbers)
    if codes:
        values = with_missing(values, np.isin(values, _as_numbers(codes)))
    if values.dtype.kind == "f" and np.isinf(values).any():
        row = first(np.isinf(values))
        raise table.refuse(row, _not_a_number(str(values[row]), name))
    return values


def with_missing(values: Array, absent: Mask) -> Array:
    """Return the values with NaN or ``None`` where they are absent."""
    if not absent.any():
        return values
    kind = values.dtype.kind
    if kind in "bf" or (kind in "iu" and np.abs(values).max() <= 2**53):
        return np.where(absent, np.nan, values)
    values = objects(values)
    values[absent] = None
    return values


def rows_where(table: RawTable, name: str, wanted: Sequence[Any]) -> Mask:
    """Return where a column holds one of the wanted values, as text or else as numbers."""
    values, rows = distinct(table.columns[name])
    texts = composed(as_text(values))
    found = np.zeros(len(texts), bool)
    for value in wanted:
        text = unicodedata.normalize("NFC", str(value).strip())
        same = texts == (text.lower() if pa.types.is_boolean(values.type) else text)
        if not same.any():
            same = np.isin(pd.to_numeric(texts, errors="coerce"), _as_numbers([text]))
        if not same.any():
            raise unknown(f"row whose {name!r} is", text, texts[:30])
        found |= same
    return found[rows]


def _from_text(cells: Cells, table: RawTable, name: str, codes: list[str], role: Role) -> Array:
    values, rows = distinct(cells)
    absent = to_numpy(pc.is_in(values, pa.array(["", *codes], values.type)))
    if role in ("label", "feature") and "" not in codes:
        # Beside "available", "unavailable" is a state like any other.
        usual = matches(values, _NO_VALUE) & ~absent & ~matches(values, "available").any()
        for at in np.flatnonzero(usual):
            _note_missing(table, name, repr(values[at].as_py()), rows == at)
        absent = absent | usual
    if role in ("label", "feature") and (absent | matches(values, "true|false")).all():
        return with_missing(matches(values, "true"), absent)[rows]
    if role != "text":
        numbers = _as_amounts(values, rows, absent, table, name, codes, role)
        if numbers is not None:
            return numbers
    texts = composed(values)
    if role == "label":
        texts = _one_spelling(texts, np.bincount(rows) * ~absent, table, name)
    if not absent.any() and role != "feature" and max(map(len, texts)) <= _WIDEST_TEXT:
        texts = texts.astype(str)
    return with_missing(texts, absent).take(rows)


def _as_amounts(
    values: Cells,
    rows: Ints,
    absent: Array,
    table: RawTable,
    name: str,
    codes: list[str],
    role: Role,
) -> Array | None:
    """Return a column of numbers, or ``None`` for one of text. Refuse a word among numbers."""
    outcome = role in ("label", "sample")
    gaps = absent | matches(values, _NO_NUMBER + ("" if outcome else "|none"))
    bare = _without_unit(pc.if_else(gaps, "", values), rows, table, name)
    plain, numeric = respell(bare, rows, table, name)
    words = ~numeric & ~gaps
    digits = pc.if_else(numeric, plain, "0")
    numbers = to_numpy(cast(digits, pa.int64()) or digits.cast(pa.float64()))
    overlong = role != "number" and (numeric & matches(plain, r"\d{19,}")).any()
    words |= np.isinf(numbers)
    if not words.any() and not overlong:
        return with_missing(numbers, gaps | np.isin(numbers, _as_numbers(codes)))[rows]
    numeral = matches(values, _NEARLY_A_NUMBER) | numeric
    mostly_numbers = 2 * (numeral & ~gaps)[rows].sum() > (~gaps)[rows].sum()
    classes = outcome and not (numeral & words).any()
    classes = classes and not is_measurement(numbers[rows[numeric[rows]]])
    if words.any() and (role == "number" or (mostly_numbers and not classes)):
        row = first(words[rows])
        hint = f", or to read the column as text, name it in {option('categorical')}"
        problem = _not_a_number(values[rows[row]].as_py(), name, "" if role == "number" else hint)
        raise table.refuse(row, problem)
    doubtful = words if mostly_numbers else gaps & ~absent
    if doubtful.any():
        table.notes.append(
            f"{values[first(doubtful)].as_py()!r} in {name!r} is read as a value; "
            f"if it stands for no value, add it to {option('missing')}"
        )
    return None


def _without_unit(values: Cells, rows: Ints, table: RawTable, name: str) -> Cells:
    """Return 12.5 for "12.5 °C", in a column of amounts. "3G" and "1st" are names, and stay."""
    if not matches(values[:100], r".*\d.*[^\d.,].*|\p{Sc}.*").any():
        return values
    exponents = matches(values, r".*\de[-+]?\d+")
    parts, filled = (
        pc.extract_regex(pc.if_else(exponents, "", values), _WITH_UNIT),
        ~is_empty(values),
    )
    before, numbers, after = (pc.struct_field(parts, at).fill_null("") for at in range(3))
    written = pc.binary_join_element_wise(before, after, pa.scalar("", after.type))
    units = to_numpy(pc.utf8_trim_whitespace(written))
    if 2 * (units != "")[rows].sum() <= filled[rows].sum():
        return values
    amounts = matches(numbers, ".*[.,].*").any() or len(numbers.unique()) > MOST_CLASSES
    different = pd.unique(units[units != ""])
    apart = matches(written, r"\PL.*")[units != ""].all()  # by a space, or by being a sign
    if len(different) == 1 and (amounts or apart):
        table.notes.append(f"the unit {different[0]!r} in {name!r} is set aside")
        return pc.if_else(parts.is_valid(), numbers, values)
    if len(different) > 1 and amounts and apart:
        raise table.refuse(
            first((units == different[1])[rows]),
            f"the column {name!r} has both {different[0]!r} and {different[1]!r}. Give it one "
            f"unit or, to read it as text, name it in {option('categorical')}.",
        )
    return values


def _one_spelling(texts: Array, counts: Ints, table: RawTable, name: str) -> Array:
    """Give "On", "ON" and "on" the spelling of most rows, or else a log would change at each."""
    keys = [re.sub(r" # \D.*", "", folded(text)).removesuffix(".") for text in texts]
    usual: dict[str, str] = {}
    for at in np.argsort(-counts, kind="stable"):
        usual.setdefault(keys[at], texts[at])
    spelled = objects([usual[key] for key in keys])
    if (changed := (spelled != texts) & (counts > 0)).any():
        table.notes.append(
            f"labels that differ only in case, spaces, a full stop or a # remark are one, such as "
            f"{texts[first(changed)]!r} and {spelled[first(changed)]!r}; "
            f"to keep them apart, name {name!r} in {option('categorical')}"
        )
    return spelled


def _not_a_number(value: str, name: str, hint: str = "") -> str:
    return (
        f"{value!r} in column {name!r} is not a finite number. "
        f"If it stands for no value, add it to {option('missing')}{hint}."
    )


def composed(values: Cells) -> Array:
    return objects([unicodedata.normalize("NFC", value) for value in values.to_pylist()])


def _as_numbers(texts: list[str]) -> list[float]:
    numbers = [pd.to_numeric(text.replace(",", "."), errors="coerce") for text in texts]
    return [number for number in numbers if number == number]


def _whole(values: Array) -> Array:
    """Return 12 for 12.0, if the whole column is like that."""
    if values.dtype.kind != "f" or (values[:64] % 1).any() or (values % 1).any():
        return values
    return values.astype(np.int64) if np.abs(values).max() <= 2**53 else values
