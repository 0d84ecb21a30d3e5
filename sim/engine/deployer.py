"""The one way from answers to a deployment: update, seal the predictor, and send it."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sim.arrays import Floats
from sim.engine.predictor import Lesson, PredictorActor
from sim.engine.query_times import ROUND_SLACK, round_up
from sim.engine.randomness import Seeds, Source
from sim.engine.setup import Setup, waits_for_next_row
from sim.engine.witness import Witness
from sim.errors import InputError, blame
from sim.protocols import Constant, Frozen, Predictor, Rule, Snapshot, Timeline, Update
from sim.results.recording import Recording

Handover: TypeAlias = tuple[Any, int, Any]
"""An `Update` whose predictor the learner can no longer change."""
_KEEP = object()
"""In a `Handover`, no new predictor. ``None`` would not do, as it can be a constant's label."""


class _Pieces(NamedTuple):
    """A sealed `Timeline`."""

    starts: list[float]
    deployments: list[Any]


class _Unlearnt(NamedTuple):
    """The arguments of an update that waits for its deployment to fall due."""

    snapshots: list[Snapshot]
    now: float


class Deployer:
    def __init__(
        self,
        setup: Setup,
        seed: Seeds,
        learner: Any,
        predictors: Sequence[PredictorActor],
        recording: Recording | None,
    ) -> None:
        self._setup, self.learner, self._predictors = setup, learner, predictors
        self._record = recording.deployment_buffer if recording else None
        self.retrains = 0
        self._latency, self._constant_latency = setup.latency.of(seed), setup.latency.constant
        stream = predictors[0].chunk
        self._in_rounds = stream.in_rounds
        self.waits_for_next_row = stream.in_rounds or (
            stream.regular_rows and waits_for_next_row(learner)
        )
        self._learns_when_due = setup.learns_when_due and len(predictors) == 1
        self._newest = math.nan  # when the newest snapshot that has been learnt from was taken
        self._witness: Witness | None = None
        self._copies: list[Rule] = []  # those made for the predictor that is being handed over
        try:
            if stream.feature_names is not None and hasattr(learner, "name_features"):
                learner.name_features(stream.feature_names)
            if stream.feature_types is not None and hasattr(learner, "type_features"):
                learner.type_features(stream.feature_types)
            first = learner.start(seed.generator(Source.LEARNER))
        except Exception as error:
            blame(error, "learner", learner, 0.0)
            raise
        if first is not None:
            self._send(self._sealed(first), 0.0, is_new=False)

    def update(
        self, snapshots: list[Snapshot], now: float, taken: float, at_once: bool = False
    ) -> Handover | None:
        """Learn from snapshots, of which the newest was ``taken`` then. ``None`` is no change.

        A model that learns in place waits for its deployment to fall due, unless ``at_once``.
        """
        if not taken <= self._newest:
            self._newest = taken
        if self._learns_when_due and not at_once:
            return _Unlearnt(snapshots, now), len(snapshots), None
        witness = self._witness
        if witness and not (
            now < witness.fresh_until and snapshots and snapshots[-1].x is witness.x
        ):
            witness.before_update(snapshots, now)
        try:
            update = self.learner.update(snapshots, now)
        except Exception as error:
            blame(error, "learner", self.learner, now)
            raise
        if update is None:
            return None
        if not isinstance(update, Update):
            raise InputError(
                f"{self._setup.name}.update returned {update!r} at time {now:.12g}. Return "
                "sim.Update(predictor), or None for no change."
            )
        predictor, operations, note = update
        if type(predictor) is Constant:  # spares the usual case a call
            return predictor.label, operations, note
        return _KEEP if predictor is None else self._sealed(predictor), operations, note

    def deploy(
        self, handover: Handover, now: float, query: int, cause: float, row_ends: float
    ) -> None:
        """Send the result of an update, whose newest query was number ``query``."""
        sealed, _, note = handover
        if sealed is _KEEP:
            return
        due = now + (
            self._latency(query) if self._constant_latency is None else self._constant_latency
        )
        if self.waits_for_next_row:
            due = self._next_row(due, cause, row_ends)
        self.retrains += 1
        if type(sealed) is _Unlearnt:
            sealed = Lesson(partial(self._teach, sealed, (due, now, self._newest)))
        elif self._record:
            self._record.add_row((due, now, self._newest, note))
        if type(sealed) is _Pieces or self._witness or self._copies:
            self._send(sealed, due)
        else:  # spares the usual case a call
            for predictor in self._predictors:
                predictor.receive(due, sealed)

    def due_of_labels(self, sent: Floats, taken: Floats, row_ends: Floats | None) -> Floats:
        """The array form of `deploy`, but for the sending. The latency is constant."""
        due = sent + self._constant_latency if self._constant_latency else sent
        if row_ends is not None:
            due = np.maximum(round_up(due) if self._in_rounds else due, row_ends)
        self.retrains += len(due)
        if self._record:
            self._record.add(due, sent, taken, np.empty(len(due), object))
        return due

    def has_seen(self, taken: float) -> None:
        """Note when the newest of the snapshots that were learnt from in bulk was taken."""
        self._newest = taken

    def finish(self, horizon: float) -> None:
        if self._witness:
            self._witness.verify()
        try:
            if hasattr(self.learner, "finish"):
                self.learner.finish()
        except Exception as error:
            blame(error, "learner", self.learner, horizon)
            raise

    def copy_if_live(self, rule: Rule) -> Rule:
        return self._setup.parts.freeze(rule) if self._learns_when_due else rule

    def _next_row(self, due: float, cause: float, row_ends: float) -> float:
        if not self._in_rounds:
            return max(due, row_ends)
        return float(max(math.ceil(due * ROUND_SLACK), math.floor(cause) + 1))

    def _teach(self, unlearnt: _Unlearnt, row: tuple[float, float, float]) -> Any:
        handover = self.update(*unlearnt, row[2], at_once=True)
        if handover is None or handover[0] is _KEEP:
            self.retrains -= 1
            return None
        if self._record:
            self._record.add_row((*row, handover[2]))
        return handover[0]

    def _sealed(self, predictor: Predictor) -> Any:
        if isinstance(predictor, Constant):
            return predictor.label
        if isinstance(predictor, Timeline):
            starts = round_up(predictor.starts) if self._in_rounds else predictor.starts
            return _Pieces(starts.tolist(), list(map(self._sealed, predictor.pieces)))
        if not callable(predictor):
            raise InputError(
                f"{self._setup.name} gave {predictor!r} as a predictor. Give a function of the "
                "instances, sim.Constant(label), a sim.Timeline or None."
            )
        if self._setup.blind:
            raise InputError(
                f"{self._setup.name} deployed a function of the instance, which the blind setting "
                "never shows. Deploy sim.Constant(label), or a sim.Timeline of labels."
            )
        if type(predictor) is Frozen:
            return predictor
        if self._learns_when_due:
            return Frozen(predictor)
        copy = self._setup.parts.freeze(predictor)
        if not self._setup.in_place:
            self._copies.append(copy)
        return Frozen(copy)

    def _send(self, sealed: Any, due: float, is_new: bool = True) -> None:
        if self._witness or self._copies:
            self._replace_witness(due)
        if type(sealed) is not _Pieces:
            for predictor in self._predictors:
                predictor.receive(due, sealed, is_new)
            return
        # The first piece also holds before its own start.
        first = bisect_right(sealed.starts, due, 1) - 1
        for place in range(first, len(sealed.starts)):
            start = due if place == first else sealed.starts[place]
            for predictor in self._predictors:
                predictor.receive(start, sealed.deployments[place], is_new and place == first)

    def _replace_witness(self, due: float) -> None:
        """Check the old predictor if it outlives the last update, and then watch the new one."""
        if self._witness and due > self._witness.noted_at:
            self._witness.verify()
        else:
            self._witness = None
        if self._copies:
            self._witness = Witness(self._copies, self._predictors, self._setup.name)
            self._copies = []
