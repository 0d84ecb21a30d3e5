"""Slow oracles that try everything, and share no code with the package."""

from itertools import product
from math import inf


def strings(length):
    return product((0, 1), repeat=length)


def labels(pattern, start=0, stop=None):
    return tuple(y for _, y in pattern[start:stop])


def wrong(guesses, truth):
    return sum(a != b for a, b in zip(guesses, truth, strict=True))


def scorecards(patterns, queries, start=0):
    """The mistakes on each pattern, for every deterministic learner there is."""
    rounds = len(patterns[0])
    cards = {tuple(wrong(g, labels(p, start)) for p in patterns) for g in strings(rounds - start)}
    for t in range(start, rounds) if queries else ():
        answers = [[p for p in patterns if p[t] == pair] for pair in {p[t] for p in patterns}]
        for sequels in product(*(scorecards(part, queries - 1, t + 1) for part in answers)):
            later = {
                p: count
                for part, card in zip(answers, sequels, strict=True)
                for p, count in zip(part, card, strict=True)
            }
            for g in strings(t + 1 - start):
                cards.add(tuple(wrong(g, labels(p, start, t + 1)) + later[p] for p in patterns))
    kept = []
    for card in sorted(cards):  # drop learners that another matches on every pattern
        if not any(all(a <= b for a, b in zip(old, card, strict=True)) for old in kept):
            kept.append(card)
    return kept


def optimum(patterns, queries):
    return min(map(max, scorecards(patterns, queries)))


def blind(patterns, start):
    rest = len(patterns[0]) - start
    return min(max(wrong(g, labels(p, start)) for p in patterns) for g in strings(rest))


def all_trees(start, rounds, queries):
    """Earlier rounds first, and stopping last."""
    for t in range(start, rounds) if queries else ():
        for children in product(list(all_trees(t + 1, rounds, queries - 1)), repeat=2):
            yield (t, *children)
    yield None


def join(a, b):
    return a + 1 if a == b else max(a, b)


def _level(patterns, start, t, rest, guess_first):
    """One level of the paper's recursion; ``rest(part, label)`` values what follows the query."""
    cases = []
    for u, x in {(labels(p, start, t), p[t][0]) for p in patterns}:
        alike = [p for p in patterns if labels(p, start, t) == u]
        cases.append((u, [rest([p for p in alike if p[t] == (x, y)], y) for y in (0, 1)]))
    if guess_first:
        return min(
            max(wrong(g, (*u, y)) + d[y] for u, d in cases for y in (0, 1))
            for g in strings(t + 1 - start)
        )
    return min(max(wrong(g, u) + join(*d) for u, d in cases) for g in strings(t - start))


def distance(patterns, start, tree, empty=-inf, guess_first=False):
    if not patterns:
        return empty
    if tree is None:
        return blind(patterns, start)

    def rest(part, y):
        return distance(part, tree[0] + 1, tree[1 + y], empty, guess_first)

    return _level(patterns, start, tree[0], rest, guess_first)


def qld(patterns, queries, **reading):
    trees = all_trees(0, len(patterns[0]), queries)
    return min(distance(patterns, 0, tree, **reading) for tree in trees)


def qld_choosing_anew(patterns, queries, start=0, empty=-inf, guess_first=False):
    if not patterns:
        return empty
    values = [blind(patterns, start)]
    for t in range(start, len(patterns[0])) if queries else ():

        def rest(part, _, t=t):
            return qld_choosing_anew(part, queries - 1, t + 1, empty, guess_first)

        values.append(_level(patterns, start, t, rest, guess_first))
    return min(values)


def bp_soa_guesses(patterns, queries, tree, truth):
    """Algorithm 3, line by line, on the pattern ``truth``."""
    played, fitting = (), list(patterns)

    def having(u):
        return [p for p in fitting if labels(p, 0, len(u)) == u]

    while tree is not None:
        t = tree[0]
        cases = {
            (u, x): [
                distance([p for p in having(u) if p[t] == (x, y)], t + 1, tree[1 + y])
                for y in (0, 1)
            ]
            for u, x in {(labels(p, 0, t), p[t][0]) for p in fitting}
        }
        ahead = [
            (u, join(*d) if played or not t else qld(having(u), queries))
            for (u, _), d in cases.items()
        ]
        blocks = [played + g for g in strings(t - len(played))]
        played = min((max(wrong(g, u) + value for u, value in ahead), g) for g in blocks)[1]
        stakes = [max(wrong(played, u) + d[y] for (u, _), d in cases.items()) for y in (0, 1)]
        played += (stakes.index(max(stakes)),)
        fitting = [p for p in fitting if p[t] == truth[t]]
        tree = tree[1 + truth[t][1]]
    start = len(played)
    histories = sorted({labels(p, 0, start) for p in fitting})
    chosen = having(max(histories, key=lambda u: wrong(played, u) + blind(having(u), start)))
    rests = strings(len(truth) - start)
    return played + min(rests, key=lambda g: max(wrong(g, labels(p, start)) for p in chosen))
