"""One HTML file that needs nothing else."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from sim.files import replacing
from sim.viz import payload, style
from sim.viz.pages import page_of

DATA = "On what data"
"""This section of a plan joins the log's summary, below the figures."""
MUCH_UNSCORED = 0.05
"""From this share of the time on, being unscored gets a warning under the headline."""


def report(
    result: object,
    path: style.FilePath = "plots/report.html",
    *,
    title: str | None = None,
    log: object = None,
    warnings: Sequence[str] = (),
) -> Path:
    """Write an interactive page that works offline, and return its path.

    Parameters
    ----------
    result
        Of any kind.
    path
        Of the HTML file.
    title
        Replaces the headline.
    log
        The ``summary`` of the log that the result is of.
    warnings
        Sentences to stand under the headline, with the result's own.

    >>> import sim
    >>> door, looks = sim.streams.Markov(["shut", "open"], dwell=5), sim.schedules.Periodic(2)
    >>> scenario = sim.Scenario(door, sim.learners.HoldLast(), looks, horizon=20)
    >>> report(scenario.run(1), "door.html").name
    'door.html'
    """
    import jinja2
    from plotly.offline import get_plotlyjs

    style.checked_suffix(path, "html", "htm")
    page, data = page_of(result), _by_topic(str(log or ""))
    if title is not None:
        page.headline = title
    page.warnings = list(dict.fromkeys(filter(None, [*page.warnings, *warnings])))
    # A log knows why time is unscored, and how much of it in a study of a fleet.
    by_reason = [float(share) / 100 for share in re.findall(r"([\d.]+)%", data.get("Unscored", ""))]
    if sum(by_reason) >= MUCH_UNSCORED:
        page.warnings.append(f"Part of the log is not scored: {data['Unscored']}.")
    elif page.unscored >= MUCH_UNSCORED:
        page.warnings.append(f"{page.unscored:.1%} of the time is not scored.")
    pages = jinja2.Environment(loader=jinja2.PackageLoader("sim.viz", "page"), autoescape=True)
    pages.filters["upper_first"] = lambda text: text[:1].upper() + text[1:]
    html = pages.get_template("report.html").stream(
        page=page,
        data=page.sections.pop(DATA, {}) | data,
        recipe=getattr(result, "recipe", None),
        timeline=page.timeline,
        figures=[payload.plotly_figure(chart) for chart in page.charts],
        plotly=get_plotlyjs() if page.timeline or page.charts else "",
    )
    with replacing(path) as scratch:
        html.dump(str(scratch), "utf-8")
    return Path(path)


def _by_topic(summary: str) -> dict[str, str]:
    """A log's summary has each line's topic in a margin. Any other line is a note."""
    lines: dict[str, str] = {}
    for line in filter(None, summary.splitlines()):
        found = re.fullmatch(r"(\w+) +(?<=^.{9})(.*)", line)
        topic, text = found.groups() if found else ("Note", line)
        lines[topic] = "; ".join(filter(None, (lines.get(topic), text)))
    return lines
