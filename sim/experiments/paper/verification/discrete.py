"""The snapshots paper on discrete pattern classes. M_Q is measured by playing on the engine."""

from collections.abc import Callable, Iterator, Mapping
from itertools import product
from typing import TypeAlias

import numpy as np

from sim.experiments.paper.setups import BP_SOA_LOSES, QLD_TOO_HIGH, QLD_TOO_LOW, worst_case
from sim.experiments.paper.verification.claim import Claim, Experiment
from sim.learners import BPSOA, OptimalPatternLearner
from sim.patterns import PatternClass

Value: TypeAlias = Callable[[PatternClass, int], float]


def listed(classes: Mapping[str, int], value: Value) -> Experiment:
    return lambda seed, size: (value(PatternClass(text.split()), q) for text, q in classes.items())


def drawn(value: Value, queries: int, instances: int = 2) -> Experiment:
    def experiment(seed: int, size: int) -> Iterator[float]:
        shapes = np.random.default_rng(seed).integers([2, 3, 0], [9, 7, 2**30], (size, 3))
        for count, rounds, draw in shapes.tolist():
            yield value(PatternClass.random(count, rounds, instances, draw), queries)

    return experiment


def _played(patterns: PatternClass, q: int) -> int:
    return worst_case(OptimalPatternLearner(patterns, q), patterns)


def _over_qld(patterns: PatternClass, q: int) -> int:
    return _played(patterns, q) - patterns.qld(q)


def _blind_gap(patterns: PatternClass, q: int) -> int:
    """Return the spread of the blind dimension, play, and the best of all fixed guesses."""
    labels = np.array([[y for _, y in pattern] for pattern in patterns.patterns])
    guesses = np.array(list(product((0, 1), repeat=labels.shape[1])))
    best = (guesses[:, None] != labels).sum(axis=2).max(axis=1).min()
    return int(np.ptp([patterns.blind_dimension(), _played(patterns, q), best]))


# fmt: off
CLAIMS = [
    Claim("lemma-b.2", "no queries: |M_0 - blind dimension|", "equals", 0,
          drawn(_blind_gap, queries=0), 100, "worst"),
    Claim("optimum", "the optimal learner's worst case - M_Q", "equals", 0,
          drawn(lambda p, q: _played(p, q) - p.optimal_mistakes(q), queries=2), 100, "worst"),
    Claim("thm-1.3", "counterexamples, of 4, on which M_Q = QLD", "at least", 1,
          lambda *given: [sum(gap == 0 for gap in
                              listed(QLD_TOO_LOW | QLD_TOO_HIGH, _over_qld)(*given))],
          1, "worst", "fails"),
    Claim("lemma-b.3", "M_Q - QLD is never negative", "at least", 0,
          listed(QLD_TOO_HIGH, _over_qld), 1, "worst", "fails"),
    Claim("lemma-b.3-query", "the same, if there is one query", "at least", 0,
          drawn(_over_qld, queries=1), 100, "worst"),
    Claim("lemma-b.3-labels", "the same, if there is one instance", "at least", 0,
          drawn(_over_qld, queries=2, instances=1), 100, "worst"),
    Claim("lemma-b.4", "M_Q - QLD is never positive", "at most", 0,
          listed(QLD_TOO_LOW, _over_qld), 1, "worst", "fails"),
    Claim("lemma-b.4-bp-soa", "BP-SOA's worst case - QLD, where QLD = M_Q", "at most", 0,
          listed(BP_SOA_LOSES, lambda p, q: worst_case(BPSOA(p, q), p) - p.qld(q)),
          1, "worst", "fails"),
]
# fmt: on
