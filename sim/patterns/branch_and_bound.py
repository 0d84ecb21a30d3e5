"""Guesses within each row's slack, by branch and bound, where a depth-first search is too slow.

Rounds that split the rows alike are one *kind*. The unknown x counts, for each kind, the guesses
that differ from the first row, and the rows ask for ``signs @ x <= limits``. A *box* bounds x
from both sides. Many boxes are worked on at once, as the rows of arrays. Products are taken row
by row: a matrix product would start BLAS threads, which crawl on a busy machine.
"""

from itertools import count
from typing import NamedTuple

import numpy as np

from sim.arrays import Array, Ints
from sim.concepts.search import Search
from sim.patterns.depth_first import Slack
from sim.patterns.grid import Guesses

BATCH_NUMBERS = 2**14
RELAXING_STEPS = 20
WALKERS, MOVES = 32, 30
_STEP_SIZE = 0.5
"""The primal step size, per round of a kind. The dual step size is derived from it."""
_ROUNDING = 1e-6
_SETTLED, _PATIENCE = 0.15, 16
"""A box is cut once its point exceeds no limit by more than this, or after so many turns."""


class Boxes(NamedTuple):
    low: Array
    high: Array
    limits: Array
    x: Array
    """A fractional point in the box that roughly minimises the largest excess over the limits."""
    weights: Array
    """The dual point: a weighted mean of the constraints that is about the hardest to satisfy."""

    def take(self, which: Array | slice) -> "Boxes":
        return Boxes(*(field[which] for field in self))


class LongBlock:
    """``labels`` is patterns by rounds, with at least two different patterns."""

    def __init__(self, labels: Ints, search: Search) -> None:
        self._first, self._search = labels[0], search
        differ = np.ascontiguousarray((labels != labels[0]).T)
        _, firsts, self._kind_of, counts = np.unique(
            differ.view(f"V{len(labels)}").ravel(), True, True, True
        )
        self._apart = differ.sum(axis=0)
        self._signs = np.float32(1) - 2 * differ[firsts].T.astype(np.float32)
        self._counts = counts.astype(np.float32)
        spread = (self._signs - self._signs.mean(axis=0)) * np.sqrt(self._counts)
        self._dual_step_size = 1 / (_STEP_SIZE * _squared_norm(spread))
        self.size = labels.size

    def within(self, slack: Slack) -> Guesses | None:
        """Return guesses that differ from each row in at most its slack places, if any do."""
        limits = (slack - self._apart).astype(np.float32)
        rng, batch = np.random.default_rng(0), 2 + BATCH_NUMBERS // sum(self._signs.shape)
        # The entries of ``signs @ x`` share one parity. Search each parity in a box of its own,
        # with the limits rounded down to it.
        by_parity = limits - (limits + np.arange(2, dtype=np.float32)[:, None]) % 2
        high, even = np.tile(self._counts, (2, 1)), np.full_like(by_parity, 1 / len(limits))
        pending = [self._relaxed(Boxes(0 * high, high, by_parity, high / 2, even))]
        for turn in count():
            if not pending:
                break
            boxes = self._relaxed(_popped(pending, batch))
            x = _fitting(np.rint(boxes.x), self._signs, limits)
            boxes = self._narrowed(boxes)
            # On turns 0, 1, 3, 7, ..., try a local search, a longer one each time.
            if x is None and len(boxes.x) and turn & (turn + 1) == 0:
                starts = boxes.x[-1 - np.arange(WALKERS) % len(boxes.x)]
                starts = np.floor(starts + rng.random(starts.shape, np.float32))
                x = self._tabu_search(
                    np.minimum(starts, self._counts), limits, MOVES * (1 + turn // 4)
                )
            if x is not None:
                return self._guesses(x)
            excess = (np.matvec(self._signs, boxes.x) - boxes.limits).max(axis=1)
            settled = (excess <= _SETTLED) | ((turn + 1) % _PATIENCE == 0)
            pending += [_halved(boxes.take(settled))] if settled.any() else []
            pending += [] if settled.all() else [boxes.take(~settled)]
        return None

    def _relaxed(self, boxes: Boxes) -> Boxes:
        """Improve points and weights by primal-dual steps, reflected and anchored (Halpern)."""
        low, high, limits, x, weights = boxes
        signs, stride = self._signs, _STEP_SIZE * self._counts
        ranks = np.arange(1, len(signs) + 1, dtype=np.float32)
        self._search.tick()
        for step in range(RELAXING_STEPS):
            inside = np.minimum(np.maximum(x - stride * np.vecmat(weights, signs), low), high)
            x = 2 * inside - x
            moved = weights + self._dual_step_size * (np.matvec(signs, x) - limits)
            shifts = (np.sort(moved)[:, ::-1].cumsum(axis=1) - 1) / ranks
            mixture = np.maximum(moved - shifts.max(axis=1, keepdims=True), 0)  # sums to 1
            weights = 2 * mixture - weights
            x += (boxes.x - x) / (step + 2)
            weights += (boxes.weights - weights) / (step + 2)
        return Boxes(low, high, limits, inside, mixture)

    def _narrowed(self, boxes: Boxes) -> Boxes:
        """Shrink or drop each box by its weighted constraint. The one with most slack goes last.

        Any weights give a valid constraint, so only this step has to be accurate.
        """
        low, high, limits, x, weights = boxes
        costs = np.vecmat(weights, self._signs, dtype=float)
        least = np.minimum(costs * low, costs * high).sum(axis=1)
        room = (weights.astype(float) * limits).sum(axis=1) - least + _ROUNDING
        undecided = np.flatnonzero((room > 0) & (low < high).any(axis=1))
        reach = np.floor(room[:, None] / np.maximum(np.abs(costs), 1e-12)).astype(np.float32)
        low, high = (
            np.where(costs < 0, np.maximum(low, high - reach), low),
            np.where(costs > 0, np.minimum(high, low + reach), high),
        )
        narrow = Boxes(low, high, limits, x.clip(low, high), weights)
        return narrow.take(undecided[room[undecided].argsort()])

    def _tabu_search(self, x: Array, limits: Array, moves: int) -> Array | None:
        """Tabu search, one guess at a time. ``None`` does not mean that there is no solution."""
        walkers, kinds = np.arange(len(x)), x.shape[1]
        effects = np.vstack([self._signs.T, -self._signs.T])
        factors, excess = np.exp(effects), np.matvec(self._signs, x) - limits
        left = np.hstack([self._counts - x, x])  # how often each move can still be made
        barred_until = np.zeros_like(left)
        for move in range(moves):
            worst = excess.max(axis=1, keepdims=True)
            if worst.min() <= 0:
                return np.asarray(left[worst.argmin(), kinds:])
            self._search.tick()
            penalties = np.matvec(factors, np.exp(np.maximum(excess - worst, -30)))
            penalties[(left == 0) | (barred_until > move)] = np.inf
            best = penalties.argmin(axis=1)
            back, possible = (best + kinds) % (2 * kinds), left[walkers, best] > 0
            left[walkers, best] -= possible
            left[walkers, back] += possible
            excess += effects[best] * possible[:, None]
            barred_until[walkers, back] = move + 3 + move % 7
        return None

    def _guesses(self, x: Array) -> Guesses:
        guesses, left = self._first.tolist(), x.tolist()
        for round, kind in enumerate(self._kind_of.tolist()):
            guesses[round] ^= left[kind] > 0
            left[kind] -= 1
        return tuple(guesses)


def _squared_norm(matrix: Array) -> float:
    """Estimate the square of the largest singular value, on the high side."""
    vector = matrix[np.vecdot(matrix, matrix).argmax()]
    for _ in range(12):
        vector = np.vecmat(np.matvec(matrix, vector / np.linalg.norm(vector)), matrix)
    return 1.1 * float(np.linalg.norm(vector))


def _fitting(points: Array, signs: Array, limits: Array) -> Array | None:
    return next(iter(points[(np.matvec(signs, points) <= limits).all(axis=1)]), None)


def _popped(pending: list[Boxes], batch: int) -> Boxes:
    """Take up to a batch of the latest boxes."""
    boxes = pending.pop()
    while pending and len(boxes.x) < batch:
        boxes = Boxes(*map(np.vstack, zip(pending.pop(), boxes, strict=True)))
    if len(boxes.x) > batch:
        pending.append(boxes.take(np.arange(len(boxes.x) - batch)))
    return boxes.take(slice(-batch, None))


def _halved(boxes: Boxes) -> Boxes:
    """Cut each box in two along its point's most fractional coordinate."""
    low, high, _, x, _ = boxes
    each = np.arange(len(x))
    kind = np.where(low < high, np.abs(x - np.rint(x)), -1).argmax(axis=1)
    cut = np.minimum(np.floor(x), high - 1)[each, kind]
    halves = boxes.take(each.repeat(2))
    halves.high[2 * each, kind] = np.maximum(cut, low[each, kind])
    halves.low[2 * each + 1, kind] = cut + 1
    return halves
