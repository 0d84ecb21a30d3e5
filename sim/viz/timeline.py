"""The timeline of a run, or of several learners side by side."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation

from sim.arrays import is_none
from sim.errors import InputError
from sim.results.comparison import Comparison
from sim.results.run import Run
from sim.viz import style
from sim.viz.curves import draw_curves
from sim.viz.downsample import Columns
from sim.viz.lanes import Lanes
from sim.viz.layout import GAP, Lane, stack
from sim.viz.palette import Palette, as_keys
from sim.viz.time_axis import Moment, Window
from sim.viz.timeline_data import Arm, Arms

WIDTH, LINE, CURVE, MARGINS = 10.0, 0.21, 1.6, 1.8
"""In inches: the figure, a unit of the lanes' height, the error curve, and all the text."""
MAX_ARMS = 24


class Timeline:
    """Lays out the lanes and the curve below them, and remembers where things went."""

    def __init__(self, result: Run | Comparison, window: Sequence[Moment] | None = None) -> None:
        self.arms = arms = Arms(result)
        if len(arms) > MAX_ARMS:
            raise InputError(f"A timeline has room for {MAX_ARMS} runs, not {len(arms)}.")
        self.window = arms.clock.window(window)
        self.lanes = stack(arms)
        self.palette = Palette([] if arms.measured else self._labels())
        self.totals: list[Text] = []
        tops = [lane.top for lane in self.lanes if lane.kind == "heading"]
        ends = [*tops[1:], self.lanes[-1].bottom + GAP]
        self.blocks = [(top, end - GAP) for top, end in zip(tops, ends, strict=True)]
        """The top and bottom of each arm's lanes."""

    @property
    def size(self) -> tuple[float, float]:
        return WIDTH, self._lanes_height() + CURVE + MARGINS + 0.1 * len(self.arms)

    def add_axes(self, figure: Figure, right: float = 1.0) -> Any:
        """Add the two axes near where layout will put them, as text is fitted to their width."""
        figure.subplotpars.update(left=0.085, right=right - 0.01)
        return figure.subplots(2, sharex=True, height_ratios=(self._lanes_height(), CURVE))

    def draw(self, ax: Axes, curve: Axes | None, title: str | None) -> None:
        lanes = Lanes(ax, self.window)
        limits = self._limits("truth", "prediction") if self.arms.measured else (0.0, 1.0)
        ceiling = 1.0 if self.arms.zero_one else max(self._limits("loss")[1], 0.0)
        for lane in self.lanes:
            lanes.open(lane)
            self._fill(lanes, lane, limits, ceiling)
        ax.set_yticks(list(lanes.names), list(lanes.names.values()))
        ax.set(xlim=self.window, ylim=(lanes.bottom + GAP, 0))
        ax.grid(False)
        ax.spines[["left", "top", "right"]].set_visible(False)
        ax.tick_params(axis="y", length=0, pad=7, labelcolor=style.INK)
        if curve is None:
            self.arms.clock.mark(ax.xaxis, self.window)
        else:
            ax.spines["bottom"].set_visible(False)
            ax.tick_params(axis="x", bottom=False, labelbottom=False)
            style.add_key(ax, lanes.key, above=False)
            draw_curves(curve, self.arms, self.window)
        colours = zip(self.palette.names, self.palette.colours, strict=True)
        key: style.Key = {name: Patch(color=colour) for name, colour in colours}
        title = self.arms.headline() if title is None else title
        style.add_heading(ax, title, key | (lanes.key if curve is None else {}))

    def _lanes_height(self) -> float:
        return LINE * self.lanes[-1].bottom

    def _labels(self) -> list[Any]:
        """Those of the whole run too, so that a label's colour is the same in any window."""
        labels = []
        for arm in self.arms.rows:
            for start, end in {self.window, (0.0, self.arms.clock.horizon)}:
                columns = Columns(arm.pieces["start"], (start, end))
                for name in ("truth", "prediction"):
                    labels += as_keys(columns.sample(arm.pieces[name]))
        return labels

    def _limits(self, *names: str) -> Window:
        extremes = [
            Columns(arm.pieces["start"], self.window).extreme(arm.pieces[name].astype(float), pick)
            for arm in self.arms.rows
            for name in names
            for pick in (np.fmin, np.fmax)
        ]
        values = np.concatenate(extremes)
        values = values[np.isfinite(values)]
        low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
        return (low, high) if low < high else (low - 1, high + 1)

    def _fill(self, lanes: Lanes, lane: Lane, limits: Window, ceiling: float) -> None:
        arm, kind = lane.arm, lane.kind
        if kind in ("truth", "prediction"):
            columns, pieces = lanes.columns(arm), arm.pieces
            if self.arms.measured:
                ink = style.INK if kind == "truth" else style.FAINT
                lanes.amounts(columns, pieces["truth"], limits, ink)
                if kind == "prediction":
                    lanes.amounts(columns, pieces[kind], limits, arm.colour)
                lanes.scale(limits)
            else:
                lanes.labels(columns, pieces[kind], self.palette)
        match kind:
            case "heading":
                self._heading(lanes.ax, arm, lane.bottom - 0.15)
            case "instance" if lane.feature:
                lanes.instance(arm, lane.feature)
            case "truth":
                if arm.run.scored_time < arm.run.horizon:
                    lanes.unscored(arm, is_none(arm.pieces["truth"]))
                lanes.atoms(arm)
            case "queries":
                lanes.queries(arm)
            case "learner":
                lanes.work(arm)
            case "prediction":
                lanes.cold_start(arm)
            case "loss":
                lanes.loss(arm, ceiling)
                lanes.scale((0, ceiling or 1))
            case "queue":
                lanes.queue(arm, self.arms.longest_queue())

    def _heading(self, ax: Axes, arm: Arm, y: float) -> None:
        """Write the arm's name and a remark on the left, as far as its totals leave room."""
        across, remark = ax.get_yaxis_transform(), arm.remark()
        whole = self.window[1] == self.arms.clock.horizon
        totals = ("" if whole else "so far ") + arm.totals(self.window[1])
        look: dict[str, Any] = {"transform": across, "in_layout": False}
        self.totals.append(ax.text(1, y, style.literal(totals), ha="right", size=9.5, **look))
        room = style.width_in_points(ax) - style.text_width(totals, 9.5) - 30
        name = style.brief(arm.name, max(8, int(room / 7)))
        ax.text(0, y, style.literal(name), color=arm.colour, weight="bold", **look)
        taken = style.text_width(name, 10, "bold") + 10
        if taken + style.text_width(remark, 9.5) < room:
            look["transform"] = across + ScaledTranslation(taken / 72, 0, ax.figure.dpi_scale_trans)
            ax.text(0, y, style.literal(remark), color=style.MUTED, size=9.5, **look)


def timeline(
    result: Run | Comparison,
    ax: Any = None,
    *,
    window: Sequence[Moment] | None = None,
    title: str | None = None,
) -> Any:
    """Draw a lane for each actor with the cumulative error below, and return the axes.

    Parameters
    ----------
    result
        A run or a comparison.
    ax
        A pair of axes, one axes for the lanes alone, or an empty figure.
    window
        ``(start, end)``, each a time on the run's clock, a duration, a date or ``None``.
    title
        Replaces the headline.

    >>> import sim
    >>> from matplotlib.figure import Figure
    >>> stream = sim.Stream([0, 10], None, ["A", "B"], horizon=20)
    >>> run = sim.Scenario(stream, sim.learners.HoldLast(), sim.schedules.Periodic(4)).run()
    >>> lanes, curve = timeline(run, Figure(), window=(5, 15))
    >>> lanes.get_title("left")
    'HoldLast was wrong for 2 of 20 (10%).'
    """
    drawing = Timeline(result, window)
    if not (ax is None or isinstance(ax, Figure | Axes) or np.shape(ax) == (2,)):
        raise InputError(f"A timeline needs one axes, or two for its curve as well; got {ax!r}.")
    with style.target(ax) as ax:
        if isinstance(ax, Figure):
            ax.set_size_inches(drawing.size)
            ax = drawing.add_axes(ax)
        lanes, curve = (ax, None) if isinstance(ax, Axes) else ax
        drawing.draw(lanes, curve, title)
    return ax
