"""Rows and labels in the form that a River model takes.

River does not declare which models take text or gaps, so spare copies of its own are tried.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from sim.arrays import Array
from sim.errors import InputError, name_of
from sim.learners.models.encoding import Encoding, split

Row = dict[Any, Any]


class Reader:
    """Turns a table into River's dictionaries, which leave out what is missing if they can."""

    def __init__(self, model: Any, names: Sequence[Any] | None) -> None:
        self._model, self._names = model, names
        self._takes_text = None if is_rivers_own(model) else True
        self.needs_every_feature = is_rivers_own(model) and self._needs_keys()
        steps = getattr(model, "steps", {}).values()
        self._imputes = any(type(step).__name__.endswith("Imputer") for step in steps)

    def names(self, width: int) -> Sequence[Any]:
        return self._names or range(width)

    @property
    def one_hots(self) -> bool:
        """Whether the model has been found to need its categories as columns of 0 and 1."""
        return self._takes_text is False and not self.needs_every_feature

    def rows(self, x: Array, encoding: Encoding | None) -> Iterable[Row]:
        """A model that cannot take categories gets a 0 or 1 for each one in ``encoding``."""
        names = self.names(x.shape[1])
        if self.needs_every_feature and not self._imputes:
            x = (encoding or Encoding.blank(len(names))).filled(x)
        if x.dtype.kind not in "biuf" and not self._passes_as_it_is(x, names):
            encoding = encoding or Encoding.blank(len(names))
            x, names = encoding.one_hot(x, fill=False), encoding.one_hot_names(names)
        return self._dictionaries(x, names)

    def _dictionaries(self, x: Array, names: Sequence[Any]) -> Iterable[Row]:
        if x.dtype != object and not (x != x).any():
            return map(dict, map(zip, repeat(names), x.tolist()))
        pairs = map(zip, repeat(names), np.where(x == x, x, np.array(None)).tolist())
        if self.needs_every_feature:
            return map(dict, pairs)
        return ({name: value for name, value in row if value is not None} for row in pairs)

    def _needs_keys(self) -> bool:
        try:
            self._model.clone().predict_one({})
        except Exception as error:
            return isinstance(error, KeyError)
        return False

    def _passes_as_it_is(self, x: Array, names: Sequence[Any]) -> bool:
        if self._takes_text is None:
            textual = split(x)[1].any(axis=1)
            if not textual.any():
                return True
            row = x[textual.argmax()][None]
            encoding = Encoding.blank(len(names)).after(row)
            self._takes_text = self._copes(row, names) or not self._copes(
                encoding.one_hot(row, fill=False), encoding.one_hot_names(names)
            )
        return self._takes_text

    def _copes(self, x: Array, names: Sequence[Any]) -> bool:
        spare, (row,) = self._model.clone(), self._dictionaries(x, names)
        try:
            for label in [0, 1] * 8:  # an ensemble's members each skip some rows
                spare.learn_one(dict(row), label)
                spare.predict_one(dict(row))
        except Exception:
            return False
        return True


def is_rivers_own(model: Any) -> bool:
    return type(model).__module__.startswith("river.")


class TwoLabels:
    """Gives a classifier that knows only False and True any two labels."""

    def __init__(self, model: Any) -> None:
        self._name = name_of(model)
        self._sides: dict[Any, bool] = {}

    def side(self, label: Any) -> bool:
        if label not in self._sides:
            if len(self._sides) == 2:
                raise InputError(
                    f"{self._name} tells two labels apart, but {label!r} is a third after "
                    f"{list(self._sides)}. Wrap it in river.multiclass.OneVsRestClassifier."
                )
            taken = list(self._sides.values())
            self._sides[label] = not taken[0] if taken else label == 1
        return self._sides[label]

    def labels(self) -> list[Any]:
        """Return what False and True stand for, as far as the labels so far show."""
        known = {side: label for label, side in self._sides.items()}
        if len(known) == 1 and (only := next(iter(self._sides))) not in (0, 1):
            return [only, only]
        return [known.get(False, False), known.get(True, True)]
