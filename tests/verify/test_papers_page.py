"""docs/papers.md names only what exists, and every claim with its verdict."""

import pkgutil
import re
from pathlib import Path

from sim.experiments.paper.verification.running import catalogue
from sim.scripts import load_script

PAGE = (Path(__file__).parents[2] / "docs" / "papers.md").read_text("utf-8")
ROWS = [
    cells
    for line in PAGE.splitlines()
    if len(cells := re.split(r"(?<!\\)\|", line)[1:-1]) == 4  # result, code, scenario, rows
]


def names(column, pattern="`(.+?)`"):
    found = {name for row in ROWS for name in re.findall(pattern, row[column])}
    assert found
    return found


def test_the_code_exists():
    for name in names(1):
        assert pkgutil.resolve_name(f"sim.{name}") is not None


def test_the_scenarios_exist():
    for name in names(2):
        assert callable(load_script(name))


def test_the_rows_are_those_of_the_command():
    claims = [claim for group in catalogue().values() for claim in group]
    assert names(3) == {claim.name for claim in claims}
    assert names(3, "`([^`]+)` ✗") == {claim.name for claim in claims if claim.expected == "fails"}
    untested = {claim.name for claim in claims if claim.expected == "not tested"}
    assert names(3, r"`([^`]+)` \(not tested\)") == untested
