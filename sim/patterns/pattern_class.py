"""A finite class of discrete patterns, and the questions that can be asked of it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from sim.concepts import Concepts
from sim.concepts.domain import brief
from sim.concepts.search import Search, unwind
from sim.errors import InputError
from sim.patterns.bp_soa import bp_soa
from sim.patterns.game import Game
from sim.patterns.grid import Grid
from sim.patterns.reading import check_size, read_patterns, realisable
from sim.patterns.strategy import Strategy
from sim.patterns.trees import QueryTree, Trees
from sim.protocols import Immutable
from sim.units import Duration, whole_number


class PatternClass(Immutable):
    """The sequences that a stream may be, all of one length. Rounds count from 0.

    The searches take exponential time at worst. A slow one shows progress, and one that reaches
    ``time_limit`` (seconds) raises `TimeLimitError` with the bounds it proved.

    Parameters
    ----------
    patterns
        Each is a list of ``(instance, label)`` with labels 0 and 1. With one instance it may be
        just its labels; as text it is ``"0010"`` or ``"abaa/0010"``. Equal ones count once.

    >>> patterns = PatternClass(["00000", "01011", "10101"])
    >>> patterns.blind_dimension(), patterns.optimal_mistakes(1), patterns.qld(1)
    (2, 2, 1)
    """

    def __init__(self, patterns: Iterable[Any]) -> None:
        self.patterns = read_patterns(patterns)
        self.rounds = len(self.patterns[0])
        self._grid = Grid(self.patterns)
        self._optimum: dict[int, int] = {}
        self._best_tree: dict[int, tuple[int, QueryTree | None]] = {}
        self._optimal_strategy: dict[int, Strategy] = {}
        self._bp_soa_strategy: dict[int, Strategy] = {}

    @classmethod
    def induced(
        cls, concepts: Concepts, rounds: int, instances: Iterable[Any] | None = None
    ) -> Self:
        """Return every sequence of ``instances`` (by default all) that one concept can label.

        >>> from sim.concepts import Table
        >>> PatternClass.induced(Table([[0, 0], [0, 1]]), rounds=3)
        <PatternClass of 15 patterns on 3 rounds>
        """
        return cls(realisable(concepts, whole_number(rounds, "rounds", 1), instances))

    @classmethod
    def random(cls, size: int, rounds: int, instances: int = 1, seed: int | None = None) -> Self:
        """Draw ``size`` patterns, each instance and label uniformly. Repeats count once.

        >>> PatternClass.random(16, 32, seed=1)
        <PatternClass of 16 patterns on 32 rounds>
        """
        size, rounds = whole_number(size, "size", 1), whole_number(rounds, "rounds", 1)
        instances = whole_number(instances, "instances", 1)
        check_size(size, rounds)
        rng = np.random.default_rng(None if seed is None else whole_number(seed, "seed"))
        return cls(rng.integers([instances, 2], size=(size, rounds, 2)).tolist())

    def __len__(self) -> int:
        return len(self.patterns)

    def __repr__(self) -> str:
        return f"<PatternClass of {len(self):,} patterns on {self.rounds:,} rounds>"

    def blind_dimension(self, time_limit: Duration | None = None) -> int:
        """Return the fewest mistakes that can be guaranteed with no query.

        >>> PatternClass(["00000", "11111"]).blind_dimension()
        3
        """
        return self.optimal_mistakes(0, time_limit)

    def optimal_mistakes(self, q: int, time_limit: Duration | None = None) -> int:
        """Return M_Q: the fewest mistakes that a deterministic learner with ``q`` queries ensures.

        >>> PatternClass(["00000", "11111"]).optimal_mistakes(1)
        1
        """
        q = self._budget(q)
        search = Search(f"M_{q}" if q else "the blind dimension", time_limit)
        if q not in self._optimum:
            self._optimum[q] = Game(self._grid, q, search).value()
        return self._optimum[q]

    def optimal_strategy(self, q: int, time_limit: Duration | None = None) -> Strategy:
        """Return guesses and queries that attain `optimal_mistakes`.

        >>> print(PatternClass(["000", "111"]).optimal_strategy(1))
        guess 0, query round 0
          on (0, 0): guess 00
          on (0, 1): guess 11
        """
        q = self._budget(q)
        search = Search(f"M_{q}", time_limit)
        if q not in self._optimal_strategy:
            game = Game(self._grid, q, search)
            if q not in self._optimum:
                self._optimum[q] = game.value()
            search.lower = search.upper = self._optimum[q]
            self._optimal_strategy[q] = game.strategy(self._optimum[q])
        return self._optimal_strategy[q]

    def qld(self, q: int, time_limit: Duration | None = None) -> int:
        """Return the paper's query-learning distance, which can lie on either side of M_Q.

        >>> PatternClass(["a/0", "b/1"]).qld(1)
        0
        """
        return self._least_tree(self._budget(q), Search("the QLD", time_limit))[0]

    def query_tree(self, q: int, time_limit: Duration | None = None) -> QueryTree | None:
        """Return the tree with the earliest rounds that attains `qld`; ``None`` if ``q`` is 0.

        >>> PatternClass(["000000", "001111"]).query_tree(1)
        QueryTree(round=2, zero=None, one=None)
        """
        return self._least_tree(self._budget(q), Search("the QLD", time_limit))[1]

    def tree_distance(self, tree: QueryTree | None, time_limit: Duration | None = None) -> int:
        """Return the distance of one query tree. The QLD is the least of these.

        >>> PatternClass(["0000", "1111"]).tree_distance(QueryTree(3))
        2
        """
        self._check_tree(tree)
        search = Search("the tree's distance", time_limit, 0, self._grid.worst_of_majority())
        return unwind(Trees(self._grid, search).distance(self._grid.everyone, 0, tree))

    def bp_soa_strategy(self, q: int, time_limit: Duration | None = None) -> Strategy:
        """Return the guesses and queries of the paper's Algorithm 3, which is not optimal.

        >>> PatternClass(["000", "111"]).bp_soa_strategy(1).steps[()]
        Step(start=0, guesses=(0,), query=0)
        """
        q = self._budget(q)
        search = Search("the QLD", time_limit)
        if q not in self._bp_soa_strategy:
            distance, tree = self._least_tree(q, search)
            search.lower = search.upper = distance
            self._bp_soa_strategy[q] = bp_soa(Trees(self._grid, search), tree, q)
        return self._bp_soa_strategy[q]

    def _budget(self, q: int) -> int:
        return min(whole_number(q, "The number of queries"), self.rounds)

    def _least_tree(self, q: int, search: Search) -> tuple[int, QueryTree | None]:
        grid = self._grid
        if q not in self._best_tree:
            search.upper = grid.worst_of_majority()
            self._best_tree[q] = (
                Trees(grid, search).least(grid.everyone, q, proved=search)
                if q
                else (Game(grid, 0, search).value(), None)
            )
        return self._best_tree[q]

    def _check_tree(self, tree: QueryTree | None) -> None:
        pending = [(tree, 0)]
        while pending:
            node, start = pending.pop()
            if node is None:
                continue
            if not isinstance(node, QueryTree):
                raise InputError(f"Expected a QueryTree or None; got {brief(node)}.")
            if (
                not isinstance(node.round, int | np.integer)
                or not start <= node.round < self.rounds
            ):
                raise InputError(
                    f"A query tree's rounds must be whole numbers that increase downwards, from 0 "
                    f"to {self.rounds - 1}; got {brief(node.round)} where {start} is the earliest."
                )
            pending += [(node.zero, node.round + 1), (node.one, node.round + 1)]
