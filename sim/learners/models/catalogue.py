"""Learners by name, and the adapter that fits a user's model."""

from __future__ import annotations

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from sim.errors import InputError, MissingExtraError, name_of, unknown
from sim.learners.candidates import Candidates
from sim.learners.models.adapter import as_table, wrong_model
from sim.learners.models.river.adapter import River, is_river
from sim.learners.models.sklearn.adapter import Sklearn, is_sklearn
from sim.learners.selecting import Selecting
from sim.learners.simple import HoldLast
from sim.protocols import Learner

if TYPE_CHECKING:
    from sim.streams.stream import Stream

NAMES = ("hold-last", "tree", "forest", "linear", "hoeffding-tree", "selecting")
"""The learners that `named` makes."""

REFIT_WINDOW = 10_000
"""Without a limit, a run's time would grow with the square of its labels."""
HISTORY_WINDOWS = 20
SELECTING_CELLS = 64


def named(name: str, *, regression: bool, history: Stream | None = None, **options: Any) -> Learner:
    """Make a built-in learner by its name on the command line.

    Parameters
    ----------
    name
        One of `NAMES`.
    regression
        Whether the labels are measurements.
    history, options
        For its class: ``retrain_every``, ``frozen`` and so on.

    >>> named("tree", regression=False)
    Sklearn(DecisionTreeClassifier(ccp_alpha=0.01), window=10000, retrain_every='auto')
    """
    if name not in NAMES:
        raise unknown("learner", name, NAMES)
    refused = {
        "hold-last": options,
        "selecting": options.keys() & {"retrain_every", "retrain_when", "frozen"},
    }
    if unused := refused.get(name):
        raise InputError(f"The {name} learner takes no {min(unused)}. Leave it out.")
    if name == "hold-last":
        return HoldLast(None if history is None else _last_label(history))
    if name == "selecting":
        return _selecting(regression, history, options)
    if name == "hoeffding-tree":
        return River(_hoeffding_tree(regression), history=history, **options)
    options.setdefault("window", REFIT_WINDOW)
    options.setdefault("retrain_every", "auto" if options.get("retrain_when") is None else 1)
    return Sklearn(_batch_model(name, regression), history=history, **options)


def adapt(obj: Any, history: Stream | None = None, **options: Any) -> Learner:
    """Wrap a River or scikit-learn model in its adapter.

    Parameters
    ----------
    obj
        The model. A learner passes as it is.
    history, options
        For `River` or `Sklearn`.

    >>> from sklearn.linear_model import Ridge
    >>> adapt(Ridge())
    Sklearn(Ridge())
    """
    if is_river(obj):
        return River(obj, history=history, **options)
    if is_sklearn(obj):
        return Sklearn(obj, history=history, **options)
    if isinstance(obj, type) or not (hasattr(obj, "start") and hasattr(obj, "update")):
        raise wrong_model(obj, "A run", "a learner, a River model or a scikit-learn model")
    if history is not None:
        options = {"history": history, **options}
    if options and isinstance(obj, River | Sklearn):
        kept = "window", "retrain_every", "retrain_when", "history", "frozen", "incremental"
        settings = {name: getattr(obj, name) for name in kept if hasattr(obj, name)}
        return type(obj)(obj.model, **settings | options)
    if options:
        raise InputError(f"{name_of(obj)} is a learner already, and takes no {min(options)}.")
    learner: Learner = obj
    return learner


def _last_label(history: Stream) -> Any:
    labels = history.y if history.missing is None else history.y[~history.missing]
    return labels.item(-1) if len(labels) else None


def _selecting(regression: bool, history: Stream | None, options: dict[str, Any]) -> Selecting:
    if history is None:
        raise InputError("The selecting learner makes its candidates from a history: give one.")
    if regression:
        raise InputError("The selecting learner predicts classes. For measurements, try tree.")
    options.setdefault("window", history.horizon / HISTORY_WINDOWS)
    features = as_table(history.x).shape[1]
    bins = min(max(round(SELECTING_CELLS ** (1 / features)), 2), 16)
    windows = Candidates.from_history(history, options["window"], bins)
    described = windows.labels, windows.binning, windows.feature_names
    whole = windows.probabilities.mean(axis=0, keepdims=True)
    options.setdefault("initial", Candidates(whole, *described).predictor(0))
    # A trace of the whole history answers for the instances that a window never showed.
    return Selecting(Candidates(0.99 * windows.probabilities + 0.01 * whole, *described), **options)


def _hoeffding_tree(regression: bool) -> Any:
    if find_spec("river") is None:
        raise MissingExtraError.needed("River", "river")
    from river import preprocessing, tree

    # Labels are scarce here, and River's defaults wait for thousands before a split.
    if regression:
        return preprocessing.StandardScaler() | tree.HoeffdingTreeRegressor(grace_period=20)
    return tree.HoeffdingTreeClassifier(grace_period=20, delta=0.05, tau=0.2)


def _batch_model(name: str, regression: bool) -> Any:
    if find_spec("sklearn") is None:
        raise MissingExtraError.needed("scikit-learn", "sklearn")
    from sklearn import ensemble, linear_model, pipeline, preprocessing, tree

    if name == "tree":  # pruning is in the label's units, so a regressor is kept shallow instead
        if regression:
            return tree.DecisionTreeRegressor(max_depth=5)
        return tree.DecisionTreeClassifier(ccp_alpha=0.01)
    if name == "forest":
        forest = ensemble.RandomForestRegressor if regression else ensemble.RandomForestClassifier
        return forest(n_estimators=30)
    linear = linear_model.Ridge() if regression else linear_model.LogisticRegression(max_iter=1000)
    return pipeline.make_pipeline(preprocessing.StandardScaler(), linear)
