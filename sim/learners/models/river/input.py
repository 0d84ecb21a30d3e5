"""Rows and labels in the form that a River model takes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import repeat
from math import isnan
from typing import Any

import numpy as np

from sim.arrays import Array
from sim.errors import InputError, name_of
from sim.learners.models.encoding import Encoding, split
from sim.learners.models.river.inspection import is_rivers_own, own_spelling

Row = dict[Any, Any]


class Reader:
    """Turns a table into River's dictionaries, which leave out what is missing if they can."""

    def __init__(
        self, model: Any, names: Sequence[Any] | None, types: Sequence[Any], width: int | None
    ) -> None:
        self._model, self._names, self.width = model, own_spelling(model, names), width
        self._plain_names: Sequence[Any] = ()
        # A table of floats holds them as floats, which an encoder would take for other categories.
        pairs = zip(self.names(len(types)), map(_whole_type, types), strict=False)
        self._whole = [(name, kind) for name, kind in pairs if kind]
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

    def plain_row(self, x: Any) -> Row | None:
        """Return one instance if it is like the last table of `rows`: all numbers, and no gap."""
        values, names = x.tolist() if type(x) is np.ndarray else [x], self._plain_names
        try:
            if len(values) != len(names) or isnan(sum(values)):
                return None
        except (TypeError, OverflowError):
            return None
        row = dict(zip(names, values))  # noqa: B905
        return self._typed(row) if self._whole else row

    def rows(self, x: Array, encoding: Encoding | None) -> Iterable[Row]:
        """A model that cannot take categories gets a 0 or 1 for each one in ``encoding``."""
        names = self.names(x.shape[1])
        plain = x.dtype.kind in "biuf" and encoding is None and not self.needs_every_feature
        self._plain_names = names if plain else ()
        if self.needs_every_feature and not self._imputes:
            x = (encoding or Encoding.blank(len(names))).filled(x)
        if x.dtype.kind not in "biuf" and not self._passes_as_it_is(x, names):
            encoding = encoding or Encoding.blank(len(names))
            x, names = encoding.one_hot(x, fill=False), encoding.one_hot_names(names)
        rows = self._dictionaries(x, names)
        return map(self._typed, rows) if self._whole else rows

    def _typed(self, row: Row) -> Row:
        for name, kind in self._whole:
            if type(value := row.get(name)) is float and value.is_integer():
                row[name] = kind(value)
        return row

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


def _whole_type(dtype: Any) -> type | None:
    categories = getattr(dtype, "categories", None)
    return {"b": bool, "i": int, "u": int}.get(getattr(categories, "dtype", dtype).kind)


class TwoLabels(dict[Any, bool]):
    """Maps any two labels to False and True, for a classifier that knows only those."""

    def __init__(self, model: Any) -> None:
        self._name = name_of(model)
        self.labels: tuple[Any, Any] = False, True
        """What False and True stand for, as far as the labels so far show."""

    def __missing__(self, label: Any) -> bool:
        if len(self) == 2:
            raise InputError(
                f"{self._name} tells two labels apart, but {label!r} is a third after "
                f"{list(self)}. Wrap it in river.multiclass.OneVsRestClassifier."
            )
        side = self[label] = True not in self.values() if self else bool(label == 1)
        known = {each: label for label, each in self.items()}
        false, true = (False, True) if label in (0, 1) else (label, label)
        self.labels = known.get(False, false), known.get(True, true)
        return side
