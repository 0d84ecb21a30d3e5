"""Models against plain SimPy with a copied model and a prediction a row, and River's own loop."""

import copy
import math
from collections.abc import Iterator

import numpy as np
import simpy
from river import forest, linear_model, naive_bayes, preprocessing, tree
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

import sim
from benchmarks.timing import Row, best_of, in_turns

ROWS, FEATURES, QUERY_EVERY, RETRAIN_EVERY = 100_000, 10, 100, 10
NAMES = [f"f{i}" for i in range(FEATURES)]


def workload(rows: int, regression: bool):
    """A row each second, from a linear rule with noise that turns slowly."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, FEATURES))
    angle = np.linspace(0, 1, rows)
    y = x[:, 0] * np.cos(angle) + x[:, 1] * np.sin(angle) + 0.3 * rng.normal(size=rows)
    return x, y if regression else (y > 0).astype(int)


def plain(x, y, regression, predict, learn, live) -> float:
    """One event and one prediction for each row, and one event for each query."""
    env, labels, error = simpy.Environment(), y.tolist(), 0.0

    def play():
        nonlocal error
        for row, label in zip(x, labels, strict=True):
            guess = None if live is None else predict(live, row)
            if not regression:
                error += guess != label
            elif guess is not None:
                error += abs(guess - label)
            yield env.timeout(1)

    def query():
        nonlocal live
        yield env.timeout(0.5)
        for k in range(0, len(x), QUERY_EVERY):
            live = learn(x[k], labels[k]) or live
            yield env.timeout(QUERY_EVERY)

    env.process(play())
    env.process(query())
    env.run()
    return error


def plain_river(model, x, y, regression) -> float:
    model = copy.deepcopy(model)

    def predict(live, row):
        return live.predict_one(dict(zip(NAMES, row.tolist())))  # noqa: B905

    def learn(row, label):
        model.learn_one(dict(zip(NAMES, row.tolist())), label)  # noqa: B905
        return copy.deepcopy(model)

    return plain(x, y, regression, predict, learn, copy.deepcopy(model))


def plain_sklearn(model, x, y, regression) -> float:
    model, rows, labels = clone(model), [], []

    def learn(row, label):
        rows.append(row)
        labels.append(label)
        if len(rows) % RETRAIN_EVERY:
            return None
        if hasattr(model, "partial_fit"):
            model.partial_fit(rows[-RETRAIN_EVERY:], labels[-RETRAIN_EVERY:], classes=[0, 1])
        else:
            model.fit(rows, labels)
        return copy.deepcopy(model)

    return plain(x, y, regression, lambda live, row: live.predict(row[None])[0], learn, None)


def rivers_loop(model, x, y, every: int) -> float:
    """Predict, then learn in place if the row is queried: no clock, no copy and no delay."""
    model, error = model.clone(), 0
    for k, (row, label) in enumerate(zip(x.tolist(), y.tolist(), strict=True)):
        features = dict(zip(NAMES, row))  # noqa: B905
        error += model.predict_one(features) != label
        if k % every == 0:
            model.learn_one(features, label)
    return error


def ours(learner, x, y, regression, every=QUERY_EVERY) -> float:
    stream = sim.Stream.discrete(x, y, feature_names=NAMES)
    schedule, loss = sim.schedules.Periodic(every), "absolute" if regression else None
    return sim.Scenario(stream, learner, schedule, loss=loss).run(seed=1).error


@threadpool_limits.wrap(1)  # idle BLAS threads spin, and would be charged to both sides
def compare(job, model, target, *, regression=False, rows=ROWS) -> Row:
    x, y = workload(rows, regression)
    if hasattr(model, "learn_one"):
        theirs = best_of(lambda: plain_river(model, x, y, regression))
        learner = sim.learners.River(model)
    else:
        theirs = best_of(lambda: plain_sklearn(model, x, y, regression), 1)
        learner = sim.learners.Sklearn(model, retrain_every=RETRAIN_EVERY)
    mine = best_of(lambda: ours(learner, x, y, regression))
    if not math.isclose(mine.result, theirs.result, rel_tol=1e-9):
        raise AssertionError(f"{job}: {mine.result} != {theirs.result}")
    job = f"{job}: {rows:,} rows, 1% queried"
    return Row(job, "plain SimPy", theirs.seconds, mine.seconds, target)


@threadpool_limits.wrap(1)
def against_river(job, model, rows: int, every: int) -> Row:
    x, y = workload(rows, False)
    theirs, mine = in_turns(
        lambda: rivers_loop(model, x, y, every),
        lambda: ours(sim.learners.River(model), x, y, False, every),
        repeats=7,
    )
    if mine.result != theirs.result:
        raise AssertionError(f"{job}: {mine.result} != {theirs.result}")
    job = f"{job}: {rows:,} rows, {1 / every:.0%} queried"
    return Row(job, "River's own loop", theirs.seconds, mine.seconds, 0.6 if every == 1 else 2)


def measure() -> Iterator[Row]:
    scaled = preprocessing.StandardScaler() | linear_model.LogisticRegression()
    yield compare("River Hoeffding tree", tree.HoeffdingTreeClassifier(), 2)
    yield compare("River logistic regression", linear_model.LogisticRegression(), 1.5)
    yield compare("River scaler and logistic regression", scaled, 1.5)
    yield compare("River linear regression", linear_model.LinearRegression(), 1.5, regression=True)
    yield compare("River adaptive forest", forest.ARFClassifier(3, seed=0), 1.5)
    yield compare("River regression tree", tree.HoeffdingTreeRegressor(), 1.5, regression=True)
    yield compare("River naive Bayes", naive_bayes.GaussianNB(), 2, rows=10_000)
    softmax = linear_model.SoftmaxRegression()
    yield compare("River softmax regression, which is scored row by row", softmax, None)
    for rows, every in (ROWS, QUERY_EVERY), (5_000, 1):
        yield against_river("River Hoeffding tree", tree.HoeffdingTreeClassifier(), rows, every)
        yield against_river("River scaler and logistic regression", scaled, rows, every)
    yield compare("scikit-learn tree", DecisionTreeClassifier(max_depth=5, random_state=0), 30)
    yield compare("scikit-learn logistic regression", LogisticRegression(), 30)
    yield compare("scikit-learn SGD, incremental", SGDClassifier(random_state=0), 30)
    yield compare("scikit-learn ridge", Ridge(), 30, regression=True)
