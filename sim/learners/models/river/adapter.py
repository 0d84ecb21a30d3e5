"""A River model as a learner."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from sim.arrays import Array, flat_column
from sim.learners.models.adapter import (
    Adapter,
    Rows,
    as_table,
    inherits,
    last_step,
    no_confidence,
    seeded,
    wrong_model,
)
from sim.learners.models.encoding import Encoding, split
from sim.learners.models.retraining import LabelsOrDuration
from sim.learners.models.river.arrays import Step, array_steps
from sim.learners.models.river.copies import Copier
from sim.learners.models.river.input import Reader, TwoLabels, is_rivers_own
from sim.protocols import Frozen, Predictor, Snapshot, Update

if TYPE_CHECKING:
    from sim.streams.stream import Stream


class River(Adapter):
    """A River classifier, regressor or pipeline. The object given is never changed.

    Parameters
    ----------
    model
        The first predictor, trained or not. It is given each row as ``{feature name or column
        number: value}``, without the missing values.
    window
        At each update, start again from the model as given and learn this many of the latest
        labels, or those taken within a duration such as ``"7d"``. By default each label is
        learnt once.
    retrain_every
        Collect this many labels for each update, or update at each multiple of a duration.
        ``"auto"`` updates less often as labels accumulate.
    retrain_when
        A River drift detector, which is given each answer's loss. An update waits for its alarm.
    history
        A stream whose labelled rows are learnt before time 0, at no cost.
    frozen
        Learn nothing after the history. Such a learner needs no schedule and buys no labels.

    >>> import sim
    >>> from river.neighbors import KNNClassifier
    >>> stream = sim.Stream.discrete([1, 9, 2, 8], ["low", "high", "low", "high"])
    >>> sim.Scenario(stream, River(KNNClassifier(1)), sim.schedules.Periodic(1)).run().error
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
    ) -> None:
        if not is_river(model):
            needs = "a River classifier, regressor or pipeline, with learn_one and predict_one"
            raise wrong_model(model, "River", needs)
        regression = inherits(last_step(model), "Regressor")
        super().__init__(model, window, retrain_every, retrain_when, history, frozen, regression)

    def _begin(self, rng: np.random.Generator, history: Rows | None) -> Predictor | None:
        self._copier = Copier()
        self._given = seeded(self.model, rng)
        self._reader = Reader(self._given, self._names)
        last = last_step(self._given)
        self._two_labels = TwoLabels(last) if _is_binary(last) else None
        self._start_again()
        if history is not None:
            self._train(history)
        self._silent = _has_no_answer(last_step(self._learning))
        self._has_model = not self._silent
        return None if self._silent else Frozen(self._deployed(self._width))

    def _learn(self, snapshots: Sequence[Snapshot]) -> Update | None:
        new, self._has_model = self._rows(snapshots), True
        if self.window is not None:
            new = self._slide(new)
            self._start_again()
        self._train(new)
        deployed = self._deployed(new.x.shape[1])
        if self._silent and deployed(new.x[-1:])[0] is None:
            return Update(operations=len(new.y))
        self._silent = False
        return Update(Frozen(deployed), len(new.y))

    def _start_again(self) -> None:
        self._learning = self._copier.whole(self._given)
        self._encoding: Encoding | None = None

    def _train(self, rows: Rows) -> None:
        if rows.x.dtype.kind not in "biuf" or self._reader.needs_every_feature:
            self._encoding = (self._encoding or Encoding.blank(rows.x.shape[1])).after(rows.x)
        labels = rows.y.tolist()
        if self._two_labels:
            labels = map(self._two_labels.side, labels)
        for row, label in zip(self._reader.rows(rows.x, self._encoding), labels, strict=True):
            self._learning.learn_one(row, label)

    def _deployed(self, width: int | None) -> _Deployed:
        labels = flat_column(self._two_labels.labels()) if self._two_labels else None
        rule = _ByRow(self._copier.for_predicting(self._learning), self._reader, self._encoding)
        if width and (self._encoding is None or self._reader.one_hots):
            names = self._reader.names(width)
            names = self._encoding.one_hot_names(names) if self._encoding else names
            if steps := array_steps(self._learning, names):
                return _Deployed(_ByArray(steps, self._encoding), width, labels, rule)
        return _Deployed(rule, width, labels, rule)


@dataclass(slots=True, eq=False)
class _Deployed:
    rule: Callable[[Array], Array]
    width: int | None
    labels: Array | None
    """What a binary classifier's False and True stand for."""
    by_row: _ByRow

    def confidence(self, x: Array) -> Array:
        model, table = self.by_row.model, as_table(x, self.width)
        if not hasattr(last_step(model), "predict_proba_one"):
            raise no_confidence(model)
        rows = self.by_row.reader.rows(table, self.by_row.encoding)
        return np.array([max(model.predict_proba_one(row).values(), default=0.0) for row in rows])

    def __call__(self, x: Array) -> Array:
        answers = self.rule(as_table(x, self.width))
        return answers if self.labels is None else self.labels[answers.astype(np.intp)]


@dataclass(slots=True, eq=False)
class _ByRow:
    model: Any
    reader: Reader
    encoding: Encoding | None

    def __call__(self, x: Array) -> Array:
        return flat_column(list(map(self.model.predict_one, self.reader.rows(x, self.encoding))))


@dataclass(slots=True, eq=False)
class _ByArray:
    steps: list[Step]
    encoding: Encoding | None

    def __call__(self, x: Array) -> Array:
        x = self.encoding.one_hot(x, fill=False) if self.encoding else split(x)[0]
        for step in self.steps:
            x = step(x)
        return x


def is_river(model: Any) -> bool:
    methods = "learn_one", "predict_one"
    return not isinstance(model, type) and all(
        hasattr(last_step(model), method) for method in methods
    )


def _is_binary(model: Any) -> bool:
    if not getattr(model, "_multiclass", True):
        with suppress(Exception):  # some that are not called multiclass take any label
            return set(model.clone().predict_proba_one({})) == {False, True}
    return False


def _has_no_answer(model: Any) -> bool:
    """Whether it predicts ``None`` for every row, as many do before their first label."""
    # A user's own classifier may look rows up, and so know others but not the empty one.
    if is_rivers_own(model) or inherits(model, "Regressor"):
        with suppress(Exception):
            return copy.deepcopy(model).predict_one({}) is None
    return False
