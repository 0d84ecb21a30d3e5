"""The selectors by name, and the guarantee that each gives."""

import math
from collections.abc import Callable
from typing import NamedTuple

from sim.errors import unknown
from sim.selection import classical
from sim.selection.abs3 import abs3
from sim.selection.abs4 import abs4
from sim.selection.lazy import lazy
from sim.selection.oracle import Oracle, deviation
from sim.selection.task import Choice, Task


class Method(NamedTuple):
    """The choice is within ``factor * OPT + errors * e + gap``; e is a frequency's error."""

    choose: Callable[[Oracle, Task], Choice]
    factor: float | None
    errors: float = 2
    parts: float = 2
    """To end within epsilon, gap included, e must be at most ``epsilon / parts``."""
    every_pair: bool = False
    """Whether e must hold for all Scheffé sets, and not just those of the best hypothesis."""
    sample_share: float = 1
    """The share of delta that is left for the sample to mislead."""
    uses_apart: bool = False
    """Whether the proof uses distances between hypotheses, which sampled masses blur."""

    def sets(self, n: int) -> int:
        return n * (n - 1) // 2 if self.every_pair else n - 1

    def sampling_errors(self, oracle: Oracle, delta: float) -> tuple[float, float]:
        """Return e, and the part of it that is due to sampled masses."""
        sets, delta = self.sets(oracle.n), delta * self.sample_share
        if oracle.mass_draws is None:
            return deviation(sets, oracle.sample_size, delta), 0.0
        masses = deviation(2 * sets, oracle.mass_draws, delta / 2)
        return deviation(sets, oracle.sample_size, delta / 2) + masses, masses


_METHODS = {
    "auto": Method(lazy, 3, parts=4, uses_apart=True),
    "abs3": Method(abs3, 3, parts=3, sample_share=1 / 4, uses_apart=True),
    "abs4": Method(abs4, 4, errors=6, parts=10, every_pair=True),
    "mde": Method(classical.minimum_distance, 3),
    "scheffe": Method(classical.tournament, 9, errors=8, parts=8, every_pair=True),
    "min-loss-weight": Method(classical.minimum_loss_weight, 3, uses_apart=True),
    "elimination": Method(classical.elimination, 3, uses_apart=True),
    "knockout": Method(classical.knockout, 3, every_pair=True),
    "max-likelihood": Method(classical.maximum_likelihood, None),
}
METHODS = tuple(_METHODS)


def find_method(name: str, n: int) -> Method:
    """Return the named method with its guarantee for n hypotheses."""
    if name not in METHODS:
        raise unknown("selection method", name, METHODS)
    method = _METHODS[name]
    if name == "knockout":  # every round can triple the distance
        factor = 3 ** max(1, math.ceil(math.log2(n)))
        return method._replace(factor=factor, errors=factor - 1, parts=factor - 1)
    return method
