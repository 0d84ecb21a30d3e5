"""A pattern class in the form that the searches read: patterns by rounds."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TypeAlias, TypeVar

import numpy as np

from sim.arrays import Ints

Pair: TypeAlias = tuple[Hashable, int]
Pattern: TypeAlias = tuple[Pair, ...]
Group: TypeAlias = tuple[int, ...]
"""The numbers of some patterns, in increasing order."""
Guesses: TypeAlias = tuple[int, ...]
Key = TypeVar("Key")
Value = TypeVar("Value")

MEMO_NUMBERS = 2**23


class Grid:
    def __init__(self, patterns: Sequence[Pattern]) -> None:
        self.patterns = patterns
        self.rounds = len(patterns[0])
        self.everyone: Group = tuple(range(len(patterns)))
        self.texts = [tuple(y for _, y in pattern) for pattern in patterns]
        self.labels: Ints = np.array(self.texts, dtype=np.int64)
        codes: dict[Pair, int] = {}
        self._pairs = np.array([[codes.setdefault(z, len(codes)) for z in p] for p in patterns])

    def block(self, group: Group, start: int, stop: int) -> Ints:
        """Return the labels of a group on rounds ``start`` to ``stop - 1``."""
        return self.labels[list(group), start:stop]

    def answers(self, group: Group, round: int) -> dict[Pair, Group]:
        """Split a group by what a query in this round would show."""
        return _gather(group, (self.patterns[p][round] for p in group))

    def worst_of_majority(self) -> int:
        """Return the most mistakes made by guessing each round's commoner label, unaided."""
        majority = 2 * self.labels.sum(axis=0) > len(self.everyone)
        return int((self.labels != majority).sum(axis=1).max())

    def splitting_rounds(self, group: Group) -> list[int]:
        """Return the rounds in which a query has more than one possible answer."""
        pairs = self._pairs[list(group)]
        rounds: list[int] = np.flatnonzero((pairs != pairs[0]).any(axis=0)).tolist()
        return rounds

    def histories(self, group: Group, start: int, stop: int) -> dict[Guesses, Group]:
        """Split a group by its labels on rounds ``start`` to ``stop - 1``."""
        return _gather(group, (self.texts[p][start:stop] for p in group))


def _gather(group: Group, keys: Iterable[Key]) -> dict[Key, Group]:
    parts: dict[Key, list[int]] = {}
    for p, key in zip(group, keys, strict=True):
        parts.setdefault(key, []).append(p)
    return {key: tuple(part) for key, part in parts.items()}


class Memo(dict[Key, Value]):
    """A cache that is emptied when full, so that a long search uses bounded memory."""

    def __init__(self, entry_size: int) -> None:
        self._entry_size, self._held = entry_size, 0

    def keep(self, key: Key, value: Value, extra_size: int = 0) -> Value:
        if self._held > MEMO_NUMBERS:
            self.clear()
            self._held = 0
        self._held += self._entry_size + extra_size
        self[key] = value
        return value
