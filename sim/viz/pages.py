"""What a report says of each kind of result."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sim.errors import InputError, name_of
from sim.results.comparison import Comparison
from sim.results.findings import Findings
from sim.results.plan import Plan
from sim.results.run import Run
from sim.results.study import PairedStudy, Study
from sim.results.sweep import Sweep
from sim.results.text import baseline_verdict, format_rate, warnings
from sim.results.timetable import DAYS, Timetable
from sim.viz import estimates, payload, study_charts, sweep_charts
from sim.viz.chart import Chart
from sim.viz.notebook import picture
from sim.viz.run_tables import run_tables
from sim.viz.studies import all_charts
from sim.viz.study_tables import plan_tables, study_tables, sweep_tables
from sim.viz.tables import Table, frame_table, numbers, table
from sim.viz.timeline_data import Arms


@dataclass
class Page:
    headline: str
    tables: list[Table]
    charts: list[Chart] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    sections: dict[str, dict[str, str]] = field(default_factory=dict)
    """Named lines, by heading."""
    unscored: float = 0.0
    """The share of the time that the headline says nothing of."""
    picture: str = ""
    caption: str = ""
    """Above the timeline, if the headline is of something else."""
    timeline: dict[str, Any] | None = None

    def add_sentences(self, printed: str) -> None:
        """Take over the warnings and notes that the terminal shows beside its figures."""
        for line in printed.splitlines():
            if line.startswith(("Warning: ", "Failed: ")):
                self.warnings.append(line.removeprefix("Warning: "))
            elif line.endswith(".") and "  " not in line:
                for said in self.headline, *self.warnings:
                    line = line.replace(said, "").strip()
                self.notes += [line] * bool(line)


def page_of(result: object) -> Page:
    if isinstance(result, Findings):
        return _findings(result)
    if isinstance(result, Run | Comparison):
        page = _timeline(Arms(result))
    elif isinstance(result, Study | PairedStudy):
        page = _study(result)
    elif isinstance(result, Sweep):
        page = Page(sweep_charts.headline(result), list(sweep_tables(result)), all_charts(result))
    elif isinstance(result, Plan):
        page = Page(result.headline, list(plan_tables(result)), all_charts(result))
        page.sections = result.sections
        _weigh(page, {"": result.study.summary()})
    elif isinstance(result, estimates.Estimated):
        page = Page(result.headline, list(estimates.tables(result)), estimates.charts(result))
        page.sections = {"": _labelled(str(result))}
    elif isinstance(result, Timetable):
        page = Page(result.headline, _waits(result), picture=picture(result))
    else:
        raise InputError(f"There is no report for {name_of(result)}.")
    page.add_sentences(str(result))
    return page


def _timeline(arms: Arms) -> Page:
    data = payload.timeline_data(arms)
    page = Page(arms.headline(), list(run_tables(arms, len(data["labels"]) - 1)), timeline=data)
    _weigh(page, arms.scores(), sum(run.horizon for run in arms[0].runs))
    page.warnings += warnings(arms.runs_by_name)
    return page


def _study(result: Study | PairedStudy) -> Page:
    page = Page(study_charts.headline(result), list(study_tables(result)), all_charts(result))
    studies = study_charts.named(result)
    _weigh(page, {name: s.summary() | {"settings": s.settings} for name, s in studies.items()})
    name, own = next(iter(studies.items()))
    _, low, high = own.risk
    if low < high and isinstance(result, PairedStudy):
        ends = " to ".join(format_rate(end, own.loss) for end in (low, high))
        page.notes.append(f"The 95% interval for {name} is {ends}.")
    return page


def _findings(findings: Findings) -> Page:
    headline, *rest = re.split(r"(?<=\.)\s+(?=[A-Z])|\n", findings.summary, maxsplit=1)
    page = Page(headline, [frame_table(findings.table)], notes="".join(rest).splitlines())
    if findings.draw:
        page.picture = picture(findings)
    if findings.example:
        page.timeline = payload.timeline_data(Arms(findings.run))
        page.caption = findings.caption or "One run"
    return page


def _waits(calendar: Timetable) -> list[Table]:
    """Give each label a table of the week, with a row for each hour or longer step."""
    stride, tables = max(round(3600 / calendar.step), 1), []
    for label, week in zip(calendar.labels, calendar.week().T, strict=True):
        waits = week.reshape(7, -1)[:, ::stride] / 60
        minutes = (round(row * stride * calendar.step / 60) for row in range(waits.shape[1]))
        times = {"seen at": [f"{minute // 60:02}:{minute % 60:02}" for minute in minutes]}
        title = f"Minutes until the next look, after seeing {label}"
        tables.append(table(title, times, *map(numbers, DAYS, waits)))
    return tables


def _weigh(page: Page, scores: Mapping[str, Mapping[str, Any]], span: float | None = None) -> None:
    """Note how much of the first arm's time is unscored, and whether a simpler arm does as well."""
    (name, own), *others = scores.items()
    page.unscored = 1 - own["scored_time"] / (span or own["horizon"])
    rivals = {
        arm: score
        for arm, score in others
        if not score["query_count"]
        or (score["query_count"] == own["query_count"] and _schedule(score) == _schedule(own))
    }
    if own["query_count"] and (verdict := baseline_verdict({name: own} | rivals)):
        page.warnings.append(verdict)


def _schedule(score: Mapping[str, Any]) -> object:
    return score["settings"].get("schedule")


def _labelled(printed: str) -> dict[str, str]:
    """Return the named lines under the headline, which `sim.results.text.labelled` laid out."""
    return dict(re.findall(r"^  (\S.*?)  +(.*)$", printed.partition("\n\n")[0], re.MULTILINE))
