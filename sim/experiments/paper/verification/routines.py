"""The selection paper's lemmas. They are about subroutines, so these reach below `select`."""

import math
from collections.abc import Iterator

import numpy as np

from sim.arrays import Floats, Ints
from sim.experiments.paper.verification.claim import Claim, Experiment
from sim.experiments.paper.verification.problems import Problem, small
from sim.selection import Planted, SemiDistances, prepare
from sim.selection.abs3 import TESTS, Buckets
from sim.selection.abs4 import Attempt, Search
from sim.selection.oracle import Oracle, Pairs
from sim.selection.task import Task

ETA = 0.2


def _task(epsilon: float, delta: float, rng: np.random.Generator) -> Task:
    return Task(
        epsilon, delta, 0, budget=math.inf, eta=ETA, literal=True, test="", make_rng=lambda: rng
    )


def _oracle(p: Problem) -> Oracle:
    return prepare(p.rows).oracle(counts=p.counts)


def _answers(p: Problem) -> Pairs:
    """Return every pair query, as three square tables."""
    oracle = _oracle(p)
    return Pairs(*np.stack([oracle.row(i) for i in range(oracle.n)], axis=1))


def _scheffe_gap(p: Problem) -> float:
    distances = np.abs(p.rows[:, None] - p.rows).sum(axis=2) / 2
    return float(np.abs(_answers(p).apart - distances).max())


def _triangle_excess(p: Problem) -> float:
    return float((p.distances[:, None] - _answers(p).mine - p.error - 2 * p.distances).max())


def _far_and_unmoved(p: Problem) -> int:
    """Count the far hypotheses that the best one does not lift a bucket above the least score."""
    semi, width = _answers(p).mine, max(p.error, 0.01)
    far = p.distances > 3 * p.opt + 3 * width + 1e-9
    return int((semi[far, p.distances.argmin()] < semi.max(axis=1).min() + width).sum())


class _Moving(Oracle):
    """Hypothesis 0 sees the next few far off."""

    def __init__(self, n: int, moved: int) -> None:
        super().__init__(n, sample_size=0, query_cost=1)
        self._moved = moved

    def _excesses(self, i: int, others: Ints) -> Floats:
        return np.array([0 * others, -0.9 * ((others > 0) & (others <= self._moved))])


def misjudged(test: str) -> Experiment:
    """Witnesses move a share gamma, or just under half that, of a small or a large bucket."""

    def experiment(seed: int, size: int) -> Iterator[bool]:
        rng = np.random.default_rng(seed)
        for _ in range(size):
            n, prompting = int(rng.choice([100, 20_000])), rng.random() < 0.5
            oracle = _Moving(n, round(n * (0.3 if prompting else 0.14)))
            yield TESTS[test](Buckets(oracle, _task(0.9, 0.9, rng)), 0) != prompting

    return experiment


def _amortised_growth(seed: int, size: int) -> Iterator[float]:
    """Buckets this large exceed a round of draws, so Algorithm 3 samples them."""
    rng, few, many = np.random.default_rng(seed), 2**14, 2**20

    def cost(n: int) -> int:
        buckets = Buckets(Planted(n, math.isqrt(n), rng).oracle(), _task(0.9, 0.9, rng))
        for witness in rng.integers(n, size=size).tolist():
            TESTS["amortised"](buckets, witness)
        return buckets.oracle.pair_queries

    yield math.log(cost(many) / cost(few), many / few)


def _wrong_attempts(p: Problem) -> int:
    """Count the guesses of OPT that are refuted though high enough, or answered badly."""
    error, wrong = max(p.error, 0.001), 0
    for sigma in (0, 0.05, p.opt, 0.2):
        search = Search(_oracle(p), _task(10 * error, 0.5, np.random.default_rng(p.seed)))
        found = Attempt(search, sigma).run()
        allowed = 4 * max(sigma, p.opt) + 6 * error
        wrong += p.opt <= sigma if found is None else p.distances[found] > allowed + 1e-9
    return wrong


class _Watched(Search):
    """Notes how many objectors each seed has."""

    def __init__(self, oracle: Oracle, task: Task) -> None:
        super().__init__(oracle, task)
        self.objectors: list[int] = []

    def row(self, i: int) -> Pairs:
        pairs = super().row(i)
        self.objectors.append(int(np.count_nonzero(pairs.mine)))
        return pairs


def objectors(seeds: slice) -> Experiment:
    """Most hypotheses have half the others against them, and the rest only the best one."""

    def experiment(seed: int, size: int) -> Iterator[float]:
        rng, n = np.random.default_rng(seed), 1000
        for _ in range(size):
            table = 0.5 * np.outer(rng.random(n) < 0.7, rng.random(n) < 0.5)
            table[:, -1], table[-1] = 0.5, 0
            np.fill_diagonal(table, 0)
            search = _Watched(SemiDistances(table).oracle(), _task(0.1, 0.05, rng))
            Attempt(search, sigma=0.2).run()
            allowed = n * ETA ** (1 + np.arange(len(search.objectors)))
            yield from (search.objectors / allowed)[seeds]

    return experiment


def _unseen(seed: int, size: int) -> Iterator[bool]:
    rng, n, moved = np.random.default_rng(seed), 1000, 20
    draws = math.ceil(8 * n * math.log(1 / 0.05) / moved)
    for _ in range(size):
        yield not _Moving(n, moved).drawn(0, np.arange(n), draws, rng)[2].theirs.any()


# fmt: off
CLAIMS = [
    Claim("lemma-a.1", "far hypotheses that the best does not move", "equals", 0,
          small(_far_and_unmoved), 200, "worst"),
    Claim("lemma-a.2", "Algorithm 2: share of witnesses misjudged", "at most", 0.075,
          misjudged("simple"), 400, "share"),
    Claim("lemma-a.3", "Algorithm 3: share of witnesses misjudged", "at most", 0.075,
          misjudged("amortised"), 400, "share"),
    Claim("lemma-a.3-time", "its queries for a witness, as a power of n", "at most", 0.25,
          _amortised_growth, 50, "worst"),
    Claim("thm-6", "Algorithm 4: guesses of OPT handled wrongly", "equals", 0,
          small(_wrong_attempts), 100, "worst"),
    Claim("thm-8", "Algorithm 5: a seed's objectors / (eta n)", "at most", 1,
          objectors(slice(1)), 20, "worst"),
    Claim("thm-9", "Algorithm 6: objectors / (eta m) thereafter", "at most", 1,
          objectors(slice(1, None)), 20, "worst"),
    Claim("fact-c.2", "|gap on the Scheffe set - distance|", "equals", 0,
          small(_scheffe_gap), 100, "worst"),
    Claim("fact-c.3", "TV(i, P) - w(i|j) - e - 2 TV(j, P)", "at most", 0,
          small(_triangle_excess), 100, "worst"),
    Claim("fact-c.5", "share of draws that meet no objector", "at most", 0.05,
          _unseen, 200, "share"),
]
# fmt: on
