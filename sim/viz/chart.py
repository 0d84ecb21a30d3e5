"""A study's figure as plain data, so that Matplotlib and the report draw the same thing."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_hex
from numpy.typing import ArrayLike

from sim.arrays import Floats
from sim.viz import style
from sim.viz.palette import ink_on

MAX_WRITTEN_CELLS = 10
"""A heat map with more rows or columns has no room for numbers."""


class Scale(NamedTuple):
    label: str
    log: bool = False
    names: Sequence[str] = ()
    """If there are any, the scale's values are places in this list."""


class Series(NamedTuple):
    name: str
    x: ArrayLike
    y: ArrayLike
    interval: tuple[ArrayLike, ArrayLike] | None = None
    number: int = 0
    kind: Literal["curve", "joined", "points", "guide", "choice"] = "curve"

    @property
    def look(self) -> dict[str, Any]:
        own: dict[str, dict[str, Any]] = {
            "curve": {},
            "joined": {"marker": "osD^v"[self.number % 5], "ms": 3.5},
            "points": {"marker": "osD^v"[self.number % 5], "linestyle": ""},
            "guide": {
                "color": style.MUTED,
                "linestyle": style.DASHES[1 + self.number % 3],
                "lw": 1.2,
            },
            "choice": {"color": style.INK, "linestyle": "", "marker": "*", "ms": 12, "zorder": 5},
        }
        return style.series(self.number) | own[self.kind]


class Level(NamedTuple):
    """A line across the chart at one value of y."""

    name: str
    y: float
    colour: str = style.MUTED
    dashes: str = "--"


class Heat(NamedTuple):
    label: str
    values: Floats
    limits: tuple[float, float]


@dataclass
class Chart:
    title: str
    x: Scale
    y: Scale
    series: list[Series] = field(default_factory=list)
    levels: list[Level] = field(default_factory=list)
    heat: Heat | None = None
    note: str = ""

    @property
    def sideways(self) -> bool:
        """Names read best down the side, so such a chart has its x there."""
        return bool(self.x.names) and self.heat is None

    @property
    def caption(self) -> str:
        """The note, unless there is no interval for it to speak of, as with one replicate."""
        lows = (each.interval[0] for each in self.series if each.interval is not None)
        return self.note if any(np.isfinite(low).any() for low in lows) else ""

    @property
    def height(self) -> float:
        """In inches."""
        entries = sum(bool(each.name) for each in self.series) + len(self.levels)
        if self.sideways:
            pitch = 0.25 + 0.1 * len(self.series)
            return 1.7 + pitch * len(self.x.names) + 0.1 * entries
        return 4.2 + 0.1 * entries

    def draw(self, ax: Axes | None = None) -> Axes:
        with style.drawing_on(ax) as ax:
            across, up = (self.y, self.x) if self.sideways else (self.x, self.y)
            key = {s.name: self._series(ax, s) for s in self.series}
            for level in self.levels:
                line = ax.axvline if self.sideways else ax.axhline
                key[level.name] = line(level.y, color=level.colour, ls=level.dashes, lw=1.2)
            key.pop("", None)
            if self.heat:
                _draw_heat(ax, self.heat)
            ax.set(xscale="log" if across.log else "linear", yscale="log" if up.log else "linear")
            _mark(ax.xaxis, across)
            _mark(ax.yaxis, up)
            if self.sideways:
                ax.set_ylim(len(up.names) - 0.5, -0.5)
            elif not (up.log or self.heat):
                ax.set_ylim(bottom=min(0.0, ax.dataLim.y0))
            if self.caption:
                below: dict[str, Any] = {
                    "xycoords": ("axes fraction", ax.xaxis.label),
                    "textcoords": "offset points",
                }
                ax.annotate(
                    self.caption, (1, 0), (0, -10), ha="right", size=8, color=style.MUTED, **below
                )
            style.add_heading(ax, self.title, key, _room(ax, up))
        return ax

    def _series(self, ax: Axes, series: Series) -> Any:
        x, y, look = np.asarray(series.x), np.asarray(series.y), series.look
        if series.interval is not None:
            low, high = series.interval
            if series.kind in ("curve", "joined"):
                ax.fill_between(x, low, high, color=look["color"], alpha=0.2, lw=0)
            else:
                (ax.hlines if self.sideways else ax.vlines)(x, low, high, look["color"], lw=1.5)
        return ax.plot(*((y, x) if self.sideways else (x, y)), **look)[0]


def _room(ax: Axes, up: Scale) -> float:
    """Return the share of its width that the axes will keep beside names down the side."""
    names = max((style.text_width(name, style.SMALL) for name in up.names), default=0)
    return 1.1 - names / style.width_in_points(ax)


def _mark(axis: Axis, scale: Scale) -> None:
    axis.set_label_text(style.literal(textwrap.fill(scale.label, 48)))
    if scale.names:
        across = axis is axis.axes.xaxis
        step = -(-len(scale.names) // (10 if across else 60))
        names = [style.literal(name) for name in scale.names[::step]]
        tilted = across and len(names) * max(map(len, names)) > 50
        look: dict[str, Any] = {"rotation": 30, "ha": "right"} if tilted else {}
        axis.set_ticks(range(0, len(scale.names), step), names, **look)
        axis.grid(False)
        return
    axis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    if scale.log:
        axis.set_major_locator(log_ticks(*axis.get_view_interval()))
        axis.set_minor_formatter(ticker.NullFormatter())


def log_ticks(low: float, high: float) -> ticker.LogLocator:
    """Over more than two decades, the numbers at 2 and 5 would touch."""
    return ticker.LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,), numticks=9)


def _draw_heat(ax: Axes, heat: Heat) -> None:
    low, high = heat.limits
    image: Any = ax.imshow(heat.values, vmin=low, vmax=high, origin="lower", aspect="auto")
    ax.figure.colorbar(image, ax=ax, label=style.literal(heat.label)).outline.set_visible(False)
    if max(heat.values.shape) <= MAX_WRITTEN_CELLS:
        for (row, column), value in np.ndenumerate(heat.values):
            known = np.isfinite(value)
            ink = ink_on(to_hex(image.cmap(image.norm(value)))) if known else style.MUTED
            text = f"{value:.3g}" if known else "none"
            ax.text(column, row, text, color=ink, size=style.SMALL, ha="center", va="center")
