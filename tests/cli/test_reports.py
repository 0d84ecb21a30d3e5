"""Every command with a result writes a report of it."""

from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("line", "page", "said"),
    [
        ("select counts.csv --candidate poisson(3) --no-plot", "plots/counts-selection", "poisson"),
        ("verify lemma-b.2 --seed 1", "plots/verify", "As documented: 1 of 1"),
        ("schedule --start 2025-03-01 --end 1d --every 6h", "checks", "4 stratified checks"),
    ],
)
def test_the_headline_gives_the_result(command, line, page, said):
    Path("counts.csv").write_text("n\n" + "2\n3\n4\n" * 9)
    assert command(f"{line} --report").code == 0
    assert said in Path(f"{page}.html").read_text("utf-8").partition("</h1>")[0]


def test_an_experiment_writes_its_figure_and_its_example(command):
    assert command("run fixed-times --replicates 2 --report --animate").code == 0
    written = {path.name.removeprefix("fixed-times") for path in Path("plots").iterdir()}
    assert written == {".png", "-timeline.png", ".gif", ".html"}
    assert 'id="player"' in Path("plots/fixed-times.html").read_text("utf-8")
