import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

import sim
from sim.cli import app
from sim.experiments.paper.verification.claim import TAIL, Claim, judge
from sim.experiments.paper.verification.loop import excesses_and_bounds
from sim.experiments.paper.verification.problems import decoys
from tests.verify.sabotage import FAULTS


def command(*words, **options):
    return CliRunner().invoke(app, ["verify", "--seed", "1", *map(str, words)], **options)


def judged(values, relation, predicted, summary="mean"):
    return judge("", Claim("", "", relation, predicted, lambda *_: values, 1, summary), seed=0)


def test_a_row_depends_on_the_seed_alone():
    result = sim.verify(seed=2, workers=2, claims=["patterns", "fact", "cor-4.2"])
    assert (result.surprises, len(result.table)) == ([], 12)
    assert sim.verify(seed=2, claims="cor-4.2")["cor-4.2"] == result["cor-4.2"]
    assert sim.verify(seed=3, claims="cor-4.2")["cor-4.2"] != result["cor-4.2"]


@pytest.mark.parametrize(
    ("claims", "names"),
    [
        ("thm-4.1", ["thm-4.1", "thm-4.1-sighted"]),
        (["Lemma-B.4-BP", "thm-1.3", "thm-1.3"], ["thm-1.3", "lemma-b.4-bp-soa"]),
    ],
)
def test_picking_claims(claims, names):
    assert [row.name for row in sim.verify(1, claims=claims)] == names


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"claims": "thm-3.9"}, "no claim 'thm-3.9'. Did you mean"),
        ({"claims": [""]}, "no claim ''"),
        ({"claims": []}, "empty"),
        ({"workers": 0}, "workers"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(sim.InputError, match=message):
        sim.verify(**arguments)


def test_json_and_csv(tmp_path):
    outcome = command("delay-pause", "delay-long", "--json", "--out", tmp_path)
    data, table = json.loads(outcome.stdout), pd.read_csv(tmp_path / "verify.csv")
    assert (outcome.exit_code, data["ok"], data["seed"]) == (0, True, 1)
    assert [row["verdict"] for row in data["claims"]] == ["holds", "fails"]
    assert table["measured"].tolist() == pytest.approx([9, 45])


@pytest.mark.parametrize(
    ("fault", "name", "word"),
    [
        ("never_learns", "delay-long", "FAILS"),
        ("selectors_take_the_first", "mde", "FAILS"),
        ("qld_is_the_optimum", "thm-1.3", "NOT REFUTED"),
    ],
)
def test_sabotage_turns_its_row_red_and_fails_the_command(fault, name, word, monkeypatch):
    FAULTS[fault][0](monkeypatch)
    outcome = command(name, "fact-c.2", color=True)
    row, summary = (line for line in outcome.stdout.splitlines() if line.startswith("\x1b[31m"))
    assert (outcome.exit_code, name in row, word in row) == (1, True, True)
    assert f"1 of 2, with seed 1. Not as documented: {name}." in summary


def test_a_crash_refutes_nothing_and_spoils_only_its_own_row(monkeypatch):
    monkeypatch.setattr(sim.learners.SOA, "update", lambda *_: 1 / 0)
    result = sim.verify(1, claims=["delay-pause", "fact-c.2"])
    assert (bool(result), result.surprises) == (False, ["delay-pause"])
    assert "ZeroDivisionError" in str(result)


@pytest.mark.parametrize("values", [[], [0, math.nan], [0, math.inf]])
def test_missing_values_prove_nothing(values):
    assert judged(values, "at most", 1).verdict == "error"


@pytest.mark.parametrize(
    ("relation", "predicted", "measured", "verdict"),
    [
        ("at most", 3, 3, "holds"),
        ("at most", 2.9, 3, "fails"),
        ("at least", 1, 1, "holds"),
        ("at least", 1.1, 1, "fails"),
        ("equals", 3, 1, "fails"),
        ("equals", 1, 3, "fails"),
    ],
)
def test_the_worst_trial_decides(relation, predicted, measured, verdict):
    row = judged([2, 1, 3, 2], relation, predicted, "worst")
    assert (row.measured, row.verdict) == (measured, verdict)


@pytest.mark.parametrize("value", [1, 2])
def test_a_claim_out_of_reach_never_holds(value):
    row = judge("", Claim("", "", "at most", 1.5, lambda *_: [value], 1, "worst", "not tested"), 0)
    assert (row.ok, row.verdict, row.measured) == (True, "not tested", value)
    assert str(row).endswith("not tested")


@pytest.mark.parametrize("factor", [3, 4])
def test_decoys_are_just_past_the_limit(factor):
    for seed in range(20):
        rows, truth = decoys(factor, 0.02, np.random.default_rng(seed))
        distances = np.abs(rows - truth).sum(axis=1) / 2
        beyond = distances - (factor * distances.min() + 0.02)
        assert beyond[beyond > 0] == pytest.approx([0.002] * 8)


def test_intervals():
    values = np.arange(200) < 30
    share, mean = judged(values, "at most", 0.05, "share"), judged(values, "at most", 0.05)
    exact = stats.binomtest(30, 200).proportion_ci(1 - 2 * TAIL)
    assert (share.low, share.high) == pytest.approx(tuple(exact))
    assert (mean.low, mean.high) == pytest.approx(0.15 + stats.sem(values) * np.array([-5, 5]))


def test_the_bound_on_selecting_is_far_from_empty():
    excess, bound = np.transpose(list(excesses_and_bounds(seed=1, windows=10)))
    assert bound == pytest.approx(0.331, abs=0.02)
    assert excess == pytest.approx(0.98 / 16, abs=0.015)  # one instance in 16 has changed
