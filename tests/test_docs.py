"""Every example in the manual runs, and its links lead somewhere."""

import doctest
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import sim
from sim.cli import app, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def write_example_files():
    """The files that the pages name. The office is in use on weekdays from nine to five."""
    rng = np.random.default_rng(0)
    for name, lines in {
        "waits.csv": ["minutes", *rng.gamma(2, 3, 400)],
        "calls.csv": ["calls", *rng.poisson(4, 400)],
        "sizes.csv": ["size", *rng.normal(10, 2, 400)],
        "rolls.csv": ["face,times", "0,30", "1,10", "2,10"],
        "dice.csv": ["0.5,0.25,0.25", "0.25,0.25,0.5"],
    }.items():
        Path(name).write_text("\n".join(map(str, lines)))
    rows = ["date,Light,CO2,Occupancy"]
    for step in range(7 * 144):
        day, hour, minute = 13 + step // 144, step // 6 % 24, step % 6 * 10
        used = int(9 <= hour < 17 and day < 18)
        light, co2 = 400 * used + step % 7, 450 + 300 * used + step % 11
        rows.append(f"2025-01-{day} {hour:02}:{minute:02}:00,{light},{co2},{used}")
    Path("office.csv").write_text("\n".join(rows))


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_example_files()
    names = {"__name__": "example"}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            assert not doctest.DocTestRunner().run(test, clear_globs=False).failed
            names = test.globs
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                if line.startswith("sim "):
                    with pytest.raises(SystemExit) as stopped:
                        main(shlex.split(line, comments=True)[1:])
                    assert stopped.value.code == 0, line


@each_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_references_name_every_public_name_and_command():
    api, commands = (
        (ROOT / "docs" / f"{name}.md").read_text("utf-8") for name in ("api", "command")
    )
    rooms = sim, sim.concepts, sim.costs, sim.learners, sim.losses, sim.schedules, sim.streams
    assert [name for room in rooms for name in room.__all__ if f"`{name}" not in api] == []
    names = [command.name or command.callback.__name__ for command in app.registered_commands]
    assert [name for name in names if f"`sim {name}" not in commands] == []
