"""One look for every figure. It is applied while drawing, so global settings stay as they are."""

from __future__ import annotations

import os
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias

import matplotlib as mpl
import numpy as np
from cycler import cycler
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend

from sim.errors import InputError, unknown
from sim.files import replacing
from sim.viz.fonts import FAMILY, font, legible, lend_fonts

FilePath: TypeAlias = str | os.PathLike[str]
Key: TypeAlias = dict[str, Artist]
"""A legend's entries."""

# The colour-blind-safe sets of Okabe and Ito and of Paul Tol. Vermilion is kept for being wrong.
SERIES = ("#0072B2", "#C98A00", "#009E73", "#B5568C", "#332288", "#56B4E9", "#000000")
LABELS: tuple[str, ...] = ("#88CCEE", "#DDCC77", "#117733", "#332288")
LABELS += ("#AA4499", "#663300", "#4477BB", "#FFCCCC", "#44AA99", "#882255", "#999933", "#BBBBFF")
WRONG, PARTLY_WRONG = "#D55E00", "#F0B088"
INK, MUTED, FAINT, TRACK = "#222222", "#666666", "#C4C4C4", "#F4F4F4"
DASHES = ("-", "--", "-.", ":")

SIZE = (7.5, 4.5)
DPI = 150
MAX_PIXELS = 250_000_000
SMALL = 9
NAME = 44
"""The most characters in the name of an arm or a line."""

_SETTINGS: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": MUTED,
    "axes.facecolor": "white",
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=SERIES),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlecolor": INK,
    "axes.titlelocation": "left",
    "axes.titlesize": 11.5,
    "axes.titleweight": "bold",
    "figure.titlesize": 12,
    "figure.titleweight": "bold",
    "font.family": FAMILY,
    "font.size": 10,
    "grid.color": "#EBEBEB",
    "image.cmap": "cividis",
    "legend.fontsize": SMALL,
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "lines.markersize": 5,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "savefig.bbox": "standard",
    "savefig.facecolor": "white",
    "text.color": INK,
    "text.parse_math": True,  # without it, the escapes of `literal` would show
    "text.usetex": False,
    "xtick.color": MUTED,
    "xtick.labelsize": SMALL,
    "ytick.color": MUTED,
    "ytick.labelsize": SMALL,
}


def styled() -> AbstractContextManager[None]:
    """Return a context in which whatever is drawn has the package's style."""
    return mpl.rc_context(_SETTINGS)


def new_figure(size: tuple[float, float] = SIZE, *, shown: bool) -> Figure:
    """Return an empty figure. Only one that is to be shown is known to pyplot, which keeps it."""
    layout = ConstrainedLayoutEngine(h_pad=0.09, w_pad=0.09, hspace=0)
    if shown:
        from matplotlib import pyplot

        return pyplot.figure(figsize=size, layout=layout, facecolor="white")
    figure = Figure(figsize=size, layout=layout, facecolor="white")
    FigureCanvasAgg(figure)
    return figure


@contextmanager
def target(given: Any, *, shown: bool = True) -> Iterator[Any]:
    """Yield what was given to draw on, or else a new figure, with the style in force."""
    # A notebook's back end starts with the first figure, and leaving the style would undo that.
    figure: Any = new_figure(shown=shown) if given is None else given
    try:
        with styled():
            yield figure
            for artist in np.ravel(figure):
                lend_fonts(artist.figure if isinstance(artist, Axes) else artist)
    except BaseException:
        if given is None and shown:
            from matplotlib import pyplot

            pyplot.close(figure)
        raise


@contextmanager
def drawing_on(ax: Axes | None) -> Iterator[Axes]:
    """Yield the given axes, or those of a new pyplot figure, with the style in force."""
    with target(ax) as on:
        yield on.add_subplot() if ax is None else ax


def save(figure: Figure, path: FilePath, dpi: float = DPI) -> None:
    """Write a figure in the format that the path's suffix names, all of it or nothing."""
    suffix = checked_suffix(path, *figure.canvas.get_supported_filetypes())
    dots = figure.dpi if dpi == "figure" else dpi  # type: ignore[comparison-overlap]
    check_range("A picture's dpi", dots, 10, 10_000)
    across, down = figure.get_size_inches() * dots
    if across * down > MAX_PIXELS:
        raise InputError(
            f"The picture would be {across:,.0f} by {down:,.0f} pixels, and the limit is "
            f"{MAX_PIXELS:,} in all. Lower its dpi or size."
        )
    with styled(), replacing(path) as scratch:
        figure.savefig(scratch, format=suffix, dpi=dpi)


def check_range(name: str, value: float, least: float, most: float) -> None:
    if not (isinstance(value, Real) and least <= value <= most):
        raise InputError(f"{name} must be from {least:,} to {most:,}; got {value!r}.")


def checked_suffix(path: FilePath, *known: str) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in known:
        raise unknown("file type", f".{suffix}", (f".{name}" for name in known))
    return suffix


def brief(value: object, limit: int = 28) -> str:
    """Write a label or a name on one line of at most ``limit`` characters."""
    text = " ".join((f"{value:.6g}" if isinstance(value, float) else str(value)).split())
    kept = (limit - 1) // 2
    return text if len(text) <= limit else f"{text[: limit - 1 - kept]}…{text[-kept:]}"


def briefs(values: Iterable[object], limit: int = NAME) -> list[str]:
    """Shorten names, and keep them apart: by showing where they differ, or else by number.

    >>> briefs(["forest, depth=3, 100 trees", "forest, depth=4, 100 trees", "tree"], 18)
    ['…pth=3, 100 trees', '…pth=4, 100 trees', 'tree']
    """
    values = list(values)
    names = [brief(value, limit) for value in values]
    for places in _twins(names):
        texts = [str(values[place]) for place in places]
        start = len(os.path.commonprefix(texts)) - limit // 4  # noqa: RUF071 (text, not paths)
        for place, text in zip(places, texts, strict=True):
            cut = start > 0 and len(text) > limit
            names[place] = brief(f"…{text[start:]}" if cut else text, limit)
    for places in _twins(names):
        for place in places:
            names[place] += f" #{place + 1}"
    return names


def _twins(names: list[str]) -> list[list[int]]:
    places = defaultdict(list)
    for place, name in enumerate(names):
        places[name].append(place)
    return [group for group in places.values() if len(group) > 1]


def literal(text: object) -> str:
    """Keep Matplotlib from reading a user's text as mathematics, or drawing it as boxes."""
    return legible(str(text)).replace("$", r"\$")


def series(number: int) -> dict[str, Any]:
    """Return the look of a line, which differs from the others' in print too."""
    return {"color": SERIES[number % len(SERIES)], "linestyle": DASHES[number % len(DASHES)]}


def text_width(text: str, size: float, weight: str = "normal") -> float:
    return font(100, weight, text).getlength(legible(text)) * size / 100


def width_in_points(ax: Axes) -> float:
    return float(ax.bbox.width * 72 / ax.figure.dpi)


def add_heading(ax: Axes, title: str, key: Key, room: float = 1.0) -> None:
    """Put a title and a legend above the axes, within this share of their width."""
    rows = add_key(ax, key, above=True, room=room)
    ax.set_title(wrapped(title, room * width_in_points(ax), 11.5, "bold"), pad=8 + 12.5 * rows, y=1)


def wrapped(text: str, points: float, size: float, weight: str = "normal") -> str:
    """Return the text as `literal` lines that are at most so many points wide."""
    for length in range(min(len(text), 200) + 20, 19, -2):
        lines = textwrap.wrap(text, length)
        if all(text_width(line, size, weight) <= points for line in lines):
            break
    return literal("\n".join(lines))


def add_key(ax: Axes, key: Key, *, above: bool, room: float = 1.0) -> int:
    """Put a legend above or below the axes in as few rows as fit, and return how many."""
    if not key:
        return 0
    widths = [text_width(name, SMALL) + 3 * SMALL for name in key]
    for rows in range(1, len(key) + 1):
        columns = [max(widths[first : first + rows]) for first in range(0, len(key), rows)]
        if sum(columns) <= 0.97 * room * width_in_points(ax):
            break
    legend = Legend(
        ax,
        list(key.values()),
        [literal(name) for name in key],
        loc="lower left" if above else "upper left",
        bbox_to_anchor=(0, int(above)),
        ncols=len(columns),
        borderaxespad=0.2,
        borderpad=0.1,
        columnspacing=1.2,
        handlelength=1.4,
        handletextpad=0.4,
        labelspacing=0.3,
    )
    ax.add_artist(legend).set_clip_on(False)
    return rows
