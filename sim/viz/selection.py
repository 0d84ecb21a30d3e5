"""The data beside the hypothesis that was selected for them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from sim.arrays import Array, Floats
from sim.errors import InputError
from sim.selection.models import log_density
from sim.viz import style

MAX_BARS = 80


def selection(
    chosen: Any,
    samples: ArrayLike | None = None,
    path: style.FilePath | None = None,
    *,
    counts: ArrayLike | None = None,
    name: str | None = None,
    value_names: Sequence[Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw samples against the hypothesis that `sim.selection.select` chose.

    Parameters
    ----------
    chosen
        What it returned.
    samples, counts
        As they were given to it.
    path, ax
        As for `plot`.
    name, value_names
        The winner's name, and those of a matrix's columns.

    >>> from sim.selection import select
    >>> from matplotlib.figure import Figure
    >>> chosen = select([[0.5, 0.5], [0.1, 0.9]], counts=[12, 88])
    >>> selection(chosen, counts=[12, 88], ax=Figure().add_subplot()).get_title("left")
    'Selected: hypothesis 1'
    """
    values = np.arange(np.size(np.asarray(counts))) if samples is None else np.asarray(samples)
    if values.shape[1:] == (1,):
        values = values[:, 0]
    weights = np.ones(len(values)) if counts is None else np.asarray(counts, dtype=float)
    if values.ndim != 1:
        raise InputError(f"Only samples on a line can be drawn; these have shape {values.shape}.")
    if ax is None and path is not None:
        with style.styled():
            ax = style.new_figure(shown=False).add_subplot()
    with style.drawing_on(ax) as ax:
        _draw(ax, chosen, values.astype(float), weights / weights.sum())
        if value_names is not None and len(value_names) <= 24:
            ticks = [style.literal(style.brief(each, 14)) for each in value_names]
            ax.set_xticks(range(len(ticks)), ticks, rotation=45 * (len("".join(ticks)) > 60))
        title = style.brief(name or f"hypothesis {chosen.index}", 64)
        ax.set_title(style.literal(f"Selected: {title}"))
    if path is not None:
        style.save(ax.figure.figure, path)
    return ax


def _draw(ax: Axes, chosen: Any, values: Floats, shares: Floats) -> None:
    winner = chosen.hypothesis
    if isinstance(winner, np.ndarray):
        low, high = 0.0, len(winner) - 1.0
    else:
        low, high = _bulk(values, shares)
    if not (values % 1).any():
        step = math.ceil((high - low + 1) / MAX_BARS)
        edges = np.arange(low, high + step + 1, step) - 0.5
        ax.plot(
            edges[:-1] + step / 2,
            np.diff(_cdf(winner, edges))
            if chosen.discrete
            else step * _mean_density(winner, edges),
            "o",
            markersize=5 if len(edges) < 40 else 3,
            label="selected",
        )
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.set_ylabel("probability" + (f" of {step:,} values" if step > 1 else ""))
        heights = np.histogram(values, edges, weights=shares)[0]
    else:
        bars = min(MAX_BARS, math.ceil(3 * chosen.sample_size ** (1 / 3)))
        edges = np.histogram_bin_edges([low, high], bars)
        heights = np.histogram(values, edges, weights=shares)[0] / np.diff(edges)
        # The mean density of each bar is finite even where the density is not.
        ax.plot(edges[:-1] + np.diff(edges) / 2, _mean_density(winner, edges), label="selected")
        ax.set_ylabel("density")
    data = f"{chosen.sample_size:,} samples, at distance {chosen.distance:.2g}"
    if unseen := shares[(values < edges[0]) | (values > edges[-1])].sum():
        data += f"\n({100 * unseen:.2g}% lie beyond the axis)"
    ax.stairs(heights, edges, fill=True, color=style.FAINT, label=data, zorder=1)
    ax.set(xlabel="value", ylim=(0, 1.25 * ax.get_ylim()[1]))
    ax.legend(loc="upper right")


def _bulk(values: Floats, shares: Floats) -> tuple[float, float]:
    """Return the range of the values, less those so far out that the rest would be a sliver."""
    low, high = np.quantile(values, [0.2, 0.8], weights=shares, method="inverted_cdf")
    reach = 5 * (high - low) or 20
    near = values[(shares > 0) & (values >= low - reach) & (values <= high + reach)]
    return near.min(), near.max()


def _cdf(winner: Any, edges: Floats) -> Array:
    """Return the mass below edges that lie halfway between whole numbers."""
    if isinstance(winner, np.ndarray):
        return np.append(0, winner.cumsum()).take(np.ceil(edges).astype(int), mode="clip")
    if hasattr(winner, "cdf"):
        return np.asarray(winner.cdf(np.floor(edges)))
    points = np.arange(np.ceil(edges[0]), edges[-1])
    masses = winner.pmf(points) if hasattr(winner, "pmf") else np.exp(winner.logpmf(points))
    return _cdf(np.asarray(masses), edges - points[0])


def _mean_density(winner: Any, edges: Floats) -> Array:
    if hasattr(winner, "cdf"):
        return np.asarray(np.diff(winner.cdf(edges)) / np.diff(edges))
    middles = edges[:-1] + np.diff(edges) / 2
    return np.exp(log_density(winner, middles, discrete=False))
