"""The chance that a Markov chain goes from one label to another, with its exact derivatives."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from sim.arrays import Array, Floats, Ints, Mask
from sim.wall_clock import DAY


class Pairs(NamedTuple):
    """Pairs of checks: the label ``first`` at a wall time, and ``second`` a while later."""

    wall: Floats
    length: Floats
    first: Ints
    second: Ints


class _Stretch(NamedTuple):
    """A part of the time between the checks of some pairs, which starts in one slot."""

    rows: Ints
    matrices: Floats
    """Its transition probabilities: one matrix for all the rows, or one each."""
    parameters: slice
    derivatives: Callable[[Floats, Floats], Floats]
    """From the chances before it and after it to those of the pairs, by `parameters`."""


class Chain:
    """Rates that are constant in each slot of the day, or for ever if there is one slot.

    The parameters are the log rates of the ``allowed`` changes, slot after slot.
    """

    def __init__(self, log_rates: Floats, allowed: Mask) -> None:
        sources, targets = allowed.nonzero()
        rates = np.exp(log_rates).reshape(-1, len(sources))
        (self.slots, self._width), self.size = rates.shape, len(allowed)
        self.rates = np.zeros((self.slots, self.size, self.size))
        self.rates[:, sources, targets] = rates
        self._step = DAY / self.slots if self.slots > 1 else math.inf
        # In the basis of its eigenvectors, a generator's exponential and the derivatives of that
        # have closed forms. Labels left at equal rates may have no such basis, hence the nudge.
        leaving = self.rates.sum(axis=2) * (1 + 1e-10 * np.arange(self.size))
        self._values, self._right = np.linalg.eig(
            self.rates - leaving[..., None] * np.eye(self.size)
        )
        self._left = np.linalg.inv(self._right)
        moved = (self._right[:, targets] - self._right[:, sources]) * rates[..., None]
        self._directions = np.einsum("skp,spl->sklp", self._left[:, :, sources], moved)

    def chances(self, pairs: Pairs) -> tuple[Floats, Floats]:
        """Return each pair's chance of its second label, and a row of derivatives for each."""
        stretches, identity = list(self._stretches(pairs)), np.eye(self.size)
        forward, before = identity[pairs.first], []
        for stretch in stretches:
            before.append(forward[stretch.rows])
            forward[stretch.rows] = np.einsum("...i,...ij->...j", before[-1], stretch.matrices)
        backward = identity[pairs.second]
        slopes = np.zeros((len(backward), self.slots * self._width))
        for rows, matrices, parameters, derivatives in reversed(stretches):
            after = backward[rows]
            slopes[rows, parameters] += derivatives(before.pop(), after)
            backward[rows] = np.einsum("...ij,...j->...i", matrices, after)
        return forward[np.arange(len(forward)), pairs.second].clip(1e-14), slopes

    def _stretches(self, pairs: Pairs) -> Iterator[_Stretch]:
        """Yield the rest of the first slot, whole slots 1, 2, 4, ... at once, and the rest."""
        slot = (pairs.wall % DAY // self._step).astype(np.int64)
        head = np.minimum(pairs.length, self._step - pairs.wall % DAY % self._step)
        whole, tail = np.divmod(pairs.length - head, self._step)
        for at, rows in _by_slot(slot, head > 0):
            yield self._within(at, rows, head[rows])
        slot, left, stride = (slot + 1) % self.slots, whole.astype(np.int64), 1
        leaps = self._leaps()
        while left.any():
            matrices, slopes = next(leaps)
            odd = left % 2
            for at, rows in _by_slot(slot, odd == 1):
                yield _Stretch(rows, matrices[at], slice(None), partial(_between, slopes[at]))
            slot, left, stride = (
                (slot + odd * stride) % self.slots,
                left // 2,
                2 * stride % self.slots,
            )
        for at, rows in _by_slot(slot, tail > 0):
            yield self._within(at, rows, tail[rows])

    def _within(self, slot: int, rows: Ints, lengths: Floats) -> _Stretch:
        values, right, left = self._values[slot], self._right[slot], self._left[slot]
        grown = np.exp(lengths[:, None] * values)
        projections = (right.T[:, :, None] * left[:, None, :]).reshape(self.size, -1)
        matrices = (grown @ projections).real.reshape(-1, self.size, self.size)

        def derivatives(before: Floats, after: Floats) -> Floats:
            # The integral of exp(a t) exp(b (length - t)) over t, for each two eigenvalues.
            apart = values[:, None] - values
            equal = abs(apart) <= 1e-7 * abs(values).max()
            integrals = (grown[:, :, None] - grown[:, None]) / np.where(equal, 1, apart)
            same, other = equal.nonzero()
            integrals[:, same, other] = lengths[:, None] * grown[:, same]
            return _between(self._directions[slot], before @ right, after @ left.T, integrals)

        parameters = slice(slot * self._width, (slot + 1) * self._width)
        return _Stretch(rows, matrices, parameters, derivatives)

    def _leaps(self) -> Iterator[tuple[Floats, Floats]]:
        """Yield the transitions across 1, 2, 4, ... slots from each slot, with derivatives."""
        size, identity = self.size, np.eye(self.size)
        matrices = np.empty((self.slots, size, size))
        slopes: Floats = np.zeros((self.slots, size**2, self.slots * self._width))
        each_pair = identity.repeat(size, axis=0), np.tile(identity, (size, 1))
        for slot in range(self.slots):
            whole = self._within(slot, np.arange(size**2), np.full(size**2, self._step))
            matrices[slot] = whole.matrices[0]
            slopes[slot, :, whole.parameters] = whole.derivatives(*each_pair)
        slopes, stride = slopes.reshape(self.slots, size, size, -1), 1
        while True:
            yield matrices, slopes
            later, later_slopes = (np.roll(each, -stride, axis=0) for each in (matrices, slopes))
            moved = matrices @ later_slopes.reshape(self.slots, size, -1)
            slopes = later.mT[:, None] @ slopes + moved.reshape(slopes.shape)
            matrices, stride = matrices @ later, 2 * stride % self.slots


def _by_slot(slots: Ints, chosen: Mask) -> Iterator[tuple[int, Ints]]:
    for slot in np.bincount(slots[chosen]).nonzero()[0].tolist():
        yield slot, np.flatnonzero(chosen & (slots == slot))


def _between(slopes: Array, before: Array, after: Array, weights: Array | float = 1.0) -> Floats:
    """Return, for each row, the sum of ``before[i] * weights[i, j] * after[j] * slopes[i, j]``."""
    outer = before[:, :, None] * after[:, None] * weights
    sums: Floats = (outer.reshape(len(outer), -1) @ slopes.reshape(-1, slopes.shape[-1])).real
    return sums
