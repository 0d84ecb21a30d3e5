"""Measured errors beside the bounds that theory gives for them."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sim.calls import note_call
from sim.engine import Scenario
from sim.engine.randomness import chosen_seed
from sim.expressions import defaults_of
from sim.results import frames
from sim.results.comparison import Comparison
from sim.results.findings import Findings
from sim.results.study import Study


class Bounded(NamedTuple):
    """A case for `against_bounds`.

    Parameters
    ----------
    scenario
        What to replicate.
    at_most, at_least
        What is claimed of its expected error at the horizon.

    >>> import sim
    >>> door, looks = sim.streams.Markov(["shut", "open"], dwell=5), sim.schedules.Periodic(2)
    >>> scenario = sim.Scenario(door, sim.learners.HoldLast(), looks, horizon=20)
    >>> case = Bounded(scenario, at_most=10)
    """

    scenario: Scenario
    at_most: float | None = None
    at_least: float | None = None


def against_bounds(
    summary: str,
    cases: Mapping[str, Bounded],
    replicates: int,
    seed: int | None = None,
    *,
    shown: Sequence[str] | None = None,
    until: float = math.inf,
    caption: str | None = None,
) -> Findings:
    """Replicate each case, and set its mean error beside its bounds in a table and a panel.

    A case has ``broken`` a bound if the bound lies more than twice the interval's half-width (about
    four standard errors) on the wrong side of the mean. Where the runs are too alike for an
    interval, it has if every run is on the wrong side.

    Parameters
    ----------
    summary
        The conclusion to print.
    cases
        A `Bounded` for each name.
    replicates, seed
        How many runs of each, and their seed.
    shown, until, caption
        The timeline and film are of the first replicate of these cases (by default the first four),
        up to this time, under this caption.

    >>> from sim.experiments import Bounded
    >>> import sim
    >>> from sim.experiments.paper.setups import PAIR, steady
    >>> scenario = sim.Scenario(steady(), sim.learners.UniformSampler(PAIR, delta=1))
    >>> cases = {"true": Bounded(scenario, at_most=1), "false": Bounded(scenario, at_most=0.1)}
    >>> against_bounds("", cases, 100, seed=1).table["bound"].tolist()
    ['holds', 'broken']
    """
    seed = chosen_seed(seed)
    given = dict(locals())
    studies = {name: case.scenario.replicate(replicates, seed) for name, case in cases.items()}
    table = frames.records([{"case": name, **_row(cases[name], studies[name])} for name in cases])

    def draw(figure: Any) -> None:
        columns = len(cases) if len(cases) <= 3 else 2 if len(cases) == 4 else 3
        rows = math.ceil(len(cases) / columns)
        figure.set_size_inches(max(3.8 * columns, 7), 0.5 + 3 * rows)
        tops = table[["error", "at_least", "at_most"]].astype(float).max(axis=1).tolist()
        for place, name in enumerate(cases):
            ax = figure.add_subplot(rows, columns, place + 1)
            _panel(ax, name, cases[name], studies[name])
            # Two cases are rivals, so they share a y axis. Of more, each has its own bound to meet.
            top = (max(tops) if len(cases) == 2 or not tops[place] else tops[place]) or 1
            ax.set_ylim(-0.03 * top, 1.4 * top)

    def example() -> Comparison:
        runs = {}
        for name in shown or list(cases)[:4]:
            horizon = min(until, studies[name].columns["horizon"][0])
            scenario = replace(cases[name].scenario, horizon=horizon, bound=cases[name].at_most)
            runs[name] = scenario.run(seed)
        return Comparison(runs)

    found = Findings(summary, table.dropna(axis="columns", how="all"), draw, example, caption)
    note_call(found, against_bounds, {name: given[name] for name in defaults_of(against_bounds)})
    return found


def _row(case: Bounded, study: Study) -> dict[str, Any]:
    mean, low, high = study.estimate("error")
    slack = 1e-9 * mean
    least, most = mean - 2 * (mean - low), mean + 2 * (high - mean)
    if np.isnan(low) and len(study) > 1:
        least, most = study.quantiles([0, 1])
    over = case.at_most is not None and least - slack > case.at_most
    under = case.at_least is not None and most + slack < case.at_least
    return {
        "queries": study.estimate("query_count").mean,
        "error": mean,
        "low": low,
        "high": high,
        "at_least": case.at_least,
        "at_most": case.at_most,
        "bound": "unknown" if np.isnan(least) else "broken" if over or under else "holds",
    }


def _panel(ax: Any, name: str, case: Bounded, study: Study) -> None:
    curve = study.curve
    assert curve is not None
    ax.plot(curve["time"], curve["mean"], color="C0")
    # The curve uses only the first 1,000 replicates, so mark the mean of all of them.
    ax.plot(curve["time"][-1], study.mean, "oC0", label=f"measured: {study.mean:.3g}")
    ax.fill_between(curve["time"], curve["low"], curve["high"], alpha=0.25, linewidth=0)
    if case.at_most is not None:
        ax.axhline(case.at_most, color="black", linestyle="--", label=f"at most {case.at_most:.3g}")
    if case.at_least is not None:  # a lower bound applies only at the horizon
        label = f"at least {case.at_least:.3g} by the end"
        ax.plot(curve["time"][-1], case.at_least, "k^", markersize=8, label=label)
    ax.set(xlabel="time", ylabel="time wrong so far")
    ax.set_title(textwrap.fill(name, 34), parse_math=False)
    ax.legend(loc="upper left")
