"""Endless random streams that switch between states."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Array, Floats, Ints, block_sizes, column, flat_column
from sim.errors import InputError
from sim.protocols import Immutable
from sim.streams.stream import Stream
from sim.units import Duration, duration
from sim.weekly_rates import long_run


class Markov(Immutable):
    """Stays in a state for an exponential time, then jumps to another.

    Parameters
    ----------
    labels
        The label that each state shows.
    dwell
        The mean time in a state: one for all, or one each.
    transitions
        ``transitions[i][j]`` is the chance of a jump from i to j. By default, evenly to any other.
    instances
        The instance that each state shows. By default, none: every instance is 0.
    origin
        The date and time of 0, for display. The clock is then in seconds.
    initial
        The chance of each first state. By default, its share of time in the long run.

    >>> import numpy as np
    >>> chunk = next(Markov(["dry", "wet"], dwell=[5, 1]).chunks(np.random.default_rng(1)))
    >>> chunk.y[:3].tolist()
    ['dry', 'wet', 'dry']
    """

    endless = True

    def __init__(
        self,
        labels: Sequence[Any],
        dwell: Duration | Sequence[Duration],
        transitions: ArrayLike | None = None,
        instances: Sequence[Any] | None = None,
        *,
        origin: datetime | None = None,
        initial: ArrayLike | None = None,
    ) -> None:
        self.labels, self.origin = flat_column(list(labels)), origin
        states = len(self.labels)
        if states < 2:
            raise InputError(f"Markov needs at least two states; got the labels {labels!r}.")
        self.instances = None if instances is None else column(list(instances))
        dwells = [dwell] * states if isinstance(dwell, Duration | int | np.generic) else dwell
        self.dwell = np.array([duration(each, "A dwell time", positive=True) for each in dwells])
        for name, given in ("dwell times", self.dwell), ("instances", self.instances):
            if given is not None and len(given) != states:
                raise InputError(f"Markov has {states} labels but {len(given)} {name}.")
        self._jumps = None
        if transitions is not None:
            if np.shape(transitions) != (states, states):
                raise InputError(
                    f"With {states} states, transitions must be {states} x {states}, "
                    f"not of shape {np.shape(transitions)}."
                )
            self._jumps = _cumulative_rows(transitions, "transitions").tolist()
        time = self.dwell * (1.0 if transitions is None else long_run(transitions))
        self.mean_length = float(time.sum() / (time / self.dwell).sum())
        first = time / time.sum() if initial is None else first_chances(initial, states)
        self._first = first.cumsum()[:-1]

    def chunks(self, rng: np.random.Generator) -> Iterator[Stream]:
        state, begin = int(self._first.searchsorted(rng.random(), "right")), 0.0
        for size in block_sizes():
            path = self._walk(state, size, rng)
            states, state = path[:-1], int(path[-1])
            edges = _sums(begin, rng.exponential(size=size) * self.dwell[states])
            begin = edges.item(-1)
            x = None if self.instances is None else self.instances[states]
            yield Stream(edges[:-1], x, self.labels[states], begin, origin=self.origin)

    def _walk(self, state: int, jumps: int, rng: np.random.Generator) -> Ints:
        states, rows = len(self.labels), self._jumps
        if rows is None:
            path: Ints = _sums(state, rng.integers(1, states, jumps)) % states
            return path
        draws = rng.random(jumps).tolist()
        return np.array([state, *(state := bisect_right(rows[state], draw) for draw in draws)])


class DriftingRegimes(Immutable):
    """Draws each segment from the current regime, while the regime drifts along a list.

    Parameters
    ----------
    regimes
        ``regimes[r][x][y]`` is the chance that a segment in regime r shows instance x with
        label y. The first regime is drawn evenly.
    dwell
        The mean length of a segment. Lengths are exponential.
    regime_dwell
        The mean time between steps of the regime. A step shows from the next segment on.
    step
        The regime moves up or down the list, which is a ring, by 1 to ``step`` places.
    labels
        A name for each y. By default, its number.

    >>> import sim
    >>> regimes = [[[0.9, 0.1]], [[0.1, 0.9]]]
    >>> weather = DriftingRegimes(regimes, dwell=1, regime_dwell=20, labels=["dry", "wet"])
    >>> learner, looks = sim.learners.HoldLast(), sim.schedules.Periodic(2)
    >>> sim.Scenario(weather, learner, looks, horizon=50).run().query_count
    25
    """

    endless = True

    def __init__(
        self,
        regimes: ArrayLike,
        dwell: Duration,
        regime_dwell: Duration,
        step: int = 1,
        labels: Sequence[Any] | None = None,
    ) -> None:
        joint = np.asarray(regimes, dtype=float)
        if joint.ndim != 3 or not joint.size:
            raise InputError(f"regimes must be regimes x instances x labels, not {joint.shape}.")
        self.labels = np.arange(joint.shape[2]) if labels is None else flat_column(list(labels))
        if len(self.labels) != joint.shape[2]:
            raise InputError(f"The regimes have {joint.shape[2]} labels, not {len(self.labels)}.")
        if step < 1:
            raise InputError(f"The regime's step must be at least 1; got {step}.")
        self.dwell = self.mean_length = duration(dwell, "The dwell time", positive=True)
        self.regime_dwell = duration(regime_dwell, "The regime's dwell time", positive=True)
        self.step = step
        # Row r is lifted to (r, r + 1], so that one sorted search serves every regime.
        cumulative = _cumulative_rows(joint.reshape(len(joint), -1), "regimes")
        self._cells = cumulative + np.arange(len(joint))[:, None]

    def chunks(self, rng: np.random.Generator) -> Iterator[Stream]:
        count, cells = self._cells.shape
        regime, begin = int(rng.integers(count)), 0.0
        for size in block_sizes():
            lengths = rng.exponential(self.dwell, size)
            steps_by = np.append(0, rng.poisson(lengths / self.regime_dwell).cumsum())
            moves = rng.integers(1, self.step + 1, steps_by[-1]) * rng.choice([-1, 1], steps_by[-1])
            path = np.append(regime, moves).cumsum()[steps_by] % count
            regimes, regime = path[:-1], int(path[-1])
            drawn = self._cells.ravel().searchsorted(regimes + 1 - rng.random(size)) % cells
            x, y = np.divmod(drawn, len(self.labels))
            edges = _sums(begin, lengths)
            begin = edges.item(-1)
            yield Stream(edges[:-1], x, self.labels[y], begin)


def first_chances(initial: ArrayLike, states: int) -> Floats:
    if np.shape(initial) != (states,):
        raise InputError(
            f"initial needs a chance for each of the {states} states; got {initial!r}."
        )
    chances: Floats = np.diff(_cumulative_rows(np.atleast_2d(initial), "initial")[0], prepend=0)
    return chances


def _sums(first: float, steps: Array) -> Array:
    return np.add.accumulate(np.concatenate(((first,), steps)))


def _cumulative_rows(probabilities: ArrayLike, name: str) -> Floats:
    rows = np.asarray(probabilities, dtype=float)
    proper = (rows >= 0).all(axis=1) & (np.abs(rows.sum(axis=1) - 1) < 1e-6)
    if not proper.all():
        at = int(np.argmin(proper))
        raise InputError(
            f"{name}[{at}] must be probabilities that sum to 1; its sum is {rows[at].sum()} "
            f"and its least entry {rows[at].min()}."
        )
    sums: Floats = rows.cumsum(axis=1)
    return sums / sums[:, -1:]
