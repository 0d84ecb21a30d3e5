"""Where the learner's next query time comes from."""

import itertools
import math
from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any

import numpy as np

from sim.arrays import Floats
from sim.errors import InputError, blame, name_of
from sim.protocols import Adaptive, After, Schedule, Snapshot
from sim.schedules import SORTED
from sim.units import duration, sorted_times

MAX_QUERIES = 50_000_000
MAX_QUERIES_PER_INSTANT = 100_000
SINGLE_TIMES_TO_A_BLOCK = 64
ROUND_SLACK = 1 - 1e-13
"""A time this close above a whole round is a rounding error, and belongs to that round."""
_NEVER = np.array([math.inf])


def round_up(time: float | Floats) -> Floats:
    """Return the first whole round not before ``time``, for which 5 + 0.7 + 0.3 is still 6."""
    return np.ceil(np.multiply(time, ROUND_SLACK))


def too_many_queries(count: float) -> InputError:
    return InputError(
        f"This run needs at least {count:,.0f} queries or updates, and the limit is "
        f"{MAX_QUERIES:,}. Query less often, or shorten the horizon."
    )


def _stuck(schedule: object, time: float) -> InputError:
    return InputError(
        f"The schedule {name_of(schedule)} never advances: it is stuck at time {time:.12g}. "
        "Its times must grow."
    )


class QueryTimes:
    next_time: float
    answered: Callable[[Snapshot, float], None] | None = None
    """Told of each answer and when it arrived, if the times depend on that."""

    declines: Callable[[float, int], bool] | None = None
    """Given the time and the answers on their way, says whether to pass up this query."""

    def advance(self) -> None:
        """Pass the query at `next_time`."""
        raise NotImplementedError

    def stop(self) -> None:
        self.next_time = math.inf

    def make_up(self, now: float) -> None:
        """A pause, in which a query fell due, has ended."""


class FixedTimes(QueryTimes):
    """Reads a `Schedule` block by block."""

    def __init__(
        self, schedule: Any, rng: np.random.Generator, in_rounds: bool, likely: int
    ) -> None:
        self._schedule: Schedule = schedule
        self.next_time, self._position = 0.0, 0
        trusted = type(schedule) in SORTED
        blocks: Any = schedule.times(rng, likely) if trusted else self._checked(self._drawn(rng))
        self._blocks: Iterator[Floats] = map(round_up, blocks) if in_rounds else blocks
        self._next_block()

    def advance(self, count: int = 1) -> None:
        self._position += count
        try:
            self.next_time = self._times[self._position]
        except IndexError:
            self._next_block()

    def upcoming(self, limit: float, most: int) -> Floats:
        """Return some of the next times before ``limit``: up to ``most``, from one block."""
        times = self._block[self._position : self._position + most]
        return times if times.item(-1) < limit else times[: times.searchsorted(limit)]

    def foresee(self, end: float, most: float) -> Floats:
        """Return the first times before ``end``, up to ``most`` of them, without passing any."""
        blocks, count = [self._block], len(self._block)
        while blocks[-1].item(-1) < end and count < most:
            if count > MAX_QUERIES:
                raise too_many_queries(count)
            blocks.append(next(self._blocks, _NEVER))
            count += len(blocks[-1])
        self._blocks = itertools.chain(blocks[1:], self._blocks)
        times = np.concatenate(blocks)
        return times[: int(min(int(times.searchsorted(end)), most))]

    def _next_block(self) -> None:
        self._block, self._position = next(self._blocks, _NEVER), 0
        self._times: Any = self._block.data  # quicker than the array for one time
        self.next_time = self._times[0]

    def _drawn(self, rng: np.random.Generator) -> Iterator[Floats]:
        singles: list[Real] = []
        try:
            for times in self._schedule.times(rng):
                single = type(times) is not np.ndarray and isinstance(times, float | Real)
                if single:
                    singles.append(times)  # type: ignore[arg-type]
                if singles and (not single or len(singles) == SINGLE_TIMES_TO_A_BLOCK):
                    yield np.array(singles)
                    singles = []
                if not single:
                    yield np.array(times)  # a copy, in case the schedule reuses its array
        except Exception as error:
            blame(error, "schedule", self._schedule, self.next_time)
            raise
        yield np.array(singles)

    def _checked(self, blocks: Iterator[Floats]) -> Iterator[Floats]:
        name, last, stalled = f"The times of the schedule {name_of(self._schedule)}", -1.0, 0
        for block in blocks:
            times = sorted_times(block, name)
            if len(times) and times[0] < last:
                raise InputError(f"{name} must be sorted, but {times[0]} follows {last}.")
            stalled = 0 if len(times) and times[-1] > last else stalled + max(len(times), 1)
            if stalled > MAX_QUERIES_PER_INSTANT:
                raise _stuck(self._schedule, max(last, 0.0))
            if len(times):
                last = times.item(-1)
                yield times


class AdaptiveTimes(QueryTimes):
    """Asks an `Adaptive` schedule after each answer."""

    def __init__(self, schedule: Adaptive, rng: np.random.Generator, in_rounds: bool) -> None:
        self._schedule, self._rng, self._in_rounds = schedule, rng, in_rounds
        self._last, self._repeats = -1.0, 0
        patience = getattr(schedule, "patience", None)
        self._patience = (
            math.inf if patience is None else duration(patience, "patience", positive=True)
        )
        self._deadline = math.inf
        self.answered(None, 0.0)

    def advance(self) -> None:
        """Wait for the answer, but no longer than the schedule's patience."""
        deadline = self._deadline = self.next_time + self._patience
        self.next_time = float(round_up(deadline)) if self._in_rounds else deadline

    def make_up(self, now: float) -> None:
        self.next_time = float(round_up(now)) if self._in_rounds else now

    def answered(self, last: Snapshot | None, now: float) -> None:
        if last is not None and last.y is None:
            last = last._replace(x=None)
        try:
            time: Any = self._schedule.next_query(last, self._rng)
            if isinstance(time, After):
                wait, since = time
                plain = type(wait) is float and 0 <= wait < math.inf
                wait = wait if plain else duration(wait, "The wait before a query")
                time = now + wait if since is None else max(now, since + wait)
        except Exception as error:
            blame(error, "schedule", self._schedule, now)
            raise
        if type(time) is not float or not time > now:
            time = self._checked(time, now)
        if self._deadline < time < math.inf:
            time = max(self._deadline, now)
        self.next_time = float(round_up(time)) if self._in_rounds else time

    def _checked(self, time: Any, now: float) -> float:
        """Make a float of what is not plainly a later time, or refuse it."""
        if time is None:
            return math.inf
        if not isinstance(time, Real) or not float(time) >= now:
            raise InputError(
                f"At time {now:.12g} the schedule {name_of(self._schedule)} named {time!r}, which "
                "is already past or is no time. Return a time from now on, sim.After(wait) or None."
            )
        self._repeats, self._last = self._repeats + 1 if time == self._last else 0, float(time)
        if self._repeats > MAX_QUERIES_PER_INSTANT:
            raise _stuck(self._schedule, now)
        return self._last
