import dataclasses

import numpy as np
import pytest
from matplotlib.transforms import Bbox

import sim
from sim import viz
from sim.viz import style
from sim.viz.studies import main_charts


@pytest.fixture
def ax():
    """Axes whose figure must still render, hostile names and all, when the test is over."""
    figure = style.new_figure(shown=False)
    yield figure.add_subplot()
    figure.canvas.draw()


def test_the_curve_ends_at_the_mean_inside_its_interval(paired, ax):
    study = paired["$x_$"]
    assert viz.error_curve(study, ax) is ax
    curve, bound = ax.lines
    assert curve.get_ydata()[-1] == pytest.approx(study.errors.mean())
    band = ax.collections[0].get_paths()[0].vertices
    assert np.unique(band[band[:, 0] == 100, 1]) == pytest.approx(study.interval)
    assert bound.get_ydata()[0] == 20 < ax.get_ylim()[1]


def test_differences_are_paired(paired, ax):
    first, second = paired.values()
    viz.differences(paired, ax, reference="</script><b>")
    assert ax.lines[0].get_xdata() == pytest.approx([(first.errors - second.errors).mean()])
    assert [text.get_text() for text in ax.get_yticklabels()] == [r"\$x_\$"]


def test_the_spread_steps_at_each_run(paired, ax):
    study = paired["$x_$"]
    x, y = viz.error_spread(study, ax).lines[0].get_data()
    assert x[::2] == pytest.approx(100 * np.sort(study.error_rates))
    assert y[1::2] == pytest.approx(100 * np.arange(1, 13) / 12)


def test_the_heat_map_sorts_its_parameters(grid, ax):
    expected = grid.table.pivot(index="latency", columns="every", values="error_rate")
    np.testing.assert_allclose(viz.heat_map(grid, ax).images[0].get_array(), 100 * expected)
    assert [text.get_text() for text in ax.get_xticklabels()] == ["1", "2", "4"]


def test_a_sweep_against_its_bounds(grid, ax):
    points = viz.against_bound(grid, ax).lines[0].get_xydata()
    assert points == pytest.approx(np.column_stack((20 * grid.table.every, grid.table.error)))


def test_a_broken_bound_is_called_out(paired, ax):
    broken = dataclasses.replace(paired["$x_$"], bound=0.01)
    assert viz.against_bound(broken, ax).get_title("left").startswith("1 of 1 means")


def test_an_arm_without_labels_is_a_baseline(room, ax):
    def arms(every):
        never = dataclasses.replace(room(), schedule=sim.schedules.At([]))
        return {"looking": room(every), "never": never}

    sweep = sim.sweep(arms, {"every": [1, 4]}, 4, seed=1)
    looking, never = viz.against_rate(sweep, ax).lines
    rows = sweep.table.set_index("arm")
    assert looking.get_xdata() == pytest.approx(sorted(rows.loc["looking"].query_count / 100))
    assert never.get_ydata()[0] == pytest.approx(100 * rows.loc["never"].error_rate.iloc[0])


@pytest.mark.parametrize(
    ("values", "places", "label"),
    [(["3h", "30min"], [0.5, 3], "late (hours)"), (["no", "$yes_$"], [0, 1], "late")],
)
def test_parameters_may_be_durations_or_names(room, ax, values, places, label):
    viz.plot(sim.sweep(lambda late: room(), {"late": values}, 3, seed=1), ax=ax)
    side = int(label == "late")
    assert ax.lines[0].get_data()[side].tolist() == places
    assert (ax.get_xlabel(), ax.get_ylabel())[side] == label


def test_the_cost_curve_adds_the_two_prices(plan, ax):
    curve, labels, choice, *_ = viz.cost_curve(plan, ax).lines
    table = plan.table[plan.table.labels_per_day.isin(curve.get_xdata())]
    expected = 0.2 * table.labels_per_day + table.error_rate
    assert sorted(curve.get_ydata()) == pytest.approx(sorted(expected))
    assert labels.get_ydata() == pytest.approx(0.2 * labels.get_xdata())
    assert choice.get_xydata().tolist() == [[plan.labels_per_day, plan.cost_per_day]]


def test_a_plan_shows_the_rates_near_its_choice_with_ticks_that_do_not_touch(plan):
    rates = plan.labels_per_day * 2.0 ** np.arange(-12, 13)
    curve = {name: values[:1].repeat(len(rates)) for name, values in plan.curve.items()}
    figure = style.new_figure(shown=False)
    axes = dataclasses.replace(plan, curve=curve | {"labels_per_day": rates}).plot(ax=figure)
    figure.canvas.draw()
    for ax in axes:
        assert ax.lines[0].get_xdata().tolist() == rates[10:15].tolist()
        boxes = [tick.get_window_extent() for tick in ax.get_xticklabels()]
        assert not any(map(Bbox.overlaps, boxes, boxes[1:]))


def test_plot_picks_the_figures(paired, plan, tmp_path):
    assert [len(result.plot(tmp_path / "a.png", dpi=30)) for result in (paired, plan)] == [2, 2]
    assert plan.study.plot(tmp_path / "a.png", dpi=30).get_title("left") == "How single runs vary"


def test_the_wrong_result_is_named(paired, grid, ax):
    with pytest.raises(sim.InputError, match="shows a Sweep, not a PairedStudy"):
        viz.heat_map(paired, ax)
    with pytest.raises(sim.InputError, match="Did you mean 'latency'"):
        viz.against_parameter(grid, ax, x="latnecy")


def test_long_names_keep_their_entries_and_leave_titles_whole(room):
    arms = {f"{'a wordy name ' * 4}{n}{' and more' * 6}": room(n) for n in (1, 2, 3)}
    figure = style.new_figure(shown=False)
    curves, gaps = sim.compare(arms, 3, seed=1).plot(ax=figure)
    figure.canvas.draw()
    assert len(curves.artists[0].get_texts()) == 6  # a curve and a bound for each
    assert len({text.get_text() for text in gaps.get_yticklabels()}) == 2
    assert all(ax._left_title.get_window_extent().x1 < figure.bbox.x1 for ax in (curves, gaps))


def test_failed_cells_are_counted_and_leave_the_settings_in_the_report(room, ax, tmp_path):
    sweep = sim.sweep(room, {"every": [-1, 1, 2]}, 3, seed=1)
    assert "(1 of 3 cells failed)" in " ".join(sweep.plot(ax=ax).get_title("left").split())
    assert ">learner</th>" in sweep.report(tmp_path / "a.html").read_text()


def test_a_chosen_baseline_is_drawn_where_the_title_says(room, ax):
    plan = sim.plan(room(), target=0.9, schedule="periodic", seed=3)
    assert plan.verdict == "no labels"
    levels = [line.get_ydata()[0] for line in viz.against_rate(plan, ax).lines]
    assert pytest.approx(100 * plan.error_rate) in levels


def test_a_study_with_nothing_scored_says_so(room, ax):
    unlabelled = dataclasses.replace(room(), stream=sim.Stream([0], None, [None], 100))
    assert (
        unlabelled.replicate(2, seed=1).plot(ax=ax).get_title("left")
        == "HoldLast: no time was scored."
    )


def test_no_band_passes_all_of_the_time(plan, ax):
    wide = dataclasses.replace(plan, curve=plan.curve | {"high": plan.curve["high"] + 1})
    assert viz.against_rate(wide, ax).dataLim.y1 == 100


def test_a_study_with_no_interval_draws_none_and_says_why(tmp_path):
    def scenario(chance):
        parts = sim.Stream([0], None, [1], 10), sim.learners.HoldLast(), sim.schedules.At([0])
        return sim.Scenario(*parts, latency=lambda rng: 1 + (rng.random() < chance))

    paired = sim.compare({"often": scenario(0.5), "seldom": scenario(1e-9)}, 20, seed=1)
    swept = sim.sweep(scenario, {"chance": [0.5, 1e-9, 0.3]}, 20, seed=1)
    for result in paired, swept:
        chart = main_charts(result)[0]
        assert "none is drawn" in chart.caption
        result.report(tmp_path / "report.html")
    [bars] = chart.series
    assert (bars.kind, np.isnan(bars.interval[0]).tolist()) == ("points", [True, False, False])
