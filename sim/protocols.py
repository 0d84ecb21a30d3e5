"""What users plug into the engine, and the records that pass between the parts."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Array, Floats, Mask, flat_column
from sim.errors import InputError

Rule: TypeAlias = Callable[[Array], ArrayLike]
"""A predictor that maps an array of instances, one entry or row each, to their labels."""


class Immutable:
    """Base of descriptions that never change, so that runs can share them without a copy."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def is_shared(self) -> bool:
        """A user's subclass may well change, so each run gets a copy of that."""
        return type(self).__module__.startswith("sim.")


class Snapshot(NamedTuple):
    """The answer to one query."""

    time: float
    """When it was taken, which is before it arrives if labels are delayed."""
    x: Any
    y: Any
    loss: float
    """Of the predictor that was live just before the query. Positive means *mistaken*."""


@dataclass(slots=True, unsafe_hash=True)  # frozen=True would triple the cost of making one
class Constant:
    """A predictor that gives one label whatever the instance."""

    label: Any

    def __call__(self, x: Array) -> Array:
        return np.repeat(flat_column([self.label]), len(x))


class Timeline:
    """A predictor that depends on time: ``pieces[i]`` holds on ``[starts[i], starts[i + 1])``.

    Starts are on the run's clock. The first piece also holds before its start, and the last
    one for ever. A piece is a label, a `Constant` or a function of the instances.

    >>> Timeline([0, 5], ["day", "night"]).pieces
    (Constant(label='day'), Constant(label='night'))
    """

    def __init__(self, starts: ArrayLike, pieces: Sequence[Any] | Array) -> None:
        self.starts: Floats = np.array(starts, dtype=float)
        given = pieces.tolist() if isinstance(pieces, np.ndarray) else pieces
        self.pieces: tuple[Rule, ...] = tuple(
            piece if callable(piece) else Constant(piece) for piece in given
        )
        if self.starts.shape != (len(self.pieces),) or not self.pieces:
            raise InputError(
                "A Timeline needs one start for each piece, and at least one piece; "
                f"got {self.starts.size} starts and {len(self.pieces)} pieces."
            )
        if not np.isfinite(self.starts).all() or (self.starts[1:] < self.starts[:-1]).any():
            raise InputError(f"A Timeline's starts must be finite and sorted; got {self.starts}.")


Predictor: TypeAlias = Constant | Timeline | Rule


@dataclass(slots=True, unsafe_hash=True)
class Frozen:
    """A function with the promise that it never changes, so the engine need not copy it."""

    rule: Rule

    def __call__(self, x: Array) -> ArrayLike:
        return self.rule(x)


class RowByRow:
    """Base of predictors that are quicker on a few instances when asked about each alone."""

    def one(self, x: Any) -> Any:
        raise NotImplementedError


def rowwise(function: Callable[..., Any]) -> Callable[..., Array]:
    """Lift a function of single values, such as a predictor or a loss, to one of arrays.

    >>> rowwise(lambda x: "high" if x > 2 else "low")(np.array([1, 3])).tolist()
    ['low', 'high']
    """

    def lifted(*arrays: Array) -> Array:
        rows = (array.tolist() if array.ndim == 1 else array for array in arrays)
        return flat_column(list(map(function, *rows)))

    return lifted


class Update(NamedTuple):
    """What a learner hands back."""

    predictor: Predictor | None = None
    """``None`` keeps the live one."""
    operations: int = 1
    """The cost model turns this into time."""
    note: Any = None
    """Plain data on what the learner knows, kept with the deployment."""


class Learner(Protocol):
    """Copied for each run. It sees the stream through its snapshots alone.

    A learner may also have:

    - ``every``, a duration: update at its multiples, and not on each answer;
    - ``answers_needed``, a number: an update waits for so many answers, which is free;
    - ``name_features(names)``, called before `start` if the stream names its features;
    - ``waits_for_next_row``: on a log of regular rows, nothing goes live before the next one;
    - ``learns_in_place``: every update deploys the learner's own model and costs an operation for
      each snapshot, so the engine may put the update off until then, and copy nothing;
    - ``for_stream(name)``, called on its copy for each stream of a fleet;
    - ``finish()``, called at the horizon;
    - the methods of `Skipping`, `Blockwise` or `Adaptive`.
    """

    def start(self, rng: np.random.Generator) -> Predictor | None:
        """Return the predictor that is live from time 0, if there is one."""

    def update(self, snapshots: Sequence[Snapshot], now: float) -> Update | None:
        """Learn from the snapshots that arrived since the last update, in order of arrival.

        ``None`` means no change, and costs no time. ``Update()`` is charged, and deploys nothing.
        """


class Skipping(Protocol):
    """A fast path for learners that ignore most snapshots."""

    def informative(self, x: Array, y: Array) -> Mask:
        """Return a mask that is False only where `update` would change and deploy nothing."""


class Blockwise(Protocol):
    """A fast path for learners that deploy a `Constant` after every snapshot."""

    def update_block(self, times: Floats, x: Array, y: Array) -> Array:
        """Do one update for each snapshot, in order, and return the label that each deploys."""


@runtime_checkable
class Schedule(Protocol):
    """Query times that are fixed in advance."""

    def times(self, rng: np.random.Generator) -> Iterator[ArrayLike]:
        """Yield sorted times, singly or (faster) in blocks. There may be no end to them."""


class After(NamedTuple):
    """An adaptive schedule's way to say: this long after the last answer arrived."""

    wait: float
    since: float | None = None
    """Count the wait from this time instead. If it is over already, the query is made at once."""


@runtime_checkable
class Adaptive(Protocol):
    """Query times that depend on the answers. Copied for each run.

    With ``patience``, a duration, it queries at least that often even while answers travel. Any
    schedule may have ``set_origin(date of time 0, or None)`` and ``name_features(names)``, which
    are called before the run.
    """

    def next_query(self, last: Snapshot | None, rng: np.random.Generator) -> float | After | None:
        """Return the next query's time, or ``None`` to stop.

        Asked at time 0 with ``None``, then after each answer. After a query that found no
        label, ``last.x`` and ``last.y`` are ``None``.
        """


@dataclass(slots=True)
class Row:
    """What a watcher is shown at the start of a row, for the length of that call."""

    time: float
    x: Any
    last: Snapshot | None
    """The newest labelled snapshot that has arrived."""
    waiting: int
    """How many answers are on their way."""
    _ask_predictor: Callable[[bool, float], Any]

    @property
    def prediction(self) -> Any:
        """Of the live predictor, or ``None`` if there is none."""
        return self._ask_predictor(False, self.time)

    @property
    def confidence(self) -> Any:
        """From the predictor's ``confidence(x)``. A constant has 1, and no predictor 0."""
        return self._ask_predictor(True, self.time)


@runtime_checkable
class Watching(Protocol):
    """Query times that depend on the features. Copied for each run, and never shown the truth."""

    def watch(self, row: Row, rng: np.random.Generator) -> bool:
        """Say whether to look at this row."""


@runtime_checkable
class Sharing(Protocol):
    """How a fleet divides its labels. Copied for each run.

    If its schedules share state, it says so with ``coupled = True``. A rule with a fixed capacity
    also has ``ticks()``, which yields times, and ``choose(now)``, which returns the position of
    the stream to look at then, or ``None``.
    """

    def schedules(self, names: Sequence[Any], rng: np.random.Generator) -> Sequence[Any]:
        """Return a schedule for each stream."""
