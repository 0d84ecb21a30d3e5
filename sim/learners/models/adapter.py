"""What the adapters of River and scikit-learn models share: when to learn, and from which rows."""

from __future__ import annotations

import copy
import random
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sim.arrays import Array, Floats, column, flat_column
from sim.errors import InputError, name_of
from sim.learners import window as sliding
from sim.learners.models.retraining import LabelsOrDuration, Retraining, labels_or_seconds
from sim.losses import differ_in_kind
from sim.protocols import Predictor, Snapshot, Update

if TYPE_CHECKING:
    from sim.streams.stream import Stream


class Rows(NamedTuple):
    """Labelled rows. ``x`` has a column for each feature."""

    times: Floats
    x: Array
    y: Array

    def take(self, which: slice | Array) -> Rows:
        return Rows(self.times[which], self.x[which], self.y[which])


def as_table(x: Array, width: int | None = None) -> Array:
    """Return instances with a column for each feature, even if there is only one."""
    table = x if x.ndim == 2 else x.reshape(len(x), -1)
    if width is not None and table.shape[1] != width:
        raise InputError(
            f"The model or its history has {width} features, but the stream has "
            f"{table.shape[1]}. Give both the same ones."
        )
    return table


class Adapter(ABC):
    """Collects snapshots at no cost, and has a subclass learn from them when that is due."""

    waits_for_next_row = True
    """Otherwise a model would be scored on the row that it has just learnt."""
    _has_model = False

    def __init__(
        self,
        model: Any,
        window: LabelsOrDuration | None,
        retrain_every: LabelsOrDuration,
        retrain_when: Any,
        history: Stream | None,
        frozen: bool,
        regression: bool,
    ) -> None:
        self.regression = regression
        self.__qualname__ = name_of(type(last_step(model)))  # what results and errors call it
        self.model, self.window, self.history, self.frozen = model, window, history, frozen
        self.retrain_every, self.retrain_when = retrain_every, retrain_when
        self._retraining = Retraining(retrain_every, retrain_when)
        self.every = None if frozen else self._retraining.seconds
        if regression and self._retraining.takes_mistakes:
            raise InputError(
                f"retrain_when={name_of(type(retrain_when))}() counts mistakes, and a regressor is "
                "hardly ever exact. Use a detector of numbers, such as river.drift.ADWIN()."
            )
        self._empty_window()
        if history is not None and not hasattr(history, "rows_at"):
            raise InputError(
                f"history must be a sim.Stream, as sim.read_stream returns; got {name_of(history)}."
            )
        self._names: tuple[Any, ...] | None = None
        self._types: tuple[Any, ...] | None = None
        if frozen:
            self.times = _never  # only a frozen model is its own schedule

    def name_features(self, names: Sequence[str]) -> None:
        self._names = tuple(names)

    def type_features(self, dtypes: Sequence[Any]) -> None:
        from pandas.api.types import pandas_dtype

        self._types = tuple(map(pandas_dtype, dtypes))

    def check_labels(self, labels: Array) -> None:
        """Refuse a trained classifier that could never be right, as one trained on codes is."""
        if self.regression or not (classes := self._learnt_classes()):
            return
        met = {label for label in set(labels.tolist()) if label is not None and label == label}
        if met.isdisjoint(classes) and (len(met) > 1 or differ_in_kind(classes, met)):
            raise InputError(
                f"{name_of(self)} was trained on the classes {classes[:5]}, but the labels are "
                f"others, such as {sorted(met, key=repr)[:5]}. Label both in the same way, or "
                "give an untrained model and a history."
            )

    @property
    def answers_needed(self) -> int:
        return self._retraining.answers_needed

    def start(self, rng: np.random.Generator) -> Predictor | None:
        history = None if self.history is None else self._history_rows(self.history)
        self._empty_window()
        if history is not None:
            self._kept.add(*history)
        self._width = None if history is None else history.x.shape[1]
        first = self._begin(rng, history)
        detector = seeded(self.retrain_when, rng)
        untrained = detector is not None and history is None and not self._is_trained()
        self._retraining = Retraining(self.retrain_every, detector, untrained)
        return first

    def update(self, snapshots: Sequence[Snapshot], now: float) -> Update | None:
        if self.frozen or not (due := self._retraining.collect(snapshots, self._has_model)):
            return None
        if update := self._learn(due):
            self._retraining.note_fit(update.operations)
        return update

    @abstractmethod
    def _begin(self, rng: np.random.Generator, history: Rows | None) -> Predictor | None:
        """Make the run's own seeded model, and return the first predictor."""

    @abstractmethod
    def _learn(self, snapshots: Sequence[Snapshot]) -> Update | None: ...

    @abstractmethod
    def _is_trained(self) -> bool: ...

    @abstractmethod
    def _learnt_classes(self) -> list[Any]:
        """Return the classes of the model as given, if it is trained."""

    def _rows(self, snapshots: Sequence[Snapshot]) -> Rows:
        times, x, y, _ = zip(*snapshots, strict=True)
        table = as_table(column(x), self._width)
        return self._checked(Rows(np.array(times), table, flat_column(y)))

    def _empty_window(self) -> None:
        limit = (None, None) if self.window is None else labels_or_seconds(self.window, "window")
        self._kept = sliding.Window(count=limit[0], length=limit[1])

    def _slide(self, new: Rows) -> Rows:
        """Add rows to the window, and return all that it holds, in the order they were taken."""
        self._kept.add(*new)
        self._kept.slide()
        return Rows(self._kept.times, *self._kept.columns)

    def _history_rows(self, history: Stream) -> Rows:
        """Return the labelled rows in the stream's order of features, timed to end at 0."""
        x, names, types = as_table(history.x), history.feature_names, history.feature_types
        if self._names is None:
            self._names = names
        elif names is not None:
            order = positions(self._names, names, "The stream", "the history")
            x, types = x[:, order], types and tuple(types[at] for at in order)
        elif x.shape[1] != len(self._names):
            raise InputError(
                f"The stream has the features {list(self._names)}, but the history has "
                f"{x.shape[1]} unnamed. Give both the same ones."
            )
        if self._types is None and types is not None:
            self.type_features(types)
        rows = Rows(history.starts - history.horizon, x, history.y)
        if history.missing is not None:
            rows = rows.take(~history.missing)
        if not len(rows.y):
            raise InputError("The history has no labelled row to learn from.")
        return self._checked(rows._replace(y=flat_column(rows.y.tolist())))

    def _checked(self, rows: Rows) -> Rows:
        if self.regression and rows.y.dtype.kind not in "biuf":
            raise InputError(
                f"The model is a regressor, but the labels include {rows.y.item(-1)!r}. "
                "Use a classifier."
            )
        return rows


def last_step(model: Any) -> Any:
    """Return the end of a pipeline, whose steps are a dictionary in River and pairs otherwise."""
    steps = dict(model.steps) if inherits(model, "Pipeline") else {}
    return last_step([*steps.values()][-1]) if steps else model


def inherits(model: Any, name: str) -> bool:
    """Like ``isinstance``, for a class of a library that may not be installed."""
    return any(kind.__name__ == name for kind in type(model).__mro__)


def matches(wanted: Sequence[Any], among: Sequence[Any]) -> dict[Any, int]:
    """Return the column of each wanted feature that is there.

    As in a log's header, case and punctuation may differ: LightGBM turns spaces into underscores.
    """
    places = {name: at for at, name in enumerate(among) if name in wanted}
    spare = [name for name in among if name not in places]
    for name in wanted:
        alike = [] if name in places else [other for other in spare if _key(other) == _key(name)]
        if len(alike) == 1:
            places[name] = among.index(alike[0])
            spare.remove(alike[0])
    return places


def positions(wanted: Sequence[Any], among: Sequence[Any], who: str, where: str) -> list[int]:
    """Like `matches`, but refuse a feature that is not there."""
    places = matches(wanted, among)
    if absent := [name for name in wanted if name not in places]:
        raise InputError(
            f"{who} has the features {absent}, which {where} lacks: it has "
            f"{list(among) or 'no names'}. Give both the same ones."
        )
    return [places[name] for name in wanted]


def _key(name: Any) -> str:
    return re.sub(r"[\s_-]", "", str(name).casefold())


def draw_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))


def seeded(model: Any, rng: np.random.Generator) -> Any:
    """Return a copy, with what it has learnt, in which each part that had no seed has one."""
    copies: dict[int, Any] = {}
    own = copy.deepcopy(model, copies)
    for part in copies.values():
        if (attributes := getattr(part, "__dict__", {})).get("seed", 0) is None:
            part.seed = draw_seed(rng)
            for value in attributes.values():
                if isinstance(value, random.Random | np.random.RandomState):
                    value.seed(part.seed)
    return own


def no_confidence(model: Any) -> InputError:
    return InputError(
        f"{name_of(type(last_step(model)))} gives no class probabilities, so its confidence is "
        "unknown. Use a classifier that does, or a schedule that does not ask."
    )


def wrong_model(model: Any, adapter: str, needs: str) -> InputError:
    if isinstance(model, type):
        return InputError(f"The model is the class {model.__name__}. Make one: {model.__name__}().")
    return InputError(f"{adapter} needs {needs}; got {name_of(type(model))}.")


def _never(rng: np.random.Generator) -> Iterator[Floats]:
    return iter(())
