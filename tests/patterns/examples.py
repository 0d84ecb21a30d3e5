"""The classes that the pattern tests share."""

import json
from pathlib import Path

import numpy as np

from sim.patterns import PatternClass

CASES = json.loads((Path(__file__).parents[1] / "cases" / "dimensions.json").read_text())[
    "patterns"
]


def small_classes(count, seed, most_patterns=7, most_rounds=5):
    """Yield random classes, each with a budget of one or two queries."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        size, rounds, instances, queries, draw = rng.integers(
            [2, 3, 1, 1, 0], [most_patterns + 1, most_rounds + 1, 3, 3, 2**30]
        ).tolist()
        yield PatternClass.random(size, rounds, instances, draw), queries
