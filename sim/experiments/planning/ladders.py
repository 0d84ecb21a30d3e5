"""The gaps that a plan chooses from, longest first."""

import itertools
import math

from sim.units import parse_duration

OCTAVE = 24
"""Steps to a halving, so that neighbouring gaps differ by 3%."""

_ON_A_CLOCK = (
    "1s 2s 3s 5s 10s 15s 20s 30s 45s 1min 90s 2min 3min 5min 7.5min 10min 15min 20min 30min 45min "
    "1h 90min 2h 3h 4h 6h 8h 12h 18h 1d 36h 2d 3d 5d 1w 10d 2w 3w 30d 45d 60d 90d 120d 180d 365d"
)


def fine_gaps(longest: float, shortest: float, unit: str | None) -> list[float]:
    """Return gaps 3% apart, short enough to type: three digits, or whole rounds."""
    steps = range(max(math.floor(OCTAVE * math.log2(longest / shortest)), 0) + 1)
    gaps = [float(f"{longest * 2 ** (-step / OCTAVE):.3g}") for step in steps]
    return _falling([*(gap for gap in gaps if gap > shortest), shortest], unit)


def round_gaps(longest: float, shortest: float, unit: str | None) -> list[float]:
    """Return the gaps that people would put in a timetable, about half as long again each."""
    powers = range(math.floor(math.log10(shortest)), math.ceil(math.log10(longest)) + 1)
    gaps = [float(f"{n}e{power}") for power, n in itertools.product(powers, (1, 1.5, 2, 3, 5, 7))]
    if unit == "s":
        gaps = [gap for gap in gaps if gap < 1] + [*map(parse_duration, _ON_A_CLOCK.split())]
    return _falling([gap for gap in gaps if shortest <= gap <= longest], unit)


def _falling(gaps: list[float], unit: str | None) -> list[float]:
    whole = unit == "rounds"
    return sorted({float(max(round(gap), 1)) if whole else gap for gap in gaps}, reverse=True)
