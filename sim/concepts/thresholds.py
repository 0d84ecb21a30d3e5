"""Thresholds on a range of integers of any size, with no table."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, Self

from sim.arrays import Array, Mask
from sim.concepts.base import KEPT_RULES, Concepts, balanced_value
from sim.concepts.domain import Integers, brief
from sim.protocols import Frozen, Rule
from sim.units import Duration, whole_number


class Thresholds(Concepts):
    """The concepts ``x >= a`` for ``a`` in 0..n. Restricting leaves ``lowest <= a <= highest``.

    Parameters
    ----------
    n
        The instances are 0..n-1.

    >>> Thresholds(2**100).littlestone()
    100
    >>> Thresholds(15).restrict(9, 1).restrict(3, 0)
    <Thresholds(15) from 4 to 9>
    """

    __slots__ = ("domain", "highest", "lowest")

    def __init__(self, n: int) -> None:
        self.domain = Integers(whole_number(n, "The number of points n", least=1))
        self.lowest, self.highest = 0, self.domain.size

    def __repr__(self) -> str:
        name = f"Thresholds({brief(self.domain.size)})"
        if self.size > self.domain.size:
            return name
        return f"<{name} from {brief(self.lowest)} to {brief(self.highest)}>"

    @property
    def size(self) -> int:
        return self.highest - self.lowest + 1

    def restrict(self, x: Any, y: Any) -> Self | None:
        lowest, highest = self.lowest, self.highest
        if type(x) is not int or not 0 <= x < self.domain.size:  # a valid int skips the call
            x = self.domain.position(x)
        if y == 1:
            if x >= highest:
                return self
            highest = x
        elif y == 0:
            if x < lowest:
                return self
            lowest = x + 1
        else:
            return None
        if lowest > highest:
            return None
        part = object.__new__(type(self))
        part.domain, part.lowest, part.highest = self.domain, lowest, highest
        return part

    def agree(self, x: Array, y: Array) -> Mask:
        x = self.domain.positions(x)
        agreed: Mask = ((x >= self.highest) & (y == 1)) | ((x < self.lowest) & (y == 0))
        return agreed

    def littlestone(self, time_limit: Duration | None = None) -> int:
        return self.size.bit_length() - 1

    def randomized_littlestone(self, time_limit: Duration | None = None) -> float:
        return balanced_value(self.size)

    def fork(self, depth: int) -> tuple[Any, Any, Any]:
        return (self.lowest + self.highest + 1) // 2 - 1, 0, 1

    def majority_rule(self) -> Rule:
        return _at_least(self.domain, (self.lowest + self.highest + 1) // 2)

    def optimal_rule(self, time_limit: Duration | None = None) -> Rule:
        # A part's dimension is its size's bit length less 1. Find the fewest concepts voting 1
        # that have a larger dimension than the rest.
        size = self.highest - self.lowest + 1
        power = 1 << size.bit_length() - 1
        ones = min(power, size - power // 2 + 1)
        return _at_least(self.domain, self.lowest + ones - 1)

    def _rule(self, decide: Callable[[Any], Any]) -> Rule:
        low, high = self.lowest, self.highest  # bisect's own bounds must fit in 64 bits
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if decide(middle) else (middle + 1, high)
        return _at_least(self.domain, low)


@lru_cache(KEPT_RULES)
def _at_least(domain: Integers, cut: int) -> Frozen:
    return Frozen(partial(domain.at_least, position=cut))
