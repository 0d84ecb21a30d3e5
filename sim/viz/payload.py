"""What a report's scripts are given: every segment of a timeline, and charts in Plotly's terms."""

from __future__ import annotations

import base64
import html
import math
import textwrap
import zlib
from collections.abc import Iterable, Iterator
from datetime import UTC
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.errors import InputError
from sim.viz import style
from sim.viz.chart import MAX_WRITTEN_CELLS, Chart, Scale, Series, log_ticks
from sim.viz.downsample import overlap
from sim.viz.instances import Feature
from sim.viz.knowledge import describe
from sim.viz.lanes import MAX_BARS, MAX_MARKS, QUERIES, QUEUE, activities, outcomes
from sim.viz.layout import GAP, SCALED, stack
from sim.viz.palette import Palette, as_keys, ink_on
from sim.viz.pooled import Pooled
from sim.viz.time_axis import scale_of, with_unit
from sim.viz.timeline_data import Arm, Arms

MAX_RECORDS = 8_000_000
"""Past this many segments, queries and deployments, a page is more than a browser will open."""
MAX_POOLED = 200_000
"""A fleet's running totals are exact at so many times, and straight between them."""

_COLOURS = "WRONG", "PARTLY_WRONG", "INK", "FAINT", "MUTED", "TRACK"
_DASHES = {"-": "solid", "--": "dash", "-.": "dashdot", ":": "dot", "": "solid"}


class Numbering(dict[Any, int]):
    """Gives each distinct value a number, with 0 for ``None``."""

    def __init__(self) -> None:
        super().__init__({None: 0})

    def __missing__(self, value: Any) -> int:
        self[value] = len(self)
        return self[value]

    def pack(self, values: Iterable[Any]) -> dict[str, str]:
        return _pack(np.fromiter(map(self.__getitem__, values), np.int32), "<i4")


def timeline_data(arms: Arms) -> dict[str, Any]:
    size = sum(arm.run.query_count for arm in arms)
    if size <= MAX_RECORDS:  # only then are the tables worth putting together
        tapes = [row.run.recording for row in arms.rows]
        size += sum(len(tape.pieces["start"]) + len(tape.deployments["time"]) for tape in tapes)
    if size > MAX_RECORDS:
        raise InputError(
            f"A report holds up to {MAX_RECORDS:,} segments, queries and deployments, and this has "
            f"{size:,} or more. Use a shorter horizon, or plot(window=...) for a part of it."
        )
    labels, notes = Numbering(), Numbering()
    everyone = list(dict.fromkeys([*arms, *arms.rows]))
    packed = [_arm(arm, None if arms.measured else labels, notes) for arm in everyone]
    palette, clock = Palette(labels), arms.clock
    unit, length = scale_of(clock.horizon, clock.unit)
    origin = clock.origin
    return {
        "arms": packed[: len(arms)],
        "streams": packed[len(arms) :],
        "lanes": [
            {"kind": lane.kind, "name": lane.name, "top": lane.top, "bottom": lane.bottom}
            | {
                "arm": everyone.index(lane.arm),
                "feature": lane.feature and _feature(lane.feature, lane.arm.run.horizon),
            }
            for lane in stack(arms)
        ],
        "longestQueue": arms.longest_queue(),
        "measured": arms.measured,
        "zeroOne": arms.zero_one,
        "errorName": arms.error_name(),
        "scoredFrom": arms.scored_from,
        "horizon": clock.horizon,
        "unit": clock.unit,
        "unitLength": length,
        "unitName": unit,
        "timeName": with_unit("date and time", str(origin.tzinfo or ""))
        if origin
        else with_unit("time", unit),
        "origin": origin and origin.replace(tzinfo=UTC).timestamp(),
        "clockChanges": clock.changes(),
        "layout": {"GAP": GAP, "SCALED": SCALED, "MAX_MARKS": MAX_MARKS, "MAX_BARS": MAX_BARS},
        "colours": {name: getattr(style, name) for name in _COLOURS}
        | {"QUEUE": QUEUE, "queries": [look["color"] for look in QUERIES.values()]},
        **_names(labels, palette),
        "notes": ["", *list(notes)[1:]],
    }


def _names(labels: Numbering, palette: Palette) -> dict[str, Any]:
    return {
        "labels": ["none", *(style.brief(label, 80) for label in list(labels)[1:])],
        "bands": [palette.band(label) for label in labels],
        "palette": list(zip(palette.names, palette.colours, strict=True)),
        "inks": list(map(ink_on, palette.colours)),
    }


def _feature(feature: Feature, end: float) -> dict[str, Any]:
    both: dict[str, Any] = {"name": feature.name, "edges": _pack(np.append(feature.starts, end))}
    if feature.palette is None:
        return both | {"values": _pack(feature.values), "limits": feature.limits}
    kinds = Numbering()
    both |= {"values": kinds.pack(feature.values)}
    return both | _names(kinds, feature.palette) | {"key": feature.key}


def _arm(arm: Arm, labels: Numbering | None, notes: Numbering) -> dict[str, Any]:
    dash = _DASHES[style.series(arm.number)["linestyle"]]
    about: dict[str, Any] = {"name": arm.name, "colour": arm.colour, "dash": dash}
    about |= {"bound": arm.run.bound, "remark": arm.remark()}
    if arm.run.labelling:
        steps, lengths = arm.queue
        about["queue"] = {"edges": _pack(np.append(steps, np.inf)), "values": _pack(lengths, "<i4")}
    if isinstance(arm.whole, Pooled):
        return about | _pooled(arm.whole, arm.scored_from)
    return about | _recording(arm, labels, notes)


def _pooled(whole: Pooled, scored_from: float) -> dict[str, Any]:
    kept = whole.edges[:: math.ceil(len(whole.edges) / MAX_POOLED)]
    edges = np.union1d(kept, [scored_from, whole.edges[-1]])
    return {
        "edges": _pack(edges),
        "loss": _pack(np.diff(whole.cumulative_error(edges)) / np.diff(edges)),
        "streamsScored": _pack(np.diff(whole.cumulative_scored_time(edges)) / np.diff(edges)),
        "queries": _pack(whole.queries),
    }


def _recording(arm: Arm, labels: Numbering | None, notes: Numbering) -> dict[str, Any]:
    def values(column: Any) -> dict[str, str]:
        return _pack(column) if labels is None else labels.pack(as_keys(column))

    recording, pieces = arm.run.recording, arm.pieces
    queries, deployments = recording.queries, recording.deployments
    written = (None if note is None else "; ".join(describe(note)) for note in deployments["note"])
    return {
        "edges": _pack(np.append(pieces["start"], arm.run.horizon)),
        "truth": values(pieces["truth"]),
        "prediction": values(pieces["prediction"]),
        "loss": _pack(pieces["loss"]),
        "atoms": _pack(recording.atoms),
        "queries": _pack(queries["time"]),
        "outcomes": _pack(outcomes(queries["y"], queries["loss"]), "<i4"),
        "deployments": _pack(deployments["time"]),
        "notes": notes.pack(written),
        "activities": [
            {"lane": lane, "name": name, "colour": colour, "heights": heights}
            | {"edges": _pack(np.append(steps, np.inf)), "busy": _pack(depth > 0, "<i4")}
            for lane, name, colour, heights, starts, ends in activities(arm)
            for steps, depth in [overlap(starts, ends)]
        ],
    }


def _pack(values: ArrayLike, kind: str = "<f8") -> dict[str, str]:
    squeezed = zlib.compress(np.asarray(values).astype(kind).tobytes(), 1)
    return {"packed": base64.b64encode(squeezed).decode(), "kind": kind}


def plotly_figure(chart: Chart) -> dict[str, Any]:
    across, up = (chart.y, chart.x) if chart.sideways else (chart.x, chart.y)
    traces = [trace for series in chart.series for trace in _traces(series, chart.sideways)]
    if heat := chart.heat:
        small = max(heat.values.shape) <= MAX_WRITTEN_CELLS
        traces.append(
            {"type": "heatmap", "z": _listed(heat.values), "colorscale": "Cividis"}
            | dict(zip(("zmin", "zmax"), _listed(heat.limits), strict=True))
            | {"colorbar": {"title": {"text": _text(heat.label), "side": "right"}}}
            | {"texttemplate": "%{z:.3~r}" * small, "hovertemplate": "%{z:.4~r}<extra></extra>"}
        )
    at, along = "xy" if chart.sideways else "yx"
    shapes = [
        {"type": "line", f"{along}ref": "paper", f"{along}0": 0, f"{along}1": 1}
        | {f"{at}0": level.y, f"{at}1": level.y, "name": _text(level.name), "showlegend": True}
        | {"line": {"color": level.colour, "dash": _DASHES[level.dashes], "width": 1.5}}
        for level in chart.levels
        if np.isfinite(level.y)
    ]
    xs, ys = ([v for trace in traces for v in trace.get(side, ()) if v] for side in "xy")
    layout = {"xaxis": _axis(across, xs), "yaxis": _axis(up, ys), "shapes": shapes}
    if chart.sideways:
        layout["yaxis"] = _axis(up, ys) | {"range": [len(up.names) - 0.5, -0.5]}
    return {"data": traces, "layout": layout | {"height": round(95 * chart.height)}}


def _traces(series: Series, sideways: bool) -> Iterator[dict[str, Any]]:
    look, x, y = series.look, np.asarray(series.x), np.asarray(series.y)
    colour, name = look["color"], _text(series.name)
    parts = ["lines"] * bool(look["linestyle"]) + ["markers"] * ("marker" in look)
    trace = {"x": _listed(y if sideways else x), "y": _listed(x if sideways else y)}
    trace |= {"name": name, "legendgroup": name, "showlegend": bool(name), "mode": "+".join(parts)}
    trace["line"] = {"color": colour, "dash": _DASHES[look["linestyle"]]}
    trace["marker"] = {"symbol": "star", "size": 16} if series.kind == "choice" else {"size": 7}
    if series.interval is not None:
        low, high = map(np.asarray, series.interval)
        if series.kind == "points":
            bars = {"array": _listed(high - y), "arrayminus": _listed(y - low), "color": colour}
            trace["error_x" if sideways else "error_y"] = bars
        else:
            band = {"x": _listed([*x, *x[::-1]]), "y": _listed([*low, *high[::-1]]), "mode": "none"}
            band |= {"fill": "toself", "fillcolor": colour, "opacity": 0.2, "hoverinfo": "skip"}
            yield band | {"legendgroup": name, "showlegend": False}
    yield trace


def _axis(scale: Scale, values: list[float]) -> dict[str, Any]:
    axis = {
        "title": {"text": _text(scale.label), "font": {"size": 13}},
        "automargin": True,
        "zeroline": False,
    }
    if scale.names:
        names = ["<br>".join(map(_text, textwrap.wrap(name, 16))) for name in scale.names]
        return axis | {"tickvals": list(range(len(names))), "ticktext": names, "showgrid": False}
    if scale.log and values:  # by default the ticks between 10 and 100 read 2 and 5
        ends = min(values) / 1.1, max(values) * 1.1
        ticks = log_ticks(*ends).tick_values(*ends)
        return axis | {"type": "log", "tickformat": ",~r", "tickvals": _listed(ticks)}
    return axis | {"rangemode": "tozero"}


def _listed(values: ArrayLike) -> Any:
    """JSON has no NaN."""
    numbers = np.asarray(values, float)
    return np.where(np.isfinite(numbers), numbers, np.array(None)).tolist()


def _text(text: str) -> str:
    """Plotly reads tags in any text that it is given."""
    return html.escape(text, quote=False)
