"""Catches a predictor that changes when its learner does, through state that no copy follows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sim.arrays import Array, column
from sim.engine.predictor import PredictorActor
from sim.errors import BrokenPromiseError, name_of
from sim.protocols import Rule, Snapshot

ROWS_AHEAD = 24
PIECES = 4
"""Of a `Timeline`, only so many functions are watched."""


class Witness:
    """Notes the newest predictor's answers before an update, and compares them afterwards.

    It asks about what the learner is learning from, and about the rows that come next.
    """

    def __init__(
        self, rules: Sequence[Rule], predictors: Sequence[PredictorActor], learner_name: str
    ) -> None:
        self._rules, self._predictors, self._name = rules[:PIECES], predictors, learner_name
        self._notes: list[tuple[Rule, Array, Any]] = []
        self.x: Any = None
        self.noted_at = self.fresh_until = -np.inf
        """One note covers the updates on one instance and row, as the predictor is not asked."""

    def before_update(self, snapshots: Sequence[Snapshot], now: float) -> None:
        self.verify()
        for predictor in self._predictors:  # so that no label can reach back into the past
            predictor.advance(now)
        self.x, self.noted_at = snapshots[-1].x if snapshots else None, now
        self.fresh_until = predictor.row_ends if len(self._predictors) == 1 else now
        ahead = predictor.chunk.x[predictor.row : predictor.row + ROWS_AHEAD]
        learnt = column([each.x for each in snapshots])
        for rule in self._rules:
            if learnt.shape[1:] == ahead.shape[1:] and learnt.dtype == ahead.dtype:
                both = np.concatenate((learnt, ahead))
                if self._note(rule, both):
                    continue
            self._note(rule, learnt)
            self._note(rule, ahead)

    def verify(self) -> None:
        notes, self._notes = self._notes, []
        for rule, x, before in notes:
            if _answers(rule, x) != before:
                raise BrokenPromiseError(
                    f"The predictor of {self._name}, {name_of(rule)}, gave other answers after "
                    f"the update at time {self.noted_at:.12g} than before it. A deployed predictor "
                    "must never change, so it may not draw random numbers, or read a global, a "
                    "class attribute or an outer function's variable that the learner changes. "
                    "Keep that state on the learner (self), or give the predictor its own copy."
                )

    def _note(self, rule: Rule, x: Array) -> bool:
        if (answers := _answers(rule, x)) is not None:
            self._notes.append((rule, x, answers))
        return answers is not None


def _answers(rule: Rule, x: Array) -> Any:
    """Return the answers in a form where NaN equals NaN, or ``None`` if it cannot give them."""
    try:
        answers = rule(x)
    except Exception:  # it need not know an instance that it never meets
        return None
    if isinstance(answers, np.ndarray) and answers.dtype != object:
        return answers.tobytes()
    return [
        "NaN" if each != each else each for each in np.asarray(answers, object).ravel().tolist()
    ]
