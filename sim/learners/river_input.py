"""Rows and labels in the form that a River model takes."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

from sim.columns import Array
from sim.errors import InputError, name_of
from sim.learners.encoding import Encoding, split

Row = dict[Any, Any]


class Reader:
    """Turns a table into River's dictionaries, which leave out what is missing."""

    def __init__(self, model: Any, names: Sequence[Any] | None) -> None:
        self._model, self._names = model, names
        self._takes_text: bool | None = None

    def rows(self, x: Array, encoding: Encoding | None) -> Iterable[Row]:
        """A model that cannot take categories gets a 0 or 1 for each one in ``encoding``."""
        names = self._names or range(x.shape[1])
        if x.dtype.kind not in "biuf" and not self._passes_as_it_is(x, names):
            encoding = encoding or Encoding.blank(x.shape[1])
            x, names = encoding.one_hot(x), encoding.one_hot_names(names)
        return _dictionaries(x, names)

    def _passes_as_it_is(self, x: Array, names: Sequence[Any]) -> bool:
        """River does not declare which models take text, so a spare copy tries one row."""
        if self._takes_text is None:
            textual = split(x)[1].any(axis=1)
            if not textual.any():
                return True
            row = x[textual.argmax()][None]
            encoding = Encoding.blank(len(names)).after(row)
            self._takes_text = self._copes(row, names) or not self._copes(
                encoding.one_hot(row), encoding.one_hot_names(names)
            )
        return self._takes_text

    def _copes(self, x: Array, names: Sequence[Any]) -> bool:
        spare = self._model.clone() if hasattr(self._model, "clone") else copy.deepcopy(self._model)
        (row,) = _dictionaries(x, names)
        try:
            for label in 0, 1:
                spare.learn_one(dict(row), label)
                spare.predict_one(dict(row))
        except Exception:
            return False
        return True


def _dictionaries(x: Array, names: Sequence[Any]) -> Iterable[Row]:
    if x.dtype == object or (x != x).any():
        return (
            {name: v for name, v in zip(names, row, strict=True) if v is not None and v == v}
            for row in x.tolist()
        )
    return map(dict, map(zip, repeat(names), x.tolist()))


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
