"""Algorithms 1 to 3 of "Optimal Hypothesis Selection in (Almost) Linear Time": factor 3.

Hypotheses sit in buckets by a lower bound on their score. A witness *moves* a member of the
lowest bucket if it proves that the member belongs higher, and is *prompting* if it moves a
share gamma of them. The best hypothesis moves every member that is too far from the truth, so
once no witness is prompting, a random member is a good answer.
"""

import math
from collections.abc import Callable

import numpy as np

from sim.arrays import Floats, Ints, Mask
from sim.selection.certificate import Certificate
from sim.selection.oracle import Oracle
from sim.selection.task import Choice, Task, refuse_if_endless


class Buckets:
    """The lowest bucket, with the constants that the prompting tests share."""

    def __init__(self, oracle: Oracle, task: Task) -> None:
        self.oracle, self.rng, self.literal = oracle, task.make_rng(), task.literal
        self.width = task.epsilon / 3
        self.count = math.floor(1 / self.width) + 1
        self.gamma = task.delta / 3
        self.miss = self.gamma / self.count
        self.false_alarm = self.gamma**2 / (4 * self.count * oracle.n * math.log(oracle.n))
        # The oracle's floors rise with every query, and in both of its directions.
        self.bounds = np.zeros(oracle.n) if task.literal else oracle.floors
        self.open_lowest()

    def open_lowest(self) -> None:
        levels = np.floor(self.bounds / self.width)
        self.level = levels.min()
        self.members: Ints = np.flatnonzero(levels == self.level)
        self._applied, self._raised = -1, False

    def above(self, values: np.ndarray) -> Mask:
        higher: Mask = np.floor(values / self.width) > self.level
        return higher

    def apply(self, witness: int) -> int:
        """Raise every member's bound by this witness, and return how many it moves."""
        if witness != self._applied:
            values = self.oracle.pairs(witness, self.members).theirs
            self.raise_bounds(self.members, values)
            self._applied, self._moved = witness, int(self.above(values).sum())
        return self._moved

    def raise_bounds(self, members: Ints, values: Floats) -> None:
        self.bounds[members] = np.maximum(self.bounds[members], values)
        self._raised = True

    def drop_moved(self) -> None:
        if self._raised:  # a pass over the bucket for every witness would take quadratic time
            self.members = self.members[~self.above(self.bounds[self.members])]
            self._raised = False


def simple_test(buckets: Buckets, witness: int) -> bool:
    """Algorithm 2: estimate the share that the witness moves, from one large draw."""
    gamma, size = buckets.gamma, len(buckets.members)
    draws = math.ceil(8 * math.log(1 / min(buckets.miss, buckets.false_alarm)) / gamma**2)
    if size <= draws and not buckets.literal:
        return buckets.apply(witness) >= gamma * size / 2
    _, times, pairs = buckets.oracle.drawn(witness, buckets.members, draws, buckets.rng)
    return bool(times[buckets.above(pairs.theirs)].sum() >= 3 * gamma * draws / 4)


def amortised_test(buckets: Buckets, witness: int) -> bool:
    """Algorithm 3: go on drawing only while each round finds new members that move."""
    gamma, size = buckets.gamma, len(buckets.members)
    rounds = math.ceil(math.log(1 / buckets.false_alarm) / math.log(1.5))
    draws = math.ceil(48 * math.log(2 * rounds / buckets.miss) / gamma**2)
    if size <= draws:  # a small bucket cannot supply enough new members in a round
        return buckets.apply(witness) >= gamma * size / 2
    found: dict[int, float] = {}
    for _ in range(rounds):
        drawn, times, pairs = buckets.oracle.drawn(witness, buckets.members, draws, buckets.rng)
        moved, known = buckets.above(pairs.theirs), len(found)
        found.update(zip(drawn[moved].tolist(), pairs.theirs[moved].tolist(), strict=True))
        if len(found) >= gamma * size / 2:
            return True
        if len(found) - known < gamma * draws / 8 or times[moved].sum() < 3 * gamma * draws / 4:
            if found:
                buckets.raise_bounds(np.array(list(found)), np.array(list(found.values())))
            return False
    return True


def one_hit_test(buckets: Buckets, witness: int) -> bool:
    """A shortcut: draw just enough not to miss a prompting witness, and accept any hit."""
    draws = math.ceil(math.log(1 / buckets.miss) / buckets.gamma)
    if len(buckets.members) <= draws:
        return buckets.apply(witness) > 0
    _, _, pairs = buckets.oracle.drawn(witness, buckets.members, draws, buckets.rng)
    return bool(buckets.above(pairs.theirs).any())


TESTS: dict[str, Callable[[Buckets, int], bool]] = {
    "simple": simple_test,
    "amortised": amortised_test,
    "one-hit": one_hit_test,
}


def abs3(oracle: Oracle, task: Task) -> Choice:
    """Algorithm 1: scan the witnesses, and start again whenever the lowest bucket has shrunk."""
    n, is_prompting = oracle.n, TESTS[task.test]
    buckets, proof = Buckets(oracle, task), Certificate(oracle)
    if task.literal:
        what = f"abs3 with the paper's constants, {n:,} hypotheses and epsilon {task.epsilon:.3g}"
        refuse_if_endless(buckets.count * n**2 * oracle.query_work, what)
    next_check, visits = math.inf if task.literal else 4 * n, proof.visits()
    witness, scanned, size = 0, 0, n
    while scanned < n:
        if is_prompting(buckets, witness):
            buckets.apply(witness)
        buckets.drop_moved()
        witness, scanned = (witness + 1) % n, scanned + 1
        if len(buckets.members) <= (1 - buckets.gamma / 2) * size:
            buckets.open_lowest()
            witness, scanned, size = 0 if task.literal else witness, 0, len(buckets.members)
        if oracle.pair_queries >= next_check:
            # Each time the cost has doubled, a quarter as much again goes into the certificate.
            allowed = 1.25 * oracle.pair_queries + n
            for _ in visits:
                if proof.gap() <= buckets.width or oracle.pair_queries >= allowed:
                    break
            if proof.gap() <= buckets.width:
                return proof.choice(buckets.width)
            next_check = 2 * oracle.pair_queries
            buckets.open_lowest()
            scanned, size = 0, len(buckets.members)
    return Choice(int(buckets.rng.choice(buckets.members)), buckets.width)
