"""When to query."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import FIRST_BLOCK, Floats, block_sizes
from sim.errors import InputError, unknown
from sim.protocols import Adaptive, After, Immutable, Schedule, Snapshot
from sim.units import Duration, decimal, duration, multiples, sorted_times, whole_number

__all__ = ["At", "Backoff", "Budget", "Periodic", "Poisson", "Uniform", "with_mean_gap"]


def _sums_of(draw_gaps: Callable[[int], Floats], first: int) -> Iterator[Floats]:
    last = 0.0
    for size in block_sizes(first):
        gaps = draw_gaps(size)
        if last:
            gaps[0] += last  # before the sum, so that no time depends on the block size
        times = np.add.accumulate(gaps)
        last = times.item(-1)  # now, as the caller may change the array
        yield times


class Uniform(Immutable):
    """Waits a fresh uniform time in ``[0, delta]`` before each query."""

    def __init__(self, delta: Duration) -> None:
        self.delta = duration(delta, "Uniform's delta", positive=True)
        self.mean_gap = self.delta / 2

    def times(self, rng: np.random.Generator, first: int = FIRST_BLOCK) -> Iterator[Floats]:
        return _sums_of(lambda size: self.delta * rng.random(size), first)


class Poisson(Immutable):
    """Queries at random, on average ``rate`` times per unit of time."""

    def __init__(self, rate: float) -> None:
        if isinstance(rate, str | timedelta | np.timedelta64):
            raise InputError(f"Poisson's rate is queries per unit of time (1 / gap), not {rate!r}.")
        self.rate = duration(rate, "Poisson's rate", positive=True)
        self.mean_gap = 1 / self.rate

    def times(self, rng: np.random.Generator, first: int = FIRST_BLOCK) -> Iterator[Floats]:
        return _sums_of(lambda size: rng.exponential(self.mean_gap, size), first)


class Periodic(Immutable):
    """Queries at ``phase + k * period``. ``phase="random"`` draws it from ``[0, period)``.

    >>> next(Periodic(0.3).times(np.random.default_rng()))[:4].tolist()
    [0.0, 0.3, 0.6, 0.9]
    """

    def __init__(self, period: Duration, phase: Duration | Literal["random"] = 0) -> None:
        self.period = self.mean_gap = duration(period, "The period", positive=True)
        self.phase = None if phase == "random" else duration(phase, "The phase")

    def times(self, rng: np.random.Generator, first: int = FIRST_BLOCK) -> Iterator[Floats]:
        phase = self.phase
        if phase is None:  # one of a million, as a short decimal keeps the exact times quick
            phase = float(decimal(self.period) * (2 * int(rng.integers(10**6)) + 1) / (2 * 10**6))
        done = 0
        for size in block_sizes(first):
            yield multiples(self.period, done, size, phase)
            done += size


class At(Immutable):
    """Queries at the given sorted times, which may repeat. ``At([])`` never queries."""

    def __init__(self, times: ArrayLike) -> None:
        given = np.array(times)
        if given.ndim == 1 and given.dtype.kind in "OUm":
            given = np.array([duration(each, "A query time") for each in given])
        self._times = sorted_times(given, "Query times")
        self._times.setflags(write=False)

    def times(self, rng: np.random.Generator, first: int = FIRST_BLOCK) -> Iterator[Floats]:
        if len(self._times):
            yield self._times


SORTED: frozenset[type] = frozenset({Uniform, Poisson, Periodic, At})
"""Schedules whose times need no checking, and which can be told the size of their first block."""

KINDS: dict[str, Callable[[float], Schedule]] = {
    "periodic": lambda gap: Periodic(gap, phase="random"),
    "uniform": lambda gap: Uniform(2 * gap),
    "poisson": lambda gap: Poisson(1 / gap),
}


def with_mean_gap(kind: str, every: Duration) -> Schedule:
    """Return a "periodic", "uniform" or "poisson" schedule with this mean gap.

    The periodic one has a random phase, so that it gains nothing from the stream's own rhythm.
    """
    if kind not in KINDS:
        raise unknown("schedule", kind, KINDS)
    return KINDS[kind](duration(every, "The mean gap", positive=True))


class Budget:
    """Stops any schedule once it has made ``queries`` queries."""

    def __init__(self, schedule: "Schedule | Adaptive | Budget", queries: int) -> None:
        queries = whole_number(queries, "A budget of queries")
        if isinstance(schedule, Budget):
            queries, schedule = min(queries, schedule.queries), schedule.schedule
        self.schedule: Schedule | Adaptive = schedule
        self.queries: int = queries


class Backoff:
    """Looks again soon after a mistake, and ever later while the predictor is right.

    The first query is at 0. A mistake sets the wait to ``shortest``, and each right answer
    multiplies it by ``factor``, up to ``longest``. Waits run from the answer's arrival.
    """

    def __init__(self, shortest: Duration, longest: Duration, factor: float = 2.0) -> None:
        self.shortest = duration(shortest, "The shortest wait", positive=True)
        self.longest = duration(longest, "The longest wait", positive=True)
        if self.longest < self.shortest or not factor >= 1:
            raise InputError(
                "Backoff needs shortest <= longest and a factor of at least 1; "
                f"got {shortest}, {longest} and {factor}."
            )
        self.factor = factor
        self._wait = self.shortest

    def next_query(self, last: Snapshot | None, rng: np.random.Generator) -> After:
        if last is None:
            return After(0.0)
        if last.loss > 0:
            self._wait = self.shortest
        elif last.loss == 0:  # NaN, from unscored time, says nothing either way
            self._wait = min(self._wait * self.factor, self.longest)
        return After(self._wait)
