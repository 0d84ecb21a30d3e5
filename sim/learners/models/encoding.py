"""Features as numbers, for models that cannot take categories or missing values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from sim.arrays import Array, Floats, Mask, is_none

MAX_CATEGORIES = 100
"""Later values of a feature get no column, so that an identifier cannot make the table square."""


@dataclass(frozen=True, eq=False)
class Encoding:
    """Each feature's mean and categories in the rows so far. Learning makes a new one."""

    totals: Floats
    counts: Floats
    categories: tuple[tuple[Any, ...], ...]

    @classmethod
    def blank(cls, width: int) -> Encoding:
        return cls(np.zeros(width), np.zeros(width), ((),) * width)

    def after(self, x: Array) -> Encoding:
        numbers, text = split(x)
        present = ~np.isnan(numbers)
        categories = self.categories
        if text.any():
            categories = tuple(
                tuple(dict.fromkeys([*known, *values[mask].tolist()]))[:MAX_CATEGORIES]
                for known, values, mask in zip(categories, x.T, text.T, strict=True)
            )
        totals = self.totals + numbers.sum(axis=0, where=present)
        return Encoding(totals, self.counts + present.sum(axis=0), categories)

    @property
    def numeric(self) -> list[int]:
        """The features that have shown numbers and no categories."""
        return [i for i in self._uncategorised() if self.counts[i]]

    def filled(self, x: Array) -> Array:
        """Put the mean, or 0 if there is none yet, for each missing number. Categories get NaN."""
        gaps = is_none(x) | (x != x)
        if not gaps.any():
            return x
        means = self.totals / np.maximum(self.counts, 1)
        means[[bool(known) for known in self.categories]] = np.nan
        return np.where(gaps, means, x)

    def one_hot(self, x: Array, *, fill: bool) -> Floats:
        """Return the features without categories, then a column of 0 and 1 for each category."""
        numbers = self.filled(split(x)[0]) if fill else split(x)[0]
        flags = [x[:, i] == value for i, known in enumerate(self.categories) for value in known]
        return np.column_stack([numbers[:, self._uncategorised()], *flags])

    def one_hot_names(self, names: Sequence[Any]) -> list[Any]:
        pairs = zip(names, self.categories, strict=True)
        flags = [f"{name}={value}" for name, known in pairs for value in known]
        return [names[i] for i in self._uncategorised()] + flags

    def _uncategorised(self) -> list[int]:
        return [i for i, known in enumerate(self.categories) if not known]


def split(x: Array) -> tuple[Floats, Mask]:
    """Return the numbers, with NaN for every other value, and where the categories are."""
    if x.dtype.kind in "biuf":
        return x.astype(float, copy=False), np.zeros(x.shape, bool)
    numbers, text = np.full(x.shape, np.nan), np.zeros(x.shape, bool)
    for i, values in enumerate(x.T.tolist()):
        kinds = set(map(type, values))
        other = {kind for kind in kinds if not issubclass(kind, Real | np.bool_ | None)}
        if other:
            text[:, i] = other == kinds or [type(value) in other for value in values]
        if other != kinds:
            numbers[~text[:, i], i] = x[~text[:, i], i].astype(float)
    return numbers, text
