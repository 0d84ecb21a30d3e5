import pytest

from sim.scripts import load_script


@pytest.mark.parametrize(
    ("name", "broken"),
    [
        ("uniform-sampler", []),
        ("fixed-times", []),
        ("infinite-dimension", []),
        ("blind-coins", []),
        ("self-revealing", []),
        ("poisson-sampling", []),
        ("deployment-delay", ["long delay, sampling pauses"]),
    ],
)
def test_only_the_documented_bound_breaks(name, broken):
    table = load_script(name)(replicates=20).table
    assert table["case"][table["bound"] != "holds"].tolist() == broken


def test_irrigation_matches_the_long_run_theory():
    table = load_script("irrigation")(gaps=(12.0,), processing=0, season=1e5, replicates=4).table
    assert table["days_wrong"][0] / 1e5 == pytest.approx(0.2838, abs=0.01)  # 1/4 + exp(-2)/4


def test_the_translator_pays_one_gap_for_each_term():
    table = load_script("translator")(gaps=(10.0,), round_trip=0, replicates=100).table
    assert table["seconds_wrong"][0] == pytest.approx(6 * 10, abs=10)


def test_the_example_of_fixed_times_shows_the_dodge():
    periodic, uniform = load_script("fixed-times")(replicates=2).run.values()
    assert set(periodic.queries["x"]) == {0}
    assert periodic.error > 5 > 1 > uniform.error


def test_the_example_of_the_qld_gap_is_the_pattern_that_beats_bp_soa():
    assert load_script("qld-gap")().run.table["error"].tolist() == [3, 1]
