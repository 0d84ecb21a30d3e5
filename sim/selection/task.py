"""What a selector is asked, and what it answers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Task(NamedTuple):
    epsilon: float
    delta: float
    budget: float
    eta: float
    constants: str
    test: str | None
    make_rng: Callable[[], np.random.Generator]
    """Making a generator would be much of a small deterministic selection's time."""


class Choice(NamedTuple):
    index: int
    gap: float = 0.0
    """What the selector adds to its guarantee's error, beyond that of sampling."""
    exact: bool = False
    """Whether this is known to be the minimum-distance estimate."""
    rounds: int = 1
    """Batches of queries, each of which depended on the answers before it."""
