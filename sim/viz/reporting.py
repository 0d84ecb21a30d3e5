"""One HTML file that needs nothing else."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from sim.errors import InputError, name_of
from sim.files import replacing
from sim.results.audit import Audit
from sim.results.comparison import Comparison
from sim.results.findings import Findings
from sim.results.plan import Plan
from sim.results.run import Run
from sim.results.sweep import Sweep
from sim.viz import estimates, payload, study_charts, style, sweep_charts, tables
from sim.viz.lanes import QUERIES
from sim.viz.notebook import picture
from sim.viz.studies import Studied, all_charts
from sim.viz.timeline_data import Arms


def report(
    result: object, path: style.FilePath = "plots/report.html", *, title: str | None = None
) -> Path:
    """Write an interactive page that works offline, and return its path."""
    import jinja2

    style.checked_suffix(path, "html", "htm")
    content = _content(result)
    if title is not None:
        content["headline"] = title
    if "picture" not in content:
        from plotly.offline import get_plotlyjs

        content["plotly"] = get_plotlyjs()
    pages = jinja2.Environment(loader=jinja2.PackageLoader("sim.viz", "page"), autoescape=True)
    with replacing(path) as scratch:
        pages.get_template("report.html").stream(content).dump(str(scratch), "utf-8")
    return Path(path)


def _content(result: object) -> dict[str, Any]:
    if isinstance(result, Run | Comparison):
        arms = Arms(result)
        data = payload.timeline_data(arms)
        data["colours"] = {
            "queries": [look["color"] for look in QUERIES.values()],
            **{
                name: getattr(style, name)
                for name in ("WRONG", "PARTLY_WRONG", "INK", "FAINT", "TRACK")
            },
        }
        found = list(tables.run_tables(arms, len(data["labels"]) - 1))
        return {"headline": arms.headline(), "summary": result, "timeline": data, "tables": found}
    if isinstance(result, Findings):
        found = [tables.frame_table(result.table)]
        return {"headline": result.summary, "picture": picture(result), "tables": found}
    if isinstance(result, estimates.Estimated):
        charts, found = estimates.charts(result), [tables.frame_table(result.table)]
        if isinstance(result, Audit):
            found.append(tables.frame_table(result.recall)._replace(title="Recall"))
    elif isinstance(result, Studied):
        charts, found = all_charts(result), list(tables.study_tables(result))
    else:
        raise InputError(f"There is no report for {name_of(result)}.")
    return {
        "headline": _headline(result),
        "summary": result,
        "charts": charts,
        "figures": [payload.plotly_figure(chart) for chart in charts],
        "tables": found,
    }


def _headline(result: Studied | estimates.Estimated) -> str:
    if isinstance(result, Plan | estimates.Estimated):
        return result.headline
    if isinstance(result, Sweep):
        return sweep_charts.headline(result)
    return study_charts.headline(result)
