"""Studies in words and aligned columns."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from sim.results.labelling import overload
from sim.results.measures import format_measure
from sim.results.statistics import FEWEST_BAD_DAYS, FEWEST_DAYS, Estimate
from sim.results.text import NOT_REPEATABLE, aligned, format_error, format_rate, labelled, typical
from sim.units import format_duration, format_number

if TYPE_CHECKING:
    from sim.results.study import PairedStudy, Study
    from sim.results.sweep import Sweep


NO_INTERVAL = (
    "Too few runs differ from the rest to support an interval, and a rare error could move the "
    "mean far. Run more replicates."
)


def format_estimate(value: Estimate, write: Callable[[float], str]) -> str:
    if lacks_interval(value):
        return f"{write(value.mean)} (no interval)"
    if not value.low < value.high:
        return write(value.mean)
    return f"{write(value.mean)} ({write(value.low)} to {write(value.high)})"


def lacks_interval(value: Estimate) -> bool:
    return bool(np.isnan(value.low) and not np.isnan(value.mean))


def what_intervals_cover(study: Study) -> str:
    only = "the randomness of the schedule (and of any random delay or learner) only"
    fixed = f"The stream is fixed, so intervals cover {only}, not that of the data."
    if (days := study.over_days) is None:
        return fixed if study.fixed_stream else ""
    if lacks_interval(days):
        return (
            f"The log is too short for an interval over days, which needs {FEWEST_DAYS} days, with "
            f"errors on {FEWEST_BAD_DAYS} of them. {fixed}"
        )
    return (
        "The error rate's interval comes from resampling the log's days, and holds for more days "
        f"like them. Other intervals cover {only}."
    )


def measure_lines(study: Study) -> dict[str, str]:
    """Write each measure, leaving single days to the table."""
    return {
        name: format_estimate(study.estimate(name), partial(format_measure, scale, study.unit))
        for name, scale in study.measures.items()
        if not name.startswith("daily-error:")
    }


def caveats(arms: Mapping[str, Study], differences: Sequence[Estimate] = ()) -> list[str]:
    studies = arms.values()
    estimates = [*differences, *(study.estimate("error_rate") for study in studies)]
    unscored = [int(np.isnan(study.errors).sum()) for study in studies]
    left_out = max((n for n, s in zip(unscored, studies, strict=True) if n < len(s)), default=0)
    loads = {arm: float(np.mean(arms[arm].columns.get("labeller load", 0.0))) for arm in arms}
    queue_warning = overload(loads)
    notes = {
        queue_warning: bool(queue_warning),
        **{note: True for note in map(what_intervals_cover, studies) if note},
        "All are scored from when the last of them got its first predictor.": any(
            study.columns["scored_from"].any() for study in studies
        ),
        f"{left_out:,} replicates are left out, as they had no predictor in time.": left_out,
        NO_INTERVAL: any(map(lacks_interval, estimates)),
        NOT_REPEATABLE: not all(study.repeatable for study in studies),
    }
    return [note for note, applies in notes.items() if applies]


def study_headline(study: Study) -> str:
    if np.isnan(study.error_rate):
        return f"{study.learner}: no time was scored."
    rate = _rate(study)
    if study.loss == "zero-one":
        return f"{study.learner} was wrong {rate} of the time."
    return f"{study.learner} had a mean {study.loss} loss of {rate}."


def describe_study(study: Study) -> str:
    error = _error_writer([study])
    low, median, high = map(error, study.quantiles().tolist())
    lines = {
        "mean error": format_estimate(study.estimate("error"), error),
        "bound": study.bound is not None and error(study.bound),
        "single runs": f"median {median}; 90% lie between {low} and {high}",
        **measure_lines(study),
        "queries": f"{_mean(study, 'query_count')} a run",
        "retrains": "retrains" in study.columns and f"{_mean(study, 'retrains')} a run",
        "by tenths": _stretches(study),
        "replicates": f"{len(study):,} with seed {study.seed}; intervals are at 95%",
    }
    return "\n".join([study_headline(study), *labelled(lines), *caveats({"": study})])


def describe_paired(paired: PairedStudy) -> str:
    (reference, first), studies = next(iter(paired.items())), list(paired.values())
    rows = [["", *_headings(studies), f"minus {reference}"]]
    for arm, cells in zip(paired, _cells(studies), strict=True):
        difference = format_estimate(paired.difference(arm), _error_writer(studies, signed=True))
        rows.append([arm, *cells, "" if arm == reference else difference])
    stretches = labelled({arm: _stretches(study) for arm, study in paired.items()})
    return "\n".join(
        [
            aligned(rows),
            "",
            *(["Error rate in each tenth of the stream:", *stretches] if stretches else []),
            f"{len(first):,} paired replicates with seed {first.seed}; intervals are at 95%.",
            *caveats(paired, list(map(paired.difference, paired))),
        ]
    )


def describe_sweep(sweep: Sweep) -> str:
    studies = [cell.study for cell in sweep.cells if cell.study]
    lines = []
    if studies:
        names = [str(cell) for cell in sweep.cells if cell.study]
        rows = [[name, *cells] for name, cells in zip(names, _cells(studies), strict=True)]
        count = f"{len(studies[0]):,} replicates each with seed {sweep.seed}; intervals are at 95%."
        notes = caveats(dict(zip(names, studies, strict=True)))
        lines = [aligned([["", *_headings(studies)], *rows]), "", count, *notes]
    return "\n".join(lines + [f"Failed: {cell}: {cell.failure}" for cell in sweep.failures])


def _headings(studies: Sequence[Study]) -> list[str]:
    loss = studies[0].loss
    errors = ["time wrong", "share"] if loss == "zero-one" else ["error", f"mean {loss} loss"]
    return [*errors, *_measures(studies), "queries", "retrains", "computing"]


def _measures(studies: Sequence[Study]) -> list[str]:
    return list(dict.fromkeys(name for study in studies for name in measure_lines(study)))


def _cells(studies: Sequence[Study]) -> list[list[str]]:
    error = _error_writer(studies)
    computing = [float(study.columns["compute_time"].mean()) for study in studies]
    like, measures = typical(computing), _measures(studies)
    return [
        [
            error(study.mean),
            _rate(study),
            *(measure_lines(study).get(name, "") for name in measures),
            _mean(study, "query_count"),
            _mean(study, "retrains"),
            format_duration(time, study.unit, like),
        ]
        for study, time in zip(studies, computing, strict=True)
    ]


def _mean(study: Study, column: str) -> str:
    return format_number(float(study.columns[column].mean())) if column in study.columns else ""


def _rate(study: Study) -> str:
    return format_estimate(study.risk, lambda r: format_rate(r, study.loss))


def _error_writer(studies: Sequence[Study], *, signed: bool = False) -> Callable[[float], str]:
    study, like = studies[0], typical([each.mean for each in studies])

    def write(error: float) -> str:
        sign = "-" if error < 0 else "+" * (signed and error >= 0)
        return sign + format_error(abs(error), study.loss, study.unit, like)

    return write


def _stretches(study: Study) -> str:
    if not study.fixed_stream or study.curve is None:
        return ""
    rates = study.stretch_rates
    return " ".join("-" if np.isnan(rate) else format_rate(rate, study.loss) for rate in rates)
