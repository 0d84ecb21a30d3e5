"""A River model as a predictor, which goes on learning in place."""

from __future__ import annotations

from typing import Any

import numpy as np

from sim.arrays import Array, column, flat_column
from sim.learners.models.adapter import as_table, last_step, no_confidence
from sim.learners.models.encoding import Encoding, split
from sim.learners.models.river.arrays import Step, array_steps
from sim.learners.models.river.input import Reader, TwoLabels
from sim.learners.models.river.inspection import inner_models
from sim.protocols import RowByRow

FEWEST_FOR_ARRAYS = 8
"""On fewer rows, making the model's array form takes longer than it saves."""


class LiveModel(RowByRow):
    def __init__(self, model: Any, reader: Reader, two_labels: TwoLabels | None) -> None:
        self.model, self._reader, self._two_labels = model, reader, two_labels
        self._labels = None if two_labels is None else two_labels.labels
        self._encoding: Encoding | None = None
        self._steps: list[Step] | None = None
        _renumber_leaves(model)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._steps = None  # they may hold parts of the original model
        _renumber_leaves(self.model)

    def learn(self, x: Array, y: Array) -> None:
        if x.dtype.kind not in "biuf" or self._reader.needs_every_feature:
            self._encoding = (self._encoding or Encoding.blank(x.shape[1])).after(x)
        for row, label in zip(self._reader.rows(x, self._encoding), y.tolist(), strict=True):
            self.learn_one(row, label)

    def learn_one(self, row: dict[Any, Any], label: Any) -> None:
        if (two := self._two_labels) is not None:
            label, self._labels = two[label], two.labels
        self._steps = None
        self.model.learn_one(row, label)

    def one(self, x: Any) -> Any:
        if (row := self._reader.plain_row(x)) is None:
            return self(column([x])).item(0)
        answer = self.model.predict_one(row)
        return self._labels[bool(answer)] if self._labels else answer

    def __call__(self, x: Array) -> Array:
        x, encoding = as_table(x, self._reader.width), self._encoding
        if len(x) >= FEWEST_FOR_ARRAYS and (steps := self._array_form(x.shape[1])):
            answers: Array = encoding.one_hot(x, fill=False) if encoding else split(x)[0]
            for step in steps:
                answers = step(answers)
        else:
            answers = flat_column(list(map(self.model.predict_one, self._reader.rows(x, encoding))))
        return flat_column(self._labels)[answers.astype(np.intp)] if self._labels else answers

    def confidence(self, x: Array) -> Array:
        """Return the top class probability of each row, which is 0 before the first label."""
        if not hasattr(last_step(self.model), "predict_proba_one"):
            raise no_confidence(self.model)
        rows = self._reader.rows(as_table(x, self._reader.width), self._encoding)
        try:
            chances = list(map(self.model.predict_proba_one, rows))
        except NotImplementedError:
            raise no_confidence(self.model) from None
        return np.array([max(each.values(), default=0.0) for each in chances])

    def _array_form(self, width: int) -> list[Step] | None:
        if self._steps is None and (self._encoding is None or self._reader.one_hots):
            names = self._reader.names(width)
            names = self._encoding.one_hot_names(names) if self._encoding else names
            self._steps = array_steps(self.model, names)
        return self._steps


def _renumber_leaves(model: Any) -> None:
    """RandomTreesEmbedding finds its leaves by their addresses, which differ in a copy."""
    if hasattr(model, "_leaf_indices"):
        leaves = (map(id, tree.iter_leaves()) for tree in model.trees)
        model._leaf_indices = [{leaf: at for at, leaf in enumerate(each)} for each in leaves]
    for inner in inner_models(model):
        _renumber_leaves(inner)
