"""Small cases whose answers were worked out in exact fractions."""

import json
from pathlib import Path

import numpy as np
import pytest

from sim.selection import lazy, prepare, select

CASES = json.loads((Path(__file__).parents[1] / "cases" / "selection.json").read_text())["cases"]
pytestmark = pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_semi_distances(case, dtype):
    rows, semi = np.array(case["hypotheses"], dtype), np.array(case["expected"]["semi"])
    oracle = prepare(rows).oracle(counts=case["counts"])
    for i in range(len(rows)):
        pairs = oracle.row(i)
        assert pairs.mine == pytest.approx(semi[i], abs=1e-12)
        assert pairs.theirs == pytest.approx(semi[:, i], abs=1e-12)
        assert pairs.apart == pytest.approx(np.abs(rows - rows[i]).sum(axis=1) / 2, abs=1e-12)
    assert oracle.floors == pytest.approx(case["expected"]["W"], abs=1e-12)


@pytest.mark.parametrize(
    ("method", "key"),
    [
        ("auto", "mde_index"),
        ("mde", "mde_index"),
        ("scheffe", "tournament_index"),
        ("min-loss-weight", "mlw_index"),
    ],
)
def test_choices_from_counts_and_from_values(case, method, key):
    values = np.repeat(np.arange(len(case["counts"])), case["counts"])
    chosen = select(case["hypotheses"], values, method)
    assert chosen.index == case["expected"][key]
    assert chosen == select(case["hypotheses"], counts=case["counts"], method=method)
    row = np.array(case["hypotheses"][chosen.index])
    assert chosen.distance == pytest.approx(
        np.abs(row - np.array(case["counts"]) / len(values)).sum() / 2, abs=1e-12
    )


def test_elimination_is_within_three_opt(case):
    chosen = select(case["hypotheses"], counts=case["counts"], method="elimination")
    assert chosen.index in case["expected"]["within_3opt"]


def test_a_certified_stop_is_in_the_certified_set(case, monkeypatch):
    monkeypatch.setattr(lazy, "EXACT_ROWS", 1)
    chosen = select(case["hypotheses"], counts=case["counts"], epsilon=2e-9)
    assert chosen.index in case["expected"]["certified"]
