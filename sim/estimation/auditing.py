"""For how long was a live model wrong, by a few spot checks?"""

import math
from typing import Any, NamedTuple

import numpy as np

from sim.arrays import Floats, Ints, Mask
from sim.calls import remembered
from sim.errors import InputError, name_of
from sim.estimation import intervals
from sim.estimation.classes import classes_of, numbered_classes, places_among
from sim.estimation.confusion import confusion
from sim.estimation.sampling import RANDOM, UNEVEN, Sample, is_uneven, refuse_follow_ups, sample_of
from sim.estimation.sheets import seconds_between
from sim.results.audit import Audit
from sim.results.buffer import Columns
from sim.streams.logs import Log
from sim.streams.logs.names import option
from sim.streams.snapshots import Snapshots, whole_days
from sim.streams.stream import Stream
from sim.units import Duration, share
from sim.wall_clock import moment_after

MOST_CLASSES = 50
TELLING = 10
"""This many coincidences are no chance."""


@remembered
def audit(
    snapshots: Snapshots,
    predictions: Stream | None = None,
    *,
    design: str | None = None,
    every: Duration | None = None,
    running: bool = False,
    updates_model: bool | None = None,
    precision: float | str | None = None,
) -> Audit:
    """Estimate the share of time that a live model was wrong, with a 95% interval.

    Parameters
    ----------
    snapshots
        The checks, from `sim.read_snapshots`. Their labels are taken to be right.
    predictions
        The model's log, from `sim.read_stream`, with its predictions as the labels. Without
        one, the snapshots must hold a prediction each.
    design
        How the times were chosen: "stratified", "poisson" or "uniform", or "periodic" or
        "hand-picked", which get no interval. A sheet from ``sim schedule`` says so itself.
    every
        The planned mean gap, which ``running`` needs. A sheet says this too.
    running
        Give a wider bound that stays valid however often it is read.
    updates_model
        Whether the model learns from these checks, which only Poisson times allow. By default
        it is taken not to, unless the predictions show that it does.
    precision
        Count the checks that ± this much needs, as in "2%". By default, half of what is reached.

    >>> import numpy as np
    >>> from sim import Snapshots
    >>> rng = np.random.default_rng(1)
    >>> times = np.arange(100) + rng.random(100)
    >>> checks = Snapshots(times, labels=times < 20, predictions=[False] * 100)
    >>> result = audit(checks, design="stratified")
    >>> result.error_rate, np.round(result.interval, 3).tolist()
    (0.2, [0.17, 0.233])
    """
    codes, classes = classes_of(snapshots)
    sample = sample_of(snapshots, design, every)
    truth, said = codes[sample.rows], _predictions(snapshots, sample, predictions, classes)
    predicted = said.at
    if _is_updated(sample, truth, said, snapshots) if updates_model is None else updates_model:
        _refuse_stale(sample.design, stated=bool(updates_model))
        predicted = said.before
    known = (truth >= 0) & (predicted >= 0)
    if not known.any():
        raise InputError(
            "No check has both a label and a prediction. See that the predictions are filled in, "
            "or that their log covers the same dates."
        )
    mistaken = known & (truth != predicted)
    count, blank = int(known.sum()), int((~known).sum()) + sample.deleted
    warnings = _warnings(sample, snapshots, known, said)
    warnings += _unshared_classes(classes, truth[known], predicted[known])
    spread = sample.design == "stratified" and sample.one_to_a_slot
    if sample.design in RANDOM and not spread:
        refuse_follow_ups(sample, mistaken)
    worth = intervals.effective_checks(mistaken[known]) / count if spread else 1.0

    interval = _interval(int(mistaken.sum()), blank, count + blank, worth)
    history = _history(sample, mistaken, known, running)
    if running:
        interval = float(history["low"][-1]), float(history["high"][-1])
    cells, recall = confusion(classes, truth[known], predicted[known], said.time)
    if sample.design not in RANDOM:
        for table in cells, recall:
            table["low"][:] = table["high"][:] = math.nan
    wanted = _wanted(precision, _interval(int(mistaken.sum()), 0, count, worth))
    notes = [*snapshots.notes, *sample.notes]
    if unpredicted := np.count_nonzero((truth >= 0) & ~known):
        notes.append(f"{unpredicted:,} checks have no prediction, and count as blank.")
    if sample.design in RANDOM and (running or blank):
        notes.append("The intervals by class are for one reading, and leave out blank checks.")
    if updates_model is None and sample.design in ("stratified", "uniform"):
        notes.append(
            "This holds only if the model does not learn from these checks. If it does, use "
            "Poisson times."
        )
    return Audit(
        design=sample.design,
        checks=count,
        mistaken=int(mistaken.sum()),
        blank=blank,
        effective_checks=worth * count,
        interval=interval if sample.design in RANDOM else None,
        binomial_interval=_interval(int(mistaken.sum()), 0, count, 1.0),
        running=running,
        scored_time=float(sample.open_time(sample.end)),
        span=float(sample.end - sample.begin),
        hours=sample.hours.text if sample.hours else None,
        precision=wanted,
        checks_needed=intervals.checks_needed((mistaken.sum() + 1) / (count + 2), wanted, worth),
        cells=cells,
        classes=recall,
        history=history,
        unit=snapshots.unit,
        origin=sample.origin and moment_after(sample.origin, round(sample.begin)),
        warnings=warnings,
        notes=notes,
    )


class _Said(NamedTuple):
    """The predicted class at each check and just before it, or -1 for none."""

    at: Ints
    before: Ints
    time: Floats | None = None
    """In each predicted class, by the log."""
    changes: int = 0
    """Of the log's prediction, within the span."""


def _predictions(
    snapshots: Snapshots, sample: Sample, log: Stream | None, classes: list[Any]
) -> _Said:
    if log is None:
        if snapshots.predictions is None:
            raise InputError(
                f"Give the model's log in {option('predictions')}, or name the column that holds "
                f"its prediction at each check in {option('prediction')}."
            )
        values = snapshots.predictions[sample.rows]
    elif not isinstance(log, Stream):
        raise InputError(f"predictions must be a stream from sim.read_stream; got {name_of(log)}.")
    else:
        edges = np.append(log.starts, log.horizon) + _log_start(sample, log)
        first = max(int(edges.searchsorted(min(sample.begin, sample.times[0]))) - 1, 0)
        stop = int(edges.searchsorted(max(sample.end, sample.times[-1]), "right"))
        edges, values = edges[first : stop + 1], log.y[first:stop]
        _refuse_bare_dates(snapshots, sample, edges[1:-1][values[1:] != values[:-1]])
    codes, names = numbered_classes(values)
    seen = len(classes)
    places = places_among(classes, names)
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"The labels and predictions have {len(classes):,} classes, and the limit is "
            f"{MOST_CLASSES}. If the predictions are scores, log the predicted class instead."
        )
    scores = [name for name in classes[seen:] if isinstance(name, float)]
    if scores and not any(isinstance(name, float) for name in classes[:seen]):
        raise InputError(
            f"The predictions have scores ({_some(scores)}), and the labels have none. Give the "
            "predicted class instead, or cut a log's scores with at_least."
        )
    if places and min(places) >= seen and np.count_nonzero(~snapshots.blank) >= 5:
        raise InputError(
            f"No prediction ({_some(names)}) is ever one of the labels ({_some(classes[:seen])}). "
            "Write the classes in the same way in both."
        )
    codes = np.array([*places, -1])[codes]
    if log is None:
        return _Said(codes, codes)
    outside = np.append(codes, -1)
    # Two clocks' seconds are subtracted here, so equal times may differ by a rounding.
    at, before = (outside[edges.searchsorted(sample.times + nudge) - 1] for nudge in (1e-7, -1e-7))
    lengths = np.diff(sample.open_time(edges))
    time = np.bincount(codes + 1, lengths, len(classes) + 1)[1:].astype(float)
    changes = int(np.count_nonzero(codes[1:] != codes[:-1]))
    return _Said(at, before, time if time.any() else None, changes)


def _log_start(sample: Sample, log: Stream) -> float:
    if sample.origin is not None and log.origin is not None:
        return seconds_between(sample.origin, log.origin, "the checks", "the predictions")
    if sample.origin is not None or log.origin is not None:
        raise InputError("Of the checks and the predictions, only one has dates. Date both.")
    # A log's clock starts at its first row, whereas checks keep the numbers that are written.
    return float(log.zero) if isinstance(log, Log) else 0.0


def _refuse_bare_dates(snapshots: Snapshots, sample: Sample, changes: Floats) -> None:
    """Such checks would be set beside each midnight's prediction."""
    at_midnight = snapshots.dates_only and f"{snapshots.origin:%H:%M:%S}" == "00:00:00"
    if at_midnight and sample.design in RANDOM and not whole_days(changes - sample.times[0]):
        raise InputError(
            "The checks have dates without times, but the predictions change within the day. Add "
            f"each check's time, or its prediction in a column for {option('prediction')}."
        )


def _some(labels: list[Any]) -> str:
    return ", ".join(map(repr, labels[:4])) + ", ..." * (len(labels) > 4)


def _unshared_classes(classes: list[Any], truth: Ints, predicted: Ints) -> list[str]:
    """Refuse two names that seem to be one class, and warn of a label that may be mistyped."""
    unsaid, unseen = ~np.isin(truth, predicted), ~np.isin(predicted, truth)
    if (both := unsaid & unseen).sum() >= max(TELLING, unsaid.sum() / 2):
        label, said = (classes[np.bincount(each[both]).argmax()] for each in (truth, predicted))
        raise InputError(
            f"Where the checks say {label!r} the model says {said!r}, and neither ever uses the "
            "other's word. Write the classes in the same way in both."
        )
    if not unsaid.any() or len(np.unique(predicted)) == 1:
        return []
    names = _some([classes[code] for code in np.unique(truth[unsaid])])
    return [
        f"{unsaid.sum():,} checks count as mistakes for a label that the model gave at no check "
        f"({names}). See that it is not mistyped."
    ]


def _is_updated(sample: Sample, truth: Ints, said: _Said, snapshots: Snapshots) -> bool:
    """Whether the model repeats each check's label, or changes its mind at the checks."""
    filled = truth >= 0
    last, now = truth[filled][:-1], truth[filled][1:]
    if np.count_nonzero(last != now) >= TELLING and (said.before[filled][1:] == last).all():
        return True
    at_checks = int(np.count_nonzero(said.at != said.before))
    return (
        sample.design in RANDOM
        and not snapshots.dates_only
        and (at_checks >= max(1, 0.8 * said.changes) and said.changes >= TELLING // 2)
    )


def _refuse_stale(design: str, *, stated: bool) -> None:
    if design != "poisson":
        cause = (
            "" if stated else "The predictions follow the checks, so the model learns from them. "
        )
        way_out = "" if stated else " If it does not, say updates_model=False (--no-updates-model)."
        raise InputError(
            f"{cause}Checks that update the model must be at Poisson times: {design} ones come "
            "when it is stalest, and overstate its error. Draw separate checks with `sim "
            f"schedule`, or Poisson ones with `sim schedule --design poisson`.{way_out}"
        )


def _interval(mistaken: int, blank: int, total: int, worth: float) -> tuple[float, float]:
    """The low end counts blank checks as right, and the high end as wrong."""
    low, high = intervals.clopper_pearson(
        worth * np.array([mistaken, mistaken + blank]), worth * total
    )
    return float(low[0]), float(high[1])


def _history(sample: Sample, mistaken: Mask, known: Mask, running: bool) -> Columns:
    mistakes, looks = mistaken.cumsum(), sample.looks
    history = {"time": looks, "error_rate": mistakes / np.maximum(known.cumsum(), 1)}
    if not running:
        return history
    if sample.design not in ("stratified", "poisson") or sample.gap is None:
        raise InputError(
            "A running bound needs stratified or Poisson checks, and their planned mean gap in "
            f"{option('every')}."
        )
    low, _ = intervals.running_bound(mistakes)
    _, high = intervals.running_bound(mistakes + (~known).cumsum() + sample.deleted)
    per_gap = sample.gap / looks.clip(1e-9 * sample.gap)
    return history | {"low": (low * per_gap).clip(0, 1), "high": (high * per_gap).clip(0, 1)}


def _wanted(precision: float | str | None, interval: tuple[float, float]) -> float:
    if precision is None:
        return float(f"{(interval[1] - interval[0]) / 4:.1g}")
    if not 1e-5 <= (wanted := share(precision, "The precision")) < 1:
        raise InputError(f"The precision is a share of time, such as 2% or 0.02; got {precision}.")
    return wanted


def _warnings(sample: Sample, snapshots: Snapshots, known: Mask, said: _Said) -> list[str]:
    if sample.design not in RANDOM:
        cause = (
            "can keep step with the stream or the model"
            if sample.design == "periodic"
            else "overstate the error if trouble prompts them, and nothing can repair that"
        )
        return [
            f"There is no interval, and the share may be far off: {sample.design} checks {cause}. "
            "Draw random times with `sim schedule`."
        ]
    warnings = []
    if sample.design == "stratified" and not sample.one_to_a_slot:
        warnings.append(
            "The checks are not one to a slot, so they are counted as independent random ones."
        )
    # Of n times at random, a gap of this share of the span has a chance under n (1 - share)^(n-1).
    count, gaps = len(sample.times), np.diff(sample.open_time(sample.times))
    hole = gaps.max(initial=0) / sample.open_time(sample.end)
    if hole > 0.1 and count * (1 - hole) ** (count - 1) < UNEVEN and not sample.deleted:
        warnings.append(
            f"No check falls in one stretch of {hole:.0%} of the time, so the figures may not hold "
            "for it. Keep a blank row for each check that was missed."
        )
    if sample.origin is not None and not snapshots.dates_only:
        blocks, time = sample.by_time_of_day()
        if is_uneven(blocks[known], time):
            warnings.append(
                "The checks are uneven over the time of day, so the figures may not hold for the "
                "hours that they miss. `sim schedule --hours` plans for working hours."
            )
    if said.time is not None and is_uneven(said.at[known & (said.at >= 0)], said.time):
        warnings.append(
            "The checks fall on some predictions more often than the log does, so their times do "
            "not look random. Checks that trouble prompted overstate the error."
        )
    return warnings
