"""What the figures of studies show."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Floats
from sim.errors import InputError
from sim.results.statistics import Estimate
from sim.results.study import PairedStudy, Study
from sim.results.study_text import lacks_interval, study_headline
from sim.viz import style
from sim.viz.chart import Chart, Level, Scale, Series
from sim.viz.time_axis import scale_of, with_unit
from sim.viz.timeline_data import own_first

BANDS = "Bands are 95% intervals of the mean."
BARS = "Bars are 95% intervals of the mean."
NO_BAND = "Where too few runs differ to support an interval, none is drawn."


def note_on(marks: str, estimates: Iterable[Estimate]) -> str:
    """Return the note on a chart's bands or bars, which explains any that are missing."""
    return f"{marks} {NO_BAND}" if any(map(lacks_interval, estimates)) else marks


def named(result: Study | PairedStudy) -> Mapping[str, Study]:
    """Return the studies by the short names that figures give them."""
    studies = {result.learner: result} if isinstance(result, Study) else result
    return dict(zip(style.briefs(studies), studies.values(), strict=True))


def headline(result: Study | PairedStudy) -> str:
    if isinstance(result, Study) and not np.isnan(result.error_rate):
        return study_headline(result)
    return own_first({name: (s.error_rate, s.loss) for name, s in named(result).items()})


def rate_scale(study: Study) -> tuple[str, float]:
    """Return the name of a study's error rate, and what to multiply it by for display."""
    if study.loss == "zero-one":
        return "share of time wrong (%)", 100.0
    return f"mean {study.loss} loss", 1.0


def possible(rates: ArrayLike, study: Study) -> Floats:
    """The interval of a few runs can reach past 100%, which no share of time does."""
    capped: Floats = np.minimum(rates, 1.0 if study.loss == "zero-one" else np.inf)
    return capped


def error_scale(study: Study, largest: float) -> tuple[str, float]:
    """Return the same for its error integral."""
    if study.loss == "zero-one":
        unit, length = scale_of(largest, study.unit)
        return with_unit("time wrong", unit), 1 / length
    return with_unit(f"{study.loss} loss \N{MULTIPLICATION SIGN} time", study.unit), 1.0


def wide(values: Sequence[float] | Floats) -> bool:
    """Whether values need a logarithmic scale."""
    return bool(0 < 15 * np.min(values) < np.max(values))


def mean_curve(result: Study | PairedStudy) -> Chart:
    studies = named(result)
    curves = [study.curve for study in studies.values() if study.curve is not None]
    if len(curves) < len(studies):
        raise InputError("A sweep's or plan's study has no curve. Use scenario.replicate.")
    first = next(iter(studies.values()))
    unit, length = scale_of(max(curve["time"][-1] for curve in curves), first.unit)
    label, factor = error_scale(first, max(curve["mean"][-1] for curve in curves))
    scales = Scale(with_unit("time", unit)), Scale(f"total {label}")
    chart = Chart(
        headline(result),
        *scales,
        note=note_on(BANDS, (s.estimate("error") for s in studies.values())),
    )
    for number, (name, curve) in enumerate(zip(studies, curves, strict=True)):
        mean, low, high = (factor * curve[column] for column in ("mean", "low", "high"))
        low, high = np.fmin(low, mean), np.fmax(high, mean)  # a gap would garble a report's band
        chart.series.append(Series(name, curve["time"] / length, mean, (low, high), number))
    bounds = {
        s.bound: (n, name) for n, (name, s) in enumerate(studies.items()) if s.bound is not None
    }
    for bound, (number, name) in bounds.items():
        whose = f"bound for {name}", factor * bound, style.series(number)["color"]
        chart.levels.append(Level(*whose) if len(bounds) > 1 else Level("bound", factor * bound))
    return chart


def spread(result: Study | PairedStudy) -> Chart:
    studies = named(result)
    label, factor = rate_scale(next(iter(studies.values())))
    chart = Chart("How single runs vary", Scale(label), Scale("runs at or below this (%)"))
    for number, (name, study) in enumerate(studies.items()):
        rates = np.sort(study.error_rates[np.isfinite(study.error_rates)])
        ranks = np.unique(np.linspace(0, len(rates), 501).round().astype(int))
        shares = (100 * ranks / max(len(rates), 1)).repeat(2)[1:-1]
        chart.series.append(
            Series(name, factor * rates[ranks[1:] - 1].repeat(2), shares, None, number)
        )
    return chart


def differences(paired: PairedStudy, reference: str | None = None) -> Chart:
    reference = next(iter(paired)) if reference is None else reference
    others = [name for name in paired if name != reference]
    if reference not in paired or not others:
        raise InputError(f"Differences need the arm {reference!r} and another; got {list(paired)}.")
    found = np.array([paired.difference(name, reference) for name in others])
    label, factor = error_scale(paired[reference], np.abs(found[:, 0]).max())
    mean, low, high = factor * found.T
    short = dict(zip(paired, style.briefs(paired, 32), strict=True))
    return Chart(
        f"Compared with {short[reference]}, on the same random numbers",
        Scale("", names=[short[name] for name in others]),
        Scale(f"extra {label}"),
        [Series("", np.arange(len(others)), mean, (low, high), kind="points")],
        [Level("no difference", 0.0)],
        note=note_on(BARS, (Estimate(*row) for row in found)),
    )


def against_bound(groups: Mapping[str, Sequence[Study]]) -> Chart:
    bounded = {name: [s for s in group if s.bound is not None] for name, group in groups.items()}
    studies = [study for group in bounded.values() for study in group]
    if not studies:
        raise InputError("None of these studies has a bound. Give the Scenario one: bound=...")
    values = np.array([(study.bound, study.mean) for study in studies], float)
    label, factor = error_scale(studies[0], values.max())
    log = wide(values[:, 0]) and values.min() > 0
    over = sum(study.interval[0] > (study.bound or 0) for study in studies)
    title = f"{over} of {len(studies)} means are clearly above their bounds"
    scales = Scale(f"bound on the mean {label}", log), Scale(f"measured mean {label}", log)
    chart = Chart(title if over else "No mean is clearly above its bound", *scales, note=BARS)
    for number, (name, group) in enumerate(bounded.items()):
        if group:
            rows = np.array([(study.bound, *study.estimate("error")) for study in group], float)
            bound, mean, low, high = factor * rows.T
            chart.series.append(Series(name, bound, mean, (low, high), number, "points"))
    ends = factor * np.array([values[:, 0].min() * log, values[:, 0].max()])
    chart.series.append(Series("equal to the bound", ends, ends, kind="guide"))
    return chart


def baseline_levels(values: Mapping[str, float]) -> list[Level]:
    return [
        Level(f"no labels: {name}", value, dashes=style.DASHES[1 + number % 3])
        for number, (name, value) in enumerate(
            zip(style.briefs(values), values.values(), strict=True)
        )
    ]
