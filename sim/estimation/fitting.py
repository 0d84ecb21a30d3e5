"""How labels change, from spot checks: a Markov chain with steady or time-of-day rates."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from sim.arrays import Floats, Ints, Mask
from sim.calls import remembered
from sim.errors import InputError, unknown
from sim.estimation.classes import classes_of, places_among
from sim.estimation.likelihood import Chain, Pairs
from sim.estimation.posterior import posterior
from sim.results.fit import Fit
from sim.streams.logs.names import option
from sim.streams.snapshots import Snapshots
from sim.wall_clock import DAY, HOUR, WallClock

MODELS = "auto", "steady", "daily"
BLOCKS = 12
FEWEST_CHANGES = 5
MOST_LABELS = 20
MOST_DAILY_RATES = 56
"""In each block: every change among eight labels."""
PRIOR, NO_PRIOR = 2.0, 1000.0
"""Deviations of a log rate. The second only keeps a change that was never seen finite."""


@remembered
def fit(
    snapshots: Snapshots,
    model: str = "auto",
    allowed: Iterable[tuple[Any, Any]] | None = None,
    prior: bool = True,
) -> Fit:
    """Estimate how often labels change, allowing for the changes that fall between checks.

    Parameters
    ----------
    snapshots
        The checks of one unit or many, from `sim.read_snapshots`. Their times need not be random.
    model
        "steady" rates, "daily" ones in twelve two-hour blocks, or "auto" for whichever the
        checks give more evidence for.
    allowed
        The changes that can happen directly, as pairs ``(from, to)``. By default, all.
    prior
        A weak prior keeps rates sensible where checks are few. Without it, the fit is the steady
        one of maximum likelihood.

    >>> from sim import Snapshots
    >>> checks = Snapshots(range(41), labels=list("aaaabbbb" * 5 + "a"))
    >>> result = fit(checks, prior=False)
    >>> result.model, result.table["rate"].round(3).tolist()  # log(2) / 2
    ('steady', [0.347, 0.347])
    """
    if model not in MODELS:
        raise unknown("model", model, MODELS)
    codes, classes = classes_of(snapshots)
    if len(classes) > MOST_LABELS:
        raise InputError(
            f"There are {len(classes):,} labels. Merge them into {MOST_LABELS} or fewer."
        )
    pairs, repeated = _pairs(snapshots, codes)
    changes = int(np.count_nonzero(pairs.first != pairs.second))
    if changes < FEWEST_CHANGES:
        raise InputError(
            f"The label changes {changes} times from one check to the next, and a fit needs "
            f"{FEWEST_CHANGES}. Keep checking, or add similar units' checks, with {option('by')}."
        )
    _refuse_log_of_changes(pairs, changes)
    direct = _allowed(allowed, classes, pairs)
    obstacle = _against_daily(snapshots, direct, prior, model)
    if model == "daily" and obstacle:
        raise InputError(f"Daily rates cannot be fitted: {obstacle}.")

    centre = math.log(changes / (pairs.length.sum() * (len(classes) - 1)))
    deviation = PRIOR if prior else NO_PRIOR
    found = {"steady": posterior(pairs, direct, _crude(pairs, direct), centre, deviation)}
    if model != "steady" and not obstacle:
        start = np.tile(found["steady"].log_rates, (BLOCKS, 1))
        found["daily"] = posterior(pairs, direct, start, centre, deviation)
    chosen = max(found, key=lambda name: found[name].log_evidence) if model == "auto" else model
    best = found[chosen]

    notes = list(snapshots.notes)
    if model == "auto" and obstacle and snapshots.origin:
        notes.append(f"Daily rates were not tried: {obstacle}.")
    if blank := np.count_nonzero(codes < 0):
        notes.append(f"{blank:,} blank checks are left out.")
    chain = Chain(best.log_rates, direct)
    staying, _ = chain.chances(pairs._replace(second=pairs.first))
    filled = codes >= 0
    firsts = codes[filled][np.diff(snapshots.units[filled], prepend=-1) > 0]
    return Fit(
        model=chosen,
        labels=classes,
        rates=chain.rates,
        covariance=best.covariance,
        log_likelihood=best.log_likelihood,
        log_evidence={name: each.log_evidence for name, each in found.items()} if prior else {},
        checks=int(filled.sum()),
        units=len(firsts),
        first_shares=np.bincount(firsts, minlength=len(classes)) / len(firsts),
        pairs={"gap": pairs.length, "changed": pairs.first != pairs.second, "chance": 1 - staying},
        per=snapshots.per,
        unit=snapshots.unit or ("s" if chosen == "daily" else None),
        origin=snapshots.origin,
        cautions=_cautions(snapshots, filled, repeated),
        notes=notes,
    )


def _pairs(snapshots: Snapshots, codes: Ints) -> tuple[Pairs, int]:
    """Return each unit's consecutive checks, and how many at one instant disagree."""
    filled = codes >= 0
    times, labels = snapshots.times[filled], codes[filled]
    wall = times if snapshots.origin is None else WallClock(snapshots.origin).wall(times)
    lengths, one_unit = np.diff(times), np.diff(snapshots.units[filled]) == 0
    kept = one_unit & (lengths > 0)
    clashes = int(np.count_nonzero(one_unit & ~kept & (np.diff(labels) != 0)))
    if clashes > max(2, len(lengths) / 10):
        raise InputError(
            f"{clashes:,} checks disagree with another at the same time. If they are of several "
            f"units, name the column that tells them apart in {option('by')}."
        )
    return Pairs(wall[:-1][kept], lengths[kept], labels[:-1][kept], labels[1:][kept]), clashes


def _refuse_log_of_changes(pairs: Pairs, changes: int) -> None:
    """Checks at uneven times, however far apart, repeat labels as often as shuffled ones do."""
    counts, total = np.bincount(pairs.first), len(pairs.first)
    by_chance = counts @ counts / total
    uneven = pairs.length.std() > pairs.length.mean() / 4
    if uneven and by_chance >= 10 and total - changes < by_chance / 10:
        raise InputError(
            f"The label changes {changes:,} times in {total:,}, so these rows look like a log of "
            "changes, not checks. Replay it or plan on it as it is, with sim.read_stream."
        )


def _allowed(given: Iterable[tuple[Any, Any]] | None, classes: list[Any], pairs: Pairs) -> Mask:
    size = len(classes)
    if given is None:
        return ~np.eye(size, dtype=bool)
    direct = np.zeros((size, size), bool)
    for change in given:
        if isinstance(change, str) or np.shape(change) != (2,):
            raise InputError(f"An allowed change is a pair (from, to), not {change!r}.")
        places = places_among(list(classes), list(change))
        if max(places) >= size:
            raise unknown("label", change[places.index(max(places))], classes)
        direct[tuple(places)] = places[0] != places[1]
    reached = np.linalg.matrix_power(direct | np.eye(size, dtype=bool), size)
    if not (possible := reached[pairs.first, pairs.second]).all():
        first, second = (classes[each[possible.argmin()]] for each in (pairs.first, pairs.second))
        raise InputError(
            f"The checks go from {first!r} to {second!r}, which the allowed changes rule out. "
            "Allow it, or correct those checks."
        )
    return direct


def _against_daily(snapshots: Snapshots, direct: Mask, prior: bool, model: str) -> str | None:
    if snapshots.dates_only or (snapshots.origin is None and model == "auto"):
        return "the checks do not vary in time of day"
    if not prior:
        return "they need the prior"
    if direct.sum() > MOST_DAILY_RATES:
        return f"there are {direct.sum()} kinds of change, and the limit is {MOST_DAILY_RATES}"
    return None


def _crude(pairs: Pairs, direct: Mask) -> Floats:
    """Return the log rates if no change were hidden, for a start."""
    size = len(direct)
    seen = np.bincount(pairs.first * size + pairs.second, minlength=size**2).reshape(size, size)
    held = np.bincount(pairs.first, pairs.length, size) + pairs.length.mean()
    unequal = np.linspace(0.4, 0.6, size)[:, None]  # equal rates can lack a basis of eigenvectors
    logs: Floats = np.log((seen + unequal) / held[:, None])[direct][None]
    return logs


def _cautions(snapshots: Snapshots, filled: Mask, clashes: int) -> list[str]:
    cautions = []
    if clashes:
        cautions.append(f"{clashes:,} checks disagree with another at the same time.")
    if snapshots.origin is not None and not snapshots.dates_only:
        wall = WallClock(snapshots.origin).wall(snapshots.times[filled])
        hours = np.sort(wall % DAY) / HOUR
        unseen = np.diff(hours, append=hours[0] + 24)
        if unseen.max() >= 6:
            begin = hours[unseen.argmax()]
            cautions.append(
                f"No check was made from {math.ceil(begin) % 24:02}:00 to "
                f"{int(begin + unseen.max()) % 24:02}:00, so the rates of those hours are a guess."
            )
    return cautions
