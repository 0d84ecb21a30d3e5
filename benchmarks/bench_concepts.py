"""The Littlestone dimension, against the memoised recursion that its definition suggests."""

import functools
from collections.abc import Iterator

import numpy as np

from benchmarks.timing import Row, best_of
from sim.concepts import Intervals, Table


def plain_littlestone(rows: np.ndarray) -> int:
    concepts = list({tuple(row) for row in rows.tolist()})
    columns = [
        [frozenset(i for i, label in enumerate(labels) if label == y) for y in set(labels)]
        for labels in zip(*concepts, strict=True)
    ]

    @functools.cache
    def dimension(members: frozenset[int]) -> int:
        best = 0
        for column in columns if len(members) > 1 else ():
            parts = [part for voters in column if (part := members & voters)]
            if len(parts) > 1:
                best = max(best, 1 + sorted(map(dimension, parts))[-2])
        return best

    return dimension(frozenset(range(len(concepts))))


def tables() -> Iterator[tuple[str, np.ndarray]]:
    rng = np.random.default_rng(0)
    yield "random", rng.integers(2, size=(200, 14))
    yield "sparse", (rng.random((100, 17)) < 0.15).astype(int)
    yield "three labels", rng.integers(3, size=(300, 14))
    yield "intervals", Intervals(17).rows
    yield "half-planes", rng.normal(size=(220, 3)) @ rng.normal(size=(3, 30)) > 0


def measure() -> Iterator[Row]:
    for name, rows in tables():
        theirs = best_of(lambda rows=rows: plain_littlestone(rows), repeats=1)
        ours = best_of(lambda rows=rows: Table(rows).littlestone())
        if ours.result != theirs.result:
            raise AssertionError(f"{name}: {ours.result} against {theirs.result}")
        job = "Littlestone dimension, {}, {} x {}".format(name, *rows.shape)
        note = f"dimension {ours.result}"
        if name == "random":
            large = np.random.default_rng(1).integers(2, size=(1500, 64))
            timed = best_of(lambda large=large: Table(large).littlestone())
            note += f"; 1,500 x 64 takes us {timed.seconds:.2g} s"
        yield Row(job, "memoised recursion", theirs.seconds, ours.seconds, 50, note)
