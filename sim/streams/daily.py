"""An endless random stream whose changes follow the clock."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import block_sizes, flat_column
from sim.errors import InputError
from sim.protocols import Immutable
from sim.streams.stream import Stream
from sim.streams.switching import first_chances
from sim.wall_clock import DAY, WallClock
from sim.weekly_rates import WeeklyRates


class DailyMarkov(Immutable):
    """A Markov chain whose rates of change depend on the time of day. Its clock is in seconds.

    Parameters
    ----------
    labels
        The label that each state shows.
    rates
        ``rates[block][i][j]`` is the rate per second from i to j. The blocks divide the day
        equally, from midnight. The diagonal is ignored.
    origin
        The date and time of 0, whose zone sets the clock changes. By default, a midnight.
    initial
        The chance of each first state. By default, its long-run chance at that time of day.

    >>> import numpy as np
    >>> mornings, evenings = [[0, 0.01], [0, 0]], [[0, 0], [0.01, 0]]
    >>> room = DailyMarkov(["empty", "in use"], [mornings, evenings])
    >>> day = next(room.chunks(np.random.default_rng(1))).until(86400)
    >>> day.y.tolist(), (day.starts // 3600).tolist()
    (['empty', 'in use', 'empty'], [0.0, 0.0, 12.0])
    """

    endless = True

    def __init__(
        self,
        labels: Sequence[Any],
        rates: ArrayLike,
        origin: datetime | None = None,
        initial: ArrayLike | None = None,
    ) -> None:
        self.labels, self.rates = flat_column(list(labels)), WeeklyRates(rates, DAY)
        if len(self.labels) != self.rates.size:
            raise InputError(
                f"There are {len(self.labels)} labels, but rates for {self.rates.size}."
            )
        self.origin, self._clock = origin, WallClock(origin)
        shares, since_midnight = self.rates.shares, self._clock.wall(0) % DAY
        usual = shares[0] @ self.rates.transitions(0, since_midnight)
        self.initial = first_chances(usual if initial is None else initial, self.rates.size)
        changes = np.einsum("si,sij,sj", shares, self.rates.time_spent, self.rates.leaving).sum()
        self.mean_length = DAY / max(float(changes), 1.0)

    def chunks(self, rng: np.random.Generator) -> Iterator[Stream]:
        state, begin = int(rng.choice(self.rates.size, p=self.initial)), 0.0
        for size in block_sizes():
            end = begin + size * min(self.mean_length, self.rates.step)
            starts, states = self._walk(state, begin, end, rng)
            yield Stream(starts, None, self.labels[states], end, origin=self.origin)
            state, begin = states[-1], end

    def _walk(
        self, state: int, time: float, end: float, rng: np.random.Generator
    ) -> tuple[list[float], list[int]]:
        """A stay ends when its label's leaving rate has added up to an exponential draw."""
        cuts, slots = self.rates.cut(self._clock, time, end)
        leaving = self.rates.leaving[slots]
        sums = np.cumsum(leaving * np.diff(cuts, append=end)[:, None], axis=0)
        hazards = np.vstack([np.zeros(self.rates.size), sums]).T.tolist()
        edges, slot, rates = cuts.tolist(), slots.tolist(), leaving.T.tolist()
        targets = self.rates.rates.cumsum(axis=2).tolist()
        starts, states, piece = [time], [state], 0
        while True:
            waits, picks = rng.exponential(size=256).tolist(), rng.random(256).tolist()
            for wait, pick in zip(waits, picks, strict=True):
                hazard, rate = hazards[state], rates[state]
                due = hazard[piece] + rate[piece] * (time - edges[piece]) + wait
                if due >= hazard[-1]:
                    return starts, states
                piece = bisect_right(hazard, due) - 1
                time = min(max(edges[piece] + (due - hazard[piece]) / rate[piece], time), end)
                row = targets[slot[piece]][state]
                state = bisect_right(row, pick * row[-1])
                starts.append(time)
                states.append(state)
