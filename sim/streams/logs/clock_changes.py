"""Local times, in which an hour comes twice each autumn and is skipped each spring."""

from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from sim.arrays import Ints, Mask
from sim.errors import InputError
from sim.streams.logs.names import option
from sim.streams.logs.raw_table import RawTable, first
from sim.streams.logs.time_column import Times

_ZONES = [
    "Europe/Berlin",
    "Europe/London",
    "Europe/Athens",
    "America/New_York",
    "Australia/Sydney",
    "Pacific/Auckland",
    "America/Santiago",
    "America/Sao_Paulo",
    "America/Mexico_City",
    "Asia/Jerusalem",
    "Africa/Cairo",
]
"""One for each of the common rules on when the clocks change."""
_NO_TIME = np.iinfo(np.int64).min


def in_zone(times: Times, zone: str, table: RawTable) -> Times:
    """Return the instants that local times stand for. Times that are instants only get the zone."""
    try:
        ZoneInfo(zone)
    except (LookupError, ValueError, OSError):
        raise InputError(
            f"{option('timezone')} must name a zone, such as Europe/Berlin or UTC; got {zone!r}."
        ) from None
    if not times.dated:
        raise InputError(f"{option('timezone')} needs dates, but the times are {times.reading}.")
    reading = f"{times.reading}, in {zone}"
    if times.zone is not None:
        return replace(times, zone=zone, reading=reading)
    seconds, count = times.ticks // times.per_second, len(table)
    summer, winter = _instants(seconds, zone, True), _instants(seconds, zone, False)
    if (skipped := summer == _NO_TIME).any():
        raise table.refuse(
            first(skipped) % count,
            f"the clocks of {zone} skipped this time. Correct it or, if the log's clock never "
            f"changes, set {option('timezone', 'UTC')}.",
        )
    early, late = np.minimum(summer, winter), np.maximum(summer, winter)
    instants = early.copy()
    instants[:count] = np.where(
        _second_pass(times, (early < late)[:count], table.devices), late[:count], early[:count]
    )
    if len(instants) > count:  # an interval ends after it starts
        instants[count:] = np.where(early[count:] < instants[:count], late[count:], early[count:])
    ticks = times.ticks + (instants - seconds) * times.per_second
    return replace(times, ticks=ticks, zone=zone, reading=reading)


def with_offsets_zone(times: Times) -> Times:
    """Name a zone whose clocks change as the written offsets do, for working hours to follow."""
    if not isinstance(offsets := times.zone, np.ndarray) or not np.ptp(offsets):
        return times
    seconds = (times.ticks // times.per_second).clip(0, 2**32)  # a stray year 1 would overflow
    samples = [(seconds.item(at), offsets.item(at)) for at in (offsets.argmin(), offsets.argmax())]
    for name in (*_ZONES, *sorted(available_timezones())):
        zone = ZoneInfo(name)
        if all(_offset(second, zone) == ahead for second, ahead in samples):
            local = pd.to_datetime(seconds, unit="s", utc=True).tz_convert(zone).tz_localize(None)
            if (local.to_numpy("datetime64[s]").view(np.int64) - seconds == offsets).all():
                reading = f"{times.reading}, with the clock changes of {name}"
                return replace(times, zone=name, reading=reading)
    return times


def _offset(second: int, zone: ZoneInfo) -> float:
    return (datetime.fromtimestamp(second, zone).utcoffset() or timedelta()).total_seconds()


def refuse_clock_change(times: Times, table: RawTable) -> None:
    """Ask for the zone if a rare step back, or over an hour, falls where some clocks change."""
    if not times.dated or times.zone is not None or len(table) < 3:
        return
    direction, hour = _direction(times.ticks[: len(table)]), 3600 * times.per_second
    rows = np.argsort(table.devices, kind="stable")[::direction]
    ticks = times.ticks[rows]
    steps = np.diff(ticks)
    usual = float(np.median(steps[:: len(steps) // 1000 + 1]))
    back = np.flatnonzero(steps <= 0)
    over = np.flatnonzero(steps > max(hour, 1.5 * usual))
    over = over[steps[over] <= hour + min(5 * usual, 1.2 * hour)]
    # In a sorted file, every row of the repeated hour has a twin.
    most_back = 3 + len(steps) / 20 + min(hour / (usual or np.inf), len(steps) / 3)
    for odd, most in (back, most_back), (over, 1 + len(steps) / 100):
        if not 0 < len(odd) <= most:
            continue
        pairs = ticks[np.append(odd, odd + 1)] // times.per_second
        for zone in _ZONES:
            summer, winter = (
                (_instants(pairs, zone, s) - pairs).reshape(2, -1) for s in (True, False)
            )
            twice, skipped = (summer != winter).all(axis=0), summer[0] - summer[1] == 3600
            if (changed := twice if odd is back else skipped).any():
                raise table.refuse(
                    rows[odd[first(changed)] + 1],
                    f"the time {'goes back' if odd is back else 'skips an hour'} just when clocks "
                    f"change in zones such as {zone}. Name the log's zone in {option('timezone')}, "
                    "or UTC if its clock never changes.",
                )


def _instants(seconds: Ints, zone: str, summer: bool) -> Ints:
    local = pd.DatetimeIndex(seconds.astype("datetime64[s]"))
    zoned = local.tz_localize(zone, ambiguous=np.full(len(local), summer), nonexistent="NaT")
    return zoned.tz_convert(None).to_numpy("datetime64[s]").view(np.int64)


def _second_pass(times: Times, twice: Mask, devices: Ints) -> Mask:
    """Return the rows of each repeated hour that come after the log's step back."""
    second, rows = np.zeros(len(twice), bool), np.flatnonzero(twice)
    rows = rows[:: _direction(times.ticks[: len(twice)])]
    days = times.ticks[rows] // (86400 * times.per_second)
    for places in pd.Series(rows).groupby([days, devices[rows]]).indices.values():
        night = rows[places]
        steps = np.diff(times.ticks[night])
        if (steps < 0).any():
            second[night[steps.argmin() + 1 :]] = True
        else:  # hourly rows, or sorted ones
            second[night[1:][steps == 0]] = True
    return second


def _direction(ticks: Ints) -> int:
    """Return -1 for a file with its newest row first."""
    return -1 if ticks[0] > ticks[-1] else 1
