"""Draws any result with the figure that suits it."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from sim.errors import InputError, name_of
from sim.results.comparison import Comparison
from sim.results.findings import Findings
from sim.results.run import Run
from sim.results.timetable import Timetable
from sim.viz import estimates, style
from sim.viz.chart import Chart
from sim.viz.studies import Studied, main_charts
from sim.viz.timeline import timeline
from sim.viz.timetable import timetable


def plot(
    result: object,
    path: style.FilePath | None = None,
    *,
    ax: Any = None,
    size: tuple[float, float] | None = None,
    dpi: float = style.DPI,
    **options: Any,
) -> Any:
    """Draw a result, save it if given a path, and return the Matplotlib axes.

    Parameters
    ----------
    result
        Of any kind.
    path, ax
        Where to draw. With neither, the figure is pyplot's, so a notebook or ``plt.show()`` shows
        it.
    size, dpi
        The width and height in inches, and the dots to an inch.
    options
        For the result's own figure function.

    >>> import sim
    >>> door, looks = sim.streams.Markov(["shut", "open"], dwell=5), sim.schedules.Periodic(2)
    >>> scenario = sim.Scenario(door, sim.learners.HoldLast(), looks, horizon=20)
    >>> axes = plot(scenario.run(1), "door.png")
    """
    if size is not None:
        if np.shape(size) != (2,):
            raise InputError(f"size must be a pair (width, height) in inches; got {size!r}.")
        for side in size:
            style.check_range("Each side of a picture, in inches,", side, 0.5, 1000)
    with style.target(ax, shown=path is None) as on:
        axes = _draw(result, on, options)
        figure = np.ravel(on)[0].figure.figure
        if size is not None:
            figure.set_size_inches(size)
    if path is not None:
        style.save(figure, path, dpi)
    return axes


def _draw(result: object, on: Any, options: dict[str, Any]) -> Any:
    if isinstance(result, Run | Comparison):
        return timeline(result, on, **options)
    if isinstance(result, Timetable):
        return timetable(result, on, **options)
    if isinstance(result, Findings):
        return _findings(result, on, **options)
    if isinstance(result, Studied):
        return _charts(main_charts(result), on, **options)
    if isinstance(result, estimates.Estimated):
        return _charts(estimates.charts(result), on, **options)
    raise InputError(f"There is no figure for {name_of(result)}.")


def _charts(charts: list[Chart], on: Any, title: str | None = None) -> Any:
    """Stack the charts on a figure, or draw as many of them as there are axes."""
    if isinstance(on, Figure):
        heights = [chart.height for chart in charts]
        on.set_size_inches(style.SIZE[0], sum(heights))
        # Subfigures, so that one chart's names down the side do not squeeze the others' titles.
        parts = on.subfigures(len(charts), height_ratios=heights, squeeze=False)
        axes = np.array([part.add_subplot() for part in parts.flat])
        on = axes if len(axes) > 1 else axes[0]
    if title is not None:
        charts[0].title = title
    for chart, ax in zip(charts, np.ravel(on), strict=False):
        chart.draw(ax)
    return on


def _findings(findings: Findings, figure: Any) -> Any:
    if not isinstance(figure, Figure):
        raise InputError("Findings lay out a whole figure. Pass an empty Figure as ax, or none.")
    if findings.draw is None:
        raise InputError("These findings have no figure. Give them draw=...")
    findings.draw(figure)
    # Panels' titles do not tell the point. A summary of several lines is too much for a heading.
    if len(figure.axes) > 1 and not figure.get_suptitle() and "\n" not in findings.summary:
        width, height = figure.get_size_inches()
        text = style.wrapped(findings.summary, 69 * width - 12, 10.5)
        figure.suptitle(text, x=0.15 / width, ha="left", size=10.5, weight="normal")
        figure.set_figheight(height + 0.2 * (text.count("\n") + 2))
    return figure.axes[0] if len(figure.axes) == 1 else figure.axes
