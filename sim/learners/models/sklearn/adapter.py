"""A scikit-learn model as a learner."""

from __future__ import annotations

import copy
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from sim.arrays import Array, flat_column
from sim.errors import InputError, name_of
from sim.learners.models.adapter import (
    Adapter,
    Rows,
    draw_seed,
    inherits,
    last_step,
    no_confidence,
    wrong_model,
)
from sim.learners.models.retraining import LabelsOrDuration
from sim.learners.models.sklearn.calls import call
from sim.learners.models.sklearn.input import Form, Inputs, allow_the_unseen, is_fitted, parts
from sim.protocols import Constant, Frozen, Predictor, Snapshot, Update

if TYPE_CHECKING:
    from sim.streams.stream import Stream

# scikit-learn has no error class for this, only its wording.
_TOO_FEW_ROWS = re.compile(
    r"n_samples|n_splits|number of (samples|classes)|\d+ (sample|example|member)|one class"
    r"|set is too small|nu is infeasible|dual coefficients|not full rank"
)
_NAN_WHEN_FAR = "RadiusNeighborsRegressor", "IsotonicRegression"
_AMPLE_ROWS = 200
_ONE_CLASS = "The labels are all of one class."


class Sklearn(Adapter):
    """A scikit-learn classifier, regressor or pipeline. The object given is never changed.

    Parameters
    ----------
    model
        If it is fitted, it is the first predictor.
    window
        Refit on this many of the latest labels, or on those taken within a duration such as
        ``"7d"``. By default no label is forgotten.
    retrain_every
        Collect this many labels for each update, or update at each multiple of a duration.
        ``"auto"`` updates less often as labels accumulate.
    retrain_when
        A River drift detector, which is given each answer's loss. An update waits for its alarm.
    history
        A stream whose labelled rows are known before time 0, at no cost.
    frozen
        Learn nothing after the history. Such a learner needs no schedule and buys no labels.
    incremental
        Whether to update by ``partial_fit``. By default, if the model has it and there is no
        window.

    >>> import sim
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> stream = sim.Stream.discrete([1, 9, 2, 8], ["low", "high", "low", "high"])
    >>> learner = Sklearn(DecisionTreeClassifier())
    >>> sim.Scenario(stream, learner, sim.schedules.Periodic(1)).run().error
    2.0
    """

    def __init__(
        self,
        model: Any,
        *,
        window: LabelsOrDuration | None = None,
        retrain_every: LabelsOrDuration = 1,
        retrain_when: Any = None,
        history: Stream | None = None,
        frozen: bool = False,
        incremental: bool | None = None,
    ) -> None:
        if not is_sklearn(model):
            needs = "a scikit-learn classifier, regressor or pipeline, with fit and predict"
            raise wrong_model(model, "Sklearn", needs)
        if not hasattr(model, "__sklearn_tags__"):
            raise wrong_model(model, "Sklearn", "a subclass of sklearn.base.BaseEstimator")
        from sklearn.base import is_clusterer, is_regressor

        if is_clusterer(model):
            raise wrong_model(model, "Sklearn", "a model that predicts labels, not clusters")
        super().__init__(
            model, window, retrain_every, retrain_when, history, frozen, is_regressor(model)
        )
        possible = _has_partial_fit(model) and window is None
        if incremental and not possible:
            raise InputError(
                f"incremental=True needs a model that partial_fit works on, and no window; got "
                f"{name_of(model)} and window={window!r}. Leave it out, and the model is refitted."
            )
        self.incremental = possible and not frozen if incremental is None else incremental
        if frozen and history is None and not is_fitted(model):
            raise InputError(
                f"A frozen {name_of(model)} would never predict: fit it first, or give a history."
            )

    def _begin(self, rng: np.random.Generator, history: Rows | None) -> Predictor | None:
        from sklearn.base import clone

        model = copy.deepcopy(self.model)
        for part in parts(model):
            if getattr(part, "random_state", 0) is None:
                part.random_state = draw_seed(rng)
            if inherits(part, "LGBMModel") and part.n_jobs is None:
                part.n_jobs = 1  # it would ignore the limit on threads that small fits need
        self._blank = clone(model)
        allow_the_unseen(self._blank)
        self._blank_inputs = Inputs.of(model, self._names, self._types, fitted=False)
        self._latest: _Fitted | None = None
        self._enough = np.inf  # the fewest rows that have given a model that predicts
        self._stood_in: tuple[Rows, str] | None = None
        self._classes_met: set[Any] = set()
        self._needs_codes = any(type(p).__module__.startswith("xgboost") for p in parts(model))
        self._as_given = self._has_model = is_fitted(model)
        if not self._as_given:
            first = history and self._refit(history)
            return first.predictor if first else None
        inputs = Inputs.of(model, self._names, self._types, fitted=True)
        self._latest = _Fitted(model, inputs if history is None else inputs.after(history.x))
        if history is not None and self.incremental and not self._extend(self._latest, history):
            self._refit(history)
        return Frozen(self._latest)

    def finish(self) -> None:
        """Speak up if a stand-in did all of the model's work, unless the model would agree."""
        if self._stood_in is None or self._has_model:
            return
        rows, reason = self._stood_in
        if reason == _ONE_CLASS and self._fits(rows):
            return  # a tree, say, takes one class and then predicts it
        # In one run of a study or a plan, the labels can be too few or too alike by chance.
        more = rows.take(np.resize(np.arange(len(rows.y)), max(len(rows.y), _AMPLE_ROWS)))
        if len(self._classes_met) != 1 and (self._kept.full or not self._fits(more)):
            raise InputError(
                f"{name_of(self)} could never be fitted: {reason} "
                "Change its settings, or give it more labels or a history."
            )
        warnings.warn(
            f"{name_of(self)} was never fitted in a run whose labels were too few or of one "
            "class. The commonest label or the mean was predicted in its place.",
            stacklevel=1,
        )

    def _fits(self, rows: Rows) -> bool:
        with suppress(Exception):
            return isinstance(self._fit(rows), _Fitted)
        return False

    def check_labels(self, labels: Array) -> None:
        from sklearn.base import is_outlier_detector

        super().check_labels(labels)
        met = (label for label in set(labels.tolist()) if label is not None and label == label)
        if is_outlier_detector(self.model) and not set(met) <= {-1, 1}:
            raise InputError(f"{name_of(self)} says -1 for an outlier and 1 otherwise. Label so.")

    def _is_trained(self) -> bool:
        return is_fitted(self.model)

    def _learnt_classes(self) -> list[Any]:
        return np.ravel(self.model.classes_).tolist() if hasattr(self.model, "classes_") else []

    def _learn(self, snapshots: Sequence[Snapshot]) -> Update | None:
        new = self._rows(snapshots)
        if self.incremental and self._latest and (update := self._extend(self._latest, new)):
            self._kept.add(*new)
            return update
        rows = self._slide(new)
        if self._as_given and self.history is None:
            if self.window is None:
                raise InputError(
                    f"{name_of(self)} is trained, and a refit on the run's first labels would "
                    "forget that. Give its training rows as history, or a window, or frozen=True."
                )
            if not self._kept.full:
                return None
        return self._refit(rows)

    def _extend(self, latest: _Fitted, new: Rows) -> Update | None:
        """Return ``None`` for a new label or category, which ``partial_fit`` cannot take."""
        inputs, y = latest.inputs.after(new.x), _targets(new.y, latest.labels)
        if inputs.categories != latest.inputs.categories or not (
            self.regression or set(y.tolist()) <= set(latest.model.classes_.tolist())
        ):
            return None
        self._latest = _Fitted(copy.deepcopy(latest.model), inputs, latest.labels)
        self._latest.call("partial_fit", new.x, y)
        return Update(Frozen(self._latest), len(y))

    def _refit(self, rows: Rows) -> Update | None:
        one_class = not self.regression and (rows.y == rows.y[:1]).all()
        if isinstance(fitted := _ONE_CLASS if one_class else self._fit(rows), str):
            return self._stand_in(rows, fitted)
        self._latest, self._as_given, self._has_model = fitted, False, True
        self._enough = min(len(rows.y), self._enough)
        return Update(Frozen(fitted), len(rows.y))

    def _fit(self, rows: Rows) -> _Fitted | str:
        """Fit on the first form of the rows that the model takes, or say why they are too few."""
        inputs, errors = self._blank_inputs.after(rows.x), {}
        for form in inputs.forms:
            try:
                return self._fit_in(form, inputs.fitted_in(form), rows)
            except Exception as error:
                errors[str(error)] = error
        for message, each in errors.items():
            invalid_setting = isinstance(each, TypeError) or not isinstance(each, ValueError)
            if not invalid_setting and _TOO_FEW_ROWS.search(message):
                return message
        *earlier, last = errors.values()
        for each in earlier:
            last.add_note(f"Given the rows in another form, the model said: {each}")
        raise last

    def _fit_in(self, form: Form, inputs: Inputs, rows: Rows) -> _Fitted:
        from sklearn import config_context

        labels = None if self.regression else _codes(rows.y, self._needs_codes)
        model, x, y = copy.deepcopy(self._blank), inputs(rows.x, form), _targets(rows.y, labels)
        if local := any(inherits(last_step(model), name) for name in _NAN_WHEN_FAR):
            y = y.astype(float)  # or that NaN is cast to a huge integer
        with config_context(skip_parameter_validation=self._enough < np.inf):
            if self.incremental:
                classes = {} if self.regression else {"classes": np.unique(y)}
                call(model, "partial_fit", x, y, **classes)
            else:
                call(model, "fit", x, y)
        fitted = _Fitted(model, inputs, labels, y.mean() if local else None)
        if len(y) < self._enough:
            fitted(rows.x[:1])  # nearest neighbours only find out now that they are too few
        return fitted

    def _stand_in(self, rows: Rows, reason: str) -> Update | None:
        """Predict the mean or the commonest label, unless the user's fitted model is live."""
        if self._as_given:
            return None
        if self.regression:
            label = float(rows.y.mean())
        else:
            counts = Counter(rows.y.tolist())
            label = counts.most_common(1)[0][0]
            self._classes_met.update(counts)
        self._stood_in = rows, reason
        return Update(Constant(label), len(rows.y), {"stand_in": reason})


@dataclass(frozen=True, eq=False)
class _Fitted:
    model: Any
    inputs: Inputs
    labels: dict[Any, int] | None = None
    mean: float | None = None
    """Stands in where a regressor says NaN for a row far from those it learnt."""

    def __call__(self, x: Array) -> Array:
        predicted: Array = np.asarray(self.call("predict", x))
        if predicted.shape[1:] == (1,):  # it was fitted on a frame of one column
            predicted = predicted[:, 0]
        if self.labels is None:
            return predicted if self.mean is None else np.nan_to_num(predicted, nan=self.mean)
        return flat_column(list(self.labels))[predicted.astype(np.intp)]

    def confidence(self, x: Array) -> Array:
        """Return the top class probability of each row."""
        if not hasattr(self.model, "predict_proba"):
            raise no_confidence(self.model)
        return np.asarray(np.max(self.call("predict_proba", x), axis=1))

    def call(self, method: str, x: Array, *y: Array) -> Any:
        """Call a method with the first form of the rows that the model takes."""
        errors = []
        for form in self.inputs.forms:
            try:
                return call(self.model, method, self.inputs(x, form), *y)
            except Exception as error:
                errors.append(error)
        raise errors[0]


def is_sklearn(model: Any) -> bool:
    if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "get_params")):
        return False
    # A stack with the default final estimator hides its predict until it is fitted.
    return hasattr(model, "predict") or hasattr(type(last_step(model)), "predict")


def _has_partial_fit(model: Any) -> bool:
    """With these two settings, the method is there but refuses every call."""
    return hasattr(model, "partial_fit") and not any(
        getattr(part, "class_weight", None) == "balanced" or getattr(part, "early_stopping", 0)
        for part in parts(model)
    )


def _targets(y: Array, codes: dict[Any, int] | None) -> Array:
    return y if codes is None else np.array([codes.get(label, -1) for label in y.tolist()])


def _codes(y: Array, always: bool) -> dict[Any, int] | None:
    """Number the labels from 0: XGBoost takes no others, and no classifier takes fractions."""
    if y.dtype == object:
        labels = sorted(set(y.tolist()), key=repr)
    elif always or (y.dtype.kind == "f" and (y % 1).any()):
        labels = np.unique(y).tolist()
    else:
        return None
    return {label: code for code, label in enumerate(labels)}
