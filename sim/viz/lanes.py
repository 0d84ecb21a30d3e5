"""The lanes of a timeline, stacked downwards on one axes. A unit of y is a line of text."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from sim.arrays import Array, Floats, is_none
from sim.viz import style
from sim.viz.downsample import Columns, overlap, stretches, thinned
from sim.viz.instances import Feature
from sim.viz.layout import SCALED, Kind, Lane
from sim.viz.palette import Palette, as_keys, ink_on
from sim.viz.time_axis import Window
from sim.viz.timeline_data import Arm

MAX_MARKS, MAX_BARS = 300, 160
"""More queries than there is room to mark are counted in bars."""
UNFOLDING = "unfolding"
"""The id of text that a film reveals along with the data."""

QUERIES: dict[str, dict[str, Any]] = {
    "mistaken query": {"color": style.WRONG, "marker": "x", "mew": 1.5, "zorder": 4},
    "right query": {"color": "#969696", "marker": "|", "mew": 1.2, "ms": 7},
    "empty query": {"color": "#D8D8D8", "marker": "o", "mec": style.MUTED, "mfc": "white"},
    "unscored query": {"color": "#B8AED0", "marker": "s", "ms": 4},
}
QUEUE = "#E9A3C9"
_HATCHED: dict[str, Any] = {"facecolor": "white", "edgecolor": "#AAAAAA", "hatch": "////", "lw": 0}


def outcomes(answers: Array, loss: Floats) -> Array:
    """Return the place in `QUERIES` of each query."""
    kinds = np.where(loss > 0, 0, 1)
    unscored = np.isnan(loss)
    kinds[unscored] = np.where(is_none(answers[unscored]), 2, 3)
    return kinds


class Activity(NamedTuple):
    """Stretches of time that are drawn as bars between two heights of a lane."""

    lane: Kind
    name: str
    colour: str
    heights: tuple[float, float]
    starts: Floats
    ends: Floats


def activities(arm: Arm) -> Iterator[Activity]:
    """Yield whatever held up the run's queries, answers or predictors."""
    record = arm.run.recording
    work, live, jobs, pauses = record.work, record.deployments, record.labelling, record.pauses
    for each in (
        Activity("queries", "paused", "#CFC4E6", (0, 1), pauses["start"], pauses["end"]),
        Activity(
            "queries",
            "waiting for the labeller",
            QUEUE,
            (0, 0.35),
            jobs["asked"],
            jobs["start"],
        ),
        Activity("queries", "being labelled", "#8E2A62", (0, 0.35), jobs["start"], jobs["end"]),
        Activity(
            "learner", "waiting to compute", "#E6B800", (0, 0.6), work["ready"], work["start"]
        ),
        Activity("learner", "computing", "#3D4654", (0, 0.6), work["start"], work["end"]),
        Activity("learner", "on its way", "#8FA8C0", (0.66, 0.86), live["sent"], live["time"]),
    ):
        if (lasting := each.starts < each.ends).any():
            yield each._replace(starts=each.starts[lasting], ends=each.ends[lasting])


class Lanes:
    def __init__(self, ax: Axes, window: Window) -> None:
        self.ax, self.window = ax, window
        self.top = self.bottom = 0.0
        self.names: dict[float, str] = {}
        self.key: style.Key = {}

    def open(self, lane: Lane) -> None:
        """Start a lane. The other methods draw in it."""
        self.top, self.bottom = lane.top, lane.bottom
        if lane.name:
            self.names[self._y(0.5)] = style.literal(lane.name)
        if lane.kind != "heading":
            self.ax.axhspan(self.top, self.bottom, color=style.TRACK, lw=0, zorder=0)

    def columns(self, arm: Arm, starts: Floats | None = None) -> Columns:
        """Cut up the arm's pieces, or other steps, as far as the window and the run both go."""
        start, end = self.window
        starts = arm.pieces["start"] if starts is None else starts
        return Columns(starts, (start, max(start, min(end, arm.run.horizon))))

    def labels(self, columns: Columns, values: Array, palette: Palette) -> None:
        """Colour the time by label. A crowded column is stacked by each label's share of it."""
        labels = columns.sample(values)
        bands, floor = palette.bands(labels), np.zeros(len(labels))
        for band, colour in enumerate(palette.colours):
            share = (bands == band).mean(axis=1)
            self._area(columns.edges, floor, floor + share, facecolor=colour, antialiased=False)
            floor = floor + share
        if columns.exact and self.bottom - self.top > 1:
            self._name_stretches(columns.edges, labels[:, 0], palette)

    def amounts(self, columns: Columns, values: Array, limits: Window, colour: str) -> None:
        """Draw measurements as steps. A crowded column spans its least and greatest."""
        values = values.astype(float, copy=False)
        low, high = (
            0.05 + 0.9 * (columns.extreme(values, pick) - limits[0]) / (limits[1] - limits[0])
            for pick in (np.fmin, np.fmax)
        )
        times, heights = columns.edges.repeat(2)[1:-1], np.column_stack((low, high)).ravel()
        self.ax.add_line(Line2D(times, self._y(heights), color=colour, lw=1.1, ls="-"))

    def cold_start(self, arm: Arm) -> None:
        if arm.run.cold_start > self.window[0]:
            look = _HATCHED | {"hatch": "...."}
            self._area(np.array([0, arm.run.cold_start]), [0], [1], "no predictor yet", **look)

    def scale(self, limits: Window) -> None:
        if self.bottom - self.top >= SCALED:
            digits = 4 + max(0, int(np.log10(np.abs(limits).max() / np.ptp(limits))))
            for height, value in zip((0.1, 0.9), limits, strict=True):
                self.names[self._y(height)] = f"{value:,.{digits}g}"

    def instance(self, arm: Arm, feature: Feature) -> None:
        columns = self.columns(arm, feature.starts)
        if feature.palette is None:
            self.amounts(columns, feature.values, feature.limits, style.MUTED)
            self.scale(feature.limits)
        else:
            self.labels(columns, feature.values, feature.palette)
            self.key |= {name: Patch(color=colour) for name, colour in feature.key}

    def queue(self, arm: Arm, longest: int) -> None:
        steps, lengths = arm.queue
        columns = self.columns(arm, steps)
        heights = columns.extreme(lengths) / longest
        self._area(columns.edges, 0 * heights, heights, "labels in the queue", color=QUEUE, lw=0.4)
        self.scale((0, longest))

    def atoms(self, arm: Arm) -> None:
        times = thinned(np.asarray(arm.run.recording.atoms, float), self.window)
        self._marks("atom (an instant)", times, 0.5, marker="D", ms=4, color=style.INK, mfc="white")

    def queries(self, arm: Arm) -> None:
        self._activities(arm, "queries")
        made = arm.run.recording.queries
        rows = slice(*made["time"].searchsorted(self.window))
        times, found = made["time"][rows], outcomes(made["y"][rows], made["loss"][rows])
        kinds = {name: found == place for place, name in enumerate(QUERIES)}
        if len(times) <= MAX_MARKS:
            for name, chosen in kinds.items():
                self._marks(name, times[chosen], 0.5, **QUERIES[name])
            return
        # With only one or two to a bar, evenly spaced queries would look uneven.
        edges = np.linspace(*self.window, min(MAX_BARS, len(times) // 5) + 1)
        counts = np.array([np.diff(times[chosen].searchsorted(edges)) for chosen in kinds.values()])
        heights = np.where(counts, np.maximum(counts / counts.sum(axis=0).max(), 0.12), 0)
        tops = heights.cumsum(axis=0) / heights.sum(axis=0).max()
        for name, low, high in zip(kinds, [tops[0] * 0, *tops], tops, strict=False):
            self._area(edges, low, high, f"{name[:-1]}ies", facecolor=QUERIES[name]["color"])

    def work(self, arm: Arm) -> None:
        self._activities(arm, "learner")
        times = thinned(arm.run.recording.deployments["time"], self.window)
        size, edge = (3, 0) if len(times) > MAX_BARS else (5, 0.5)
        look = {"marker": "v", "ms": size, "mew": edge, "mec": "white"}
        self._marks("new predictor goes live", times, 0.76, color=style.INK, **look)

    def loss(self, arm: Arm, ceiling: float) -> None:
        """Draw the mean loss of each column, on a pale mark that is never thinner than a pixel."""
        columns, loss = self.columns(arm), arm.pieces["loss"]
        zero_one = arm.run.loss == "zero-one"
        worst = np.nan_to_num(columns.extreme(loss)) / ceiling
        pale = None if columns.exact else "wrong in part" if zero_one else "largest loss"
        look = {"facecolor": style.PARTLY_WRONG, "edgecolor": style.PARTLY_WRONG, "lw": 1.0}
        self._area(columns.edges, 0 * worst, worst, pale, **look)
        mean = columns.mean(np.nan_to_num(loss)) / ceiling
        self._area(columns.edges, 0 * mean, mean, "wrong" if zero_one else "loss", fc=style.WRONG)
        self.unscored(arm, np.isnan(loss))
        if arm.scored_from > self.window[0]:
            self._area(np.array([0, arm.scored_from]), [0], [1], "not scored", **_HATCHED)

    def unscored(self, arm: Arm, missing: Array) -> None:
        if missing.any():
            columns = self.columns(arm)
            share = columns.mean(missing)
            self._area(columns.edges, 1 - share, np.ones(len(share)), "not scored", **_HATCHED)

    def _activities(self, arm: Arm, kind: Kind) -> None:
        for lane, name, colour, (low, high), starts, ends in activities(arm):
            if lane == kind:
                steps, depth = overlap(starts, ends)
                columns, busy = self.columns(arm, steps), depth > 0
                share = np.where(columns.extreme(busy), np.maximum(columns.mean(busy), 0.1), 0)
                floor, top = np.full(len(share), low), low + share * (high - low)
                self._area(columns.edges, floor, top, name, color=colour, lw=0.4)

    def _y(self, height: Any) -> Any:
        return self.bottom - height * (self.bottom - self.top)

    def _area(
        self, edges: Floats, low: ArrayLike, high: ArrayLike, name: str | None = None, **look: Any
    ) -> None:
        times = edges.repeat(2)[1:-1]
        below, above = (np.column_stack((times, self._y(np.repeat(y, 2)))) for y in (low, high))
        runs = zip(*stretches(np.arange(0, len(times) + 1, 2), np.less(low, high)), strict=True)
        shapes = [np.concatenate((below[a:b], above[a:b][::-1])) for a, b in runs]
        if shapes:
            look = {"lw": 0} | look
            self.ax.add_collection(PolyCollection(shapes, snap=False, **look), autolim=False)
            if name:
                self.key[name] = Patch(**look)

    def _marks(self, name: str, times: Floats, height: float, **look: Any) -> None:
        if len(times):
            heights = np.full(len(times), self._y(height))
            marks = Line2D(times, heights, ls="", clip_on=False, in_layout=False, **look)
            self.key[name] = self.ax.add_line(marks)

    def _name_stretches(self, edges: Floats, labels: Array, palette: Palette) -> None:
        firsts = np.append(True, labels[1:] != labels[:-1]).nonzero()[0]
        turns = np.append(edges[firsts], edges[-1])
        room = np.diff(turns) / np.ptp(self.window) * style.width_in_points(self.ax)
        for at in (room > 16).nonzero()[0]:
            (label,) = as_keys(labels[firsts[at], None])
            if (
                label is not None
                and style.text_width(name := palette.name(label), 8) + 8 < room[at]
            ):
                ink = ink_on(palette.colours[palette.band(label)])
                place = turns[at : at + 2].mean(), self._y(0.46)
                text = self.ax.text(*place, style.literal(name), size=8, color=ink, gid=UNFOLDING)
                text.set(ha="center", va="center", clip_on=True, in_layout=False)
