"""The confusion matrix by time, and each class's recall."""

from typing import Any

import numpy as np

from sim.arrays import Floats, Ints, flat_column
from sim.estimation.intervals import MISS, clopper_pearson
from sim.results.buffer import Columns

DRAWS = 4000
FEW_CHECKS = 10
"""With fewer checks of a class, Dirichlet draws cover its recall too seldom."""


def confusion(
    classes: list[Any], truth: Ints, predicted: Ints, predicted_time: Floats | None
) -> tuple[Columns, Columns]:
    """Return a row for each pair of truth and prediction, and a row for each class.

    A prediction log gives the exact time in each predicted class, which the checks then split.
    """
    size, total = len(classes), len(truth)
    counts = np.bincount(truth * size + predicted, minlength=size**2).reshape(size, size)
    found, under = counts.sum(axis=1), counts.sum(axis=0)
    shares, share_ends = counts / total, np.array(clopper_pearson(counts, total))
    recall_ends = np.array(clopper_pearson(counts.diagonal(), found))
    if predicted_time is not None:
        weights = predicted_time / predicted_time.sum()
        shares = weights * counts / np.where(under | (weights == 0), under.clip(1), np.nan)
        # Independent gamma draws, divided by their sum, are a Dirichlet draw.
        drawn = np.random.default_rng(0).gamma(counts + 1 / size, size=(DRAWS, size, size))
        drawn *= weights / drawn.sum(axis=1, keepdims=True)
        recalls = drawn.diagonal(axis1=1, axis2=2) / drawn.sum(axis=2).clip(1e-300)
        ends = MISS / 2, 1 - MISS / 2
        recall_ends = np.where(found < FEW_CHECKS, recall_ends, np.quantile(recalls, ends, axis=0))
        few = weights * np.array(clopper_pearson(counts, under))
        share_ends = np.where(under < FEW_CHECKS, few, np.quantile(drawn, ends, axis=0))
    labels, held = flat_column(classes), np.nansum(shares, axis=1)
    cells = {"truth": labels.repeat(size), "prediction": np.tile(labels, size)}
    cells |= {"checks": counts.ravel()} | _estimates("share", shares, share_ends)
    recall = shares.diagonal() / np.where(held > 0, held, np.nan)
    rows = {"label": labels, "checks": found, "share": held}
    return cells, rows | _estimates("recall", recall, recall_ends)


def _estimates(name: str, values: Floats, ends: Floats) -> Columns:
    """Draws never quite reach 0 or 1, so an interval is stretched to hold its estimate."""
    low, high = np.fmin(ends[0], values), np.fmax(ends[1], values)
    return {name: values.ravel(), "low": low.ravel(), "high": high.ravel()}
