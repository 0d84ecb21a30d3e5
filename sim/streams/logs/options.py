"""The options of ``read_stream``, checked and in one form, before any file is opened."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from sim.errors import InputError, unknown
from sim.streams.logs.names import FileFormat, Wanted, key, option
from sim.units import duration

CALENDAR = ("time-of-day", "weekday")


@dataclass(kw_only=True)
class ReadOptions:
    """The fields are those of `read_stream`. They may be given in any form that it takes."""

    time: list[str]
    label: str
    features: list[str] = field(default_factory=list)
    optional: list[str] = field(default_factory=list)
    """Columns to take if the file has them."""
    end: list[str] = field(default_factory=list)
    duration: str | None = None
    timezone: str | None = None
    time_format: str | None = None
    day_first: bool | None = None
    missing: list[str] = field(default_factory=list)
    where: dict[str, list[str]] = field(default_factory=dict)
    max_gap: float | Literal["auto"] | None = "auto"
    uncovered: Any = None
    at_least: float | None = None
    categorical: list[str] = field(default_factory=list)
    by: str | None = None
    rows: str = "auto"
    header: bool = True
    sheet: str | int | None = None
    encoding: str | None = None
    decimal: str | None = None
    comment: str | None = None

    def __post_init__(self) -> None:
        for name in "time", "features", "end", "missing", "categorical":
            setattr(self, name, several(getattr(self, name)))
        self.label = one_column(self.label, "label")
        self.duration = None if self.duration is None else one_column(self.duration, "duration")
        self.by = None if self.by is None else one_column(self.by, "by")
        self.time_format = str(self.time_format) if self.time_format else None
        self.timezone = None if self.timezone is None else str(self.timezone)
        self.where, self.max_gap = _filters(self.where), _gap_limit(self.max_gap)
        self.at_least = _threshold(self.at_least)
        if not self.time:
            raise InputError(f"Name the column of times in {option('time')}.")
        if self.day_first not in (None, True, False):
            raise InputError(f"day_first must be True, False or None, not {self.day_first!r}.")
        if self.end and self.duration:
            raise InputError(f"Give {option('end')} or {option('duration')}, not both.")
        if self.uncovered is not None and not self.intervals:
            raise InputError(
                f"{option('uncovered')} labels the time between intervals, so it needs the "
                f"column where they end: set {option('end')} or {option('duration')}."
            )
        if self.intervals and self.max_gap not in ("auto", None):
            raise InputError(
                f"Intervals hold until their {option('end')}: leave out {option('max_gap')}."
            )
        if self.rows not in (meanings := ("auto", "states", "checks")):
            raise unknown(f"meaning of {option('rows')}", self.rows, meanings)

    @property
    def intervals(self) -> bool:
        return bool(self.end or self.duration)

    @property
    def unit(self) -> str | None:
        """The column that tells devices apart."""
        return None if self.by == "none" else self.by

    @property
    def rows_hold(self) -> bool:
        """Whether the user has said that rows hold, or for how long."""
        return self.rows == "states" or self.max_gap != "auto"

    def keeps_as_text(self, name: str) -> bool:
        return key(name) in map(key, self.categorical)

    @property
    def wanted(self) -> Wanted:
        """What to take from the file."""
        optional = [*(name for name in self.features if name in CALENDAR), *self.optional]
        features = [name for name in self.features if name not in CALENDAR]
        times = [*self.time, *self.end, *several(self.duration)]
        others = [*several(self.unit), *self.where, *self.categorical]
        form = FileFormat(bool(self.header), self.sheet, self.encoding, self.decimal, self.comment)
        names = several([*times, self.label, *features, *others])
        return Wanted(names, form, optional, timed=True)


def several(given: Any) -> list[str]:
    """Return none, one or several names or values as text, each once."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [] if given is None else [given]
    texts = list(dict.fromkeys(str(item).strip() for item in given))
    for text in texts:  # a terminal in another encoding leaves these in an argument
        if re.search("[\ud800-\udfff]", text):
            raise InputError(f"{text!r} is not valid text. Type it in UTF-8.")
    return texts


def one_column(given: Any, name: str) -> str:
    names = several(given)
    if len(names) != 1:
        raise InputError(f"{option(name)} must name one column, not {given!r}.")
    return names[0]


def _filters(where: Any) -> dict[str, list[str]]:
    if where and not isinstance(where, Mapping):
        raise InputError(f"where must map columns to values, as in {{'room': 'A'}}; got {where!r}.")
    return {str(name).strip(): several(values) for name, values in (where or {}).items()}


def _gap_limit(given: Any) -> float | Literal["auto"] | None:
    word = given.strip().lower() if isinstance(given, str) else given
    if word == "auto":
        return "auto"
    if word is None or word in ("none", math.inf):
        return None
    return duration(given, f"{option('max_gap')}, if not auto or none,", positive=True)


def _threshold(given: Any) -> float | None:
    if given is None:
        return None
    try:
        if math.isfinite(value := float(given)):
            return value
    except (TypeError, ValueError):
        pass
    raise InputError(f"{option('at_least')} must be a finite number, not {given!r}.")
