"""Watchers on the engine, and `Uncertain` against scikit-activeml's `VariableUncertainty`."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from skactiveml.classifier import SklearnClassifier
from skactiveml.stream import VariableUncertainty
from sklearn.naive_bayes import GaussianNB

import sim
from benchmarks.timing import Row, best_of, in_turns

ROWS_A_SECOND = 100_000


def sensors(rows: int, features: int, seed: int) -> sim.Stream:
    """A label that changes about every 240 rows, and noisy features that follow it."""
    rng = np.random.default_rng(seed)
    y = np.cumsum(rng.random(rows) < 1 / 240) % 2
    return sim.Stream.discrete(rng.normal(y[:, None], size=(rows, features)), y)


def with_skactiveml(history: sim.Stream, stream: sim.Stream, share: float, learns: bool) -> list:
    """Its usual loop: predict a row, ask whether to buy its label, and learn from that."""
    model = SklearnClassifier(GaussianNB(), classes=[0, 1]).fit(history.x, history.y)
    strategy, bought, mistakes = VariableUncertainty(budget=share), [], 0
    for row, label in enumerate(stream.y):
        x = stream.x[row : row + 1]
        mistakes += model.predict(x)[0] != label
        chosen = strategy.query(x, clf=model)
        strategy.update(x, chosen)
        if len(chosen):
            bought.append(row)
            if learns:
                model.partial_fit(x, [label])
    return [bought, mistakes]


def with_sim(history: sim.Stream, stream: sim.Stream, share: float, learns: bool) -> list:
    learner = sim.learners.Sklearn(GaussianNB(), history=history, frozen=not learns)
    run = sim.Scenario(stream, learner, sim.schedules.Uncertain(share)).run(1)
    return [run.queries["time"].tolist(), run.error]


def measure() -> Iterator[Row]:
    history, stream = sensors(1000, 4, seed=0), sensors(3000, 4, seed=1)
    for share, learns in (0.1, False), (0.1, True), (0.02, True):
        jobs = (partial(way, history, stream, share, learns) for way in (with_skactiveml, with_sim))
        theirs, ours = in_turns(*jobs, repeats=3)
        assert ours.result == theirs.result
        model = "learning" if learns else "frozen"
        job = f"`Uncertain({share})`, {model} naive Bayes, 3,000 rows"
        note = f"the same {len(ours.result[0])} labels, and the same error"
        yield Row(job, "scikit-activeml", theirs.seconds, ours.seconds, 10, note)

    for features in 4, 16:
        history, stream = sensors(20_000, features, seed=0), sensors(ROWS_A_SECOND, features, 1)
        doubt = best_of(partial(sim.schedules.Doubt, history, 120))
        frozen = sim.learners.Sklearn(GaussianNB(), history=history, frozen=True)
        for name, learner, watcher, note in (
            ("Doubt", sim.learners.HoldLast(), doubt.result, f"fitted in {doubt.seconds:.2f} s"),
            ("Uncertain", frozen, sim.schedules.Uncertain(0.1), "frozen naive Bayes"),
        ):
            ours = best_of(partial(sim.Scenario(stream, learner, watcher).run, 1))
            job = f"`{name}`, {ROWS_A_SECOND:,} rows of {features} features"
            yield Row(job, "the goal", 1.0, ours.seconds, 1, note)
