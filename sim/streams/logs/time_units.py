"""The unit of times that are written as numbers, from an option or from a column's name."""

import re

from sim.errors import InputError
from sim.streams.logs.names import option
from sim.streams.logs.raw_table import RawTable

PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
SECONDS = {"min": 60, "h": 3600, "d": 86400, "w": 604800, "y": 31557600, "excel": 86400}

_SPELLINGS = {
    "s": r"s|secs?|seconds?",
    "ms": r"ms|msecs?|millis|milli(?:sec|second)s?",
    "us": r"[uµμ]s|[uµμ]secs?|micros|micro(?:sec|second)s?",
    "ns": r"ns|nsecs?|nanos|nano(?:sec|second)s?",
    "min": r"mins?|minut(?:e[ns]?|os|i)",
    "h": r"h|hrs?|hours?|stunden|heures|horas",
    "d": r"d|days?|tagen?|jours|d[ií]as",
    "w": r"weeks?",
    "y": r"yrs?|years?",
}


def named_unit(time_format: str) -> str | None:
    """Return the unit that the user names, or ``None`` for epoch time in any unit."""
    name = time_format.lower().removeprefix("epoch").removeprefix("unix").strip(" -_")
    if name in PER_SECOND | SECONDS or not name:
        return name or None
    if (unit := "s" if name == "%s" else _spelled(name)) is None:
        raise InputError(
            f"{option('time_format')} must be a pattern such as '%d/%m/%Y %H:%M', or the unit of "
            f"numeric times: {', '.join(PER_SECOND | SECONDS)}, or a step such as 10ms. "
            f"Got {time_format!r}."
        )
    return unit


def unit_of_column(table: RawTable, name: str) -> str | None:
    """Return the last unit in a name such as ``t_ms``, ``Time [h]`` or ``elapsedMinutes``."""
    title = f"{table.titles[name]} {table.units.get(name, '')}"
    title = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title).lower()
    title = re.sub(r"\bss?[.:]\w+", "s", title)  # "ss.msec" is seconds with decimals
    title = re.sub(r"(?<![a-z])(?:of|since|after|from)[\W_]+[a-z]+", "", title)  # "time of day"
    title = re.sub(r"[(\[]m[)\]]", " min", re.sub(r"time(?:stamp)?(?=[mun]s|sec|min)", " ", title))
    if title.strip() == "d":  # short for a date or a duration
        return None
    units = filter(None, map(_spelled, reversed(re.findall(r"[^\W\d_]+", title))))
    return next(units, None)


def refuse_multiple(table: RawTable, name: str) -> None:
    """``Time (10ms)`` may count steps of 10 ms, or be in ms with a row every ten."""
    title = f"{table.titles[name]} {table.units.get(name, '')}".lower()
    unit = rf"(?:{'|'.join(_SPELLINGS.values())})(?![a-z])"
    if re.search(rf"(?<![a-wyz\d])(?!1 ?{unit})[\d.]+ ?{unit}|[x*\xd7/] ?10", title):
        raise InputError(
            f"The column {table.titles[name]!r} of {table.source} may count steps of several "
            "units. For times, say how long 1 is, as in "
            f"{option('time_format', '10ms')} or 'ms'. Durations need a plain unit."
        )


def _spelled(word: str) -> str | None:
    return next(
        (unit for unit, spelling in _SPELLINGS.items() if re.fullmatch(spelling, word)), None
    )


def pattern_of_column(table: RawTable, name: str) -> str | None:
    """Return the pattern that a name such as ``Time (mm:ss)`` gives."""
    found = re.search(r"(?<![a-z:])(?:hhmm(?:ss)?|mm:ss)(?![a-z:.])", table.titles[name].lower())
    return {"hhmm": "%H%M", "hhmmss": "%H%M%S", "mm:ss": "%M:%S"}[found[0]] if found else None
