"""Studies in words and aligned columns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from sim.results.statistics import Estimate
from sim.results.text import NOT_REPEATABLE, aligned, format_error, format_rate, labelled
from sim.units import format_duration

if TYPE_CHECKING:
    from sim.results.study import PairedStudy, Study
    from sim.results.sweep import Sweep


def format_estimate(value: Estimate, write: Callable[[float], str]) -> str:
    if not value.low < value.high:
        return write(value.mean)
    return f"{write(value.mean)} ({write(value.low)} to {write(value.high)})"


def caveats(studies: Sequence[Study]) -> list[str]:
    notes = {
        "The stream is fixed, so intervals cover the randomness of the schedule (and of any "
        "random delay or learner) only, not that of the data.": any(
            s.fixed_stream for s in studies
        ),
        "All are scored from when the last of them got its first predictor.": any(
            study.columns["scored_from"].any() for study in studies
        ),
        NOT_REPEATABLE: not all(study.repeatable for study in studies),
    }
    return [note for note, applies in notes.items() if applies]


def study_headline(study: Study) -> str:
    rate = format_estimate(study.estimate("error_rate"), lambda r: format_rate(r, study.loss))
    if study.loss == "zero-one":
        return f"{study.learner} was wrong {rate} of the time."
    return f"{study.learner} had a mean {study.loss} loss of {rate}."


def describe_study(study: Study) -> str:
    error = _error_writer(study)
    low, median, high = map(error, study.quantiles().tolist())
    lines = {
        "mean error": format_estimate(study.estimate("error"), error),
        "bound": study.bound is not None and error(study.bound),
        "single runs": f"median {median}; 90% lie between {low} and {high}",
        "queries": f"{study.columns['query_count'].mean():,.6g} a run",
        "by tenths": _stretches(study),
        "replicates": f"{len(study):,} with seed {study.seed}; intervals are at 95%",
    }
    return "\n".join([study_headline(study), *labelled(lines), *caveats([study])])


def describe_paired(paired: PairedStudy) -> str:
    reference, first = next(iter(paired.items()))
    rows = [["", *_headings(first), f"minus {reference}"]]
    for arm, study in paired.items():
        difference = format_estimate(paired.difference(arm), _error_writer(study, signed=True))
        rows.append([arm, *_cells(study), "" if arm == reference else difference])
    stretches = labelled({arm: _stretches(study) for arm, study in paired.items()})
    return "\n".join(
        [
            aligned(rows),
            "",
            *(["Error rate in each tenth of the stream:", *stretches] if stretches else []),
            f"{len(first):,} paired replicates with seed {first.seed}; intervals are at 95%.",
            *caveats(list(paired.values())),
        ]
    )


def describe_sweep(sweep: Sweep) -> str:
    studies = [cell.study for cell in sweep.cells if cell.study]
    lines = []
    if studies:
        rows = [[str(cell), *_cells(cell.study)] for cell in sweep.cells if cell.study]
        count = f"{len(studies[0]):,} replicates each with seed {sweep.seed}; intervals are at 95%."
        lines = [aligned([["", *_headings(studies[0])], *rows]), "", count, *caveats(studies)]
    return "\n".join(lines + [f"Failed: {cell}: {cell.failure}" for cell in sweep.failures])


def _headings(study: Study) -> list[str]:
    zero_one = study.loss == "zero-one"
    errors = ["time wrong", "share"] if zero_one else ["error", f"mean {study.loss} loss"]
    return [*errors, "queries", "computing"]


def _cells(study: Study) -> list[str]:
    return [
        _error_writer(study)(study.mean),
        format_estimate(study.estimate("error_rate"), lambda rate: format_rate(rate, study.loss)),
        f"{study.columns['query_count'].mean():,.6g}",
        format_duration(float(study.columns["compute_time"].mean()), study.unit),
    ]


def _error_writer(study: Study, *, signed: bool = False) -> Callable[[float], str]:
    def write(error: float) -> str:
        sign = "-" if error < 0 else "+" * (signed and error >= 0)
        return sign + format_error(abs(error), study.loss, study.unit)

    return write


def _stretches(study: Study) -> str:
    if not study.fixed_stream or study.curve is None:
        return ""
    rates = study.stretch_rates
    return " ".join("-" if np.isnan(rate) else format_rate(rate, study.loss) for rate in rates)
