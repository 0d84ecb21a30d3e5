"""Rows in the form that a scikit-learn model takes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from sim.arrays import Array, is_none
from sim.errors import InputError
from sim.learners.models.adapter import as_table, inherits, last_step, positions
from sim.learners.models.encoding import Encoding
from sim.learners.models.sklearn.frames import frame, with_values

_ENCODERS = "ColumnTransformer", "OneHotEncoder", "OrdinalEncoder", "TargetEncoder"


class Form(NamedTuple):
    """One way to hand rows to a model."""

    as_frame: bool
    text: Literal["as it is", "category", "one-hot"]
    fills_gaps: bool = False


@dataclass(frozen=True, eq=False)
class Inputs:
    """Gives a model the user's own table, and another form only if it refuses that."""

    forms: list[Form]
    """In the order in which to try them."""
    columns: list[int] | None
    """The stream's features that the model takes, if not all of them in order."""
    names: Sequence[Any] | None
    types: Sequence[Any] | None
    width: int | None
    encoding: Encoding | None = None

    @classmethod
    def of(
        cls, model: Any, names: Sequence[Any] | None, types: Sequence[Any] | None, *, fitted: bool
    ) -> Inputs:
        """For the model as it was ``fitted``, or for one like it that is yet to be."""
        own, width = _names_in_training(model), getattr(model, "n_features_in_", None)
        columns = positions(own, names, "The model", "the stream") if own and names else None
        if columns and types:
            types = [types[at] for at in columns]
        if fitted and own and types and names:
            _refuse_other_kinds(model, dict(zip(own, types, strict=True)))
        if fitted:
            forms = [Form(True, "as it is"), Form(True, "category")] if own or not width else []
            forms += [] if own else [Form(False, "as it is")]
        elif any(inherits(part, name) for part in parts(model) for name in _ENCODERS):
            forms = [Form(True, "as it is"), Form(False, "as it is")]
        elif any(_may_read_frames(part, types or ()) for part in parts(model)):
            forms = [Form(True, "as it is"), Form(True, "one-hot"), Form(False, "one-hot")]
        else:  # it would turn a frame into this array, but slowly, and would refuse text
            forms = [Form(False, "one-hot")]
        names = own or names
        forms = [form for form in forms if names or not form.as_frame]
        forms = [form._replace(fills_gaps=fills) for form in forms for fills in (False, True)]
        return cls(forms, columns, names, types, width)

    def after(self, x: Array) -> Inputs:
        """Return inputs that also know these rows' categories and means."""
        x = self._chosen(x)
        types = self.types and list(map(with_values, self.types, x.T))
        encoding = (self.encoding or Encoding.blank(x.shape[1])).after(x)
        return replace(self, encoding=encoding, types=types)

    def fitted_in(self, form: Form) -> Inputs:
        """Gaps may first appear after the fit, so filling them stays open."""
        return replace(self, forms=list(dict.fromkeys([form, form._replace(fills_gaps=True)])))

    @property
    def categories(self) -> tuple[tuple[Any, ...], ...]:
        """Those that have a column of their own."""
        return self.encoding.categories if self.forms[0].text == "one-hot" and self.encoding else ()

    def __call__(self, x: Array, form: Form) -> Any:
        x, names = self._chosen(x), self.names or ()
        encoding = self.encoding or Encoding.blank(x.shape[1])
        if form.text == "one-hot" and (x.dtype.kind not in "biuf" or any(encoding.categories)):
            x = encoding.one_hot(x, fill=form.fills_gaps)
            return frame(x, encoding.one_hot_names(names), None) if form.as_frame else x
        if form.fills_gaps:
            x = encoding.filled(x)
        elif x.dtype == object:
            x = np.where(is_none(x), np.nan, x)
        if not form.as_frame:
            return x
        # Types come from what was learnt, so that they do not change with the rows asked about.
        numeric = encoding.numeric
        types = self.types or [
            np.dtype(float) if at in numeric else None for at in range(len(names))
        ]
        return frame(x, names, types, text_as_category=form.text == "category")

    def _chosen(self, x: Array) -> Array:
        if self.columns is not None:
            return as_table(x)[:, self.columns]
        return as_table(x, len(self.encoding.counts) if self.encoding else self.width)


def _names_in_training(model: Any) -> list[Any] | None:
    steps = (step for _, step in getattr(model, "steps", ()) if hasattr(step, "fit"))
    names = list(getattr(next(steps, model), "feature_names_in_", ()))
    made_up = all(re.fullmatch(r"Column_\d+", name) for name in names)  # by LightGBM, for an array
    return None if made_up else names


def _refuse_other_kinds(model: Any, types: dict[str, Any]) -> None:
    """To an encoder that was fitted on the number 1, the text "1" is an unknown category."""
    inner = [each for part in parts(model) for each in getattr(part, "transformers_", ())]
    for part in *parts(model), *(transformer for _, transformer, _ in inner):
        names = getattr(part, "feature_names_in_", ())
        categories = getattr(last_step(part), "categories_", ())
        for name, known in zip(names, categories, strict=False):
            if name not in types or len(names) != len(categories):
                continue
            kind = types[name].categories.dtype if types[name].name == "category" else types[name]
            if (words := isinstance(known[0], str)) != (kind.kind in "OU"):
                raise InputError(
                    f"The model knows {name!r} as {'text' if words else 'numbers'}, but the stream "
                    f"does not. {'Name it in' if words else 'Leave it out of'} categorical "
                    "(--categorical)."
                )


def _may_read_frames(part: Any, types: Sequence[Any]) -> bool:
    """Whether names or types can matter to it. To most of scikit-learn they do not."""
    if inherits(part, "BaseHistGradientBoosting"):
        by_name = isinstance(part.monotonic_cst, dict)
        listed = not isinstance(part.categorical_features, str | None)
        return by_name or listed or any(hasattr(each, "categories") for each in types)
    if inherits(part, "FunctionTransformer") or inherits(part, "FrozenEstimator"):
        return True
    return hasattr(part, "fit") and not type(part).__module__.startswith("sklearn.")


def allow_the_unseen(model: Any) -> None:
    """A model trained on a few labels is bound to meet new categories, and rows far from all."""
    from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

    for part in parts(model):
        if isinstance(part, OneHotEncoder) and part.handle_unknown == "error":
            part.set_params(handle_unknown="ignore")
        elif isinstance(part, OrdinalEncoder) and part.handle_unknown == "error":
            part.set_params(handle_unknown="use_encoded_value", unknown_value=-1)
        elif inherits(part, "RadiusNeighborsClassifier") and part.outlier_label is None:
            part.set_params(outlier_label="most_frequent")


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
