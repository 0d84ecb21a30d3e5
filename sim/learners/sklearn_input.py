"""Rows in the form that a scikit-learn model takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sim.columns import Array
from sim.errors import InputError
from sim.learners.adapter import as_table, positions
from sim.learners.encoding import Encoding, split


@dataclass(frozen=True, eq=False)
class Inputs:
    """Does for a model what it cannot do itself, and no more."""

    columns: list[int] | None
    """The stream's features that the model takes, if not all of them in order."""
    names: list[Any] | None
    """The model is given a data frame with these columns, or else an array."""
    encodes: bool
    fills: bool
    encoding: Encoding | None = None

    @classmethod
    def of(cls, model: Any, names: Sequence[Any] | None, *, fitted: bool) -> Inputs:
        """For the model as it was ``fitted``, or for one like it that is yet to be."""
        own = list(getattr(model, "feature_names_in_", ())) or None
        columns = positions(own, names, "The model", "the stream") if own and names else None
        raw = any(map(_reads_raw_columns, parts(model)))
        if not fitted:
            own = (own or (list(names) if names else None)) if raw else None
        return cls(columns, own, encodes=not (fitted or raw), fills=not _takes_nan(model))

    def after(self, x: Array) -> Inputs:
        """Return inputs that also know these rows' categories and means."""
        x = self._chosen(x)
        return replace(self, encoding=(self.encoding or Encoding.blank(x.shape[1])).after(x))

    @property
    def categories(self) -> tuple[tuple[Any, ...], ...]:
        """Those that have a column of their own."""
        return self.encoding.categories if self.encodes and self.encoding else ()

    def __call__(self, x: Array) -> Any:
        x = self._chosen(as_table(x))
        encoding = self.encoding or Encoding.blank(x.shape[1])
        if self.encodes and x.dtype.kind not in "biuf":
            # A category in a feature that has shown none so far is as good as missing.
            numbers, text = split(x)
            x = np.where(
                text & np.array(list(map(bool, encoding.categories))), x, numbers.astype(object)
            )
        if self.fills:
            x = encoding.filled(x)
        if self.encodes:
            return encoding.one_hot(x)
        if x.dtype == object:
            numbers, text = split(x)
            x = np.where(text, x, numbers) if text.any() else numbers
        if self.names is None:
            return x
        import pandas as pd

        return pd.DataFrame(x, columns=self.names).infer_objects()

    def _chosen(self, x: Array) -> Array:
        if self.columns is not None:
            return x[:, self.columns]
        width = len(self.encoding.counts) if self.encoding else len(self.names or x.T)
        if x.shape[1] != width:
            raise InputError(
                f"The model has learnt from {width} features, but the stream has {x.shape[1]}. "
                "Give both the same ones."
            )
        return x


def parts(model: Any) -> list[Any]:
    """Return a model and its settings at any depth, among them the steps of a pipeline."""
    return [model, *model.get_params(deep=True).values()]


def _reads_raw_columns(part: Any) -> bool:
    from sklearn import compose, preprocessing

    return isinstance(
        part,
        compose.ColumnTransformer
        | preprocessing.OneHotEncoder
        | preprocessing.OrdinalEncoder
        | preprocessing.TargetEncoder,
    )


def _takes_nan(model: Any) -> bool:
    from sklearn.utils import get_tags

    if any(type(part).__module__.startswith("sklearn.impute") for part in parts(model)):
        return True
    steps = [step for _, step in getattr(model, "steps", ()) if hasattr(step, "fit")]
    return all(map(_takes_nan, steps)) if steps else bool(get_tags(model).input_tags.allow_nan)
