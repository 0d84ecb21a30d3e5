"""The pair query: all that a selector sees of the hypotheses and the sample, and its cost.

The Scheffé set T of H_i against H_j is where H_i is the larger, with ties counting half. The
semi-distance ``w(i|j)``, of candidate i as seen by witness j, is ``|H_i(T) - E(T)|``, where E
is the sample's distribution. A candidate's score is its largest semi-distance.
"""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Floats, Ints
from sim.errors import InputError


class Pairs(NamedTuple):
    """The answers to the queries of one hypothesis i against several j."""

    mine: Floats
    """``w(i|j)``"""
    theirs: Floats
    """``w(j|i)``"""
    apart: Floats
    """The total variation distance between H_i and H_j."""


class Oracle(ABC):
    """Answers pair queries for one selection, and counts them."""

    mass_draws: int | None = None
    """How many draws stand in for each hypothesis, if its masses are not exact."""
    bins: int | None = None
    """Into how many bins the hypotheses were cut, if they were."""

    def __init__(self, n: int, sample_size: int, query_cost: int) -> None:
        self.n = n
        self.sample_size = sample_size
        self.query_cost = query_cost
        self.query_work = query_cost + 200.0
        """A query's real cost with its overhead, for refusing runs that would not finish."""
        self.calls = self.pair_queries = 0
        self.operations = sample_size  # the tally
        self.floors: Floats = np.zeros(n)
        """Each hypothesis's largest semi-distance so far: a lower bound on its score."""

    def pairs(self, i: int, others: Ints) -> Pairs:
        """Query i against each of ``others``. A repeat is charged again; i itself is free."""
        return self.charged(i, others, int(np.count_nonzero(others != i)))

    def charged(self, i: int, others: Ints, queries: int) -> Pairs:
        """Query i against each of ``others``, and count that as so many queries."""
        excesses, floors = self._excesses(i, others), self.floors
        sizes = np.abs(excesses)  # indexed below, since unpacking an array is slow
        mine, theirs = sizes[0], sizes[1]
        floors[others] = np.maximum(floors[others], theirs)
        self._note(i, mine, queries)
        return Pairs(mine, theirs, excesses[0] - excesses[1])

    def seen_by(self, i: int, witnesses: Ints) -> Floats:
        """Query i against others whose own scores no longer matter, and return ``w(i|j)``."""
        mine = np.abs(self._own_excesses(i, witnesses))
        self._note(i, mine, len(witnesses))
        return mine

    def _note(self, i: int, mine: Floats, queries: int) -> None:
        self.pair_queries += queries
        self.operations += queries * self.query_cost
        if len(mine):
            self.calls += 1
            self.floors[i] = max(self.floors.item(i), mine.item(mine.argmax()))

    def row(self, i: int) -> Pairs:
        """Query i against every hypothesis."""
        return self.pairs(i, np.arange(self.n))

    def drawn(
        self, i: int, pool: Ints, draws: int, rng: np.random.Generator
    ) -> tuple[Ints, Ints, Pairs]:
        """Query i against draws from a pool; return who was drawn, how often, and the answers.

        Every draw is charged, but a repeat would give the same answer and is not worked out.
        """
        if draws > 2**53:
            raise InputError(f"{draws:.2g} draws a test is too large to finish. Raise delta.")
        if draws > len(pool):
            times = rng.multinomial(draws, np.full(len(pool), 1 / len(pool)))
            others, times = pool[times > 0], times[times > 0]
        else:
            others, times = np.unique(pool[rng.integers(len(pool), size=draws)], return_counts=True)
        return others, times, self.charged(i, others, int(times[others != i].sum()))

    def apart(self, i: int, others: Ints) -> Floats:
        """Return distances between hypotheses. They need no sample, and are not charged."""
        mine, theirs = self._excesses(i, others)
        return np.asarray(mine - theirs)

    def expect_all_pairs(self) -> None:  # noqa: B027
        """Get ready for about as many queries as there are pairs."""

    @abstractmethod
    def _excesses(self, i: int, others: Ints) -> Floats:
        """Return the two rows ``H_i(T) - E(T)`` and ``H_j(T) - E(T)``, with a column for each j."""

    def _own_excesses(self, i: int, others: Ints) -> Floats:
        """Return the first row of `_excesses`, which may be quicker alone."""
        return np.asarray(self._excesses(i, others)[0])

    def promising(self) -> int:
        """Return a hypothesis that is likely to score low, for less than a row's cost."""
        return 0

    def ceiling(self, i: int) -> float:
        """Return an upper bound on i's score that needs no pair query."""
        return math.inf

    def distance(self, i: int) -> float:
        """Estimate how far hypothesis i is from the data. Reports are not charged."""
        mine, _ = self._excesses(i, np.arange(self.n))
        return float(np.abs(mine).max())

    def misfit(self, chosen: int, delta: float) -> float:
        """Return a lower bound on every hypothesis's distance that needs no pair query."""
        return 0.0

    def log_likelihoods(self) -> tuple[Floats, Floats]:
        """Return how many samples each hypothesis rules out, and its log-likelihood of the rest."""
        raise InputError("Maximum likelihood needs distributions, not a table of semi-distances.")


class Library(ABC):
    """Hypotheses that have been checked once, for any number of selections."""

    discrete = True

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, index: int) -> Any: ...

    @abstractmethod
    def oracle(self, samples: ArrayLike | None = None, counts: ArrayLike | None = None) -> Oracle:
        """Return a fresh oracle for this sample."""

    def binning_loss(self, index: int) -> float:
        """Return the most by which bins understate this hypothesis's distance from another."""
        return 0.0

    def __deepcopy__(self, memo: dict[int, Any]) -> "Library":
        return self  # copies of a learner share its hypotheses, which may be huge


def deviation(sets: int, draws: int, delta: float) -> float:
    """Bound the error of this many frequencies at once, but for a chance delta (Hoeffding)."""
    return math.sqrt(math.log(2 * sets / delta) / (2 * draws)) if sets and draws else 0.0
