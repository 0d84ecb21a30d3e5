"""What whole selectors promise: those of the selection paper, the classical ones, and ours."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from sim.experiments.paper.verification.claim import Claim, Experiment
from sim.experiments.paper.verification.problems import (
    SAMPLES,
    Problem,
    decoys,
    exactly_sampled,
    small,
    with_decoys,
)
from sim.selection import FAMILIES, Planted, Sampled, instance, samples_needed, select
from sim.selection.instances import Instance

EPSILON, DELTA = 0.02, 0.05
SIMPLE: dict[str, Any] = {"constants": "paper", "test": "simple"}
LOOSE: dict[str, Any] = {"epsilon": 0.9, "delta": 0.9}
"""These make the draws of Algorithms 2 and 3 about as few as they can be."""
U = 1 / SAMPLES


def misses(method: str, factor: int, **settings: Any) -> Experiment:
    """Is the choice farther than ``factor * OPT + EPSILON``, given the samples that it asks for?

    Three problems in four have `decoys`, and the rest are from the `FAMILIES`.
    """

    def experiment(seed: int, size: int) -> Iterator[bool]:
        rng, samples = np.random.default_rng(seed), samples_needed(24, EPSILON, DELTA, method)
        aims = {"epsilon": EPSILON, "delta": DELTA, "seed": rng, **settings}
        for family in rng.choice(list(FAMILIES), size).tolist():
            if rng.random() < 0.75:
                rows, truth = decoys(factor, EPSILON, rng)
                problem = Instance(rows, truth, rng.multinomial(samples, truth))
            else:
                problem = instance(family, 24, samples, rng)
            chosen = select(problem.hypotheses, counts=problem.counts, method=method, **aims)
            distances = problem.distances()
            yield distances[chosen.index] > factor * distances.min() + EPSILON

    return experiment


def growth(
    method: str, few: int, many: int, witnesses: int | None = None, **settings: Any
) -> Experiment:
    """The power of n by which pair queries grow from the costliest small run. All pairs give 2.

    The problems are `Planted`, by default with the square root of n as witnesses.
    """

    def experiment(seed: int, size: int) -> Iterator[float]:
        rng = np.random.default_rng(seed)

        def cost(n: int) -> int:
            problem = Planted(n, witnesses or math.isqrt(n), rng)
            return select(problem, method=method, seed=rng, **settings).pair_queries

        # Small problems vary more, and one that ends early must not make the growth look steep.
        base = max(cost(few) for _ in range(8))
        return (math.log(cost(many) / base, many / few) for _ in range(size))

    return experiment


def within(method: str, errors: int, hypotheses: int = 16) -> Experiment:
    return small(lambda p: p.factor(p.select(method), errors * p.error), hypotheses)


def within_three(method: str) -> Experiment:
    return with_decoys(lambda p: p.factor(p.select(method), 2 * p.error), 3)


def _rounds(seed: int, size: int) -> Iterator[int]:
    rng = np.random.default_rng(seed)
    for _ in range(size):
        problem = instance("dirichlet-off", 256, seed=rng)
        settings: dict[str, Any] = {"constants": "paper", "eta": 1 / 16, "epsilon": 0.1}
        yield select(problem.hypotheses, None, "abs4", counts=problem.counts, seed=rng,
                     **settings).rounds  # fmt: skip


def _sampled_masses(seed: int, size: int) -> Iterator[bool]:
    rng, means = np.random.default_rng(seed), np.arange(5.0)
    for centre in rng.uniform(-0.05, 0.05, size) + rng.choice(means, size):
        models = Sampled([_Normal(mean) for mean in means], draws=4000, seed=rng)
        chosen = select(models, rng.normal(centre, size=4000), "mde", delta=DELTA)
        distances = [math.erf(abs(mean - centre) / math.sqrt(8)) for mean in means]
        assert chosen.guarantee is not None
        yield distances[chosen.index] > 3 * min(distances) + chosen.guarantee.epsilon


class _Normal:
    """Offers a density and a sampler, and no masses."""

    def __init__(self, mean: float) -> None:
        self.mean = mean

    def pdf(self, x: Any) -> Any:
        return np.exp(-((x - self.mean) ** 2) / 2) / math.sqrt(2 * math.pi)

    def sample(self, size: int, rng: np.random.Generator) -> Any:
        return rng.normal(self.mean, size=size)


def _tight(seed: int, size: int) -> Iterator[float]:
    rows = [[0.0, 1 / 2, 1 / 4 - U, 1 / 4 + U], [1 / 2, 0.0, 1 / 4, 1 / 4]]
    problem = exactly_sampled(rows, [1 / 2 - 2 * U, 2 * U, 0, 1 / 2])
    return (problem.factor(problem.select(m)) for m in ("auto", "mde", "min-loss-weight"))


def _outlier(seed: int, size: int) -> Iterator[float]:
    problem = exactly_sampled([[1.0, 0.0], [1 / 2, 1 / 2]], [63 / 64, 1 / 64])
    yield problem.factor(problem.select("max-likelihood"))


def _certified(p: Problem) -> float:
    """Stop after one to three rows, and hold the choice to the gap that it reports."""
    n, width = p.rows.shape
    chosen = p.select("auto", delta=DELTA, budget=SAMPLES + (1 + p.seed % 3) * (n - 1) * width)
    assert chosen.guarantee is not None
    assumed = math.sqrt(math.log(2 * (n - 1) / DELTA) / (2 * SAMPLES))
    return p.factor(chosen, chosen.guarantee.epsilon + 2 * (p.error - assumed))


def _abs4_factor(p: Problem) -> float:
    chosen = p.select("abs4", epsilon=0.05, delta=0.99, constants="paper")
    return p.factor(chosen, 0.4 * 0.05 + 6 * max(0.05 / 10, p.error))


# At most 8 guesses of OPT, 5 starts for each, 3 seeds for each start, and 2 rounds for a seed.
_MOST_ROUNDS = 8 * 5 * 3 * 2

# fmt: off
PAPER = [
    Claim("thm-2", "Algorithms 1, 3: share beyond 3 OPT + eps", "at most", DELTA,
          misses("abs3", 3, constants="paper"), 200, "share"),
    Claim("thm-2-simple", "Algorithms 1, 2: the same", "at most", DELTA,
          misses("abs3", 3, **SIMPLE), 200, "share"),
    Claim("thm-2-time", "Algorithms 1, 3: queries as a power of n", "at most", 1.5,
          growth("abs3", 64, 256, constants="paper"), 1, "worst", "not tested"),
    Claim("thm-2-simple-time", "Algorithms 1, 2: the same", "at most", 1.5,
          growth("abs3", 128, 4096, **SIMPLE, **LOOSE), 2, "worst"),
    Claim("thm-3", "Algorithms 4-6: share beyond 4 OPT + eps", "at most", DELTA,
          misses("abs4", 4, constants="paper"), 200, "share"),
    Claim("thm-3-factor", "their factor, given the sample's error", "at most", 4,
          with_decoys(_abs4_factor, 4, 0.05), 100, "worst"),
    Claim("thm-3-time", "their queries as a power of n", "at most", 1.5,
          growth("abs4", 64, 2048, constants="paper", delta=0.9), 2, "worst"),
    Claim("cor-b.1", "their rounds, for n = 256 and eta = 1/16", "at most", _MOST_ROUNDS,
          _rounds, 3, "worst"),
    Claim("remark-1", "sampled masses: share beyond the guarantee", "at most", DELTA,
          _sampled_masses, 100, "share"),
]

CLASSICAL = [
    Claim("scheffe-test", "the factor of one Scheffe test", "at most", 3,
          within("scheffe", 2, hypotheses=2), 400, "worst"),
    Claim("tournament", "the factor of the Scheffe tournament", "at most", 9,
          within("scheffe", 8), 300, "worst"),
    Claim("knockout", "the factor of three knockout rounds", "at most", 27,
          within("knockout", 26, hypotheses=8), 300, "worst"),
    Claim("mde", "the factor of the minimum-distance estimate", "at most", 3,
          within_three("mde"), 300, "worst"),
    Claim("min-loss-weight", "the factor of minimum loss weight", "at most", 3,
          within_three("min-loss-weight"), 300, "worst"),
    Claim("elimination", "the same by elimination", "at most", 3,
          within_three("elimination"), 300, "worst"),
    Claim("factor-3-tight", "the factor on a pair built to approach 3", "equals",
          (3 / 4 - 3 * U) / (1 / 4 + 2 * U), _tight, 1, "worst"),
    Claim("max-likelihood", "maximum likelihood's factor, with outliers", "at most", 3,
          _outlier, 1, "worst", "fails"),
]

EXTENSIONS = [
    Claim("lazy", "the default: share beyond 3 OPT + eps", "at most", DELTA,
          misses("auto", 3), 400, "share"),
    Claim("lazy-certificate", "its factor if stopped early, given its gap", "at most", 3,
          small(_certified), 600, "worst"),
    Claim("lazy-lower-bound", "share of its lower bounds that exceed OPT", "at most", DELTA,
          small(lambda p: p.select("auto", delta=DELTA).lower_bound > p.opt), 400, "share"),
    Claim("lazy-time", "its queries as a power of n: 3 witnesses", "at most", 1.25,
          growth("auto", 512, 4096, witnesses=3), 5, "worst"),
    Claim("lazy-time-hard", "the same with sqrt(n) witnesses", "at most", 1.25,
          growth("auto", 4096, 65_536), 2, "worst", "fails"),
    Claim("shortcuts-abs3", "abs3 as shipped: share beyond 3 OPT + eps", "at most", DELTA,
          misses("abs3", 3), 200, "share"),
    Claim("shortcuts-abs4", "abs4 as shipped: share beyond 4 OPT + eps", "at most", DELTA,
          misses("abs4", 4), 200, "share"),
]
# fmt: on
