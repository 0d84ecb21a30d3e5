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
    if case["kind"] == "select-wrong-position":
        pytest.xfail("sim select does not yet tell the reader of samples which families it has")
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
