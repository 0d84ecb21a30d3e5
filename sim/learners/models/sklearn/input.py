"""Rows in the form that a scikit-learn model takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sim.arrays import Array, is_none
from sim.learners.models.adapter import as_table, last_step, positions
from sim.learners.models.encoding import Encoding


@dataclass(frozen=True, eq=False)
class Inputs:
    """Does for a model what it cannot do itself, and no more."""

    columns: list[int] | None
    """The stream's features that the model takes, if not all of them in order."""
    names: list[Any] | None
    """The model is given a data frame with these columns, or else an array."""
    width: int | None
    encodes: bool
    fills: bool
    encoding: Encoding | None = None

    @classmethod
    def of(cls, model: Any, names: Sequence[Any] | None, *, fitted: bool) -> Inputs:
        """For the model as it was ``fitted``, or for one like it that is yet to be."""
        steps = (step for _, step in getattr(model, "steps", ()) if hasattr(step, "fit"))
        own = list(getattr(next(steps, model), "feature_names_in_", ())) or None
        columns = positions(own, names, "The model", "the stream") if own and names else None
        raw = any(map(_reads_raw_columns, parts(model)))
        if not fitted:
            own = (own or (list(names) if names else None)) if raw else None
        width = getattr(model, "n_features_in_", None)
        return cls(columns, own, width, encodes=not (fitted or raw), fills=not _takes_nan(model))

    def after(self, x: Array) -> Inputs:
        """Return inputs that also know these rows' categories and means."""
        x = self._chosen(x)
        return replace(self, encoding=(self.encoding or Encoding.blank(x.shape[1])).after(x))

    @property
    def categories(self) -> tuple[tuple[Any, ...], ...]:
        """Those that have a column of their own."""
        return self.encoding.categories if self.encodes and self.encoding else ()

    def __call__(self, x: Array) -> Any:
        x = self._chosen(x)
        encoding = self.encoding or Encoding.blank(x.shape[1])
        if x.dtype.kind in "biuf" and not any(encoding.categories):
            numbers = encoding.filled(x) if self.fills else x
            return numbers if self.names is None else _frame(numbers, self.names, [])
        if self.encodes:
            return encoding.one_hot(x, fill=self.fills)
        x = encoding.filled(x) if self.fills else np.where(is_none(x), np.nan, x)
        return x if self.names is None else _frame(x.astype(object), self.names, encoding.numeric)

    def _chosen(self, x: Array) -> Array:
        if self.columns is not None:
            return as_table(x)[:, self.columns]
        return as_table(x, len(self.encoding.counts) if self.encoding else self.width)


def _frame(x: Array, names: list[Any], numeric: list[int]) -> Any:
    """Types come from what was learnt, so that they do not change with the rows asked about."""
    import pandas as pd

    frame = pd.DataFrame(x, columns=names, dtype=x.dtype)
    return frame.astype({names[i]: float for i in numeric}) if numeric else frame


def allow_new_categories(model: Any) -> None:
    """A model trained on a few labels is bound to meet categories that it has not seen."""
    from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

    for part in parts(model):
        if isinstance(part, OneHotEncoder) and part.handle_unknown == "error":
            part.set_params(handle_unknown="ignore")
        elif isinstance(part, OrdinalEncoder) and part.handle_unknown == "error":
            part.set_params(handle_unknown="use_encoded_value", unknown_value=-1)


def is_fitted(model: Any) -> bool:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    if type(last := last_step(model)).__name__ == "GaussianProcessRegressor":
        return hasattr(last, "X_train_")  # it passes the check as made, since it has a prior
    try:
        check_is_fitted(model)
    except NotFittedError:
        return False
    return True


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
