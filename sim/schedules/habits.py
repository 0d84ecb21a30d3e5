"""How fast each label changes at each time of week, learned from the history of some streams."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

from sim.arrays import Array, Floats, Ints
from sim.errors import InputError, name_of
from sim.wall_clock import DAY, HOUR, WEEK, WallClock

MOST_LABELS = 20
LIKE_DAYS = {
    "every day alike": [0, 0, 0, 0, 0, 0, 0],
    "weekends apart from weekdays": [0, 0, 0, 0, 0, 1, 1],
    "each day apart": [0, 1, 2, 3, 4, 5, 6],
}
BANDWIDTHS = 450.0, 900.0, 1800.0, 3600.0, 7200.0
EVIDENCE = 3.0
"""The log-likelihood by which a pattern must beat flat rates. One of fifteen may by chance."""
FEW_CHANGES, MANY_STREAMS = 10, 200
"""A fleet is pooled if its typical stream has fewer changes, or if it has more streams."""


class Track(NamedTuple):
    """A stream's labels by number, with -1 for none. Each holds until the next start."""

    starts: Floats
    codes: Ints
    horizon: float
    clock: WallClock

    def at(self, times: Floats) -> Ints:
        return self.codes[self.starts[1:].searchsorted(times, "right")]


class Counts(NamedTuple):
    changes: Floats
    """``[..., slot, i, j]``: how often label i became label j."""
    time: Floats
    """``[..., slot, i]``: the seconds spent in label i."""


class Histories:
    """The labels of a stream, or of each stream of a fleet, which is taken by its attributes."""

    def __init__(self, history: Any) -> None:
        streams = history if isinstance(history, Mapping) else {None: history}
        if not streams or not all(hasattr(each, "starts") for each in streams.values()):
            raise InputError(
                f"A history must be a sim.Stream or a fleet of them, not {name_of(history)}."
            )
        self.names = list(streams)
        first = next(iter(streams.values()))
        start, end = WallClock(first.origin).wall([0, first.horizon])
        self.end = (first.origin or datetime(2001, 1, 1)) + timedelta(seconds=end - start)
        """The date at which it ends. With no dates, a history starts on a Monday at 00:00."""
        rows = [each for each in streams.values() if each.regular_rows and len(each) > 1]
        self.row = min((float(np.median(np.diff(each.starts))) for each in rows), default=0.0)
        """The time between rows, if they are regular."""
        numbers: dict[Any, int] = {}
        self.tracks = [_track(each, numbers) for each in streams.values()]
        self.labels = list(numbers)
        if not numbers:
            raise InputError("The history has no labelled time. Split the log later.")

    def flat(self) -> list[Counts]:
        """Return each stream's counts, in one slot."""
        return [total(count(track, len(self.labels), WEEK)) for track in self.tracks]


def _track(stream: Any, numbers: dict[Any, int]) -> Track:
    y: Array = stream.y
    kept = np.append(True, y[1:] != y[:-1]).nonzero()[0]
    missing = np.zeros(len(kept), bool) if stream.missing is None else stream.missing[kept]
    codes = np.full(len(kept), -1)
    codes[~missing] = [
        numbers.setdefault(each, len(numbers)) for each in y[kept[~missing]].tolist()
    ]
    if len(numbers) > MOST_LABELS:
        raise InputError(
            f"Rates of change are learned for classes, at most {MOST_LABELS} of them. Group the "
            "labels, or turn a measurement into two classes with at_least (--at-least)."
        )
    return Track(stream.starts[kept], codes, stream.horizon, WallClock(stream.origin))


def count(track: Track, size: int, step: float) -> Counts:
    """Count in two folds, which are alternate weeks, or alternate days of a short history."""
    slots, turn = round(WEEK / step), WEEK if track.horizon >= 2 * WEEK else DAY
    cuts, slot = track.clock.cut(np.arange(slots) * step, WEEK, track.starts[0], track.horizon)
    edges = np.union1d(cuts, track.starts)
    fold = (edges // turn % 2).astype(int)
    slot, codes = slot[cuts[1:].searchsorted(edges, "right")], track.at(edges)
    # The extra label takes the time that has none. A change belongs to the piece that it ends.
    changes, time = np.zeros((2, slots, size + 1, size + 1)), np.zeros((2, slots, size + 1))
    np.add.at(time, (fold, slot, codes), np.diff(edges, append=track.horizon))
    at = (codes[1:] != codes[:-1]).nonzero()[0]
    np.add.at(changes, (fold[at], slot[at], codes[at], codes[at + 1]), 1)
    return Counts(changes[..., :size, :size], time[..., :size])


def total(counts: Counts) -> Counts:
    return Counts(counts.changes.sum(axis=0), counts.time.sum(axis=0))


def flat_rates(counts: Counts) -> Floats:
    """Return ``[1, i, j]``: rates per second, adding half a change and an hour to each label."""
    changes, time = total(counts)
    others = 1 - np.eye(len(time))
    rates: Floats = (changes + 0.5 / max(len(time) - 1, 1)) / (time[:, None] + HOUR) * others
    return rates[None]


def scaled(pooled: Floats, counts: Counts) -> Floats:
    """Return a fleet's rates, scaled by how often one stream left each label against the usual."""
    expected = (pooled.sum(axis=2) * counts.time).sum(axis=0)
    rates: Floats = pooled * ((counts.changes.sum(axis=(0, 2)) + 2) / (expected + 2))[:, None]
    return rates


class Smoothing(NamedTuple):
    """Which days are alike, and how far along the clock a change counts. By default, no pattern."""

    days: str | None = None
    bandwidth: float = 0.0

    def rates(self, counts: Counts, prior: Floats, weight: float) -> Floats:
        """Return rates drawn towards ``prior``, which counts as ``weight`` of a slot's time."""
        if self.days is None or not counts.time.any():
            return np.broadcast_to(prior, counts.changes.shape)
        changes, time = map(self._smooth, counts)
        added = weight * time.sum(axis=1).mean()
        rates: Floats = (changes + added * prior) / (time[..., None] + added)
        return rates

    def _smooth(self, values: Floats) -> Floats:
        slots, group = len(values), np.array(LIKE_DAYS[self.days or ""])
        alike = group[:, None] == group
        mean = (alike / alike.sum(axis=0) @ values.reshape(7, -1)).reshape(slots, -1)
        apart = np.minimum(np.arange(slots), np.arange(slots, 0, -1)) * WEEK / slots
        kernel = np.exp(-apart / self.bandwidth)
        spectrum = np.fft.rfft(mean, axis=0) * np.fft.rfft(kernel / kernel.sum())[:, None]
        return np.fft.irfft(spectrum, slots, axis=0).clip(0).reshape(values.shape)


class Habits:
    """Rates ``[slot, i, j]`` per second for a week of slots: all streams', then each one's own."""

    def __init__(self, histories: Histories, step: float, pooled: bool | None = None) -> None:
        size, tracks = len(histories.labels), histories.tracks
        folds = count(tracks[0], size, step)
        for track in tracks[1:]:
            folds = Counts(*map(np.add, folds, count(track, size, step)))
        # No day comes twice in a short history, so nothing could show that it has its own habits.
        likes = list(LIKE_DAYS)[: 3 if tracks[0].horizon >= 2 * WEEK else 2]
        choices = [Smoothing(days, bandwidth) for days in likes for bandwidth in BANDWIDTHS]
        scores = {each: _score(each, folds) for each in choices}
        scores[Smoothing()] = _score(Smoothing(), folds) + EVIDENCE
        self.smoothing = max(scores, key=scores.__getitem__)
        counts = total(folds)
        self.rates = [self.smoothing.rates(counts, flat_rates(counts), 0.05)]
        if pooled is None:
            changes = np.median([len(track.codes) - 1 for track in tracks])
            pooled = not 1 < len(tracks) <= MANY_STREAMS or changes < FEW_CHANGES
        self.pooled = bool(pooled)
        if not pooled:
            self.rates += [self._own(total(count(track, size, step))) for track in tracks]

    def _own(self, counts: Counts) -> Floats:
        wider = self.smoothing._replace(bandwidth=max(self.smoothing.bandwidth, HOUR))
        return wider.rates(counts, scaled(self.rates[0], counts), 0.5)


def _score(smoothing: Smoothing, folds: Counts) -> float:
    """Return the log-likelihood of each fold under the rates of the other."""
    one, other = map(Counts, *folds)
    score = 0.0
    for fitted, tested in (one, other), (other, one):
        rates = smoothing.rates(fitted, flat_rates(fitted), 0.05)
        seen = tested.changes > 0
        score += tested.changes[seen] @ np.log(rates[seen]) - np.vdot(
            tested.time, rates.sum(axis=2)
        )
    return float(score)
