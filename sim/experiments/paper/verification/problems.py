"""Small selection problems, with what a selector cannot know worked out from the definitions."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Floats
from sim.experiments.paper.verification.claim import Experiment
from sim.selection import Selection, select

SAMPLES = 1024


class Problem:
    def __init__(self, rows: ArrayLike, truth: ArrayLike, counts: ArrayLike, seed: int = 0) -> None:
        self.rows, self.counts, self.seed = np.asarray(rows), np.asarray(counts), seed
        self.distances = np.abs(self.rows - np.asarray(truth)).sum(axis=1) / 2
        self.opt = float(self.distances.min())
        sets = (1 + np.sign(self.rows[:, None] - self.rows)) / 2
        self.error = float(np.abs(sets @ (np.asarray(truth) - self.counts / SAMPLES)).max())
        """The sample's actual error on any Scheffé set, which makes a guarantee certain."""

    def select(self, method: str, **settings: Any) -> Selection:
        return select(self.rows, counts=self.counts, method=method, seed=self.seed, **settings)

    def factor(self, chosen: Selection, allowance: float = 0) -> float:
        """Return the least factor for which the choice is within ``factor * OPT + allowance``."""
        excess = self.distances[chosen.index] - allowance
        return float(max(excess - 1e-12, 0) / max(self.opt, 1 / SAMPLES))


def small(value: Callable[[Problem], float], hypotheses: int = 16) -> Experiment:
    """Probabilities are sixteenths, so that ties abound and sums are exact."""

    def experiment(seed: int, size: int) -> Iterator[float]:
        rng = np.random.default_rng(seed)
        for k in range(size):
            shapes = rng.dirichlet(np.full(rng.integers(3, 8), 0.5), hypotheses + 1)
            other, *rows = rng.multinomial(16, shapes) / 16
            mixed = rng.choice([0, 1 / 64, 1 / 4, 1])
            truth = (1 - mixed) * rng.choice(rows) + mixed * other
            counts = rng.multinomial(SAMPLES, truth) if k % 2 else truth * SAMPLES
            yield value(Problem(rows, truth, counts, k))

    return experiment


def decoys(factor: int, epsilon: float, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Return 24 hypotheses, a third just beyond ``factor * OPT + epsilon``, and a truth.

    The best hypothesis loses its Scheffé test to each of many blockers, and they lose theirs to
    the decoys, so a knockout ends on a decoy. Only the decoys allow a rare last value, so they
    are also the likeliest.
    """
    truth = np.array([104, 104, 108, 160, 192, 352, 4]) / SAMPLES
    opt, tilt = rng.uniform(0.07, 0.1), 0.001
    half = (factor * opt + epsilon + 0.002) / 2
    # Each kind moves mass from the values 3 to 5 onto the values 0 to 2. A tilt puts a value
    # into a Scheffé set, where it cancels the rest of the worse hypothesis's error.
    first = opt - truth[-1]
    moves = np.array(
        [
            [first, 0, 0],
            [first - tilt, half - first + 3 * tilt, 0],
            [first - 2 * tilt, half - first + 2 * tilt, half],
        ]
    )
    kinds = truth + np.hstack([moves, -moves, np.zeros((3, 1))])
    kinds[:2, 2] += truth[-1]
    kinds[:2, -1] = 0
    return rng.permutation(kinds.repeat([1, 15, 8], axis=0)), truth


def with_decoys(value: Callable[[Problem], float], factor: int, epsilon: float = 0) -> Experiment:
    """Run `small` problems, and a fifth as many with `decoys`."""

    def experiment(seed: int, size: int) -> Iterator[float]:
        rng = np.random.default_rng(seed)
        yield from small(value)(seed, size)
        for _ in range(size // 5):
            yield value(exactly_sampled(*decoys(factor, epsilon, rng), int(rng.integers(2**32))))

    return experiment


def exactly_sampled(rows: ArrayLike, truth: ArrayLike, seed: int = 0) -> Problem:
    return Problem(rows, truth, np.asarray(truth) * SAMPLES, seed)
