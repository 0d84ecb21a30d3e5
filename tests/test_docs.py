"""Every example in the manual runs, and its links lead somewhere."""

import doctest
import io
import re
import shlex
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pytest

import sim
from sim.cli import app, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def write_example_files():
    """The files that the pages name."""
    rng = np.random.default_rng(0)
    for name, lines in {
        "waits.csv": ["minutes", *rng.gamma(2, 3, 400)],
        "calls.csv": ["calls", *rng.poisson(4, 400)],
        "sizes.csv": ["size", *rng.normal(10, 2, 400)],
        "rolls.csv": ["face,times", "0,30", "1,10", "2,10"],
        "dice.csv": ["0.5,0.25,0.25", "0.25,0.25,0.5"],
    }.items():
        Path(name).write_text("\n".join(map(str, lines)))
    sim_command("sim example office")


def sim_command(line):
    """Return what the command prints."""
    with pytest.raises(SystemExit) as stopped, redirect_stdout(io.StringIO()) as printed:
        main(shlex.split(line, comments=True)[1:])
    assert stopped.value.code == 0, line
    return printed.getvalue()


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
                    sim_command(line)
        elif language == "console":
            line, _, shown = code.removeprefix("$ ").partition("\n")
            printed = sim_command(line)
            assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_lists_every_page():
    manual = PAGES[0].read_text("utf-8").partition("## Manual")[2]
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in manual] == []


def test_the_references_name_every_public_name_and_command():
    api, commands = (
        (ROOT / "docs" / f"{name}.md").read_text("utf-8") for name in ("api", "command")
    )
    rooms = sim, sim.concepts, sim.costs, sim.learners, sim.losses, sim.schedules, sim.streams
    assert [name for room in rooms for name in room.__all__ if f"`{name}" not in api] == []
    names = [command.name or command.callback.__name__ for command in app.registered_commands]
    assert [name for name in names if f"`sim {name}" not in commands] == []
