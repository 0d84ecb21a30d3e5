"""Algorithms 4 to 6 of "Optimal Hypothesis Selection in (Almost) Linear Time": factor 4.

Given a guess sigma of OPT, a hypothesis is *marked* once it is proved farther than sigma from
the truth. A *seed* has a low score and few *objectors*: witnesses that see it far off. Each
better seed is found among the last one's objectors and has a share eta as many, until none is
better. The random draws decide only what this costs, never how good the answer is.
"""

import math

import numpy as np

from sim.arrays import Ints, Mask
from sim.selection.certificate import Certificate
from sim.selection.marked import Unmarked
from sim.selection.oracle import Oracle, Pairs
from sim.selection.task import Choice, Task, refuse_if_endless


def abs4(oracle: Oracle, task: Task) -> Choice:
    """Bisect for a guess that gives an answer, one step above a guess that is refuted."""
    search = Search(oracle, task)
    gap = 4 * search.step + 6 * max(0.0, search.step - task.error)
    refuted, accepted, answer = -1, search.guesses, None
    while accepted - refuted > 1:
        guess = (refuted + accepted) // 2
        found = Attempt(search, guess * search.step).run()
        if not task.literal and search.proof.gap() <= search.step:
            return search.proof.choice(gap, search.rounds)
        if found is None:
            refuted = guess
        else:
            accepted, answer = guess, found
    if answer is None:  # no distance exceeds 1, so the largest guess is never refuted
        answer = Attempt(search, search.guesses * search.step).run() or 0
    return Choice(answer, gap, rounds=search.rounds)


class Search:
    """What the attempts share: the constants, the count of rounds, and what is known."""

    def __init__(self, oracle: Oracle, task: Task) -> None:
        n = oracle.n
        self.oracle, self.rng, self.proof = oracle, task.make_rng(), Certificate(oracle)
        self.eta, self.literal = task.eta, task.literal
        self.step = task.epsilon / 10
        self.guesses = math.ceil(1 / self.step)
        self.everyone = np.arange(n)
        self.rounds = 0
        attempts = math.ceil(math.log2(self.guesses + 2)) + 1
        restarts = math.ceil(math.log(n, 1 / (2 * self.eta))) + 2
        seeds = math.ceil(math.log(n, 1 / self.eta)) + 1
        calls = attempts * restarts * seeds
        self._coverage = (8 if task.literal else 1) * n * math.log(4 * n * calls / task.delta)
        if task.literal:
            per_probe = min(n, 2 * self.draws(max(1, math.floor(self.eta * n))))
            what = f"abs4 with the paper's constants and {n:,} hypotheses"
            refuse_if_endless(4 * attempts * n * per_probe * oracle.query_work, what)

    def draws(self, objectors: int) -> int:
        """Return how many random witnesses will meet one of this many objectors."""
        return math.ceil(self._coverage / objectors)

    def row(self, i: int) -> Pairs:
        self.rounds += 1
        return self.proof.row(i)

    def known_above(self, limit: float, i: int) -> bool:
        """A shortcut: say whether an earlier query showed that i's score exceeds the limit."""
        return not self.literal and bool(self.oracle.floors[i] > limit)


class Attempt:
    """Algorithm 4, for one guess."""

    def __init__(self, search: Search, sigma: float) -> None:
        self.search, self.unmarked = search, Unmarked(search.oracle.n)
        error = search.step
        self.near, self.far = sigma + error, 2 * sigma + error
        self.first_seed_limit, self.seed_limit = 3 * sigma + 3 * error, 4 * sigma + 5 * error

    def run(self) -> int | None:
        """Return an answer within 4 max(sigma, OPT) + 6 e, or None if OPT exceeds sigma."""
        search, answer = self.search, None
        while answer is None:
            if not search.literal:
                self._mark(search.oracle.floors > self.near)
            if len(self.unmarked) <= 1:
                last = self.unmarked.members.tolist()
                return last[0] if last and search.row(last[0]).mine.max() <= self.near else None
            objectors = max(1, math.floor(search.eta * search.oracle.n))
            if seed := self._first_seed(objectors):
                answer = self._improve(*seed, objectors)
        return answer

    def _first_seed(self, objectors: int) -> tuple[int, Pairs] | None:
        """Algorithm 5. Return a seed and its row, or None after marking most that were left."""
        self.search.rounds += 1
        for i in self.unmarked.members.tolist():
            if self._probe(i, objectors, self.near) > self.near:
                self.unmarked.mark(i)
                continue
            row = self.search.row(i)
            if row.mine.max() <= self.first_seed_limit:
                return i, row
            self._sweep(row, self.near)
            break
        return None

    def _improve(self, seed: int, row: Pairs, objectors: int) -> int | None:
        """Algorithm 6, repeated. Return an answer, or None after marking most that were left."""
        search = self.search
        while rivals := np.flatnonzero(row.mine > self.far).tolist():
            objectors = math.floor(search.eta * objectors)
            search.rounds += 1
            lowest, rival = math.inf, seed
            for j in rivals:
                if (score := self._probe(j, objectors, self.far)) < lowest:
                    lowest, rival = score, j
                if lowest <= self.far and not search.literal:
                    break
            if lowest > self.far:
                break
            if not objectors:  # the probes were whole rows
                return rival
            seed, row = rival, search.row(rival)
            if row.mine.max() > self.seed_limit:
                self._sweep(row, self.far)
                return None
        return seed

    def _probe(self, i: int, objectors: int, limit: float) -> float:
        """Return i's largest semi-distance over random witnesses, from all and the unmarked."""
        search = self.search
        if search.known_above(limit, i):
            return math.inf
        if not objectors:
            return float(search.proof.row(i).mine.max())
        draws, left = search.draws(objectors), self.unmarked.members
        if search.literal:
            return max(
                self._largest(i, search.everyone, draws),
                self._largest(i, left, draws if len(left) > draws else None),
            )
        largest = 0.0
        for pool in (search.everyone, left):
            wanted, done = min(draws, len(pool)), 0
            witnesses = search.rng.choice(pool, wanted, replace=False)
            while done < wanted and largest <= limit:  # in growing batches, to stop early
                batch = witnesses[done : 4 * done + 2]
                largest, done = max(largest, self._largest(i, batch, None)), done + len(batch)
            if largest > limit:
                break
        return largest

    def _largest(self, i: int, pool: Ints, draws: int | None) -> float:
        oracle, rng = self.search.oracle, self.search.rng
        pairs = oracle.pairs(i, pool) if draws is None else oracle.drawn(i, pool, draws, rng)[2]
        return float(pairs.mine.max(initial=0))

    def _sweep(self, row: Pairs, limit: float) -> None:
        """Mark all that a high-scoring hypothesis sees far off, or that see it near."""
        self._mark((row.theirs > self.near) | (row.mine <= limit))

    def _mark(self, ruled_out: Mask) -> None:
        left = self.unmarked.members
        for index in left[ruled_out[left]].tolist():
            self.unmarked.mark(index)
