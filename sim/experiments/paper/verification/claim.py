"""A claim, and how the trials of its experiment become a verdict."""

import math
import zlib
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from sim.arrays import Floats
from sim.errors import SimError
from sim.experiments.studies.blocks import describe_failure
from sim.results.statistics import Estimate
from sim.results.verdicts import Expected, Relation, Summary, Verdict

STANDARD_ERRORS = 5
TAIL = math.erfc(STANDARD_ERRORS / math.sqrt(2)) / 2
"""A normal mean's chance of a false alarm. Skewed means raise it up to a hundredfold."""
ROUNDING = 1e-9

Experiment: TypeAlias = Callable[[int, int], Iterable[float]]
"""From a seed and a size to the value of each trial. For a mean or share they are independent."""


class Claim(NamedTuple):
    name: str
    text: str
    relation: Relation
    predicted: float
    experiment: Experiment
    size: int = 1
    summary: Summary = "mean"
    expected: Expected = "holds"
    """A claim is "not tested" if no size that runs can show it. Its measurement decides nothing."""


def judge(group: str, claim: Claim, seed: int) -> Verdict:
    """Run a claim's experiment, on random numbers that depend on the seed and its name alone."""
    name, text, relation, predicted, experiment, size, summary, expected = claim
    verdict = partial(Verdict, group, name, text, relation, predicted, summary, expected)
    try:
        values = np.fromiter(experiment(seed << 32 | zlib.crc32(name.encode()), size), float)
        if not len(values) or not np.isfinite(values).all():
            raise SimError("The experiment gave no values, or one that is not finite.")
    except Exception as error:  # a broken learner spoils its own rows only
        return verdict("error", error=describe_failure(error))
    measured, low, high = _summarise(claim, values)
    if expected == "not tested":
        return verdict(expected, measured, low, high, len(values))
    too_high = relation != "at least" and low > predicted + ROUNDING
    too_low = relation != "at most" and high < predicted - ROUNDING
    return verdict("fails" if too_high or too_low else "holds", measured, low, high, len(values))


def _summarise(claim: Claim, values: Floats) -> Estimate:
    if claim.summary == "worst":
        over = values - claim.predicted
        badness = {"equals": np.abs(over), "at most": over, "at least": -over}[claim.relation]
        return Estimate(*[values.item(badness.argmax())] * 3)
    mean, count = float(values.mean()), len(values)
    if claim.summary == "mean":
        reach = STANDARD_ERRORS * float(values.std(ddof=1)) / math.sqrt(count)
        return Estimate(mean, mean - reach, mean + reach)
    from scipy.special import betaincinv

    def least(hits: float) -> float:
        """Clopper and Pearson's exact limit."""
        return float(betaincinv(hits, count - hits + 1, TAIL)) if hits else 0.0

    return Estimate(mean, least(values.sum()), 1 - least(count - values.sum()))
