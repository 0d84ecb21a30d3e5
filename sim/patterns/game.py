"""The true query game, in which the learner does not see its unqueried mistakes."""

from typing import NamedTuple

import numpy as np

from sim.concepts.search import Recursion, Search, unwind
from sim.patterns.closest import Closest, hamming
from sim.patterns.depth_first import Block, Slack, minorities, small_sets
from sim.patterns.grid import Grid, Group, Memo, Pair
from sim.patterns.strategy import Step, Strategy
from sim.patterns.totals import Totals

PATIENCE = 4
"""After this many failed rows of guesses, test whether the query round can work at all."""
LARGEST_PARTS = 16
"""How many of a query's answers, largest group first, get a constraint of their own."""


class State(NamedTuple):
    group: Group
    """The patterns that fit the answers so far."""
    slack: Slack
    queries: int
    start: int = 0
    earliest: int = 0
    """The first round that may be queried."""


class Game:
    """Asks "can any learner stay within B mistakes?" and bisects on B."""

    def __init__(self, grid: Grid, queries: int, search: Search) -> None:
        self._grid, self._queries, self._search = grid, queries, search
        self._closest, self._totals = Closest(search), Totals(grid, queries, search)
        size = len(grid.everyone) + grid.rounds
        self._steps: Memo[State, Step | None] = Memo(size)
        self._orders: Memo[tuple[Group, int], list[tuple[float, int]]] = Memo(size * 8)
        self._blocks: Memo[tuple[Group, int, int, int], Block] = Memo(100)

    def value(self) -> int:
        """Return the optimum, keeping the search's bounds up to date on the way."""
        grid, search = self._grid, self._search
        search.lower = _seeing_every_round(grid) if self._queries else 0
        search.upper = grid.worst_of_majority()
        if search.lower < search.upper:
            total = int(self._totals.least(grid.everyone, self._queries)[0])
            search.lower = max(search.lower, -(-total // len(grid.everyone)))
        while search.lower < search.upper:
            middle = int(search.lower + search.upper) // 2
            if unwind(self._step(self._opening(middle))) is None:
                search.lower = middle + 1
            else:
                search.upper = middle
        return int(search.upper)

    def strategy(self, mistakes: int) -> Strategy:
        """Write out a way to stay within a number of mistakes that is known to be enough."""
        steps = {}
        pending: list[tuple[tuple[Pair, ...], State]] = [((), self._opening(mistakes))]
        while pending:
            answers, state = pending.pop()
            step = unwind(self._step(state))
            assert step is not None
            start, guesses, query = steps[answers] = step
            if query is not None:
                group, slack, left, *_ = state
                spent = (hamming(guesses, self._grid.texts[p][start : query + 1]) for p in group)
                slack = tuple(had - cost for had, cost in zip(slack, spent, strict=True))
                for pair, after in self._outcomes(group, query, left, slack):
                    pending.append(((*answers, pair), after))
        return Strategy(steps)

    def _opening(self, mistakes: int) -> State:
        everyone = self._grid.everyone
        return State(everyone, (mistakes,) * len(everyone), self._queries)

    def _outcomes(
        self, group: Group, query: int, queries: int, slack: Slack
    ) -> list[tuple[Pair, State]]:
        """Return the state after each answer. The largest group is first, as it fails soonest."""
        slack_of = dict(zip(group, slack, strict=True))
        parts = sorted(self._grid.answers(group, query).items(), key=lambda item: -len(item[1]))
        outcomes, start = [], query + 1
        for pair, part in parts:
            left = tuple(slack_of[p] for p in part)
            outcomes.append((pair, State(part, left, min(queries, len(part)) - 1, start, start)))
        return outcomes

    def _step(self, state: State) -> Recursion[Step | None]:
        """Find a step from which every pattern can be kept within its slack."""
        if state in self._steps:
            return self._steps[state]
        group, slack, queries, start, earliest = state
        room = sum(slack) - self._totals.least(group, 0)[start]
        rounds = [(change, t) for change, t in self._order(group, queries) if t >= earliest]
        if not rounds:
            rows = tuple(self._grid.texts[p][start:] for p in group)
            blind = self._closest.within(rows, slack) if room >= 0 else None
            return self._steps.keep(state, None if blind is None else Step(start, blind, None))
        for change, query in rounds:
            if change > room:
                break
            block = self._block(group, start, query, queries)
            walk = filter(None, block.walk(slack, self._search))
            for tried, (guesses, left) in enumerate(walk):
                if (yield self._all_won(group, query, queries, left, query + 1)):
                    return self._steps.keep(state, Step(start, guesses, query))
                # If some answer loses even when it is known in advance, no other guesses can help.
                if tried == PATIENCE and not (
                    yield self._all_won(group, query, queries, slack, start)
                ):
                    break
        return self._steps.keep(state, None)

    def _all_won(
        self, group: Group, query: int, queries: int, slack: Slack, start: int
    ) -> Recursion[bool]:
        """Whether the game can be won from round ``start`` for each answer, taken separately."""
        for _, after in self._outcomes(group, query, queries, slack):
            if (yield self._step(after._replace(start=start))) is None:
                return False
        return True

    def _order(self, group: Group, queries: int) -> list[tuple[float, int]]:
        """Return the rounds in which a query would split the group, the most promising first."""
        if not queries:
            return []
        if (group, queries) not in self._orders:
            change = self._totals.change(group, queries).tolist()
            order = sorted((change[t], t) for t in self._grid.splitting_rounds(group))
            return self._orders.keep((group, queries), order)
        return self._orders[group, queries]

    def _block(self, group: Group, start: int, query: int, queries: int) -> Block:
        """Return the rounds up to a query, with what each set of patterns must pay after it."""
        grid, key = self._grid, (group, start, query, queries)
        if key in self._blocks:
            return self._blocks[key]
        parts = sorted(grid.answers(group, query).values(), key=len)[-LARGEST_PARTS:]
        members = np.array([np.isin(group, part) for part in parts], dtype=float)
        totals = [self._totals.least(part, queries - 1)[query + 1] for part in parts]
        sets = small_sets(len(group), grid.rounds - start)
        later = np.zeros(len(sets))
        if queries == 1:
            rest = grid.block(group, query + 1, grid.rounds)
            for inside in members:
                later += minorities(sets * inside, rest).sum(axis=1)
        block = Block(
            grid.block(group, start, query + 1),
            np.vstack([sets, members, np.ones(len(group))]),
            np.concatenate([later, totals, [sum(totals)]]),
        )
        return self._blocks.keep(key, block, block.size)


def _seeing_every_round(grid: Grid) -> int:
    """Return the optimum when every round is queried, which no smaller budget can beat."""
    levels = [[grid.everyone]]
    for round in range(grid.rounds):
        parts = (part for group in levels[-1] for part in grid.answers(group, round).values())
        levels.append([part for part in parts if len(part) > 1])
    value = [0] * len(grid.everyone)
    for round in reversed(range(grid.rounds)):
        for group in levels[round]:
            labelled = [(grid.texts[p][round], value[p]) for p in group]
            best = min(max(rest + (y != guess) for y, rest in labelled) for guess in (0, 1))
            for p in group:
                value[p] = best
    return value[0]
