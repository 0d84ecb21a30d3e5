"""Forms of River's commonest models that predict a table of numbers without a dictionary a row.

Only these exact classes qualify: a subclass may predict differently.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from sim.arrays import Array, Floats, flat_column
from sim.protocols import Constant

Step = Callable[[Floats], Array]
"""Takes a row for each instance, with NaN for what is missing."""

KNOWN_RELEASE = "0.28."
"""The release of River whose models' private insides the tests have been run against."""
MOST_LEAVES = 64
"""Every leaf costs some array operations, so a larger regression tree goes row by row."""
_LEAST_DENSITY = 1e-9
_ROOT_TAU = np.sqrt(2 * np.pi)


def array_steps(model: Any, names: Sequence[Any]) -> list[Step] | None:
    """Return functions that predict, in turn, as the model does now; or ``None``."""
    pipeline = _class_of(model) == "river.compose.pipeline.Pipeline"
    steps = []
    for part in model.steps.values() if pipeline else [model]:
        make = _MAKERS.get(_class_of(part))
        if (step := make(part, names) if make else None) is None:
            return None
        steps.append(step)
    return steps


@dataclass(slots=True, eq=False)
class _Scale:
    means: Floats
    deviations: Floats

    def __call__(self, x: Floats) -> Floats:
        return (x - self.means) / self.deviations


def _scaler(scaler: Any, names: Sequence[Any]) -> Step | None:
    if getattr(scaler, "window_size", None) is not None or not scaler.with_std:
        return None
    means = [scaler.means.get(name, 0.0) for name in names]
    # River scales a feature that has not varied to 0.
    return _Scale(np.array(means), np.sqrt([scaler.vars.get(name) or np.inf for name in names]))


@dataclass(slots=True, eq=False)
class _Linear:
    weights: Floats
    intercept: float
    link: Step
    classifies: bool

    def __call__(self, x: Floats) -> Array:
        terms = x * self.weights
        mean = self.link(np.add.reduce(terms, axis=1, where=terms == terms) + self.intercept)
        return mean > 0.5 if self.classifies else mean


def _linear(model: Any, names: Sequence[Any]) -> Step | None:
    if not _class_of(model.loss).startswith("river."):
        return None
    known = model.weights
    weights = np.array([known.get(name, 0.0) for name in names])
    classifies = hasattr(model, "predict_proba_one")
    return _Linear(weights, model.intercept, model.loss.mean_func, classifies)


@dataclass(slots=True, eq=False)
class _NaiveBayes:
    labels: list[Any]
    priors: Floats
    bells: Floats
    """For each label, the features' means and then their deviations."""

    def __call__(self, x: Floats) -> Array:
        scores, present = np.empty((len(x), len(self.labels))), x == x
        for at, (means, deviations) in enumerate(self.bells):
            densities = np.exp(((x - means) / deviations) ** 2 / -2) / (deviations * _ROOT_TAU)
            scores[:, at] = np.log(_LEAST_DENSITY + densities).sum(axis=1, where=present)
        return _likeliest(scores + np.log(self.priors), self.labels)


def _naive_bayes(model: Any, names: Sequence[Any]) -> Step | None:
    if not (labels := list(model.class_counts)) or not _insides_are_known():
        return None
    # River gives no density to a feature that has not varied, as does an endless deviation.
    known = [map(model.gaussians.get(label, {}).get, names) for label in labels]
    bells = [[(g.mu, g.sigma or np.inf) if g else (0, np.inf) for g in each] for each in known]
    priors = np.array([model.p_class(label) for label in labels])
    return _NaiveBayes(labels, priors, np.array(bells).swapaxes(1, 2))


@dataclass(slots=True, eq=False)
class _Tree:
    compiled: Any
    columns: list[int]
    order: list[int]
    """The compiled tree's numbers of the sorted labels. Ties go to the first."""
    labels: list[Any]

    def __call__(self, x: Floats) -> Array:
        return _likeliest(self.chances(x), self.labels)

    def chances(self, x: Floats) -> Floats:
        values = iter(x.take(self.columns, axis=1).ravel().data)  # quicker than a list for each row
        cut = zip(*[values] * len(self.columns), strict=True) if self.columns else [()] * len(x)
        rows = map(self.compiled.predict_proba_one, cut)
        chances = np.fromiter(chain.from_iterable(rows), float).reshape(len(x), -1)
        return chances.take(self.order, axis=1)


def _tree(model: Any, names: Sequence[Any]) -> _Tree | None:
    if not _insides_are_known():
        return None
    compiled, known = model._native_model, model._native_adapter
    place = {name: column for column, name in enumerate(names)}
    if compiled is None or not known.features.keys() <= place.keys():
        return None
    columns = [place[name] for name in known.feature_names]
    return _Tree(compiled, columns, [*known.output_indices], [*known.output_labels])


@dataclass(slots=True, eq=False)
class _Forest:
    trees: list[_Tree]
    weights: list[float]

    def __call__(self, x: Floats) -> Array:
        labels = list(dict.fromkeys(label for tree in self.trees for label in tree.labels))
        votes = np.zeros((len(x), len(labels)))
        for tree, weight in zip(self.trees, self.weights, strict=True):
            votes[:, list(map(labels.index, tree.labels))] += weight * tree.chances(x)
        return _likeliest(votes, labels)


def _forest(model: Any, names: Sequence[Any]) -> Step | None:
    trees = [tree for member in model if (tree := _tree(member, names))]
    if not trees or len(trees) < len(model):  # one has just been replaced, say
        return None
    scores = [0 if model.disable_weighted_vote else metric.get() for metric in model._metrics]
    return _Forest(trees, [score if score > 0 else 1.0 for score in scores])


@dataclass(slots=True, eq=False)
class _Split:
    column: int
    threshold: float
    missing_goes_left: bool
    left: Step
    right: Step

    def __call__(self, x: Floats) -> Floats:
        values, answers = x[:, self.column], np.empty(len(x))
        left = ~(values > self.threshold) if self.missing_goes_left else values <= self.threshold
        answers[left], answers[~left] = self.left(x[left]), self.right(x[~left])
        return answers


def _regression_tree(model: Any, names: Sequence[Any]) -> Step | None:
    def step(node: Any) -> Step | None:
        kind = type(node).__name__
        if kind == "NumericBinaryBranch" and node.feature in names:
            left, right = map(step, node.children)
            test = names.index(node.feature), node.threshold, node.most_common_path()[0] == 0
            return _Split(*test, left, right) if left and right else None
        if kind == "LeafMean" or (kind == "LeafAdaptive" and node._fmse_mean < node._fmse_model):
            return Constant(node.stats.mean.get())
        steps = kind in ("LeafModel", "LeafAdaptive") and array_steps(node._leaf_model, names)
        return steps[0] if steps and len(steps) == 1 else None

    return (
        step(model._root) if _insides_are_known() and (model.n_leaves or 0) <= MOST_LEAVES else None
    )


def _insides_are_known() -> bool:
    return bool(sys.modules["river"].__version__.startswith(KNOWN_RELEASE))


def _likeliest(chances: Floats, labels: list[Any]) -> Array:
    best: Array = flat_column(labels)[chances.argmax(axis=1)]
    return best


def _class_of(model: Any) -> str:
    return f"{type(model).__module__}.{type(model).__name__}"


_MAKERS: dict[str, Callable[[Any, Sequence[Any]], Step | None]] = {
    "river.preprocessing.scale.StandardScaler": _scaler,
    "river.linear_model.lin_reg.LinearRegression": _linear,
    "river.linear_model.log_reg.LogisticRegression": _linear,
    "river.linear_model.perceptron.Perceptron": _linear,
    "river.naive_bayes.gaussian.GaussianNB": _naive_bayes,
    "river.tree.hoeffding_tree_classifier.HoeffdingTreeClassifier": _tree,
    "river.tree.hoeffding_tree_regressor.HoeffdingTreeRegressor": _regression_tree,
    "river.forest.adaptive_random_forest.ARFClassifier": _forest,
}
