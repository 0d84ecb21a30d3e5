"""Cutting a stream or a fleet in two: a history to fit on, and later time to score."""

import copy
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any, TypeAlias, TypeVar

import numpy as np

from sim.arrays import Floats
from sim.calls import remembered
from sim.errors import InputError, name_of
from sim.streams.stream import Stream
from sim.units import Duration, duration, format_duration, share
from sim.wall_clock import moment_after

Moment: TypeAlias = Duration | date
Whole = TypeVar("Whole", bound=Stream | Mapping[Any, Any])


@remembered
def split(whole: Whole, at: Moment = "50%") -> tuple[Whole, Whole]:
    """Return the earlier part of a stream or fleet, and the rest on a clock from 0.

    Parameters
    ----------
    whole
        What to split.
    at
        A date or time (``"2025-03-01 12:00"``, in the stream's zone unless it has its own), the
        length of the first part (``"14d"``), or that part's share of the whole (``"50%"``).

    >>> from sim import Stream
    >>> history, later = split(Stream([0, 4, 7], None, ["a", "b", "c"], horizon=10), 5)
    >>> history.y.tolist(), later.starts.tolist(), later.y.tolist(), later.horizon
    (['a', 'b'], [0.0, 2.0], ['b', 'c'], 5.0)
    """
    streams = whole if isinstance(whole, Mapping) else {None: whole}
    for stream in streams.values():
        if not isinstance(stream, Stream):
            raise InputError(f"Only recorded streams can be split, not {name_of(stream)}.")
    time = _time_of(at, min(streams.values(), key=lambda stream: stream.horizon))
    parts = (
        {name: stream.until(time) for name, stream in streams.items()},
        {name: _since(stream, time) for name, stream in streams.items()},
    )
    kind: Any = type(whole)
    history, later = (kind(part) if whole is streams else part[None] for part in parts)
    return history, later  # type: ignore[return-value]


def label_at_split(history: Stream | None, later: Stream | None) -> Any:
    """Return the label that holds at the split or else the last one before it, if there is one.

    Parameters
    ----------
    history, later
        The two parts that `split` returns. Either may be ``None``.

    >>> import sim
    >>> door = sim.Stream([0, 4], None, ["shut", "open"], horizon=9)
    >>> label_at_split(*sim.streams.split(door, 6))
    'open'
    """
    if later is not None and (later.missing is None or not later.missing[0]):
        return later.y.item(0)
    if history is None:
        return None
    labels = history.y if history.missing is None else history.y[~history.missing]
    return labels.item(-1) if len(labels) else None


def _time_of(at: Moment, stream: Stream) -> float:
    given, origin = at, stream.origin
    if isinstance(at, str):
        with suppress(ValueError):
            at = datetime.fromisoformat(at.strip())
    elif isinstance(at, np.datetime64):
        at = at.astype("datetime64[us]").item()
    if isinstance(at, date):
        time = _seconds_until(datetime.fromisoformat(at.isoformat()), origin)
    elif isinstance(at, str) and at.endswith("%"):
        time = share(at, "The split") * stream.horizon
    else:
        time = duration(at, "The split, if not a date such as 2025-03-01 or a share such as 50%,")
    time = float(round(time)) if stream.in_rounds else time
    if not 0 < time < stream.horizon:
        span = f"lasts {format_duration(stream.horizon)}"
        if origin is not None:
            span = f"runs from {origin} to {moment_after(origin, stream.horizon)}"
        raise InputError(f"The split, {given}, must fall inside the stream, which {span}.")
    return time


def _seconds_until(moment: datetime, origin: datetime | None) -> float:
    if origin is None:
        raise InputError("The stream has no dates. Split it after a duration, as in 14d, or 50%.")
    if origin.tzinfo is None:
        if moment.tzinfo is not None:
            raise InputError("The stream's times have no zone, so write the split without one.")
        return (moment - origin).total_seconds()
    moment = moment.replace(tzinfo=moment.tzinfo or origin.tzinfo)
    return (moment.astimezone(UTC) - origin.astimezone(UTC)).total_seconds()


def _since(stream: Stream, time: float) -> Stream:
    first = int(stream.starts.searchsorted(time, "right")) - 1
    atoms = {at: pair for at, pair in stream.atoms.items() if at >= time}
    times = _minus(np.concatenate([stream.starts[first:], [stream.horizon], list(atoms)]), time)
    count = len(stream) - first
    moved = Stream(
        times[:count].clip(0),
        stream.x[first:],
        stream.y[first:],
        times.item(count),
        atoms=dict(zip(times[count + 1 :].tolist(), atoms.values(), strict=True)),
        origin=stream.origin and moment_after(stream.origin, time),
    )
    later = copy.copy(stream)
    for name in "starts", "x", "y", "missing", "horizon", "atoms", "origin":
        setattr(later, name, getattr(moved, name))
    if hasattr(later, "zero") and later.origin is None:
        later.zero += time
    return later


def _minus(times: Floats, time: float) -> Floats:
    """Subtract so that times in whole microseconds stay so: 1000.1 - 1000 is 0.1."""
    both = np.append(times, time)
    return (times - time).round(6) if (both.round(6) == both).all() else times - time
