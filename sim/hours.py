"""Working hours, and the conversion between a run's time and time at work."""

import re
from datetime import datetime
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.errors import InputError
from sim.wall_clock import DAY, HOUR, WEEK, WallClock

_DAYS = "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"
_SHORTHANDS = {
    r"[\u2010-\u2015\u2212]|\b(to|till|until|through|thru)\b": "-",
    r"\bweekdays?\b": "mon-fri",
    r"\bweekends?\b": "sat-sun",
    r"\b(daily|every ?day)\b": "mon-sun",
    r"\b24/7\b": "mon-sun 0-24",
    r"\bnoon\b": "12pm",
    r"\bmidnight\b": "12am",
    r"\b(and|from|on)\b": ",",
}
_TIME = r"(\d{1,2})(?:[:.h]?(\d\d)(?::00)?|h)?\s*(?:([ap])\.?m\b\.?)?"
_RANGE = re.compile(rf"([a-z]+)\.?(?:\s*-\s*([a-z]+)\.?)?|{_TIME}\s*-\s*{_TIME}(?!\d)")


class Hours:
    """The hours of the week that are open, on a run's clock. Each range leaves out its end.

    The methods take a time in seconds, or an array of them, and answer in kind.

    Parameters
    ----------
    text
        Days and times, such as ``"Mon-Fri 09:00-17:00"``, ``"9am-5pm"`` (every day),
        ``"Mon-Thu 8-12, 13-17; Sat 10-14"`` or ``"Fri 22:00-06:00"`` (into Saturday).
    origin
        The date and time of 0. With a zone, the hours follow its clock changes. By default, a
        Monday at 00:00.

    >>> hours = Hours("Mon-Fri 09:00-17:00", datetime(2025, 1, 17, 16))  # a Friday
    >>> print(hours.is_open(0), hours.next_open(HOUR) / HOUR, hours.finish(0, 2 * HOUR) / HOUR)
    True 65.0 66.0
    """

    def __init__(self, text: str, origin: datetime | None = None) -> None:
        self.text, self.origin = text, origin
        opens, closes = np.array(_ranges(text)).T
        self._marks = np.unique(np.concatenate([[0], opens, closes]) % WEEK)
        self._open = ((self._marks[:, None] - opens) % WEEK < closes - opens).any(axis=1)
        self.share = float(np.diff(self._marks, append=WEEK) @ self._open / WEEK)
        """The part of a week that is open."""
        self._clock = WallClock(origin)
        self._list_openings(4 * WEEK)

    def __repr__(self) -> str:
        return f"Hours({self.text!r}, {self.origin!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave out the openings listed so far, so that use does not alter a cache key."""
        return type(self), (self.text, self.origin)

    def is_open(self, time: ArrayLike) -> Any:
        return self.next_open(time) == time

    def next_open(self, time: ArrayLike) -> Any:
        """Return the first open time that is not before ``time``."""
        at = self._opening(time)
        return np.maximum(time, self._opens[at])

    def opening(self, time: float) -> tuple[float, float]:
        """Return the start and end of the open stretch that holds ``time``, or else the next."""
        at = self._opening(time)
        return self._opens.item(at), self._closes.item(at)

    def worked(self, time: ArrayLike) -> Any:
        """Return how much of ``[0, time)`` is open."""
        at = self._opening(time)
        return self._worked[at] + np.maximum(time - self._opens[at], 0)

    def elapsed(self, worked: ArrayLike) -> Any:
        """Return the open time before which this much is open: the inverse of `worked`."""
        return self._reach(worked, "right")

    def finish(self, start: ArrayLike, work: ArrayLike) -> Any:
        """Return when work that may begin at ``start`` is done. It pauses while closed.

        Work that just fits ends at closing time, and no work at all waits for an opening.
        """
        return np.maximum(self._reach(self.worked(start) + work, "left"), self.next_open(start))

    def _opening(self, time: Any) -> Any:
        """Return the number of the first opening that closes after ``time``."""
        while not (latest := _largest(time)) < self._closes[-1]:
            self._list_openings(1.5 * latest + 4 * WEEK)
        return self._closes.searchsorted(time, "right")

    def _reach(self, worked: Any, side: Any) -> Any:
        while not (most := _largest(worked)) < self._worked[-1]:
            self._list_openings(1.5 * max(most / self.share, self._closes[-1]) + 4 * WEEK)
        at = self._worked[1:].searchsorted(worked, side)
        return self._opens[at] + (worked - self._worked[at])

    def _list_openings(self, until: float) -> None:
        starts, marks = self._clock.cut(self._marks, WEEK, 0, until)
        is_open = self._open[marks]
        self._opens, self._closes = starts[is_open], np.append(starts[1:], until)[is_open]
        self._worked = np.append(0, np.cumsum(self._closes - self._opens))


def _largest(values: Any) -> float:
    return values if isinstance(values, float) else float(np.max(values, initial=0))


def _ranges(text: str) -> list[tuple[float, float]]:
    """Return each opening and its closing, in seconds from Monday 00:00."""
    if not isinstance(text, str):
        raise _unreadable(text, "they must be text")
    plain = text.lower()
    for pattern, meaning in _SHORTHANDS.items():
        plain = re.sub(pattern, meaning, plain)
    if rest := re.sub(r"[\s,;:&/]+", " ", _RANGE.sub(" ", plain)).strip():
        raise _unreadable(text, f"{rest!r} is no range of days or of times")
    # Lists of days and lists of times take turns, and either may come first.
    lists = [list(run) for _, run in groupby(_RANGE.findall(plain), lambda found: not found[0])]
    if len(lists) == 1:
        lists.append(_RANGE.findall("0-24" if lists[0][0][0] else "mon-sun"))
    if not lists or len(lists) % 2:
        raise _unreadable(text, "each list of days needs its times")
    ranges = []
    for one, other in zip(lists[::2], lists[1::2], strict=True):
        days, times = (one, other) if one[0][0] else (other, one)
        for first, last, *_ in days:
            begin = _day(first, text)
            for day in range(begin, begin + (_day(last or first, text) - begin) % 7 + 1):
                for found in times:
                    opens, closes = _times(found[2:5], found[5:], text)
                    ranges.append((day * DAY + opens, day * DAY + closes))
    return ranges


def _day(word: str, text: str) -> int:
    found = [at for at, name in enumerate(_DAYS) if f"{name}s".startswith(word)]
    found = [2] if word == "weds" else found
    if len(found) != 1:
        raise _unreadable(text, f"{word!r} names no one day")
    return found[0]


def _times(first: tuple[str, ...], last: tuple[str, ...], text: str) -> tuple[float, float]:
    def seconds(hour: str, minute: str, half: str) -> float:
        hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
        time = hours * HOUR + int(minute or 0) * 60
        if int(minute or 0) > 59 or time > DAY or (half and int(hour) > 12):
            raise _unreadable(text, f"{hour}:{minute or '00'}{half and half + 'm'} is no time")
        return time

    opens, closes = seconds(*first), seconds(*last)
    if last[2] == "p" and not first[2] and first[0][0] != "0" and opens + 12 * HOUR < closes:
        opens += 12 * HOUR  # 1-5pm
    if closes <= opens < 13 * HOUR and not last[2] and last[0][0] != "0":  # 9-5
        raise _unreadable(text, f"{last[0]} could be morning or evening, so add am or pm")
    opens %= DAY
    return opens, closes if closes > opens else closes + DAY


def _unreadable(text: object, cause: str) -> InputError:
    return InputError(
        f"The hours {text!r} cannot be read: {cause}. Write them as in "
        '"Mon-Fri 09:00-17:00" or "Mon-Thu 8am-12pm, 1pm-5pm; Sat 10:00-14:00".'
    )
