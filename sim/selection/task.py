"""What a selector is asked, and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sim.errors import InputError

MAX_WORK = 1e12
"""Runs expected to need more operations than this, many minutes' worth, are refused."""


class Task(NamedTuple):
    epsilon: float
    delta: float
    error: float
    """How far the sample may put a frequency from its probability."""
    budget: float
    eta: float
    literal: bool
    """Whether to run with the paper's constants and no shortcuts."""
    test: str
    make_rng: Callable[[], np.random.Generator]
    """Called only by methods that draw, since making a generator is slow."""
    tolerance: float = 0.0
    """For the default method: a score this near the lowest possible one is good enough."""


@dataclass(frozen=True, slots=True)
class Choice:
    index: int
    gap: float = 0.0
    """What the selector adds to its guarantee's error, beyond that of sampling."""
    exact: bool = False
    """Whether this is known to be the minimum-distance estimate."""
    rounds: int | None = None
    """Steps that waited for earlier answers, if fewer than the calls to the oracle."""
    decided_by: str | None = None
    """What ended the search, if the method did not run to its own end."""


def refuse_if_endless(work: float, what: str) -> None:
    if work > MAX_WORK:
        raise InputError(
            f"{what} is too large to finish: it needs about {work:.2g} operations, and the limit "
            f"is {MAX_WORK:g}. Use method='auto' with its defaults, or fewer hypotheses."
        )
