"""Mistake trees: the witnesses of the Littlestone dimension."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from sim.concepts.domain import brief

PRINTED_DEPTH = 4


class _Forking(Protocol):
    def fork(self, depth: int) -> tuple[Any, Any, Any]: ...
    def restrict(self, x: Any, y: Any) -> Any: ...


@dataclass(frozen=True)
class MistakeTree:
    """A full binary tree of instances in which some concept fits every path.

    Whatever a learner predicts at a node, one branch makes that a mistake. Nodes are made
    when visited, so the depth may be in the thousands.

    Parameters
    ----------
    concepts, depth
        The class, and the number of levels, which is at most its Littlestone dimension.

    >>> from sim.concepts import Thresholds
    >>> tree = Thresholds(3).mistake_tree()
    >>> print(tree)
    x=1, y=0
      x=2, y=0
      x=2, y=1
    x=1, y=1
      x=0, y=0
      x=0, y=1
    >>> list(tree.walk([1, 0]))
    [(1, 1), (0, 0)]
    """

    concepts: _Forking
    depth: int

    def branches(self) -> list[tuple[Any, Any, MistakeTree]]:
        """Return the root's instance with each of its two labels and the tree below."""
        if not self.depth:
            return []
        x, *labels = self.concepts.fork(self.depth)
        return [(x, y, MistakeTree(self.concepts.restrict(x, y), self.depth - 1)) for y in labels]

    def walk(self, coins: Iterable[int]) -> Iterator[tuple[Any, Any]]:
        """Yield the instance and label at each level, taking the branch that its coin names."""
        concepts = self.concepts
        for depth, coin in zip(range(self.depth, 0, -1), coins, strict=False):
            fork = concepts.fork(depth)
            x, y = fork[0], fork[1 + coin]
            yield x, y
            concepts = concepts.restrict(x, y)

    def __str__(self) -> str:
        more = [f"(the top {PRINTED_DEPTH} of {self.depth} levels)"] * (self.depth > PRINTED_DEPTH)
        return "\n".join([*self._lines(0), *more])

    def _lines(self, level: int) -> Iterator[str]:
        for x, y, below in self.branches() if level < PRINTED_DEPTH else ():
            yield f"{'  ' * level}x={brief(x)}, y={brief(y)}"
            yield from below._lines(level + 1)
