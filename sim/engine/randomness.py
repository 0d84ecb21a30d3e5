"""One seed, a separate generator for each source of chance, and the delays drawn from them."""

import hashlib
import math
import secrets
from collections.abc import Callable, Collection, Sequence
from datetime import timedelta
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence

from sim.arrays import Floats
from sim.errors import InputError
from sim.units import Duration, duration, whole_number


class Source:
    ADVERSARY = 0
    SCHEDULE = 1
    LEARNER = 2
    LABEL_DELAY = 3
    COST = 4
    LATENCY = 5
    PROCESSES = 6
    LABELLER = 7
    SHARING = 8


class _Hashed(ISpawnableSeedSequence):
    """Seeds a generator with a hash of its key, in a fifth of the time of NumPy's own way."""

    def __init__(self, key: tuple[int, ...]) -> None:
        self._key, self._spawned = key, 0

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        digest = hashlib.shake_128(repr(self._key).encode()).digest(8 * n_words)
        return np.frombuffer(digest, dtype, n_words)

    def spawn(self, n_children: int) -> list[Any]:
        self._spawned += n_children
        return [_Hashed((*self._key, -k)) for k in range(self._spawned - n_children, self._spawned)]


class Seed(NamedTuple):
    seed: int
    replicate: int

    def generator(self, *source: Any) -> np.random.Generator:
        sequence: Any = _Hashed(self + source)
        return np.random.Generator(np.random.PCG64(sequence))


class StreamSeed(NamedTuple):
    """A fleet's stream draws by its name, whichever others the fleet has."""

    whole: Seed
    name: Any

    def generator(self, *source: Any) -> np.random.Generator:
        return self.whole.generator(*source, str(self.name))


Seeds: TypeAlias = Seed | StreamSeed


def chosen_seed(seed: int | None) -> int:
    """Return the user's seed, or a fresh one that is short enough to type again."""
    return secrets.randbits(32) if seed is None else whole_number(seed, "The seed")


class Distribution(Protocol):
    """A frozen SciPy distribution."""

    def rvs(self, *, size: int, random_state: np.random.Generator) -> Any: ...


Delay: TypeAlias = (
    Duration | Callable[[np.random.Generator], float] | Distribution | Sequence[float] | Floats
)
"""A constant; a function of a generator or a distribution to draw from; or one for each query."""


def constant_delay(delay: Delay, name: str) -> float | None:
    """Return the delay if it is a constant and ``None`` if not, or say why it is no delay."""
    if isinstance(delay, (float, int, str, timedelta, np.generic)):
        return duration(delay, name)
    if isinstance(delay, Collection):
        for each in delay:
            duration(each, name)
    elif not callable(delay) and not hasattr(delay, "rvs"):
        raise InputError(
            f"{name} must be a duration, a function of a random generator, a SciPy distribution "
            f"or a list with one value for each query; got {delay!r}."
        )
    return None


class Delays:
    """The delay of each query. Query k gets draw k, whether or not earlier draws were used."""

    def __init__(self, delay: Delay, name: str, source: int) -> None:
        self.constant = constant = constant_delay(delay, name)
        self._delay: Any = delay
        self._name, self._source = name, source
        self._same: Callable[[int], float] | None = None if constant is None else lambda _: constant

    def of(self, seed: Seeds) -> Callable[[int], float]:
        """Return the function from a query's number to its delay in one run."""
        if self._same:
            return self._same
        if isinstance(self._delay, Collection):
            return partial(self._draw, list(self._delay), None)
        return partial(self._draw, [], seed.generator(self._source))

    def _draw(self, drawn: list[Any], rng: np.random.Generator | None, query: int) -> float:
        while query >= len(drawn):
            if rng is None:
                raise InputError(
                    f"{self._name} lists {len(drawn)} values, but query {query + 1} needs "
                    "one too. Give one for each query."
                )
            if hasattr(self._delay, "rvs"):
                drawn += self._delay.rvs(size=1024, random_state=rng).tolist()
            else:
                drawn.append(self._delay(rng))
        delay = drawn[query]
        if type(delay) is float and 0 <= delay < math.inf:
            return delay
        return duration(delay, f"The {self._name} drawn for query {query + 1}")
