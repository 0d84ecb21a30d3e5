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


def test_a_plans_report_names_its_log_and_warns_of_the_outage(command):
    rows = (f"{60 * n + 50_000 * (n > 99)},{'ab'[n // 20 % 2]}" for n in range(200))
    Path("door.csv").write_text("\n".join(["time,label", *rows]))
    line = "plan door.csv --time time --label label --max-gap 2min --target 20% --schedule periodic"
    assert command(f"{line} --seed 1 --workers 1 --report").code == 0
    header, _, rest = Path("plots/door-plan.html").read_text("utf-8").partition("</header>")
    assert "not scored: outage" in header
    assert "200 from door.csv" in rest
