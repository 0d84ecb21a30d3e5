"""What the times and labels of a log say about how its rows were written."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.arrays import Array, Floats, find_missing

GAPS_HELD = 5
"""A row holds for this many usual gaps. The rest of a longer gap is an outage."""
JITTER = 0.2
NEIGHBOURS = 10
FEWEST_REPEATS = 4
"""Fewer say nothing: a log of changes repeats a label at its end, or after a restart."""
FEWEST_UNEVEN_GAPS = 30
_ROWS_COMPARED = 20_000


class Spacing(NamedTuple):
    """Gaps are in the unit of the times."""

    steady: bool = False
    """Whether the rows keep to a rate, but for jitter, lost rows and outages."""
    sampled: bool = False
    """Whether rows were written when somebody looked, rather than when the label changed."""
    usual_gap: float | None = None
    """What outages are measured against. ``None`` if a row holds however long the gap."""
    check_gap: float | None = None
    """The mean gap between labels, outages aside, if the rows may be spot checks."""


def find_spacing(times: Floats, labels: Array) -> Spacing:
    """Judge rows that are sorted by time, with no two times equal."""
    gaps = np.diff(times)
    gaps.sort()  # quicker than np.median where most gaps are equal
    median = float(gaps[len(gaps) // 2] + gaps[(len(gaps) - 1) // 2]) / 2
    absent = find_missing(labels)
    repeats, by_chance = _repeats(labels if absent is None else labels[~absent])
    changes = repeats < 0.6 * by_chance
    # Gaps at random put a seventh of themselves near any one length; small logs need a margin.
    needed = max(0.9 * changes, 0.25 + 2 / len(gaps) ** 0.5)
    # Where half the rows are lost, the median is two periods and the lower quartile is one.
    steady = max(_share_near(gaps, gap) for gap in (median, gaps[len(gaps) // 4])) >= needed
    steady = steady and not _in_bursts(gaps, median)
    sampled = (steady or not changes) if repeats >= FEWEST_REPEATS else (steady and not changes)
    usual = median if steady else None
    if not steady and not changes and len(gaps) >= FEWEST_UNEVEN_GAPS:
        # Of gaps at random, nine in ten are within 3.3 medians. Bursts of events vary far more.
        most, nearly_all = (float(gaps[int(share * (len(gaps) - 1))]) for share in (0.9, 0.99))
        usual = most if most <= GAPS_HELD * median else nearly_all
    check_gap = None
    if sampled:
        check_gap = float(gaps[: gaps.searchsorted(GAPS_HELD * (usual or np.inf), "right")].mean())
    if absent is not None:
        labelled, alone = times[~absent], np.count_nonzero(~absent[:-1] & absent[1:])
        if alone >= max(FEWEST_REPEATS, 0.75 * len(labelled)):  # blank between checks
            check_gap = float(np.diff(labelled).mean())
    # Measurements never repeat, but nobody writes a row at each of their changes.
    return Spacing(bool(steady), bool(sampled or (usual and not changes)), usual, check_gap)


def longest_holds(times: Floats, usual_gap: float) -> Floats | float:
    """Return the longest that each row holds: longer where the log slows down for a while."""
    gaps, limit = np.diff(times), GAPS_HELD * usual_gap
    if not len(long := np.flatnonzero(gaps > limit)):
        return limit
    padded = np.pad(gaps, NEIGHBOURS, constant_values=usual_gap)
    around = np.lib.stride_tricks.sliding_window_view(padded, 2 * NEIGHBOURS + 1)[long]
    local, limits = np.median(around, axis=1), np.full(len(gaps), limit)
    limits[long] = np.where(local > 2 * usual_gap, GAPS_HELD * local, limit)
    return limits


def _share_near(sorted_gaps: Floats, gap: float) -> float:
    low = sorted_gaps.searchsorted(gap - JITTER * gap)
    return float(sorted_gaps.searchsorted(gap + JITTER * gap, "right") - low) / len(sorted_gaps)


def _in_bursts(sorted_gaps: Floats, median: float) -> bool:
    """Whether rows come in many short runs that fill hardly any time, as from a camera trap."""
    short = sorted_gaps[: sorted_gaps.searchsorted(GAPS_HELD * median, "right")]
    many = len(sorted_gaps) - len(short) > max(3, len(sorted_gaps) / 20)
    return many and bool(short.sum() < sorted_gaps.sum() / 100)


def _repeats(labels: Array) -> tuple[int, float]:
    """Return how many labels equal the one before, and how many would in a random order."""
    codes = pd.factorize(labels[:_ROWS_COMPARED])[0]
    counts = np.bincount(codes)
    by_chance = float(counts @ (counts - 1)) / max(len(codes), 1)
    return int(np.count_nonzero(codes[1:] == codes[:-1])), by_chance
