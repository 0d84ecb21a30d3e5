"""Names of columns as users type them, and names of options as messages give them."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from sim.errors import InputError, unknown

NO_HEADER = "header=False (--no-header)"
FEWEST_OTHERS, OTHER_VALUES = 8, 20_000_000
"""Of columns that nobody named, so many are read, or more while they hold under so many values."""

_DEVICE = (
    r"(?:device|sensor|entity|machine|room|station|host|server|node|charger|camera|meter|site|asset"
    r"|vehicle|turbine|patient|subject|participant|logger|deployment|equipment|instance|serial)"
)
_DEVICE_COLUMN = re.compile(
    rf"{_DEVICE}|.*{_DEVICE}(?:(?:uu)?id|name|no|nr|number|code|serial|#)"
    r"|id|mac(?:address)?|imei|deveui"
)


class FileFormat(NamedTuple):
    """What the user has said about the file."""

    header: bool | None = None
    """With ``None``, the first row is a header unless it holds a number or comes again."""
    sheet: str | int | None = None
    encoding: str | None = None
    decimal: str | None = None
    comment: str | None = None


class Wanted(NamedTuple):
    """The columns to read, which are all of them if none is named."""

    names: Sequence[str]
    form: FileFormat
    optional: Sequence[str] = ()
    timed: bool = False
    """Whether the first of the names is a column of times."""


def option(name: str, value: str | None = None) -> str:
    """Name an option for users of both Python and the command.

    >>> option("time_format", "ms")
    "time_format='ms' (--time-format ms)"
    """
    flag = "--" + name.replace("_", "-")
    if value is None:
        return f"{name} ({flag})"
    return f"{name}={value!r} ({flag} {value if value.isalnum() else repr(value)})"


def key(name: str) -> str:
    """Return what is left of a name without letter case, spaces, ``_`` and ``-``."""
    return re.sub(r"[\s_-]", "", folded(name))


def folded(label: str) -> str:
    """Return a label without its letter case, full-width forms and doubled spaces."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def find_column(name: str, header: Sequence[str]) -> int | None:
    """Return the place of the column with this name or, failing that, with this number."""
    places = [at for at, cell in enumerate(header) if cell == name]
    places = places or [at for at, cell in enumerate(header) if key(cell) == key(name)]
    if len(places) > 1:
        raise InputError(
            f"Several columns are named {name!r}. Give the number of the one you mean, "
            f"counted from 0: {' or '.join(map(str, places))}."
        )
    if places:
        return places[0]
    return int(name) if name.isdecimal() and int(name) < len(header) else None


def find_columns(wanted: Wanted, header: Sequence[str]) -> dict[str, int]:
    """Return the place of each named column, or of every column if none is named."""
    if not wanted.names:
        return {cell or str(at): at for at, cell in enumerate(header)}
    places = {name: find_column(name, header) for name in (*wanted.names, *wanted.optional)}
    for name in wanted.names:
        if places[name] is None:
            raise unknown("column", name, filter(None, header))
    return {name: at for name, at in places.items() if at is not None}


def names_a_device(name: str) -> bool:
    return bool(_DEVICE_COLUMN.fullmatch(key(name)))


def may_be_names(sample: Sequence[Any]) -> bool:
    """Whether a column's first values may name devices, so that it is worth reading.

    Most fractions are measurements. Rooms 1.01 and 1.02 differ by being few and taking turns.
    """
    if not has_fractions(sample):
        return True
    texts = list(map(str, sample))
    turns = sum(one != other for one, other in pairwise(texts))
    return 4 * len(set(texts)) <= len(texts) <= 3 * turns


def has_fractions(sample: Sequence[Any]) -> bool:
    return bool(re.search(r"(?m)^-?\d*[.,]\d*[1-9]\d*$", "\n".join(map(str, sample))))


def other_columns(
    header: Sequence[str],
    taken: Collection[int],
    suitable: Callable[[int], bool],
    rows: int,
) -> dict[str, int]:
    """Return the places of suitable columns that are not taken, the likely devices first."""
    places = [at for at in range(len(header)) if at not in taken]
    places = [at for at in places if names_a_device(header[at]) or suitable(at)]
    places.sort(key=lambda at: not names_a_device(header[at]))
    return {
        header[at] or str(at): at
        for at in places[: max(FEWEST_OTHERS, OTHER_VALUES // max(rows, 1))]
    }
