import functools
import itertools
import json
import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim.concepts import (
    Intervals,
    Singletons,
    SparseSets,
    Table,
    Thresholds,
    TimeLimitError,
    bitsets,
    search,
)
from sim.errors import InputError

CASES = json.loads((Path(__file__).parents[1] / "cases" / "dimensions.json").read_text())


def splits(rows):
    for x in range(len(next(iter(rows)))):
        labels = {row[x] for row in rows}
        parts = [frozenset(row for row in rows if row[x] == y) for y in labels]
        yield from itertools.combinations(parts, 2)


@functools.cache
def plain_dimension(rows):
    return max((1 + min(map(plain_dimension, pair)) for pair in splits(rows)), default=0)


@functools.cache
def plain_randomized(rows):
    values = (Fraction(1 + sum(map(plain_randomized, pair)), 2) for pair in splits(rows))
    return max(values, default=0)


def row_set(concepts):
    return frozenset(map(tuple, concepts.rows.tolist()))


def tables(labels):
    def rows(width):
        row = st.tuples(*[st.sampled_from(labels)] * width)
        return st.lists(row, min_size=1, max_size=24)

    return st.integers(1, 6).flatmap(rows)


def paths(tree):
    if not tree.depth:
        yield ()
    for x, y, below in tree.branches():
        yield from (((x, y), *rest) for rest in paths(below))


def assert_witness(concepts, rows):
    found = set(paths(concepts.mistake_tree()))
    assert len(found) == 2 ** plain_dimension(rows)
    for path in found:
        assert any(all(row[x] == y for x, y in path) for row in rows)


@pytest.mark.parametrize("case", CASES["littlestone"], ids=lambda case: case["name"])
def test_known_cases(case):
    table = Table(case["concepts"])
    assert table.littlestone() == case["ld"]
    if "rl" in case:
        assert table.randomized_littlestone() == case["rl"]


@given(tables([0, 1]) | tables([2, 5, 7]) | tables(["a", "b", 3, 4]))
def test_dimension_and_witness_match_the_definition(rows):
    table = Table(rows)
    assert row_set(table) == set(rows)
    assert table.littlestone() == plain_dimension(frozenset(rows))
    assert_witness(table, frozenset(rows))


@pytest.mark.parametrize("seed", range(30))
def test_randomized_dimension_matches_the_definition_as_memos_fill(seed):
    rng = np.random.default_rng(seed)
    table = Table(rng.random((rng.integers(4, 50), 7)) < rng.uniform(0.1, 0.5))
    parts = [part for x in range(7) for part in table.split(x).values()]
    for concepts in [table, *parts, *(deeper for p in parts for deeper in p.split(3).values())]:
        assert concepts.randomized_littlestone() == plain_randomized(row_set(concepts))


def test_answers_survive_full_memos(monkeypatch):
    monkeypatch.setattr(bitsets, "MEMO_ENTRIES", 3)
    assert (Intervals(6).littlestone(), Intervals(6).randomized_littlestone()) == (4, 2.171875)


def structured(n):
    every = list(itertools.product((0, 1), repeat=n))
    yield Thresholds(n), [row for row in every if list(row) == sorted(row)]
    yield Singletons(n), [row for row in every if sum(row) == 1]
    yield Singletons(n, with_empty=True), [row for row in every if sum(row) <= 1]
    yield Intervals(n), [row for row in every if "0" not in "".join(map(str, row)).strip("0")]
    for k in range(n + 1):
        yield SparseSets(n, k), [row for row in every if sum(row) <= k]
        yield SparseSets(n, k, exactly=True), [row for row in every if sum(row) == k]


@pytest.mark.parametrize("n", range(1, 7))
def test_structured_classes_behave_as_their_tables(n):
    rng, every = np.random.default_rng(n), np.arange(n)
    for concepts, listed in structured(n):
        rows = frozenset(listed)
        target = listed[rng.integers(len(listed))]
        for x in rng.integers(n, size=2 * n).tolist():
            table = Table(sorted(rows))
            assert (row_set(concepts), concepts.size) == (rows, len(rows))
            assert concepts.littlestone() == plain_dimension(rows)
            assert concepts.randomized_littlestone() == plain_randomized(rows)
            assert_witness(concepts, rows)
            assert (concepts.majority_rule()(every) == table.majority_rule()(every)).all()
            assert (concepts.optimal_rule()(every) == table.optimal_rule()(every)).all()
            draw = rng.random()
            drawn = [table.labels[-1 if table.chance(at) > draw else 0] for at in range(n)]
            assert concepts.randomized_rule(draw)(every).tolist() == drawn
            for y in (0, 1, 2):
                agreed = [all(row[at] == y for row in rows) for at in range(n)]
                assert concepts.agree(every, np.full(n, y)).tolist() == agreed
                assert (concepts.restrict(x, y) is concepts) == agreed[x]
                assert (concepts.restrict(x, y) is None) == all(row[x] != y for row in rows)
            concepts = concepts.restrict(x, target[x])
            rows = frozenset(row for row in rows if row[x] == target[x])


def test_intervals_first_reach_each_dimension():
    dimensions = [Intervals(n).littlestone() for n in range(1, 49)]
    firsts = [dimensions.index(depth) + 1 for depth in range(1, 10)]
    assert (firsts, dimensions[-1]) == ([1, 2, 4, 6, 9, 13, 19, 27, 39], 9)


def test_parities_conjunctions_and_products():
    parities = [lambda x, a=a: (a & x).bit_count() % 2 for a in range(32)]
    conjunctions = [lambda x, a=a: a & x == a for a in range(32)]
    assert Table.from_functions(parities, range(32)).littlestone() == 5
    assert Table.from_functions(conjunctions, range(32)).littlestone() == 5
    product = itertools.product(Intervals(5).rows.tolist(), Thresholds(6).rows.tolist())
    assert Table([left + right for left, right in product]).littlestone() == 3 + 2


def test_huge_classes_need_no_table():
    huge = Thresholds(2**20000 - 1)
    assert (huge.littlestone(), huge.randomized_littlestone()) == (20000, 10000)
    assert "2**19999" in repr(huge)
    assert "20000 levels" in str(huge.mistake_tree())
    sparse = SparseSets(10**30, 4)
    assert (sparse.littlestone(), sparse.randomized_littlestone()) == (4, 4)
    x = np.array([10**29, 10**29 + 1], object)
    assert sparse.restrict(10**29, 1).optimal_rule()(x).tolist() == [True, False]
    with pytest.raises(InputError, match="too large to list"):
        _ = huge.rows


def stop_after(monkeypatch, steps):
    """Make each look at the clock take a second, and return the limit that allows these."""
    monkeypatch.setattr(search, "monotonic", itertools.count().__next__)
    return steps


@pytest.mark.parametrize("steps", [0, 3, 30, 60])
@pytest.mark.parametrize("method", ["littlestone", "randomized_littlestone"])
def test_a_time_limit_gives_true_bounds_and_spoils_nothing(monkeypatch, method, steps):
    exact, table = getattr(Intervals(13), method)(), Intervals(13)
    with pytest.raises(TimeLimitError, match="between") as stopped:
        getattr(table, method)(time_limit=stop_after(monkeypatch, steps))
    bounds = pickle.loads(pickle.dumps(stopped.value))
    assert bounds.lower <= exact <= bounds.upper < 7
    assert steps < 30 or bounds.lower > 1 or method == "randomized_littlestone"
    assert getattr(table, method)() == exact


def test_only_slow_searches_show_progress(monkeypatch, capsys):
    Intervals(4).littlestone()
    assert capsys.readouterr() == ("", "")
    stop_after(monkeypatch, None)
    Intervals(9).littlestone()
    printed = capsys.readouterr()
    assert not printed.out
    assert "Littlestone dimension: between" in printed.err


def test_a_search_may_go_deeper_than_the_stack(monkeypatch):
    with pytest.raises(TimeLimitError) as stopped:
        Table(np.eye(1100, dtype=int)).randomized_littlestone(stop_after(monkeypatch, 2200))
    assert stopped.value.lower == pytest.approx(1)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Table([]), "one row of labels"),
        (lambda: Table([[]]), "one row of labels"),
        (lambda: Table([0, 1]), "one row of labels"),
        (lambda: Table([[0, 1], [0]]), "one length"),
        (lambda: Table([[0, None]]), "Row 0 .* column 1"),
        (lambda: Table([[0, 1]], instances=["a"]), "2 columns but 1 instances"),
        (lambda: Table([[0, 1]], instances=["a", "a"]), "'a' is listed twice"),
        (lambda: Table([[0], [1], [2]]).randomized_littlestone(), "two labels"),
        (lambda: Thresholds(0), "1 or more; got 0"),
        (lambda: Thresholds(2.5), "whole number"),
        (lambda: SparseSets(3, 4), "at most n"),
        (lambda: Intervals(10**6), "at most 256"),
        (lambda: Intervals(9).littlestone(time_limit=-1), "time_limit"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(InputError, match=message):
        make()
