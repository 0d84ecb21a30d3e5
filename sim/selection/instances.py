"""Selection problems with a known truth, from easy to adversarial, for trying methods out."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator

from sim.arrays import Floats, Ints
from sim.errors import unknown
from sim.selection.binned import masses
from sim.selection.samples import Seed, checked_seed
from sim.selection.semi_distances import SemiDistanceLibrary
from sim.units import whole_number

_Family: TypeAlias = Callable[[int, Generator], tuple[Floats, Floats]]


class Instance(NamedTuple):
    hypotheses: Floats
    truth: Floats
    counts: Ints

    def distances(self) -> Floats:
        """Return each hypothesis's total variation distance from the truth."""
        distances: Floats = np.abs(self.hypotheses - self.truth).sum(axis=1) / 2
        return distances


def instance(family: str, n: int, samples: int = 10_000, seed: Seed = 0) -> Instance:
    """Draw a problem: shuffled hypotheses, a truth, and a sample from it.

    Parameters
    ----------
    family
        One of `FAMILIES`.
    n, samples
        How many hypotheses and samples.
    seed
        Of all the draws.

    >>> from sim.selection import select
    >>> problem = instance("zipf", n=500)
    >>> float(problem.distances()[select(problem.hypotheses, counts=problem.counts).index])
    0.0
    """
    if family not in FAMILIES:
        raise unknown("family", family, FAMILIES)
    n, samples = whole_number(n, "n", 2, 2_000_000), whole_number(samples, "samples", 1)
    rng = np.random.default_rng(checked_seed(seed))
    rows, truth = FAMILIES[family](n, rng)
    return Instance(rng.permutation(rows), truth, rng.multinomial(samples, truth))


def planted_table(n: int, witnesses: int, seed: Seed = 0) -> tuple[Floats, int]:
    """Return a table for `SemiDistances` that hides its high scores, and its best index.

    Parameters
    ----------
    n
        How many hypotheses. The best one sees 30% of the others at 0.9.
    witnesses
        How many see each of the others at 0.4 to 0.5.
    seed
        Of all the draws.

    >>> table, best = planted_table(20, witnesses=2)
    >>> table.shape
    (20, 20)
    """
    witnesses = whole_number(witnesses, "witnesses")
    n = whole_number(n, f"With {witnesses} witnesses each, n", witnesses + 1, 30_000)
    rng = np.random.default_rng(checked_seed(seed))
    table = np.full((n, n), 0.05)
    for i in range(n):
        others = (i + 1 + rng.choice(n - 1, witnesses, replace=False)) % n
        table[i, others] = rng.uniform(0.4, 0.5, witnesses)
    best = int(rng.integers(n))
    exposed = rng.random(n) < 0.3
    exposed[best] = False
    table[exposed, best] = 0.9
    np.fill_diagonal(table, 0)
    return table, best


class Planted(SemiDistanceLibrary):
    """A problem like `planted_table`'s, worked out on demand so that memory is linear in n.

    ``best`` is the index of the planted hypothesis, which has the lowest score.

    Parameters
    ----------
    n, witnesses, seed
        As for `planted_table`.

    >>> from sim.selection import select
    >>> problem = Planted(100_000, witnesses=3)
    >>> chosen = select(problem)
    >>> float(chosen.hypothesis[problem.best]) < 0.9, chosen.pair_queries < 100 * 100_000
    (True, True)
    """

    def __init__(self, n: int, witnesses: int, seed: Seed = 0) -> None:
        self.witnesses = whole_number(witnesses, "witnesses", 2)
        n = whole_number(n, f"With {witnesses} witnesses each, n", self.witnesses + 1, 2_000_000)
        rng = np.random.default_rng(checked_seed(seed))
        # A hypothesis's witnesses are a run of neighbours in a hidden order.
        self._places, self._first = rng.permutation(n), rng.integers(n, size=n)
        self._scores, self._exposed = rng.uniform(0.4, 0.5, n), rng.random(n) < 0.3
        self.best = int(rng.integers(n))
        self._scores[self.best], self._exposed[self.best] = 0.4, False

    def __len__(self) -> int:
        return len(self._places)

    def seen(self, candidates: Ints | int, witnesses: Ints | int) -> Floats:
        along = self._places[witnesses] - self._first[candidates]
        # The run may wrap round the end of the order. A remainder would be much slower.
        sees = (along >= 0) & (along < self.witnesses) | (along < self.witnesses - len(self))
        values = np.where(sees, self._scores[candidates], 0.05)
        values[self._exposed[candidates] & np.equal(witnesses, self.best)] = 0.9
        values[np.equal(candidates, witnesses)] = 0
        return values


def _shuffled(row: Floats, n: int, rng: Generator) -> Floats:
    return rng.permuted(np.tile(row, (n, 1)), axis=1)


def _signs(n: int, width: int, rng: Generator) -> Floats:
    return _shuffled(np.repeat([1.0, -1.0], width // 2), n, rng)


def _clean(rows: Floats) -> tuple[Floats, Floats]:
    return rows, rows[0].copy()


def _dirichlet_off(n: int, rng: Generator) -> tuple[Floats, Floats]:
    rows = rng.dirichlet(np.ones(64), n + 1)
    return rows[1:], rows[0].copy()


def _zipf(n: int, rng: Generator) -> tuple[Floats, Floats]:
    weights = 1 / np.arange(1, 129)
    return _clean(_shuffled(weights / weights.sum(), n, rng))


def _antipodal(n: int, rng: Generator) -> tuple[Floats, Floats]:
    signs = _signs((n + 1) // 2, 128, rng)
    return (1 + 0.8 * np.concatenate([signs, -signs])[:n]) / 128, np.full(128, 1 / 128)


def _gaussian(n: int, rng: Generator, outliers: float = 0.0) -> tuple[Floats, Floats]:
    from scipy.special import ndtr

    side = int(np.ceil(np.sqrt(n)))
    grid = np.meshgrid(np.linspace(-2, 2, side), np.geomspace(0.5, 3, side))
    means, deviations = (axis.reshape(-1, 1)[:n] for axis in grid)
    edges = np.linspace(-8, 8, 127)
    truth = (1 - outliers) * masses(ndtr((edges - rng.uniform(-1, 1)) / rng.uniform(0.5, 1)))
    truth[-5] += outliers
    return masses(ndtr((edges - means) / deviations)), truth


def _needle(n: int, rng: Generator) -> tuple[Floats, Floats]:
    rows = np.zeros((n, 66))
    rows[:, :64] = (1 + 0.05 * _signs(n, 64, rng)) / 128
    rows[1:, 64] = rows[0, 65] = 0.5
    return _clean(rows)


FAMILIES: dict[str, _Family] = {
    "dirichlet": lambda n, rng: _clean(rng.dirichlet(np.ones(64), n)),
    "dirichlet-off": _dirichlet_off,
    "zipf": _zipf,
    "half-uniform": lambda n, rng: _clean((1 + _signs(n, 128, rng)) / 128),
    "half-uniform-flat": lambda n, rng: ((1 + _signs(n, 128, rng)) / 128, np.full(128, 1 / 128)),
    "antipodal": _antipodal,
    "gaussian": _gaussian,
    "contaminated": lambda n, rng: _gaussian(n, rng, outliers=0.1),
    "needle": _needle,
}
