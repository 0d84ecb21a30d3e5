"""How a fleet divides its labels. In each rule, ``every`` is the mean gap for one stream."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sim.arrays import Floats
from sim.calls import classes_in, print_as_calls
from sim.schedules.at import At
from sim.schedules.calendar import Looks, Pace, Timetabled
from sim.schedules.habits import Counts, Histories, flat_rates, scaled
from sim.schedules.neediest import Neediest
from sim.schedules.periodic import Periodic
from sim.schedules.within import Within
from sim.units import Duration, duration

__all__ = ["Calendar", "Equal", "Neediest", "Optimal", "Proportional"]


class Equal:
    """One gap for all, with independent random phases.

    Parameters
    ----------
    every
        The gap for each stream.
    hours
        Working hours to keep to, such as ``"Mon-Fri 09:00-17:00"``. Gaps are then working time.

    >>> Equal("2h").gaps(["hall", "lab"]).tolist()
    [7200.0, 7200.0]
    """

    def __init__(self, every: Duration, *, hours: str | None = None) -> None:
        self.mean_gap, self.hours = duration(every, "The mean gap", positive=True), hours

    def gaps(self, names: Sequence[Any]) -> Floats:
        """Return each stream's gap, which is infinite if it is not worth a look."""
        return np.full(len(names), self.mean_gap)

    def schedules(self, names: Sequence[Any], rng: np.random.Generator) -> list[Any]:
        gaps = [float(f"{gap:.7g}") for gap in self.gaps(names)]  # short decimals multiply quickly
        each = [Periodic(gap, "random") if gap < math.inf else At([]) for gap in gaps]
        return [Within(looks, self.hours) for looks in each] if self.hours else [*each]


class _ByHistory(Equal):
    def __init__(self, history: Any, every: Duration, *, hours: str | None = None) -> None:
        super().__init__(every, hours=hours)
        histories = Histories(history)
        counts = zip(histories.names, histories.flat(), strict=True)
        self._own = {name: each for name, each in counts if each.time.any()}

    def _counts(self, names: Sequence[Any]) -> list[Counts]:
        """A stream with no history is taken to be average."""
        mean = Counts(*(np.mean(each, axis=0) for each in zip(*self._own.values(), strict=True)))
        return [self._own.get(name, mean) for name in names]


class Proportional(_ByHistory):
    """Periodic looks, at a rate in proportion to a stream's changes in the history, plus a half.

    This is the obvious rule, and often worse than `Equal`.

    Parameters
    ----------
    history
        An earlier fleet.
    every, hours
        As for `Equal`, whose number of labels it buys.

    >>> import sim
    >>> busy = sim.Stream(range(0, 86400, 14400), None, [0, 1] * 3, "1d")
    >>> fleet = sim.Fleet({"busy": busy, "calm": sim.Stream([0, 43200], None, [0, 1], "1d")})
    >>> Proportional(fleet, "1h").gaps(["busy", "calm"]).round().tolist()
    [2291.0, 8400.0]
    """

    def gaps(self, names: Sequence[Any]) -> Floats:
        changes = np.array([each.changes.sum() + 0.5 for each in self._counts(names)])
        gaps: Floats = self.mean_gap * changes.mean() / changes
        return gaps


class Optimal(_ByHistory):
    """The periodic gaps with the least total error, if each stream changes as fast as it did.

    A stream that changes too fast to follow gets no looks.

    Parameters
    ----------
    history
        An earlier fleet.
    every, hours
        As for `Equal`, whose number of labels it buys.

    >>> import sim
    >>> busy = sim.Stream(range(0, 86400, 14400), None, [0, 1] * 3, "1d")
    >>> fleet = sim.Fleet({"busy": busy, "calm": sim.Stream([0, 43200], None, [0, 1], "1d")})
    >>> Optimal(fleet, "1h").gaps(["busy", "calm"]).round().tolist()
    [3145.0, 4208.0]
    """

    def gaps(self, names: Sequence[Any]) -> Floats:
        pooled = flat_rates(
            Counts(*(np.sum(each, axis=0) for each in zip(*self._own.values(), strict=True)))
        )
        rates = [scaled(pooled, each)[0] for each in self._counts(names)]
        ceilings, speeds = np.array([*map(_forgetting, rates)]).T
        return optimal_gaps(ceilings, speeds, self.mean_gap)


def _forgetting(rates: Floats) -> tuple[float, float]:
    """Return D and r, such that a label of age a is wrong with chance D (1 - exp(-r a))."""
    if len(rates) < 2:
        return 1.0, 1e-12
    balance = (rates - np.diag(rates.sum(axis=1))).T / rates.max()
    balance[-1] = 1
    shares = np.linalg.solve(balance, np.eye(len(rates))[-1])
    ceiling = float(1 - shares @ shares)
    return ceiling, float(shares @ rates.sum(axis=1)) / ceiling


def optimal_gaps(ceilings: Floats, speeds: Floats, every: float) -> Floats:
    """Return the gaps at which one more look gains each stream the same, within the budget.

    These are the five pages of "Synchronizing a Database to Improve Freshness" (Cho and
    Garcia-Molina, 2000):

    >>> (1 / optimal_gaps(np.ones(5), np.arange(1.0, 6), every=1)).round(4)
    array([1.1499, 1.3584, 1.3538, 1.1379, 0.    ])
    """
    spans = np.geomspace(1e-7, 30, 20_000)  # gaps, in units of 1 / r
    gains = -np.expm1(-spans) - spans * np.exp(-spans)
    low, high = np.log(ceilings / speeds).max() - np.array([80.0, 0.0])
    for _ in range(50):
        price = (low + high) / 2
        gaps: Floats = np.interp(np.exp(price) * speeds / ceilings, gains, spans, right=np.inf)
        gaps /= speeds
        if (spent := np.mean(every / gaps)) > 1:
            low = price
        else:
            high = price
    return gaps * spent if spent else np.full(len(gaps), every)


class Calendar(Timetabled):
    """A `schedules.Calendar` for each stream, with one price and one count of labels for all.

    The budget holds on average, so looks bunch.

    Parameters
    ----------
    history
        An earlier fleet.
    every, step, longest, shortest, price, hours
        As for one stream.
    pooled
        Give every stream the table of the whole fleet. This is the default if they have few changes
        each, or there are over 200.
    initial
        Each stream's label at time 0, if known.

    >>> import sim
    >>> busy = sim.Stream(range(0, 86400, 14400), None, [0, 1] * 3, "1d")
    >>> fleet = sim.Fleet({"busy": busy, "calm": sim.Stream([0, 43200], None, [0, 1], "1d")})
    >>> run = sim.Scenario(fleet, sim.learners.HoldLast(), Calendar(fleet, "2h")).run(1)
    """

    coupled = True

    def __init__(
        self,
        history: Any,
        every: Duration | None = None,
        step: Duration | None = None,
        longest: Duration | None = None,
        *,
        shortest: Duration = 0.0,
        price: Duration | None = None,
        hours: str | None = None,
        pooled: bool | None = None,
        initial: Mapping[Any, Any] | None = None,
    ) -> None:
        limits = {"step": step, "shortest": shortest, "longest": longest}
        super().__init__(history, every, price, hours=hours, pooled=pooled, **limits)
        self.initial = dict(initial or {})

    def schedules(self, names: Sequence[Any], rng: np.random.Generator) -> list[Looks]:
        pace = Pace(self.timetable, self._origin, len(names))
        return [Looks(pace, name, self.initial.get(name)) for name in names]


print_as_calls(*classes_in(globals()))
