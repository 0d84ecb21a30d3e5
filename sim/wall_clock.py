"""What a clock on the wall shows at each time of a run, through changes to and from summer time."""

from datetime import UTC, datetime, timedelta, timezone
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Floats, Ints
from sim.errors import InputError

HOUR, DAY, WEEK = 3600.0, 86400.0, 604800.0
MOST_YEARS = 1000


def moment_after(origin: datetime, seconds: float) -> datetime:
    """Add in UTC, since a sum in local time would be an hour out after the clocks change."""
    if origin.tzinfo is None:
        return origin + timedelta(seconds=seconds)
    return (origin.astimezone(UTC) + timedelta(seconds=seconds)).astimezone(origin.tzinfo)


class WallClock:
    """Turns seconds since ``origin`` into *wall time*: seconds since the Monday 00:00 before it.

    Wall time jumps when the clocks change in the origin's zone. An origin without a zone has no
    such changes, and with no origin at all the run starts on a Monday at 00:00.

    >>> WallClock(datetime(2025, 1, 14, 9)).wall([0, HOUR]) / HOUR  # a Tuesday
    array([33., 34.])
    """

    def __init__(self, origin: datetime | None = None) -> None:
        self.origin = origin
        lead = 0.0
        if origin is not None:
            lead = origin.weekday() * DAY + origin.hour * HOUR + origin.minute * 60
            lead += origin.second + origin.microsecond / 1e6
        # From _starts[i] on, wall time is ahead of the run's time by _leads[i].
        self._starts, self._leads = np.zeros(1), np.array([lead])
        self._days_searched = 0

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave out the clock changes found so far, so that use does not alter a cache key."""
        return type(self), (self.origin,)

    def wall(self, times: ArrayLike) -> Floats:
        """Return the wall time at each of the run's times."""
        given = np.asarray(times, float)
        self._find_changes(given.max(initial=0))
        wall: Floats = given + self._leads[self._starts[1:].searchsorted(given, "right")]
        return wall

    def cut(self, marks: ArrayLike, period: float, begin: float, end: float) -> tuple[Floats, Ints]:
        """Cut ``[begin, end)`` wherever the wall clock passes a mark or is changed.

        ``marks`` are sorted wall times in ``[0, period)``, and repeat with that period. Returns
        the start of each piece, and the number of the last mark at or before its wall time.

        >>> WallClock().cut([0, 12 * HOUR], DAY, HOUR, 25 * HOUR)
        (array([ 3600., 43200., 86400.]), array([0, 1, 0]))
        """
        within = np.asarray(marks, float)
        self._find_changes(end)
        edges = np.append(self._starts, np.inf).clip(begin, end)
        starts, numbers = [np.empty(0)], [np.empty(0, np.int64)]
        for first, stop, lead in zip(edges[:-1], edges[1:], self._leads, strict=True):
            if first < stop:
                cycles = np.arange((first + lead) // period - 1, (stop + lead) // period + 1)
                passed = (cycles[:, None] * period + within).ravel() - lead
                kept = np.arange(passed.searchsorted(first, "right") - 1, passed.searchsorted(stop))
                starts.append(np.maximum(passed[kept], first))
                numbers.append(kept % len(within))
        return np.concatenate(starts), np.concatenate(numbers)

    def _find_changes(self, until: float) -> None:
        if until < self._days_searched * DAY:
            return
        if not until <= MOST_YEARS * 366 * DAY:
            raise InputError(
                f"Times of day are worked out for {MOST_YEARS:,} years, not for {until:.3g} "
                "seconds. Shorten the run."
            )
        first, self._days_searched = self._days_searched, int(until // DAY) + 366
        origin = self.origin
        if origin is None or origin.tzinfo is None or isinstance(origin.tzinfo, timezone):
            return
        whole_second = origin.astimezone(UTC).replace(microsecond=0)

        def offset(second: int) -> float:
            moment = (whole_second + timedelta(seconds=second)).astimezone(origin.tzinfo)
            return (moment.utcoffset() or timedelta()).total_seconds()

        # zoneinfo does not list its changes, so look once a day and bisect.
        before = offset(first * 86400)
        for day in range(first, self._days_searched):
            low, high = day * 86400, (day + 1) * 86400
            if (after := offset(high)) != before:
                while high - low > 1:
                    middle = (low + high) // 2
                    low, high = (middle, high) if offset(middle) == before else (low, middle)
                self._starts = np.append(self._starts, high - origin.microsecond / 1e6)
                self._leads = np.append(self._leads, self._leads[-1] + after - before)
                before = after
