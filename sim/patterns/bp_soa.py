"""The moves of the paper's Algorithm 3, BP-SOA. Ties go to the first in lexicographic order."""

from sim.concepts.search import unwind
from sim.patterns.closest import hamming
from sim.patterns.grid import Group, Guesses, Pair
from sim.patterns.strategy import Step, Strategy
from sim.patterns.trees import QueryTree, Trees, worst_join


def bp_soa(trees: Trees, tree: QueryTree | None, queries: int) -> Strategy:
    """Write out BP-SOA's play along a tree that attains the QLD."""
    steps = {}
    pending: list[tuple[tuple[Pair, ...], Group, Guesses, QueryTree | None]]
    pending = [((), trees.grid.everyone, (), tree)]
    while pending:
        answers, group, played, node = pending.pop()
        if node is None:
            steps[answers] = Step(len(played), _after_last_query(trees, group, played), None)
            continue
        guesses = _up_to_query(trees, group, played, node, queries)
        steps[answers] = Step(len(played), guesses, node.round)
        for pair, part in trees.grid.answers(group, node.round).items():
            pending.append(((*answers, pair), part, played + guesses, node.child(pair[1])))
    return Strategy(steps)


def _up_to_query(
    trees: Trees, group: Group, played: Guesses, node: QueryTree, queries: int
) -> Guesses:
    start, forks = len(played), trees.forks(group, 0, node.round)
    after = unwind(trees.distances_after(forks, node))
    offsets: dict[Guesses, int] = {}
    for history, alike in trees.grid.histories(group, 0, node.round).items() if node.round else ():
        ahead = worst_join(forks[history], after) if played else trees.least(alike, queries)[0]
        offset = hamming(played, history[:start]) + ahead
        offsets[history[start:]] = max(offset, offsets.get(history[start:], 0))
    block = trees.closest.first(offsets) if offsets else ()
    stakes = [
        (hamming(played + block, history) + after[part], label)
        for history, fork in forks.items()
        for sides in fork.values()
        for label, part in sides.items()
    ]
    _, guess = max(stakes, key=lambda stake: (stake[0], -stake[1]))
    return (*block, guess)


def _after_last_query(trees: Trees, group: Group, played: Guesses) -> Guesses:
    """Return the final guesses. As in the paper, they suit only the worst-looking history."""
    grid, start = trees.grid, len(played)
    rests = {
        history: dict.fromkeys(grid.histories(alike, start, grid.rounds), 0)
        for history, alike in grid.histories(group, 0, start).items()
    }
    worst = max(sorted(rests), key=lambda u: hamming(played, u) + trees.closest.radius(rests[u]))
    return trees.closest.first(rests[worst])
