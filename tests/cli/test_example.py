import shlex
from pathlib import Path

import pytest

from sim.cli.example import EXAMPLES, office


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_works_with_the_command_that_it_suggests(command, name):
    written = command("example", name, "--out", Path("my logs"), "--json").json
    assert Path(written["path"]).stat().st_size < 300_000
    assert 0 < command(*map(Path, shlex.split(written["try"])[1:]), "--json").json["error_rate"] < 1


def test_the_audit_of_the_checks_covers_the_models_error_on_the_whole_log(command):
    log = office()[:-1]
    command("example checks")
    low, high = command("audit checks.csv --json").json["interval"]
    assert low < ((log.CO2 >= 700) != log.Occupancy).mean() < high


def test_an_example_never_replaces_other_data(command):
    assert command("example office").code == command("example office").code == 0
    Path("office.csv").write_text("mine")
    assert "holds other data" in command("example office").err
    assert Path("office.csv").read_text() == "mine"
    assert "rooms" in command("example room").err
