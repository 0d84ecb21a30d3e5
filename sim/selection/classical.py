"""The selectors that came before the almost-linear ones."""

from collections.abc import Iterator

import numpy as np

from sim.arrays import Ints
from sim.selection.models import likeliest
from sim.selection.oracle import Oracle, Pairs
from sim.selection.task import Choice, Task, refuse_if_endless


def _start_all_pairs(oracle: Oracle) -> None:
    what = f"Comparing all pairs of {oracle.n:,} hypotheses"
    refuse_if_endless(oracle.n**2 / 2 * oracle.query_work, what)
    oracle.expect_all_pairs()


def _all_pairs(oracle: Oracle) -> Iterator[tuple[int, Ints, Pairs]]:
    _start_all_pairs(oracle)
    everyone = np.arange(oracle.n)
    for i in range(oracle.n - 1):
        yield i, everyone[i + 1 :], oracle.pairs(i, everyone[i + 1 :])


def scheffe_test(oracle: Oracle, i: int, j: int) -> int:
    """Return whichever is nearer the sample on their Scheffé set; of equals, the lower index."""
    low, high = sorted((i, j))
    pair = oracle.pairs(low, np.array([high]))
    return low if pair.mine[0] <= pair.theirs[0] else high


def minimum_distance(oracle: Oracle, task: Task) -> Choice:
    """Query every pair, which raises each floor to its score, and take the lowest."""
    for _ in _all_pairs(oracle):
        pass
    return Choice(int(oracle.floors.argmin()), exact=True, rounds=1)


def tournament(oracle: Oracle, task: Task) -> Choice:
    """Take the hypothesis that wins the most Scheffé tests."""
    wins = np.zeros(oracle.n, dtype=int)
    for i, later, pairs in _all_pairs(oracle):
        won = pairs.mine <= pairs.theirs
        wins[i] += np.count_nonzero(won)
        wins[later] += ~won
    return Choice(int(wins.argmax()), rounds=1)


def minimum_loss_weight(oracle: Oracle, task: Task) -> Choice:
    """Take the hypothesis whose farthest conqueror is nearest (Mahalanabis and Štefankovič)."""
    weights = np.full(oracle.n, -1.0)
    for i, later, pairs in _all_pairs(oracle):
        won = pairs.mine <= pairs.theirs
        weights[i] = pairs.apart[~won].max(initial=weights[i])
        weights[later[won]] = np.maximum(weights[later[won]], pairs.apart[won])
    return Choice(int(weights.argmin()), rounds=1)


def elimination(oracle: Oracle, task: Task) -> Choice:
    """Test the two survivors that are farthest apart, and drop the loser, until one is left."""
    _start_all_pairs(oracle)
    # partner[i] is the farthest survivor after i. It is looked up again once that one has lost.
    reach, partner = np.full(oracle.n, np.inf), np.full(oracle.n, -1)
    alive = np.ones(oracle.n, dtype=bool)
    while oracle.pair_queries < oracle.n - 1:
        i = int(reach.argmax())
        if partner[i] >= 0 and alive[partner[i]]:
            j = int(partner[i])
            loser = i + j - scheffe_test(oracle, i, j)
            alive[loser], reach[loser] = False, -np.inf
        elif len(later := i + 1 + np.flatnonzero(alive[i + 1 :])):
            apart = oracle.apart(i, later)
            reach[i], partner[i] = apart.max(), later[apart.argmax()]
        else:
            reach[i] = -np.inf
    return Choice(int(alive.argmax()))


def knockout(oracle: Oracle, task: Task) -> Choice:
    """Pair the hypotheses off at random, and again the winners, until one is left."""
    alive, rounds = task.make_rng().permutation(oracle.n).tolist(), 0
    while len(alive) > 1:
        bye = alive[-1:] if len(alive) % 2 else []
        matches = zip(alive[::2], alive[1::2], strict=False)
        alive = [scheffe_test(oracle, i, j) for i, j in matches] + bye
        rounds += 1
    return Choice(alive[0], rounds=rounds)


def maximum_likelihood(oracle: Oracle, task: Task) -> Choice:
    """Take the likeliest of the hypotheses that rule out the fewest samples."""
    return Choice(likeliest(*oracle.log_likelihoods()))
