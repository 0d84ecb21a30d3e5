"""Durations and other numbers: reading them, multiplying them without drift, and printing them."""

import math
import re
from datetime import timedelta
from fractions import Fraction
from numbers import Integral, Real
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sim.errors import InputError

Duration: TypeAlias = float | str | timedelta
"""A number on the run's clock, or text such as ``"15min"`` or a timedelta, both in seconds."""

_SECONDS = {
    name: Fraction(seconds)
    for names, seconds in {
        "ns": "1e-9",
        "us µs": "1e-6",
        "ms": "1e-3",
        "s sec secs second seconds": "1",
        "m min mins minute minutes": "60",
        "h hr hrs hour hours": "3600",
        "d day days": "86400",
        "w week weeks": "604800",
    }.items()
    for name in names.split()
}
_PART = re.compile(r"\s*(\d{1,20}(?:\.\d{0,20})?|\.\d{1,20})(e[+-]?\d{1,2})?\s*([a-zµ]+)\s*")


def parse_duration(text: str, name: str = "A duration") -> float:
    """Return the seconds in text with units. Only zero may go without one.

    >>> parse_duration("1h 30min")
    5400.0
    """
    if text.strip() == "0":
        return 0.0
    # A capital M means months in pandas, so it is not taken for minutes.
    lowered = text if re.search(r"M\b", text) else text.lower()
    parts = _PART.findall(lowered)
    if not parts or _PART.sub("", lowered) or any(unit not in _SECONDS for *_, unit in parts):
        raise InputError(
            f"{name} must be zero or more and have a unit, as in 30s, 15min, 1.5h, 2d or 1w; "
            f"got {text!r}."
        )
    return float(sum(Fraction(digits + power) * _SECONDS[unit] for digits, power, unit in parts))


def duration(value: Duration, name: str, *, positive: bool = False) -> float:
    """Return ``value`` as a finite float that is not negative, or say what is wrong with it."""
    if type(value) is float and 0 <= value < math.inf and (value or not positive):
        return value
    if isinstance(value, str):
        value = parse_duration(value, name)
    elif isinstance(value, timedelta | np.timedelta64):
        value = float(value / np.timedelta64(1, "s"))
    if not isinstance(value, float | int | Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}.")
    if value < 0:
        raise InputError(f"{name} must not be negative; got {value}.")
    if positive and value == 0:
        raise InputError(f"{name} must be positive (more than zero); got {value}.")
    return float(value)


def whole_number(value: object, name: str, least: int = 0, most: float = math.inf) -> int:
    """Return ``value`` as an int from ``least`` to ``most``. A bool is refused.

    >>> whole_number(np.int64(3), "The budget", least=1), whole_number(1e6, "The budget")
    (3, 1000000)
    """
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int | Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, {least} or more; got {value!r}.")
    if int(value) > most:
        raise InputError(f"{name} is past the limit, {most:,}. Use a smaller one.")
    return int(value)


def share(value: float | str, name: str) -> float:
    """Return a number that is not negative, which may be written as a percentage.

    >>> share("5%", "target"), share("0.05", "target")
    (0.05, 0.05)
    """
    if isinstance(value, str):
        text = value.strip()
        try:
            value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
        except ValueError:
            raise InputError(f"{name} must be a number or a percentage; got {text!r}.") from None
    return duration(value, name)


def sorted_times(values: ArrayLike, name: str) -> NDArray[np.float64]:
    """Return finite, sorted times from 0 on as a flat array, or name the first that is not."""
    given = np.asarray(values)
    if given.dtype.kind not in "iufO" or given.ndim != 1:
        raise InputError(
            f"{name} must be a flat list of numbers, not {given.dtype} of shape {given.shape}. "
            "For dates, use sim.read_stream or seconds since the first."
        )
    times = given.astype(float, copy=False)
    # NaN fails every comparison, so one pass covers it too.
    in_order = np.count_nonzero(times[:-1] <= times[1:]) == len(times) - 1
    if not len(times) or (in_order and 0 <= times.item(0) <= times.item(-1) < math.inf):
        return times
    if not np.isfinite(times).all():
        at = int(np.argmin(np.isfinite(times)))
        raise InputError(f"{name} must be finite, not NaN or infinite; entry {at} is {times[at]}.")
    if times[0] < 0:
        raise InputError(f"{name} must not be negative; the first is {times[0]}.")
    at = int(np.argmax(times[1:] < times[:-1])) + 1
    raise InputError(
        f"{name} must be sorted, but entry {at}, {times[at]}, follows {times[at - 1]}."
    )


def decimal(value: float) -> Fraction:
    """Return the number that ``value`` is written as: one tenth for 0.1."""
    return Fraction(repr(float(value)))


def multiples(period: float, first: int, count: int, phase: float = 0.0) -> NDArray[np.float64]:
    """Return ``phase + k * period`` for ``count`` values of k from ``first``, each rounded once.

    >>> multiples(0.3, 1, 3).tolist()
    [0.3, 0.6, 0.9]
    """
    step, offset = decimal(period), decimal(phase)
    scale = math.lcm(step.denominator, offset.denominator)
    stride = int(step * scale)
    start = int(offset * scale) + first * stride
    stop = start + count * stride
    if max(stop, scale) <= 2**53:  # both sides of the division are exact as floats
        return np.arange(start, stop, stride, dtype=np.int64) / scale
    return np.array([numerator / scale for numerator in range(start, stop, stride)])


def format_duration(value: float, unit: str | None = "s", like: float | None = None) -> str:
    """Write a duration for people: seconds in the unit that fits them, or that fits ``like``.

    >>> format_duration(12129), format_duration(2.5, None), format_duration(3, "rounds")
    ('3.369 h', '2.5', '3 rounds')
    """
    if unit != "s":
        name = "round" if (value, unit) == (1, "rounds") else unit or ""
        return f"{format_number(value, 6)} {name}".rstrip()
    name, seconds = display_unit(value if like is None else like)
    return f"{format_number(value / seconds)} {name}"


def format_number(value: float, digits: int = 4) -> str:
    """Write a few digits, with no exponent for a large number.

    >>> format_number(64891.2), format_number(0.123456)
    ('64,891', '0.1235')
    """
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:,.{digits}g}"


def display_unit(seconds: float) -> tuple[str, float]:
    """Return the name and length of the unit in which this many seconds read best."""
    for name, length in (("d", 86400.0), ("h", 3600.0), ("min", 60.0)):
        if seconds >= 2 * length:
            return name, length
    return "s", 1.0
