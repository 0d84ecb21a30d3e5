"""Array work on the timelines of one run, or of many laid end to end."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sim.arrays import Array, Floats, Ints, Mask


class Stacked:
    """Sorted times of several runs, with keys that sort by run and then by time."""

    def __init__(self, parts: Sequence[Any], times: Floats) -> None:
        self.sizes = np.array(list(map(len, parts)))
        self.times = times
        self.keys: Array = self.times
        if len(parts) > 1:  # NumPy orders complex numbers by real part, then imaginary
            self.keys = np.arange(len(parts), dtype=complex).repeat(self.sizes)
            self.keys.imag = self.times


class Pieces(NamedTuple):
    """Intervals on which the segment and the predictor both hold."""

    starts: Floats
    """A run's first may lie before its beginning."""
    lengths: Floats
    rows: Ints | slice
    """Each one's segment."""
    which: Ints | None
    """Each one's playlist entry, if there is more than one."""
    firsts: Ints
    """Each run's first piece."""


def cut(
    begins: Sequence[float], ends: Sequence[float], starts: Sequence[Floats], due: Sequence[Any]
) -> Pieces:
    """Cut each run's ``[begin, end)`` at every change of the stream and of the predictor.

    Its ``starts`` and ``due`` each open with the one that holds at its beginning.
    """
    if len(due) == len(due[0]) == 1:
        lengths = _lengths(starts[0], -1, ends[0])
        lengths[0] = (starts[0][1] if len(lengths) > 1 else ends[0]) - begins[0]
        return Pieces(starts[0], lengths, slice(None), None, _ZERO)
    segments, entries = (
        Stacked(starts, joined(starts)),
        Stacked(due, joined_buffers(due, float)),
    )
    edges = np.concatenate((segments.keys, entries.keys))
    order = edges.argsort(kind="stable")  # a linear merge of the two sorted halves
    times = np.concatenate((segments.times, entries.times))[order]
    sizes = segments.sizes + entries.sizes
    stops = sizes.cumsum()
    firsts = stops - sizes
    times[firsts] = times[firsts + 1] = begins
    lengths = _lengths(times, stops - 1, ends)
    kept = (lengths > 0).nonzero()[0]
    deployed = (order >= len(segments.times)).cumsum()[kept]
    return Pieces(
        times[kept], lengths[kept], kept - deployed, deployed - 1, kept.searchsorted(firsts)
    )


def live_before(
    queries: Stacked, numbers: Sequence[int], due: Sequence[Any], causes: Sequence[Any]
) -> Ints:
    """Return the entry that each query finds live: the last one due that an earlier query caused.

    ``numbers`` has the number of each run's first query.
    """
    entries = Stacked(due, joined_buffers(due, float))
    stops = queries.sizes.cumsum()
    shifts = stops - queries.sizes + 1 - numbers
    after_cause = joined_buffers(causes, np.int64) + shifts.repeat(entries.sizes)
    due_by = queries.keys.searchsorted(entries.keys)
    seen_from = np.minimum(np.maximum(due_by, after_cause), stops.repeat(entries.sizes))
    arrived = np.bincount(seen_from, minlength=len(queries.keys))[: len(queries.keys)]
    live: Ints = arrived.cumsum() - 1
    return live


def joined(parts: Sequence[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def joined_buffers(parts: Sequence[Any], dtype: type) -> Array:
    """A playlist cannot grow while this view of it lives, so return none from this module."""
    return np.frombuffer(parts[0] if len(parts) == 1 else b"".join(parts), dtype)


def joined_masks(masks: Sequence[Mask | None], columns: Sequence[Array]) -> Mask | None:
    """Join masks over these columns, of which ``None`` is false everywhere."""
    if all(mask is None for mask in masks):
        return None
    pairs = zip(masks, columns, strict=True)
    return joined([np.zeros(len(rows), bool) if mask is None else mask for mask, rows in pairs])


def _lengths(starts: Floats, lasts: Ints | int, ends: Sequence[float] | float) -> Floats:
    lengths = np.empty(len(starts))
    np.subtract(starts[1:], starts[:-1], out=lengths[:-1])
    lengths[lasts] = ends - starts[lasts]
    return lengths


_ZERO = np.zeros(1, np.int64)
