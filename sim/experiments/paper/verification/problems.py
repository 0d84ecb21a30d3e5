"""Small selection problems, with what a selector cannot know worked out from the definitions."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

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


def exactly_sampled(rows: ArrayLike, truth: ArrayLike) -> Problem:
    return Problem(rows, truth, np.asarray(truth) * SAMPLES)
