"""Theorem 1.3 says that M_Q = QLD. The brute force refutes it without the package's searches."""

from itertools import product
from math import inf

import numpy as np
import pytest

from sim.patterns import PatternClass
from tests.patterns import brute_force
from tests.patterns.examples import small_classes

STUBBORN = "00111 01000 01010 10100 11011"


@pytest.mark.parametrize(
    ("text", "q", "optimum", "qld"),
    [
        ("a/0 b/1", 1, 1, 0),
        ("00000 01011 10101", 1, 2, 1),
        ("aaaa/0000 abaa/0010 baba/0100 baaa/0101", 2, 0, 1),
        (STUBBORN, 1, 3, 2),
    ],
)
def test_the_equality_fails_in_both_directions(text, q, optimum, qld):
    patterns = PatternClass(text.split())
    assert brute_force.optimum(patterns.patterns, q) == optimum == patterns.optimal_mistakes(q)
    assert brute_force.qld(patterns.patterns, q) == qld == patterns.qld(q)


@pytest.mark.parametrize(
    ("reading", "empty", "guess_first"),
    list(product([brute_force.qld, brute_force.qld_choosing_anew], [-inf, 0], [False, True])),
)
def test_no_reading_of_the_definition_saves_it(reading, empty, guess_first):
    patterns = PatternClass(STUBBORN.split()).patterns
    assert reading(patterns, 1, empty=empty, guess_first=guess_first) == 2


def test_what_survives_of_the_lower_bound():
    for patterns, q in small_classes(150, seed=4):
        assert brute_force.qld_choosing_anew(patterns.patterns, q) <= patterns.optimal_mistakes(q)
        assert brute_force.blind(patterns.patterns, 0) == patterns.qld(0)
        assert patterns.qld(1) <= patterns.optimal_mistakes(1)
        one_instance = PatternClass(map(brute_force.labels, patterns.patterns))
        assert one_instance.qld(2) <= one_instance.optimal_mistakes(2)


def test_how_often_the_quantities_differ_on_random_classes():
    rows = []
    for patterns, q in small_classes(400, seed=8, most_patterns=8, most_rounds=6):
        optimum, qld = patterns.optimal_mistakes(q), patterns.qld(q)
        bp_soa = max(map(patterns.bp_soa_strategy(q).mistakes, patterns.patterns))
        rows.append([qld < optimum, qld > optimum, bp_soa > qld, bp_soa > optimum])
    expected = np.array([253, 1, 321, 124]) / 1600  # a separate implementation's counts, 0 as 1
    standard_error = np.sqrt(expected * (1 - expected) * (1 / 400 + 1 / 1600))
    assert (np.abs(np.mean(rows, axis=0) - expected) < 4 * standard_error).all()
