"""A baseline that buys no labels: what is usual at this time of week."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from sim.arrays import flat_column
from sim.errors import InputError, name_of
from sim.protocols import Immutable, Snapshot, Timeline, Update
from sim.wall_clock import WEEK, WallClock

_SLOTS = 7 * 96
_MARKS = np.arange(_SLOTS) * WEEK / _SLOTS


class _Weeks(dict[Any, Any], Immutable):
    """Each stream's usual week, which a fleet's copies of the learner share."""


class Usual:
    """Predicts the label that was commonest at each quarter of an hour of the week in a history.

    A time that the history lacks takes that time of the other weekdays, or days of the weekend,
    and then of any day. Given a fleet, each stream has its own. Snapshots are ignored.
    The run is taken to start where the history ends, unless `set_origin` gives its date.

    Parameters
    ----------
    history
        An earlier stream or fleet, on a clock in seconds.

    >>> import sim
    >>> hours = [3600 * hour for hour in range(14 * 24)]
    >>> office = sim.Stream(hours, None, ([0] * 9 + [1] * 8 + [0] * 7) * 14, "14d")
    >>> history, later = sim.streams.split(office, "7d")
    >>> sim.Scenario(later, Usual(history), sim.schedules.At([])).run().error
    0.0
    """

    every = 4 * WEEK
    """A predictor lists its changes, so it is renewed."""

    def __init__(self, history: Any) -> None:
        streams = history if isinstance(history, Mapping) else {None: history}
        if not all(hasattr(each, "starts") for each in streams.values()):
            raise InputError(
                f"Usual needs a sim.Stream or a fleet of them, not {name_of(history)}."
            )
        numbers: dict[Any, int] = {}
        time = {name: _time_in_each(stream, numbers) for name, stream in streams.items()}
        if not numbers:
            raise InputError("The history has no labelled time. Split the log later.")
        self._labels, first = flat_column(list(numbers)), next(iter(streams.values()))
        start, end = WallClock(first.origin).wall([0, first.horizon])
        self.set_origin((first.origin or datetime(2001, 1, 1)) + timedelta(seconds=end - start))
        self._own = _Weeks({name: _commonest(each) for name, each in time.items() if each.any()})
        pooled = np.zeros((_SLOTS, len(numbers)))
        for each in time.values():
            pooled[:, : each.shape[1]] += each
        self._week = _commonest(pooled)

    def for_stream(self, name: Any) -> None:
        self._week = self._own.get(name, self._week)

    def set_origin(self, origin: datetime | None) -> None:
        if origin is not None:
            self._clock = WallClock(origin)

    def start(self, rng: np.random.Generator) -> Timeline:
        return self._from(0.0)

    def update(self, snapshots: Sequence[Snapshot], now: float) -> Update:
        return Update(self._from(now), operations=0)

    def _from(self, now: float) -> Timeline:
        changes = np.diff(self._week, prepend=-1).nonzero()[0]
        starts, marks = self._clock.cut(_MARKS[changes], WEEK, now, now + self.every + WEEK)
        return Timeline(starts, self._labels[self._week[changes[marks]]])


def _time_in_each(stream: Any, numbers: dict[Any, int]) -> Any:
    """Return the seconds in each slot and label, numbering the labels that are new."""
    cuts, slots = WallClock(stream.origin).cut(_MARKS, WEEK, stream.starts[0], stream.horizon)
    changes = stream.starts[np.append(True, stream.y[1:] != stream.y[:-1])]
    edges = np.union1d(cuts, changes)
    rows, lengths = stream.rows_at(edges), np.diff(edges, append=stream.horizon)
    known = slice(None) if stream.missing is None else ~stream.missing[rows]
    codes = [numbers.setdefault(label, len(numbers)) for label in stream.y[rows[known]].tolist()]
    if len(numbers) > 1000:
        raise InputError("Usual is for classes, and this history has over 1,000 labels.")
    time = np.zeros((_SLOTS, len(numbers)))
    slot = slots[cuts[1:].searchsorted(edges[known], "right")]
    np.add.at(time, (slot, np.array(codes, int)), lengths[known])
    return time


def _commonest(time: Any) -> Any:
    days = time.reshape(7, 96, -1)
    alike = np.stack([days[:5].sum(axis=0)] * 5 + [days[5:].sum(axis=0)] * 2)
    votes = days + 1e-4 * alike + 1e-8 * days.sum(axis=0) + 1e-13 * time.sum(axis=0)
    return votes.argmax(axis=2).ravel().astype(np.int16)
