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
    """The answer to one query.

    Parameters
    ----------
    time
        When it was taken, which is before it arrives if labels are delayed.
    x, y
        The instance and its label.
    loss
        Of the predictor that was live just before the query. Positive means *mistaken*.

    >>> import sim
    >>> sim.learners.HoldLast().update([Snapshot(2.0, None, "open", 1.0)], now=2.0).predictor
    Constant(label='open')
    """

    time: float
    x: Any
    y: Any
    loss: float


@dataclass(slots=True, unsafe_hash=True)  # frozen=True would triple the cost of making one
class Constant:
    """A predictor that gives one label whatever the instance.

    Parameters
    ----------
    label
        What it predicts.

    >>> import numpy as np
    >>> Constant("shut")(np.zeros(2)).tolist()
    ['shut', 'shut']
    """

    label: Any

    def __call__(self, x: Array) -> Array:
        return np.repeat(flat_column([self.label]), len(x))


class Timeline:
    """A predictor that depends on time: ``pieces[i]`` holds on ``[starts[i], starts[i + 1])``.

    The first piece also holds before its start, and the last one for ever.

    Parameters
    ----------
    starts
        Sorted times on the run's clock.
    pieces
        For each, a label, a `Constant` or a function of the instances.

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
    """A function with the promise that it never changes, so the engine need not copy it.

    Parameters
    ----------
    rule
        A function from an array of instances to their labels.

    >>> import numpy as np
    >>> Frozen(lambda x: x > 2)(np.array([1, 3])).tolist()
    [False, True]
    """

    rule: Rule

    def __call__(self, x: Array) -> ArrayLike:
        return self.rule(x)


class RowByRow:
    """Base of predictors that are quicker on a few instances when asked about each alone."""

    def one(self, x: Any) -> Any:
        raise NotImplementedError


def rowwise(function: Callable[..., Any]) -> Callable[..., Array]:
    """Lift a function of single values, such as a predictor or a loss, to one of arrays.

    Parameters
    ----------
    function
        Takes one value from each array, or one row of a table.

    >>> import numpy as np
    >>> rowwise(lambda x: "high" if x > 2 else "low")(np.array([1, 3])).tolist()
    ['low', 'high']
    """

    def lifted(*arrays: Array) -> Array:
        rows = (array.tolist() if array.ndim == 1 else array for array in arrays)
        return flat_column(list(map(function, *rows)))

    return lifted


class Update(NamedTuple):
    """What a learner hands back.

    Parameters
    ----------
    predictor
        ``None`` keeps the live one.
    operations
        The cost model turns this into time.
    note
        Plain data on what the learner knows, kept with the deployment.

    >>> import sim
    >>> Update(sim.Constant("open"), operations=3).operations
    3
    """

    predictor: Predictor | None = None
    operations: int = 1
    note: Any = None


class Learner(Protocol):
    """Copied for each run. It sees the stream through its snapshots alone.

    A learner may also have:

    - ``every``, a duration: update at its multiples, and not on each answer;
    - ``answers_needed``, a number: an update waits for so many answers, which is free;
    - ``name_features(names)``, called before `start` if the stream names its features;
    - ``waits_for_next_row``: on a log of regular rows, nothing goes live before the next one;
    - ``learns_in_place``: every update deploys the learner's own model and costs an operation for
      each snapshot, so the engine may put the update off until then, and copy nothing;
    - ``set_origin(date)``, called before `start` with the date of time 0, or ``None``;
    - ``for_stream(name)``, called on its copy for each stream of a fleet;
    - ``finish()``, called at the horizon;
    - the methods of `Skipping`, `Blockwise` or `Adaptive`.

    >>> import sim
    >>> class LastLabel:
    ...     def start(self, rng):
    ...         return None
    ...     def update(self, snapshots, now):
    ...         return sim.Update(sim.Constant(snapshots[-1].y))
    >>> door = sim.Stream([0, 4], None, ["shut", "open"], horizon=9)
    >>> sim.Scenario(door, LastLabel(), sim.schedules.Periodic(3)).run().error
    2.0
    """

    def start(self, rng: np.random.Generator) -> Predictor | None:
        """Return the predictor that is live from time 0, if there is one."""

    def update(self, snapshots: Sequence[Snapshot], now: float) -> Update | None:
        """Learn from the snapshots that arrived since the last update, in order of arrival.

        ``None`` means no change, and costs no time. ``Update()`` is charged, and deploys nothing.
        """


class Skipping(Protocol):
    """A fast path for learners that ignore most snapshots.

    >>> import numpy as np
    >>> import sim
    >>> learner: Skipping = sim.learners.Constant("shut")
    >>> learner.informative(np.zeros(2), np.array(["shut", "open"])).tolist()
    [False, False]
    """

    def informative(self, x: Array, y: Array) -> Mask:
        """Return a mask that is False only where `update` would change and deploy nothing."""


class Blockwise(Protocol):
    """A fast path for learners that deploy a `Constant` after every snapshot.

    >>> import numpy as np
    >>> import sim
    >>> learner: Blockwise = sim.learners.HoldLast()
    >>> learner.update_block(np.array([0.0, 1.0]), np.zeros(2), np.array([7, 8])).tolist()
    [7, 8]
    """

    def update_block(self, times: Floats, x: Array, y: Array) -> Array:
        """Do one update for each snapshot, in order, and return the label that each deploys."""


@runtime_checkable
class Schedule(Protocol):
    """Query times that are fixed in advance.

    >>> import sim
    >>> class Squares:
    ...     def times(self, rng):
    ...         yield from (k * k for k in range(100))
    >>> door = sim.Stream([0], None, ["shut"], horizon=10)
    >>> run = sim.Scenario(door, sim.learners.HoldLast(), Squares()).run()
    >>> run.queries.time.tolist()
    [0.0, 1.0, 4.0, 9.0]
    """

    def times(self, rng: np.random.Generator) -> Iterator[ArrayLike]:
        """Yield sorted times, singly or (faster) in blocks. There may be no end to them."""


class After(NamedTuple):
    """An adaptive schedule's way to say: this long after the last answer arrived.

    Parameters
    ----------
    wait
        The time until the next query.
    since
        Count the wait from this time instead. If it is over already, the query is made at once.

    >>> import sim
    >>> class Patient:
    ...     def next_query(self, last, rng):
    ...         return After(3)
    >>> door = sim.Stream([0], None, ["shut"], horizon=10)
    >>> run = sim.Scenario(door, sim.learners.HoldLast(), Patient()).run()
    >>> run.queries.time.tolist()
    [3.0, 6.0, 9.0]
    """

    wait: float
    since: float | None = None


@runtime_checkable
class Adaptive(Protocol):
    """Query times that depend on the answers. Copied for each run.

    With ``patience``, a duration, it queries at least that often even while answers travel. Any
    schedule may have ``set_origin(date of time 0, or None)`` and ``name_features(names)``, which
    are called before the run.

    >>> import sim
    >>> class Doubling:
    ...     def next_query(self, last, rng):
    ...         return 1 if last is None else 2 * last.time
    >>> door = sim.Stream([0], None, ["shut"], horizon=10)
    >>> run = sim.Scenario(door, sim.learners.HoldLast(), Doubling()).run()
    >>> run.queries.time.tolist()
    [1.0, 2.0, 4.0, 8.0]
    """

    def next_query(self, last: Snapshot | None, rng: np.random.Generator) -> float | After | None:
        """Return the next query's time, or ``None`` to stop.

        Asked at time 0 with ``None``, then after each answer. After a query that found no
        label, ``last.x`` and ``last.y`` are ``None``.
        """


@dataclass(slots=True)
class Row:
    """What a watcher is shown at the start of a row, for the length of that call.

    Attributes
    ----------
    time, x
        When the row starts, and its instance.
    last
        The newest labelled snapshot that has arrived.
    waiting
        How many answers are on their way.

    >>> import sim
    >>> class Alarm:
    ...     def watch(self, row, rng):
    ...         return row.x > 5 and not row.waiting
    >>> stream = sim.Stream.discrete([1, 9, 2, 8], [0, 1, 0, 1])
    >>> sim.Scenario(stream, sim.learners.HoldLast(), Alarm()).run().queries.time.tolist()
    [1.0, 3.0]
    """

    time: float
    x: Any
    last: Snapshot | None
    waiting: int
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
    """Query times that depend on the features. Copied for each run, and never shown the truth.

    >>> import sim
    >>> class OnChange:
    ...     def watch(self, row, rng):
    ...         return row.last is None or row.x != row.last.x
    >>> stream = sim.Stream.discrete([1, 1, 9, 9], ["low", "low", "high", "high"])
    >>> sim.Scenario(stream, sim.learners.HoldLast(), OnChange()).run().queries.time.tolist()
    [0.0, 2.0]
    """

    def watch(self, row: Row, rng: np.random.Generator) -> bool:
        """Say whether to look at this row."""


@runtime_checkable
class Sharing(Protocol):
    """How a fleet divides its labels. Copied for each run.

    If its schedules share state, it says so with ``coupled = True``. A rule with a fixed capacity
    also has ``ticks()``, which yields times, and ``choose(now)``, which returns the position of
    the stream to look at then, or ``None``.

    >>> import sim
    >>> class FirstOnly:
    ...     def schedules(self, names, rng):
    ...         return [sim.schedules.At([0] if name == names[0] else []) for name in names]
    >>> fleet = sim.Fleet(dict.fromkeys("ab", sim.Stream([0], None, ["on"], horizon=9)))
    >>> sim.Scenario(fleet, sim.learners.HoldLast(), FirstOnly()).run().table.error.tolist()
    [0.0, 9.0]
    """

    def schedules(self, names: Sequence[Any], rng: np.random.Generator) -> Sequence[Any]:
        """Return a schedule for each stream."""
