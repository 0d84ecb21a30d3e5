"""Depth-first search for guesses on a block of rounds that keep each pattern within its slack.

A pattern's *slack* is the mistakes that it may still cost. Whatever is guessed in a round, any
set of patterns pays at least its minority there, and its summed slack must cover that. The room
left in each such constraint is one field of a big integer, so that one subtraction updates them
all and one mask tests them.
"""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Floats, Ints
from sim.concepts.search import Search
from sim.patterns.grid import Guesses, Memo

Slack = tuple[int, ...]

ALL_SETS_UP_TO = 8
PAIRS_UP_TO = 64
CELLS = 2**18
"""Constraints times rounds, above which a block drops the constraints of `small_sets`."""
_GUARD = 1 << 31
_SLACK_DISCOUNT = 0.6
"""In ordering the guesses to try, each unit of slack multiplies a pattern's weight by this."""


def small_sets(patterns: int, rounds: int) -> Floats:
    """Return the sets worth a constraint as rows of 0 and 1: all of them, or at least pairs."""
    if patterns <= PAIRS_UP_TO and len(sets := _small_sets(patterns)) * rounds <= CELLS:
        return sets
    return np.ones((1, patterns))


@cache
def _small_sets(patterns: int) -> Floats:
    if patterns <= ALL_SETS_UP_TO:
        members = (np.arange(2**patterns)[:, None] >> np.arange(patterns)) & 1
        return np.array(members[members.sum(axis=1) > 1], dtype=float)
    first, second = np.triu_indices(patterns, 1)
    alone = np.eye(patterns)
    return np.vstack([alone[first] + alone[second], np.ones(patterns)])


def minorities(sets: Floats, labels: Ints | Floats) -> Floats:
    """Return the fewest mistakes that one guess can cost each set in each round."""
    ones = sets @ labels
    fewest: Floats = np.minimum(ones, sets.sum(axis=1, keepdims=True) - ones)
    return fewest


class Block:
    """``labels`` is patterns by rounds; ``later`` is what each set must pay after the block."""

    def __init__(self, labels: Ints, sets: Floats, later: Floats | float = 0.0) -> None:
        self._labels, self._sets = labels, sets
        self._fewest = minorities(sets, labels)
        self._needed = self._fewest.sum(axis=1) + later
        self.size = 2 * (labels.size + self._fewest.size) + sets.size

    @cached_property
    def _regrets(self) -> list[list[tuple[int, int]]]:
        """For each round, the guesses worth trying and the room each takes from every set."""
        ones = self._sets @ self._labels
        zeros = self._sets.sum(axis=1, keepdims=True) - ones
        of_zero = np.vstack([self._labels, ones - self._fewest]).T
        of_one = np.vstack([1 - self._labels, zeros - self._fewest]).T
        both = zip(map(_pack, of_zero), map(_pack, of_one), strict=True)
        return [
            [(0, zero), (1, one)] if zero and one else [(int(not one), 0)] for zero, one in both
        ]

    def walk(self, slack: Slack, search: Search) -> Iterator[tuple[Guesses, Slack] | None]:
        """Yield guesses with the slack that they leave, or ``None`` for a step that found none."""
        room = np.concatenate([slack, self._sets @ slack - self._needed])
        if room.min() < 0:
            return
        regrets, width = self._regrets, 4 * len(slack)
        guards, own_fields = _pack(np.full(len(room), _GUARD)), _pack([_GUARD - 1] * len(slack))

        def slack_in(packed: int) -> Sequence[int]:
            return memoryview((packed & own_fields).to_bytes(width, "little")).cast("I")

        def danger(packed: int) -> float:
            return sum([_SLACK_DISCOUNT**left for left in slack_in(packed)])

        seen: Memo[tuple[int, int], None] = Memo(len(slack) + 16)
        guesses = [0] * (len(regrets) + 1)
        stack = [(0, 0, _pack(room) | guards)]
        while stack:
            search.tick()
            played, guesses[played], packed = stack.pop()
            if played == len(regrets):
                yield tuple(guesses[1:]), tuple(slack_in(packed))
                continue
            moves = []
            for guess, regret in regrets[played]:
                left = packed - regret
                if left & guards == guards and (key := (played, left & own_fields)) not in seen:
                    seen.keep(key, None)
                    moves.append((played + 1, guess, left))
            if len(moves) == 2 and danger(moves[0][2]) <= danger(moves[1][2]):
                moves.reverse()
            stack += moves
            yield None


def _pack(fields: ArrayLike) -> int:
    return int.from_bytes(np.asarray(fields).astype("<u4").tobytes(), "little")
