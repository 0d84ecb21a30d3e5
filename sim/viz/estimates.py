"""What the figures and report tables of audits and fits show."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from sim.results.audit import Audit
from sim.results.fit import Fit
from sim.viz import style
from sim.viz.chart import Chart, Heat, Scale, Series
from sim.viz.tables import Table, between, cell, numbers, shares, table
from sim.viz.time_axis import scale_of, with_unit

Estimated: TypeAlias = Audit | Fit
MAX_CURVES = 6
MAX_BARS = 30
BARS = "Bars are 95% intervals."


def charts(result: Estimated) -> list[Chart]:
    if isinstance(result, Fit):
        return [_daily_rates(result) if result.model == "daily" else _steady_rates(result)]
    first = _running(result) if result.running else _intervals(result)
    return [first, _confusion(result)]


def tables(result: Estimated) -> Iterator[Table]:
    if isinstance(result, Fit):
        by_change = np.arange(len(result.columns["rate"])).reshape(len(result.rates), -1).T.ravel()
        rates = {name: values[by_change] for name, values in result.columns.items()}
        yield table(
            "How often each change happens",
            {"change": [f"{a} to {b}" for a, b in zip(rates["from"], rates["to"], strict=True)]},
            {"from the hour": [f"{hour:02}:00" for hour in rates.get("hour", [])]},
            numbers(f"rate {result.per[0]}", rates["rate"]),
            between(numbers("", rates["low"]), numbers("", rates["high"])),
        )
        return
    classes, cells = result.classes, result.cells
    yield table(
        "By true label",
        {"truth": list(map(cell, classes["label"]))},
        numbers("checks", classes["checks"]),
        shares("share of time", classes["share"]),
        shares("model right", classes["recall"]),
        between(shares("", classes["low"]), shares("", classes["high"])),
    )
    seen = {name: values[cells["checks"] > 0] for name, values in cells.items()}
    yield table(
        "By truth and prediction",
        {name: list(map(cell, seen[name])) for name in ("truth", "prediction")},
        numbers("checks", seen["checks"]),
        shares("share of time", seen["share"]),
        between(shares("", seen["low"]), shares("", seen["high"])),
    )


def _intervals(audit: Audit) -> Chart:
    """The share of time wrong, overall and within each true label."""
    classes = audit.classes
    rows = np.flatnonzero(classes["checks"])
    names = [
        "overall",
        *(f"while {name}" for name in style.briefs(classes["label"][rows].tolist())),
    ]
    ends = audit.interval or (np.nan, np.nan)
    wrong, low, high = (
        100 * np.append(overall, 1 - classes[name][rows])
        for overall, name in zip((audit.error_rate, *ends), ("recall", "high", "low"), strict=True)
    )
    series = Series("", np.arange(len(names)), wrong, (low, high), kind="points")
    scales = Scale("truth", names=names), Scale("share of time wrong (%)")
    return Chart(audit.headline, *scales, [series], note=BARS)


def _running(audit: Audit) -> Chart:
    history = audit.history
    rows = np.unique(np.linspace(0, len(history["time"]) - 1, 2000).astype(int))
    unit, length = scale_of(audit.scored_time, audit.unit)
    share, low, high = (100 * history[name][rows] for name in ("error_rate", "low", "high"))
    return Chart(
        audit.headline,
        Scale(with_unit("time audited", unit)),
        Scale("share of time wrong so far (%)"),
        [Series("", history["time"][rows] / length, share, (low, high))],
        note="With 95% confidence, the band holds at all times at once.",
    )


def _confusion(audit: Audit) -> Chart:
    names = style.briefs(audit.classes["label"].tolist(), 16)
    shares = 100 * audit.cells["share"].reshape(len(names), -1)
    heat = Heat("share of time (%)", shares, (0, np.nanmax(shares)))
    scales = Scale("prediction", names=names), Scale("truth", names=names)
    return Chart("Time by truth and prediction", *scales, heat=heat)


def _busiest(fit: Fit, most: int) -> tuple[list[int], list[str], str]:
    """Return the places and names of the commonest kinds of change, and a note on the rest."""
    sources, targets = fit.rates[0].nonzero()
    flow = fit.rates.mean(axis=0)[sources, targets] * (fit.shares[sources] + 1e-9)
    places = sorted(np.argsort(-flow, kind="stable")[:most].tolist())
    labels = style.briefs(fit.labels, 16)
    names = [f"{labels[sources[at]]} to {labels[targets[at]]}" for at in places]
    return places, names, f" The {most} commonest of {len(flow)} changes." * (len(flow) > most)


def _steady_rates(fit: Fit) -> Chart:
    places, names, rest = _busiest(fit, MAX_BARS)
    rate, low, high = (fit.columns[name][places] for name in ("rate", "low", "high"))
    ends = np.maximum(low, np.median(rate) / 1e4), np.minimum(high, np.median(rate) * 1e4)
    series = Series(
        "", np.arange(len(names)), rate.clip(*np.sort(ends, axis=0)), ends, kind="points"
    )
    scales = Scale("change", names=names), Scale(f"rate {fit.per[0]}", log=True)
    return Chart(fit.headline, *scales, [series], note=BARS + rest)


def _daily_rates(fit: Fit) -> Chart:
    places, names, rest = _busiest(fit, MAX_CURVES)
    blocks = len(fit.rates)
    hours = np.linspace(0, 24, blocks + 1).repeat(2)[1:-1]
    rate, low, high = (
        fit.columns[name].reshape(blocks, -1).repeat(2, axis=0) for name in ("rate", "low", "high")
    )
    series = [
        Series(name, hours, rate[:, at], (low[:, at], high[:, at]), number)
        for number, (at, name) in enumerate(zip(places, names, strict=True))
    ]
    scales = Scale("hour of the day"), Scale(f"rate {fit.per[0]}", log=True)
    return Chart(fit.headline, *scales, series, note="Bands are 95% intervals." + rest)
