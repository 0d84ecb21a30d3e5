"""Draws any result with the figure that suits it."""

from __future__ import annotations

from typing import Any

from matplotlib.figure import Figure

from sim.errors import InputError, name_of
from sim.results.comparison import Comparison
from sim.results.findings import Findings
from sim.results.run import Run
from sim.viz import style
from sim.viz.timeline import timeline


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

    With neither ``path`` nor ``ax`` the figure is pyplot's, so a notebook or ``plt.show()``
    shows it. ``size`` is in inches. Other options go to the result's own figure function.
    """
    if ax is not None:
        axes = _draw(result, ax, options)
        figure = (ax if hasattr(ax, "figure") else ax[0]).figure.figure
    else:
        figure = style.new_figure(shown=path is None)
        axes = _draw(result, figure, options)
    if size is not None:
        figure.set_size_inches(size)
    if path is not None:
        style.save(figure, path, dpi)
    return axes


def _draw(result: object, on: Any, options: dict[str, Any]) -> Any:
    if isinstance(result, Run | Comparison):
        return timeline(result, on, **options)
    if isinstance(result, Findings):
        return _findings(result, on, **options)
    raise InputError(f"There is no figure for {name_of(result)}.")


def _findings(findings: Findings, figure: Any) -> Any:
    if not isinstance(figure, Figure):
        raise InputError("Findings lay out a whole figure. Pass an empty Figure as ax, or none.")
    with style.styled():
        findings.draw(figure)
    return figure.axes[0] if len(figure.axes) == 1 else figure.axes
