"""A Markov chain on labels whose rates follow the time of day or of the week."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Floats, Ints
from sim.errors import InputError
from sim.wall_clock import WEEK, WallClock


class WeeklyRates:
    """Rates of change that are constant within each of the equal slots of a period.

    Times here are wall times, which `WallClock.wall` gives: slot 0 starts on Monday at 00:00.

    Parameters
    ----------
    rates
        ``rates[slot, i, j]`` is the rate per second from label i to label j. The diagonal is
        ignored. One slot makes a steady chain.
    period
        The seconds after which the slots repeat: a week or a day.

    >>> rates = WeeklyRates([[[0, 1], [0, 0]], [[0, 0], [0, 0]]], period=2)  # changes in slot 0
    >>> rates.transitions([0.5, 1], [2, 1])[:, 0, 0].round(4)
    array([0.3679, 1.    ])
    """

    def __init__(self, rates: ArrayLike, period: float = WEEK) -> None:
        given = np.array(rates, float)
        if given.ndim != 3 or given.shape[1] != given.shape[2] or not given.size:
            raise InputError(f"Rates must be slots x labels x labels, not of shape {given.shape}.")
        self.slots, self.size = given.shape[:2]
        self.period = float(period)
        self.step: float = period / self.slots
        self.rates: Floats = np.where(np.eye(self.size, dtype=bool), 0.0, given)
        if not (np.isfinite(self.rates) & (self.rates >= 0)).all():
            raise InputError("Rates of change must be finite and not negative.")
        self.leaving: Floats = self.rates.sum(axis=2)
        """``leaving[slot, i]`` is the rate at which label i ends."""
        self.generators: Floats = self.rates - self.leaving[:, :, None] * np.eye(self.size)

    def slot_at(self, wall: ArrayLike) -> Ints:
        slot: Ints = (np.asarray(wall) // self.step).astype(np.int64) % self.slots
        return slot

    def cut(self, clock: WallClock, begin: float, end: float) -> tuple[Floats, Ints]:
        """Cut ``[begin, end)`` of a run into pieces. Return each one's start and slot."""
        return clock.cut(np.arange(self.slots) * self.step, self.period, begin, end)

    @cached_property
    def across(self) -> Floats:
        """``across[slot, i, j]`` is the chance of j at the slot's end, given i at its start."""
        return exponentials(self.generators * self.step)

    @cached_property
    def time_spent(self) -> Floats:
        """``time_spent[slot, i, j]`` is the slot's expected seconds in j, given i at its start."""
        # The integral of exp(Qt) is the top right block of the exponential of [[Q, I], [0, 0]].
        size = self.size
        blocks = np.zeros((self.slots, 2 * size, 2 * size))
        blocks[:, :size, :size], blocks[:, :size, size:] = self.generators * self.step, np.eye(size)
        return exponentials(blocks)[:, :size, size:] * self.step

    @cached_property
    def shares(self) -> Floats:
        """``shares[slot, i]`` is the long-run chance of i at the slot's start."""
        shares = [long_run(self.transitions(0, self.period))]
        for chances in self.across[:-1]:
            shares.append(shares[-1] @ chances)
        return np.array(shares)

    def transitions(self, wall: ArrayLike, length: ArrayLike) -> Floats:
        """Return ``[..., i, j]``: the chance of j after ``length``, given i at time ``wall``."""
        start, length = np.broadcast_arrays(np.asarray(wall, float), np.asarray(length, float))
        slot = self.slot_at(start)
        head = np.minimum(length, self.step - start % self.step)
        whole, tail = np.divmod(length - head, self.step)
        chances = exponentials(self.generators[slot] * head[..., None, None])
        # Whole slots are crossed 1, 2, 4, ... at a time, by the binary digits of their number.
        slot, left = (slot + 1) % self.slots, whole.astype(np.int64)
        leaps, stride = self.across, 1
        while left.any():
            odd = left % 2
            chances = np.where(odd[..., None, None], chances @ leaps[slot], chances)
            slot, left = (slot + odd * stride) % self.slots, left // 2
            leaps, stride = leaps @ np.roll(leaps, -stride, axis=0), 2 * stride % self.slots
        return chances @ exponentials(self.generators[slot] * tail[..., None, None])


def exponentials(matrices: Floats) -> Floats:
    """Return the exponential of each matrix in a stack, by a series and repeated squaring."""
    norm = float(np.abs(matrices).sum(axis=-1).max(initial=0))
    squarings = max(0, math.frexp(norm)[1] + 2)
    small, identity = matrices / 2**squarings, np.eye(matrices.shape[-1])
    result: Floats = identity + small / 11
    for term in range(10, 0, -1):
        result = identity + small @ result / term
    for _ in range(squarings):
        result = result @ result
    return result


def long_run(transitions: ArrayLike) -> Floats:
    """Return the long-run share of steps that end in each state, from an even start."""
    chances = np.asarray(transitions, dtype=float)
    lazy = (chances + np.eye(len(chances))) / 2  # so that a cycle settles too
    for _ in range(40):
        lazy = lazy @ lazy
        lazy /= lazy.sum(axis=1, keepdims=True)
    shares: Floats = lazy.mean(axis=0)
    return shares
