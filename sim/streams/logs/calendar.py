"""The hour and the weekday as features. A row that holds is cut where these change."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sim.arrays import Floats
from sim.errors import InputError
from sim.streams.logs.holding import Holdings
from sim.streams.logs.names import option
from sim.streams.logs.segments import Segments
from sim.streams.logs.time_column import Times

MOST_HOURS = 2_000_000


def with_calendar(
    holdings: Holdings, per_second: int, times: Times, names: Sequence[str]
) -> tuple[list[Segments], dict[str, Floats]]:
    """Return each device's segments cut where the named features change, and those features.

    A sample is never cut, or a model that has learnt its first part would be scored on the rest.
    """
    devices = holdings.segments
    if not times.dated:
        raise InputError(
            f"The feature {names[0]!r} needs dates, but the times are {times.reading}. "
            f"Name a column of dates in {option('time')}, or leave the feature out."
        )
    if len(devices) * devices[0].starts[-1] / per_second / 3600 > MOST_HOURS:
        raise InputError(
            f"The feature {names[0]!r} is for logs of up to {MOST_HOURS:,} hours, in all streams."
        )
    sampled = [spacing.sampled for spacing in holdings.spacings] or [False] * len(devices)
    cut = [_cut(*each, per_second, times, names) for each in zip(devices, sampled, strict=True)]
    features = {name: np.concatenate([each[name][:-1] for _, each in cut]) for name in names}
    return [segments for segments, _ in cut], features


def _cut(
    segments: Segments, sampled: bool, per_second: int, times: Times, names: Sequence[str]
) -> tuple[Segments, dict[str, Floats]]:
    (starts, rows), hour = segments, 3600 * per_second
    since_1970, within = divmod(int(times.ticks.min()), times.per_second)
    midnight = since_1970 - since_1970 % 86400
    lead = (since_1970 - midnight) * per_second + within * per_second / times.per_second
    # Every UTC offset is a whole number of quarter hours.
    step = hour if times.zone is None else hour // 4
    cuts = np.arange(1, (lead + starts[-1]) // step + 1) * step - lead
    edges = np.sort(np.append(starts, cuts[cuts > 0]), kind="stable")
    edges = edges[np.append(True, edges[1:] > edges[:-1])]
    held = starts.searchsorted(edges, "right") - 1
    seconds = midnight + ((edges + lead) // per_second).astype(np.int64)
    if isinstance(times.zone, str):
        local = pd.to_datetime(seconds, unit="s", utc=True).tz_convert(times.zone)
        seconds = local.tz_localize(None).as_unit("s").to_numpy().view(np.int64)
    elif isinstance(times.zone, np.ndarray):  # the last offset seen holds until the next row
        last_row = np.maximum.accumulate(np.where(rows >= 0, np.arange(len(rows)), 0))
        seconds += times.zone[rows[last_row]][held]
    known = {"time-of-day": seconds // 3600 % 24, "weekday": (seconds // 86400 + 3) % 7}
    keep = edges == starts[held]
    for name in () if sampled else names:
        keep[1:] |= np.diff(known[name]) != 0
    features = {name: known[name][keep].astype(float) for name in names}
    return Segments(edges[keep], rows[held[keep]]), features
