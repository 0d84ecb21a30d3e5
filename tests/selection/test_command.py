"""``sim select``, its picture, and the selection scenarios."""

import json

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

from scenarios import selection_cost, selection_in_the_loop, selection_robustness
from sim import viz
from sim.cli import main
from sim.selection import select


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.csv").write_text(text)
        with pytest.raises(SystemExit) as stop:
            main(["select", *line.split(), "--json"])
        printed = capsys.readouterr()
        return printed.err if stop.value.code else json.loads(printed.out) | {"recipe": None}

    return run


def test_families_are_searched_and_drawn(command, tmp_path):
    waits = "\n".join(map(str, stats.gamma(2, scale=3).rvs(4000, random_state=0)))
    found = command("waits.csv --family norm --family gamma(loc=0)", waits=waits)
    assert found["family"] == "gamma"
    assert found["parameters"] == pytest.approx({"a": 2, "loc": 0, "scale": 3}, rel=0.1)
    assert found["sample_size"] == 2000
    assert (tmp_path / "plots" / "waits-selection.png").stat().st_size


@pytest.mark.parametrize(
    ("hypotheses", "samples", "name"),
    [
        ("0.5,0.25,0.25\n0.1,0.1,0.8", "2\n2\n0\n2", "hypothesis 1"),
        ("0.5,0.25,0.25,\n0.1,0.1,0.8,", "2\n2\n0\n2", "hypothesis 1"),
        ("0.5,0.25,0.25\n0.1,0.1,0.8", "2,\n2,\n0,\n2,", "hypothesis 1"),
        ("sep=,\n0.5,0.25,0.25\n0.1,0.1,0.8", "sep=,\nroll\n2\n2\n0\n2", "hypothesis 1"),
        ("0.5,0.25,0.25\n0.1,0.1,0.8", "sep=,\n2\n2\n0\n2", "hypothesis 1"),
        ("0.5,0.25,0.25\n0.1,0.1,0.8", "Rolls, day one\nroll\n2\n2\n0\n2", "hypothesis 1"),
        ("0,1,2\n0.5,0.25,0.25\n0.1,0.1,0.8", "2\n2\n0\n2", "hypothesis 1"),
        (",0,1,2\n7,0.5,0.25,0.25\n8,0.1,0.1,0.8", "2\n2\n0\n2", "8"),
        ("die,1,2,3\nfair,0.5,0.25,0.25\nbent,0.1,0.1,0.8", "roll\n3\n3\n1\n3", "bent"),
        ("sun,rain\n0.9,0.1\n0.2,0.8", "rain\nrain\nsun\nrain", "hypothesis 1"),
        ("True,False\n0.9,0.1\n0.2,0.8", "False\nFalse\nTrue\nFalse", "hypothesis 1"),
        ("sun;rain\n0,9;0,1\n0,2;0,8", "day\nrain\nrain\nsun\nrain", "hypothesis 1"),
    ],
)
def test_tables_of_hypotheses(command, hypotheses, samples, name):
    found = command("x.csv --hypotheses h.csv --no-plot", x=samples, h=hypotheses)
    assert (found["index"], found["name"], found["sample_size"]) == (1, name, 4)


def test_arrays_and_counts(command):
    np.save("h.npy", np.float32([[0.5, 0.5], [0.1, 0.9]]))
    np.save("x.npy", [1] * 9 + [0])
    counted = "x.csv --column side --counts times --hypotheses h.npy --no-plot"
    assert command(counted, x="side,times\n1,9\n0,1") == command(
        "x.npy --hypotheses h.npy --no-plot"
    )


@pytest.mark.parametrize(
    ("samples", "message", "remedy"),
    [
        ("NaN\n4.5\n6", "the first is sample 1", "--skip-missing"),
        ("NA\n4.5\n6", "the first is sample 1", "--skip-missing"),
        ("inf\n4.5\n6", "line 1", "--missing inf --skip-missing"),
        ("v\n4.5\nlost\n6", "(--missing).", "--missing lost --skip-missing"),
        ("v\n4,5\n6,0", "--decimal ,", "--decimal ,"),
        ("Waits\nv\n4.5\n6", "as --column", "--column v"),
    ],
)
def test_a_refusal_names_an_option_that_works(command, samples, message, remedy):
    line = "x.csv --candidate norm(4) --candidate norm(5) --no-plot"
    assert message in command(line, x=samples)
    assert command(f"{line} {remedy}") == command(line, x="4.5\n6")


def test_samples_that_are_words_are_sent_to_a_table_of_hypotheses(command):
    assert "need --hypotheses" in command("x.csv --column sky", x="sky\nrain\nsun")


def test_whole_parameters_stay_whole(command):
    line = "x.csv --candidate binom(1e10,0.4) --candidate binom(1e10,0.5) --no-plot"
    assert command(line, x="5000000000\n5000001000")["index"] == 1


def test_totals_and_notes_are_refused_by_line(command):
    line = "x.csv --column v --counts n --candidate poisson(2)"
    assert "line 5: this row holds the totals" in command(line, x="v,n\n1,5\n2,7\n4,1\n7,13")
    assert "line 2: 'new'" in command("x.csv --hypotheses h.csv", h="a,b,note\n.5,.5,new")


def test_gaps_are_refused_by_line(command):
    line = "x.csv --column v --counts n --candidate poisson(2) --skip-missing --no-plot"
    assert "line 3: a count is missing" in command(line, x="v,n\n1,5\n2,\n4,1")
    assert command(line, x="v,n\n1,5\nNA,NA\n4,1")["sample_size"] == 6
    gap = command("x.csv --column v --hypotheses h.csv", h="a,b\n.5,.5\n1,")
    assert "line 3: a probability is missing" in gap


def test_written_candidates_and_missing_samples(command):
    line = "x.csv --column v --candidate norm(-5) --candidate norm(5,scale=2) --no-plot"
    assert "the first is sample 2" in command(line, x="k,v\n1,4\n2,\n3,6")
    assert command(line + " --skip-missing")["name"] == "norm(5,scale=2)"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--candidate norm(x)", "with numbers"),
        ("--candidate gamma", "takes the parameters a, loc, scale"),
        ("--candidate norm", "use --family"),
        ("--candidate norm(1e999)", "with numbers"),
        pytest.param(f"--candidate norm({'9' * 400})", "with numbers", id="a long number"),
        pytest.param(f"--candidate norm({'-' * 5000}1)", "with numbers", id="deep nesting"),
        ("--candidate poisson(1e300)", "not a usable distribution"),
        ("--candidate poisson_binom(0.5)", "takes the parameters"),
        ("--family poisson_binom", "cannot search"),
        ("--family nchypergeom_fisher", "at most 3 free shapes"),
        ("--hypotheses twice.csv", "repeats a value"),
        ("--counts 0", "--column"),
        ("--family gama", "Did you mean 'gamma'"),
        ("--family norm --candidate norm", "only one of"),
        ("--hypotheses coins.csv", "--hypotheses-header"),
        ("--hypotheses coins.csv --hypotheses-header", "for the sample 2"),
        ("--hypotheses coins.csv --no-hypotheses-header", "outside the domain"),
    ],
)
def test_bad_input(command, options, message):
    assert message in command(
        f"x.csv {options}", x="0\n1\n2", coins="0,1\n0.5,0.5", twice="a,a\n1,0"
    )


def test_the_picture_shows_masses_and_says_what_it_leaves_out():
    samples = [1, 2, 2, 3, 2, 2, 1, 2, 3, 9000]
    ax = viz.selection(select([stats.poisson(2)], samples), samples, ax=Figure().add_subplot())
    assert ax.lines[0].get_ydata() == pytest.approx(stats.poisson(2).pmf([1, 2, 3]))
    assert ax.patches[0].get_data().values == pytest.approx([0.2, 0.5, 0.2])
    assert "10% lie beyond" in ax.patches[0].get_label()


def test_the_papers_constants_cost_more_than_all_pairs():
    found = selection_cost.experiment(("half-uniform-flat",), sizes=(16, 64), replicates=1)
    costs = found.table.set_index("method")["operations there"]
    assert costs["mde"] == 64 * 63 // 2 * 128
    assert costs[["auto", "abs3", "abs4"]].max() < costs["mde"]
    assert costs["mde"] < costs[list(selection_cost.PAPER)].min()
    found.draw(Figure())


def test_growth_on_planted_problems():
    found = selection_cost.experiment(("planted-3",), planted_sizes=(256, 512), most_queries=1e6)
    table = found.table.set_index("method")
    assert table.loc["auto", "under all pairs from"] == "256"
    assert table.loc["paper: Algorithms 1, 3", "under all pairs from"] == "not reached"
    assert table.loc["paper: Algorithms 1, 3", "power"] > 1.5
    found.draw(Figure())


def test_outliers_drag_maximum_likelihood_farthest():
    found = selection_robustness.experiment(outliers=(0.05,), library=100, replicates=3)
    assert found.table["max-likelihood"][0] > 2 * found.table["auto"][0]
    found.draw(Figure())


def test_slow_selection_and_a_wrong_window_cost_time():
    found = selection_in_the_loop.experiment(
        ("auto", "mde"),
        libraries=(64,),
        speeds=(1,),
        windows=(0.5, 3, 32),
        library=64,
        replicates=1,
    )
    table = found.table.set_index(["varied", "value"])
    assert table.loc[("speed", 1), "auto"] < table.loc[("speed", 1), "mde"]
    assert table.loc["window"]["auto"].idxmin() == 3
    found.draw(Figure())
