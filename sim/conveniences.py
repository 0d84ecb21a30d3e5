"""Methods that call up into a higher layer. These are the only such calls in the package."""

from __future__ import annotations

import html
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from sim.engine.scenario import Scenario
    from sim.results.fit import Fit, FitPlan
    from sim.results.study import Study
    from sim.results.timetable import Timetable


class Drawable:
    """A result that can draw itself."""

    def plot(self, path: str | os.PathLike[str] | None = None, **options: Any) -> Any:
        """Draw the result, save it if given a path, and return the Matplotlib axes."""
        from sim import viz

        return viz.plot(self, path, **options)

    def report(self, path: str | os.PathLike[str] = "plots/report.html", **options: Any) -> Path:
        """Write an interactive page that works offline, and return its path."""
        from sim import viz

        return viz.report(self, path, **options)

    def _repr_html_(self) -> str:
        from sim.viz.notebook import figure_html

        return f"<pre>{html.escape(str(self))}</pre>{figure_html(self)}"


class Playable(Drawable):
    """A result that unfolds in time."""

    def animate(self, path: str | os.PathLike[str] = "plots/run.gif", **options: Any) -> Path:
        """Write a film of the timeline, and return its path."""
        from sim import viz

        return viz.animate(cast(Any, self), path, **options)


class Replicable:
    def replicate(self, count: int | None = None, seed: int | None = None, **options: Any) -> Study:
        """Run ``count`` independent replicates. See `sim.experiments.replicate`."""
        from sim.experiments import replicate

        return replicate(cast("Scenario", self), count, seed, **options)


def plan_on_fit(fit: Fit, target: float | str | None, **options: Any) -> FitPlan:
    from sim.experiments.planning import from_fit

    return from_fit.plan_on_fit(fit, target, **options)


def main(function: Callable[..., Any]) -> None:
    """Run a script with the options of ``sim run``.

    Parameters
    ----------
    function
        The script's ``scenario`` or ``experiment``.

    >>> import sim
    >>> def scenario(gap=2, dwell=5):
    ...     door, looks = sim.streams.Markov([0, 1], dwell), sim.schedules.Periodic(gap)
    ...     return sim.Scenario(door, sim.learners.HoldLast(), looks, horizon=20)
    >>> if __name__ == "__main__":
    ...     main(scenario)
    """
    from sim.cli import run_function

    run_function(function)


def timetable(**fields: Any) -> Timetable:
    """Make the result that a calendar, which is a schedule, keeps what it has learned in."""
    from sim.results.timetable import Timetable

    return Timetable(**fields)
