"""Experiments show a run of their own."""

import pytest

import sim
from sim.scripts import bundled, load_script
from sim.viz.timeline import Timeline

QUICK = {
    "query-game": {"queries": 1, "size": 4},
    "selection-in-the-loop": {
        "libraries": (4,),
        "speeds": (),
        "windows": (4.0,),
        "library": 8,
        "hours": 6,
    },
    "spot-audit": {"audits": 1, "span": "9d"},
    "worst-stream": {"horizon": 2.0},
}
WITHOUT_A_STREAM = {"selection-cost", "selection-robustness"}
EXPERIMENTS = {name for name, path in bundled().items() if "def experiment" in path.read_text()}


@pytest.mark.parametrize("name", sorted(EXPERIMENTS - WITHOUT_A_STREAM))
def test_every_experiment_on_a_stream_has_a_run_to_show(name):
    function = load_script(name)
    few = {"replicates": 2} if "replicates" in function.__code__.co_varnames else {}
    findings = function(**few | QUICK.get(name, {}))
    arms = Timeline(getattr(findings, "run", findings)).arms
    assert any(arm.run.query_count and arm.run.error for arm in arms)


def test_findings_without_an_example_say_so(simple, tmp_path):
    with pytest.raises(sim.InputError, match="no single run"):
        sim.Findings("So.", simple.table).animate(tmp_path / "a.gif")
