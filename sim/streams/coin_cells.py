"""Adversaries that label each cell of time by a fair coin, so that only a query can tell."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from sim.arrays import BLOCK, Floats, column
from sim.concepts import Concepts, MistakeTree, Reveal, Thresholds
from sim.concepts.base import concept_class
from sim.concepts.domain import brief
from sim.errors import InputError
from sim.protocols import Immutable
from sim.streams.stream import Stream
from sim.units import Duration, duration, multiples, whole_number

Pairs = Sequence[tuple[Any, Any]]

MOST_WALK_CELLS = 1_000_000
MOST_CELLS_PER_UNIT = 20_000
_FIRST_CHUNK = 256
_WALK_CHUNK = 1024  # an instance has as many bits as the walk has cells


def coin_cell_bound(horizon: float, cells: int, queries: float) -> float:
    """Return the least expected error of any learner: an unseen cell is wrong half the time.

    Parameters
    ----------
    horizon, cells
        The time, and the number of equal cells that fill it.
    queries
        How many the learner makes on average.

    >>> coin_cell_bound(horizon=40, cells=160, queries=80)
    10.0
    """
    return horizon / 2 * max(1 - queries / cells, 0)


class CoinCells:
    """Theorem 4.1: each cell shows one of two pairs, so no blind learner can keep up.

    Parameters
    ----------
    width
        Of each cell. Give this or ``budget``.
    budget
        A function from a whole time n to the most queries that the learner makes by then. ``[n - 1,
        n)`` is cut into ``2 * budget(n)`` cells, which forces an error of 1/4 in each unit of time.
    pairs
        The two ``(instance, label)`` that a cell may show.

    >>> import numpy as np
    >>> stream = next(CoinCells(width=0.25).chunks(np.random.default_rng(0)))
    >>> stream.starts[:3].tolist(), bool((stream.x == stream.y).all())
    ([0.0, 0.25, 0.5], True)
    """

    endless = True

    def __init__(
        self,
        width: Duration | None = None,
        *,
        budget: Callable[[int], float] | None = None,
        pairs: Pairs = ((0, 0), (1, 1)),
    ) -> None:
        if (width is None) == (budget is None) or not (budget is None or callable(budget)):
            raise InputError(
                "CoinCells needs either a width or a budget, a function such as lambda n: 2 * n; "
                f"got width={width!r} and budget={budget!r}."
            )
        if len(pairs) != 2 or any(not isinstance(p, tuple | list) or len(p) != 2 for p in pairs):
            raise InputError(f"CoinCells needs two pairs (x, y); got {brief(pairs)}.")
        self.width = None if width is None else duration(width, "A cell's width", positive=True)
        self.budget, self.pairs, self.mean_length = budget, pairs, self.width or math.inf

    def chunks(self, rng: np.random.Generator) -> Iterator[Stream]:
        x, y = (column(values) for values in zip(*self.pairs, strict=True))
        for edges in self._edges():
            coins = rng.integers(2, size=len(edges) - 1)
            yield Stream(edges[:-1], x[coins], y[coins], edges[-1])

    def _edges(self) -> Iterator[Floats]:
        if self.width is not None:
            first, count = 0, _FIRST_CHUNK
            while True:
                yield multiples(self.width, first, count + 1)
                first, count = first + count, min(2 * count, BLOCK)
        assert self.budget is not None
        for n in itertools.count(1):
            cells = 2 * max(math.ceil(duration(self.budget(n), f"budget({n})")), 1)
            for first in range(0, cells, BLOCK):
                yield n - 1 + np.arange(first, min(first + BLOCK, cells) + 1) / cells


class TreeWalk(Immutable):
    """Theorem 3.3: walks down a mistake tree by coin flips, one level in each of equal cells.

    The stream is realisable, yet no instance says anything about its own label.

    Parameters
    ----------
    cells, horizon
        How many cells, and the time that they fill.
    concepts
        A class with a Littlestone dimension of ``cells`` or more. By default, the smallest such
        class of thresholds. Hand ``walk.concepts`` to the learner.

    >>> import numpy as np
    >>> walk = TreeWalk(cells=160, horizon=40)
    >>> walk.concepts.littlestone(), next(walk.chunks(np.random.default_rng(0)))
    (160, <Stream of 160 segments on [0, 40)>)
    """

    def __init__(self, cells: int, horizon: Duration, concepts: Concepts | None = None) -> None:
        self.cells = whole_number(cells, "The number of cells", 1, MOST_WALK_CELLS)
        self.horizon = duration(horizon, "The horizon", positive=True)
        given = Thresholds(2**self.cells - 1) if concepts is None else concepts
        self.concepts = concept_class(given, "TreeWalk")
        if (depth := self.concepts.littlestone()) < self.cells:
            raise InputError(
                f"{self.concepts!r} has Littlestone dimension {depth}, too little for a walk of "
                f"{cells} cells. Use fewer cells or a richer class."
            )

    def chunks(self, rng: np.random.Generator) -> Iterator[Stream]:
        edges = np.append(np.arange(self.cells) * self.horizon / self.cells, self.horizon)
        coins = rng.integers(2, size=self.cells).tolist()
        path = MistakeTree(self.concepts, self.cells).walk(coins)
        for first in range(0, self.cells, _WALK_CHUNK):
            x, y = zip(*itertools.islice(path, _WALK_CHUNK), strict=True)
            yield Stream(edges[first : first + len(x)], x, y, edges[first + len(x)])


class SelfRevealing(Immutable):
    """The class that only an adaptive learner can learn (Lemmas 4.3 and 4.5).

    One reveal falls at 0 and one on a random cell edge inside each unit of time. It lasts no
    time at all: its instance is a `Reveal` of everything up to the next one, and its label is
    that one's time. Each block between reveals is a new walk down a mistake tree of `concepts`.

    Parameters
    ----------
    cells_per_unit
        How many cells, each one level of the walk, fill a unit of time.

    >>> import numpy as np
    >>> stream = next(SelfRevealing().chunks(np.random.default_rng(0)))
    >>> reveal, label = stream.atoms[0.0]
    >>> reveal.next == label and label in stream.atoms
    True
    """

    endless = True

    def __init__(self, cells_per_unit: int = 4) -> None:
        self.cells_per_unit = whole_number(cells_per_unit, "cells_per_unit", 2, MOST_CELLS_PER_UNIT)
        self.mean_length = 1 / self.cells_per_unit
        self.concepts = Thresholds(2 ** (2 * self.cells_per_unit - 2) - 1)  # the longest block

    def chunks(self, rng: np.random.Generator) -> Iterator[Stream]:
        per_unit, tree = self.cells_per_unit, self.concepts.mistake_tree()
        blocks = max(_FIRST_CHUNK // per_unit, 1)
        begin = 0  # times are counted in cells here
        for unit in itertools.count(0, blocks):
            offsets = rng.integers(1, per_unit, size=blocks)
            ends = (np.arange(unit, unit + blocks) * per_unit + offsets).tolist()
            coins = iter(rng.integers(2, size=ends[-1] - begin).tolist())
            reveals = []
            for end in ends:
                path = enumerate(tree.walk(itertools.islice(coins, end - begin)), begin)
                pieces = tuple((cell / per_unit, x, y) for cell, (x, y) in path)
                reveals.append(Reveal(pieces, end / per_unit))
                begin = end
            starts, x, y = zip(*(piece for block in reveals for piece in block.pieces), strict=True)
            atoms = {block.pieces[0][0]: (block, block.next) for block in reveals}
            yield Stream(starts, x, y, reveals[-1].next, atoms=atoms)
