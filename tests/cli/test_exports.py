"""Small made-up files in the shapes that real tools export, with results worked out apart."""

import json
import re
from pathlib import Path

import pytest

EXPORTS = Path(__file__).parents[1] / "logs" / "exports"
CASES = json.loads((EXPORTS / "cases.json").read_text())


class Whole(str):
    """An argument that may hold spaces."""


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_export(command, case):
    expected = dict(case["expect"])
    words = case["command"], EXPORTS / case["file"], *map(Whole, case["args"])
    outcome = command(*words, "--json" * ("error" in expected))
    refusal = expected.pop("or_refusal_names", None)
    if "refusal_names" in expected or (refusal and outcome.code):
        assert outcome.code == 1
        assert expected.get("refusal_names", refusal) in outcome.err
    elif "output_names" in expected:
        assert outcome.code == 0, outcome.err
        assert re.search(expected["output_names"], outcome.out + outcome.err)
    else:
        assert {name: outcome.json[name] for name in expected} == pytest.approx(expected)


def test_select_does_not_draw_over_an_input(command):
    Path("waits.csv").write_text("0\n1\n1\n0\n1\n")
    Path("waits-selection.png").write_text(table := "0.5,0.5\n0.9,0.1\n")
    outcome = command("select waits.csv --hypotheses waits-selection.png --out .")
    assert (outcome.code, Path("waits-selection.png").read_text()) == (1, table)
    assert "is an input" in outcome.err
