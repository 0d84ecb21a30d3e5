"""The query game, against the memoised recursion that defines it, and at sizes beyond that."""

import functools
from collections.abc import Iterator

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from benchmarks.timing import Row, Timed, best_of
from sim.patterns import PatternClass

INTERACTIVE_SECONDS = 1.0
SEEDS = range(100, 120)
FAMILIES = ("random", "lopsided", "clustered", "switching", "periodic")


def plain_optimum(patterns, queries: int) -> int:
    @functools.cache
    def value(t: int, left: int, counts: tuple[tuple[int, int], ...]) -> int:
        if t == len(patterns[0]) or len(counts) == 1:
            return max(count for _, count in counts)
        options = []
        for guess in (0, 1):
            after = tuple((p, count + (patterns[p][t][1] != guess)) for p, count in counts)
            options.append(value(t + 1, left, after))
            if left:
                answers = {}
                for p, count in after:
                    answers.setdefault(patterns[p][t], []).append((p, count))
                options.append(max(value(t + 1, left - 1, tuple(a)) for a in answers.values()))
        return min(options)

    return value(0, queries, tuple((p, 0) for p in range(len(patterns))))


def plain_blind_dimension(patterns) -> int:
    labels = np.array(patterns)[:, :, 1]
    size, rounds = labels.shape
    result = milp(
        np.append(np.zeros(rounds), 1),
        integrality=1,
        bounds=Bounds(0, np.append(np.ones(rounds), rounds)),
        constraints=LinearConstraint(np.c_[1 - 2 * labels, -np.ones(size)], ub=-labels.sum(axis=1)),
    )
    return round(result.fun)


def compared(job: str, alternative: str, theirs: Timed, ours: Timed) -> Row:
    if ours.result != theirs.result:
        raise AssertionError(f"{job}: {ours.result} against {theirs.result}")
    return Row(job, alternative, theirs.seconds, ours.seconds, 2, f"values {ours.result}")


def game(instances: int) -> Row:
    patterns = PatternClass.random(8, 12, instances, SEEDS[0]).patterns
    return compared(
        f"Optimal mistakes, 8 x 12, 2 queries, {instances} instance(s)",
        "memoised recursion",
        best_of(lambda: plain_optimum(patterns, 2), repeats=1),
        best_of(lambda: PatternClass(patterns).optimal_mistakes(2)),
    )


def large_game(instances: int) -> Row:
    def solve(seed: int) -> None:
        patterns = PatternClass.random(16, 32, instances, seed)
        worst = max(map(patterns.optimal_strategy(2).mistakes, patterns.patterns))
        if worst != patterns.optimal_mistakes(2):
            raise AssertionError(f"Seed {seed}: the strategy's worst case is {worst}")

    times = [best_of(functools.partial(solve, seed), repeats=1).seconds for seed in SEEDS]
    job = f"Optimal strategy, 16 x 32, 2 queries, {instances} instance(s)"
    note = f"slowest of {len(times)} classes; median {np.median(times):.2g} s"
    return Row(job, "an interactive wait", INTERACTIVE_SECONDS, max(times), 1, note)


def drawn(family: str, size: int, rounds: int, seed: int):
    if family == "random":
        return PatternClass.random(size, rounds, 1, seed).patterns
    rng, time = np.random.default_rng(seed), np.arange(rounds)
    noise, each = rng.random((size, rounds)), rng.random((size, 1))
    labels = {
        "lopsided": noise < each,
        "clustered": (noise[rng.integers(4, size=size)] < 0.5) ^ (rng.random(noise.shape) < 0.15),
        "switching": (noise < 0.1).cumsum(axis=1) % 2,
        "periodic": (time + 99 * each) // rng.integers(1, 12, (size, 1)) % 2,
    }
    return PatternClass(labels[family].astype(int)).patterns


def blind(size: int, rounds: int, family: str = "random") -> Row:
    classes = [drawn(family, size, rounds, seed) for seed in SEEDS[:5]]
    return compared(
        f"Blind dimension, {len(classes)} {family} classes of {size} x {rounds}",
        "SciPy milp",
        best_of(lambda: [plain_blind_dimension(patterns) for patterns in classes], repeats=1),
        best_of(lambda: [PatternClass(patterns).blind_dimension() for patterns in classes], 1),
    )


def measure() -> Iterator[Row]:
    for instances in (1, 2):
        yield game(instances)
        yield large_game(instances)
    for shape in ((8, 16), (16, 32), (32, 64)):
        yield blind(*shape)
    for family in FAMILIES[1:]:
        yield blind(32, 64, family)
