from itertools import count

import numpy as np
import pytest

from sim import InputError
from sim.concepts import Table, Thresholds, search
from sim.patterns import PatternClass, QueryTree, TimeLimitError


@pytest.fixture
def stepping_clock(monkeypatch):
    """Each reading of the clock takes one second, so a time limit counts steps."""
    monkeypatch.setattr(search, "monotonic", count().__next__)


@pytest.mark.usefixtures("stepping_clock")
@pytest.mark.parametrize(
    ("method", "q"), [("optimal_mistakes", 0), ("optimal_mistakes", 2), ("qld", 2)]
)
def test_bounds_at_the_limit_hold_and_tighten(method, q, capsys):
    exact = getattr(PatternClass.random(12, 20, seed=1), method)(q)
    patterns, widths = PatternClass.random(12, 20, seed=1), []
    for steps in (int(1.5**power) for power in count()):
        try:
            value = getattr(patterns, method)(q, time_limit=steps)
            break
        except TimeLimitError as stopped:
            bounds = stopped.lower, stopped.upper
        assert bounds[0] <= exact <= bounds[1]
        widths.append(bounds[1] - bounds[0])
    assert value == exact
    assert widths == sorted(widths, reverse=True)
    assert widths[-1] < widths[0]
    printed = capsys.readouterr()
    assert "between" in printed.err
    assert not printed.out


@pytest.mark.parametrize("method", ["optimal_strategy", "bp_soa_strategy", "query_tree"])
def test_every_search_takes_a_limit(method):
    with pytest.raises(TimeLimitError):
        getattr(PatternClass.random(16, 32, seed=0), method)(2, time_limit=0)


def test_the_forms_of_a_pattern_agree():
    pairs = [[(0, 0), (0, 1)], [(0, 1), (0, 1)]]
    for form in (["01", "11", "01"], [[0, 1], [True, 1.0]], np.array(pairs), iter(pairs)):
        assert PatternClass(form).patterns == tuple(map(tuple, pairs))
    assert PatternClass(["ab/01"]).patterns == ((("a", 0), ("b", 1)),)


@pytest.mark.parametrize(
    ("patterns", "message"),
    [
        ([], "empty"),
        ([[]], "Pattern 0 is empty"),
        ("0101", "list of patterns"),
        ([0, 1], "Pattern 0 is 0"),
        (["01", "011"], "Pattern 1 has 3 rounds"),
        (["012"], "'2' in round 2"),
        (["abc/01"], "3 instances and 2 labels"),
        ([[(0, 0.5)]], r"\(0, 0.5\) in round 0"),
        ([[(0, 1, 1)]], "in round 0"),
        ([[({}, 1)]], "hashable"),
        ([[(float("nan"), 1)]], "NaN"),
    ],
)
def test_bad_patterns(patterns, message):
    with pytest.raises(InputError, match=message):
        PatternClass(patterns)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: p.optimal_mistakes(-1), "got -1"),
        (lambda p: p.qld(1.5), "got 1.5"),
        (lambda p: p.blind_dimension(time_limit=-1), "time_limit"),
        (lambda p: p.tree_distance(QueryTree(3)), "from 0 to 2; got 3"),
        (lambda p: p.tree_distance(QueryTree(1, QueryTree(1))), "increase"),
        (lambda p: p.tree_distance(1), "QueryTree"),
        (lambda p: p.optimal_strategy(1).mistakes(((5, 0),) * 3), "round 0"),
        (lambda p: p.induced(Thresholds(2**80), 2), "at most 500,000"),
        (lambda p: p.induced(Thresholds(2), 10**9), "at most 500,000"),
        (lambda p: p.induced(Table([[0, 2]]), 2), "labels 0 and 1"),
        (lambda p: p.induced([[0, 1]], 2), "sim.concepts"),
        (lambda p: p.random(10**9, 10**9), "at most 500,000"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(InputError, match=message):
        call(PatternClass(["000", "111"]))
