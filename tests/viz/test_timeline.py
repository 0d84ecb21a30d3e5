import itertools
from datetime import datetime
from zoneinfo import ZoneInfo

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text

import sim
from sim import viz
from sim.viz import style
from sim.viz.lanes import QUEUE


def drawn(result, **options):
    figure = style.new_figure(shown=False)
    axes = viz.plot(result, ax=figure, **options)
    figure.canvas.draw()
    return axes


def colours(ax, lane, times, *, number=0, below=0.0):
    """Read the picture at these times in the middle of a lane."""
    y = [t.get_position()[1] for t in ax.get_yticklabels() if t.get_text() == lane][number]
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1]
    places = ax.transData.transform([(time, y + below) for time in times]).astype(int)
    return [to_hex(pixels[row, column] / 255).upper() for column, row in places]


def entries(ax):
    return [text.get_text() for legend in ax.findobj(Legend) for text in legend.get_texts()]


def test_the_lanes_show_the_run(simple):
    lanes, curve = drawn(simple)
    dry, wet = style.LABELS[:2]
    assert colours(lanes, "truth", [3, 27, 57], below=0.5) == [dry, wet, dry]
    assert colours(lanes, "prediction", [27, 34, 57, 64], below=0.5) == [dry, wet, wet, dry]
    times = [t for t in np.arange(0.5, 100) if not 80 < t < 90]
    shaded = [
        t for t, c in zip(times, colours(lanes, "wrong", times), strict=True) if c == style.WRONG
    ]
    assert shaded == [t + 0.5 for t in (0, 1, *range(25, 32), *range(55, 62))]
    assert colours(lanes, "learner", [10.7, 13], below=0.3) == ["#3D4654", style.TRACK]
    marks = {line.get_marker(): line.get_xdata().tolist() for line in lanes.lines}
    assert marks["x"] == [0, 30, 60]
    assert marks["o"] == [80]
    assert marks["v"] == [t + 2 for t in range(0, 100, 10) if t != 80]
    assert np.interp([2, 28, 100], *curve.lines[0].get_data()).tolist() == [2, 5, 16]
    assert curve.lines[1].get_ydata()[0] == 30 < curve.get_ylim()[1]
    assert {"not scored", "no predictor yet", "on its way", "computing"} < set(entries(lanes))


def test_instances_and_pauses_are_shown(interrupted, simple):
    lanes, _ = drawn(interrupted)
    near, far, again = colours(lanes, "instance", [5, 45, 75])
    assert near == again != far
    assert colours(lanes, "queries", [13, 17, 33, 38]) == [
        style.TRACK,
        *["#CFC4E6"] * 2,
        style.TRACK,
    ]
    assert {"paused", "instance far"} < set(entries(lanes))
    assert "instance" not in [text.get_text() for text in drawn(simple)[0].get_yticklabels()]


def test_each_feature_that_varies_gets_a_lane():
    x = pd.DataFrame({"light": np.arange(20.0), "same": 1.0, "door": ["in", "out"] * 10})
    stream = sim.Stream(np.arange(20), x.mask(x == 3), np.arange(20) % 2, 20)
    lanes, _ = drawn(sim.Scenario(stream, sim.learners.HoldLast(), sim.schedules.Periodic(5)).run())
    names = [text.get_text() for text in lanes.get_yticklabels()]
    assert names[:5] == ["light", "0", "19", "door", "truth"]


@pytest.mark.parametrize(
    "instance",
    [lambda n: 2**70 + n, lambda n: 2**1100 + n, lambda n: {"n": n}, lambda n: n or np.inf],
)
def test_any_instance_can_be_drawn(instance):
    stream = sim.Stream(np.arange(9), [instance(n) for n in range(9)], [0] * 9, 9)
    run = sim.Scenario(stream, sim.learners.HoldLast(), sim.schedules.Periodic(5)).run()
    assert drawn(run)[0].get_yticklabels()[0].get_text() == "instance"


def test_a_fleet_shows_its_worst_streams_its_queue_and_the_total_of_all(fleet):
    lanes, curve = drawn(fleet)
    names = [text.get_text() for text in lanes.get_yticklabels()]
    assert names == [*(f"unit {n}" for n in range(14, 2, -1)), "queue", "0", "15"]
    assert lanes.get_title("left").startswith("HoldLast on 15 streams was wrong for 345 of 1,500")
    wrong = colours(lanes, "unit 10", [38, 42, 70, 74], below=0.5)
    assert wrong == [style.TRACK, style.WRONG, style.WRONG, style.TRACK]
    # Half of the queue of 15 is gone at 65.
    assert colours(lanes, "queue", [48, 55, 70]) == [style.TRACK, QUEUE, style.TRACK]
    assert np.interp([50, 100], *curve.lines[0].get_data()).tolist() == [105, 345]


@pytest.mark.parametrize("busy", [0, 50_000])
def test_a_burst_thinner_than_a_pixel_is_visible(held, busy):
    starts = np.append(np.arange(busy + 1), [700_000.1, 700_000.101])
    labels = np.append(np.arange(busy + 1) % 2, [1, 0])
    lanes, _ = drawn(held(starts, labels, 1e6, 100_000, initial=0))
    near, far = (colours(lanes, "wrong", np.arange(-3000, 3000, 200) + t) for t in (7e5, 8e5))
    assert style.PARTLY_WRONG in near or min(int(colour[-2:], 16) for colour in near) < 0xB0
    assert set(far) == {style.TRACK}


def test_a_window_keeps_the_colours_and_the_totals(simple):
    lanes, curve = drawn(simple, window=(26, 50))
    assert lanes.get_xlim() == (26, 50)
    assert colours(lanes, "truth", [27], below=0.5) == [style.LABELS[1]]
    assert curve.lines[0].get_ydata()[[0, -1]].tolist() == [3, 9]


@pytest.mark.parametrize("window", [(5, 5), (200, 300), (9, 3), 4, ("2020-01-01", None), (0, "x")])
def test_a_bad_window_is_refused_and_opens_no_figure(simple, window):
    with pytest.raises(sim.InputError, match="window"):
        simple.plot(window=window)
    assert not pyplot.get_fignums()


def test_dates_name_the_window_and_the_ticks(measured):
    _, curve = drawn(measured, window=("2024-05-06 06:00", datetime(2024, 5, 6, 12)))
    assert curve.get_xlim() == (6 * 3600, 12 * 3600)
    ticks = {text.get_position()[0]: text.get_text() for text in curve.get_xticklabels()}
    assert ticks[9 * 3600] == "09:00"


def test_ticks_follow_a_change_of_the_clocks(held):
    origin = datetime(2024, 3, 31, tzinfo=ZoneInfo("Europe/Paris"))
    _, curve = drawn(held([0], ["a"], 6 * 3600, 3600, origin=origin))
    ticks = {text.get_position()[0]: text.get_text() for text in curve.get_xticklabels()}
    assert (ticks[3600], ticks[3 * 3600]) == ("01:00", "04:00")


def test_curves_start_when_the_last_arm_is_ready(held):
    runs = {str(d): held([0, 5], [1.0, 4.0], 40, 10, latency=d, loss="absolute") for d in (1, 8)}
    _, curve = drawn(sim.Comparison(runs))
    assert [np.interp([8, 40], *line.get_data()).tolist() for line in curve.lines] == [
        [0, 9],
        [0, 30],
    ]


def test_each_stream_gets_its_own_truth(held, hostile):
    def truths(result):
        return [text.get_text() for text in drawn(result)[0].get_yticklabels()].count("truth")

    different = {"a": held([0, 5], [0, 1], 20, 3), "b": held([0, 6], [0, 1], 12, 3)}
    assert (truths(hostile), truths(sim.Comparison(different))) == (1, 2)
    lanes, _ = drawn(sim.Comparison(different), window=(15, 20))
    assert colours(lanes, "truth", [16], number=1) == [style.TRACK]


def test_users_text_stays_text(hostile):
    lanes, _ = drawn(hostile)
    shown = [text._preprocess_math(text.get_text()) for text in lanes.figure.findobj(Text)]
    assert not any(is_math for _, is_math in shown)
    assert {"</script><b>", "$x_", "$a^^b$", "_hidden", *hostile} <= {text for text, _ in shown}


def test_many_labels_share_a_few_colours_and_atoms_are_marked(held):
    lanes, _ = drawn(held(np.arange(500), np.arange(500), 500, 50, atoms={3.5: (0, 9)}))
    assert {"0 to 49", "450 to 499", "atom (an instant)"} < set(entries(lanes))


@pytest.mark.parametrize("case", ["simple", "hostile", "measured", "fleet", "interrupted", "long"])
def test_no_text_overlaps_or_is_cut_off(request, held, case):
    if case == "long":
        labels = [f"{n} a label with a very long name indeed" for n in range(12)]
        run = held(np.arange(12), labels, 12, 0.01, cost=0.5)
        result = sim.Comparison({f"{n} {'a wordy name ' * 9}": run for n in range(7)})
    else:
        result = request.getfixturevalue(case)
    lanes, curve = drawn(result)
    texts = [*lanes.texts, *lanes.get_yticklabels(), curve.yaxis.label, curve.xaxis.label]
    texts += [lanes._left_title, *lanes.figure.findobj(Legend)]
    boxes = [(text, text.get_window_extent().padded(-1)) for text in texts]
    assert [
        text for text, box in boxes if lanes.figure.bbox.count_contains(box.corners()) < 4
    ] == []
    assert [(a, b) for (a, x), (b, y) in itertools.combinations(boxes, 2) if x.overlaps(y)] == []


def test_plotting_leaves_settings_and_pyplot_alone(simple, tmp_path):
    before = dict(matplotlib.rcParams)
    simple.plot(tmp_path / "new" / "run.pdf")
    assert (tmp_path / "new" / "run.pdf").read_bytes().startswith(b"%PDF")
    assert not pyplot.get_fignums()
    assert simple.plot()[0].figure is pyplot.gcf()
    pyplot.close()
    assert dict(matplotlib.rcParams) == before


def test_it_draws_on_the_axes_given(simple):
    one, *two = Figure().subplots(3)
    assert simple.plot(ax=one) is one
    assert simple.plot(ax=two) is two
    assert one.get_title("left") == two[0].get_title("left") == str(simple).splitlines()[0]


def test_findings_draw_in_the_style():
    findings = sim.Findings("So.", pd.DataFrame(), lambda figure: figure.subplots().loglog([1, 99]))
    assert drawn(findings).lines[0].get_color() == style.SERIES[0]


def test_results_show_themselves_in_a_notebook(hostile, paired, room):
    for result in hostile, paired:
        page = result._repr_html_()
        assert "&lt;/script&gt;&lt;b&gt;" in page
        assert 'src="data:image/png;base64,iVBOR' in page
    assert "<img" not in room().run(1, record=False)._repr_html_()
    assert not pyplot.get_fignums()


def test_names_that_differ_only_in_the_middle_keep_their_entries(held):
    names = [f"{'a wordy name ' * 4}depth={n}{' and more words' * 4}" for n in range(3)]
    run = held([0, 1, 2], names, 3, 0.7)
    lanes, curve = drawn(sim.Comparison(dict.fromkeys(names, run)))
    for ax in lanes, curve:
        assert [sum(f"depth={n}" in entry for entry in entries(ax)) for n in range(3)] == [1, 1, 1]


def test_labels_that_print_alike_keep_their_entries():
    assert style.briefs([1, "1", 1e6 + 0.25, 1e6 + 0.5]) == [
        "1 #1",
        "1 #2",
        "1000000.25",
        "1000000.5",
    ]


def test_numbered_labels_are_banded_in_order(held):
    lanes, _ = drawn(held(np.arange(40), [f"zone {n}" for n in range(40)], 40, 5))
    assert {"zone 0 to zone 3", "zone 8 to zone 11"} < set(entries(lanes))


def test_the_scale_tells_apart_large_close_measurements(held):
    lanes, _ = drawn(held([0, 5], [1e6, 1e6 + 2.5], 10, 2, loss="absolute"))
    assert {"1,000,000", "1,000,002.5"} < {text.get_text() for text in lanes.get_yticklabels()}


@pytest.mark.parametrize(("horizon", "tick"), [(20 * 86400, "25 Dec"), (40, "00:00:10")])
def test_date_ticks_stand_on_their_own(held, horizon, tick):
    _, curve = drawn(held([0], ["a"], horizon, horizon, origin=datetime(2017, 12, 22)))
    assert tick in [text.get_text() for text in curve.get_xticklabels()]
    assert curve.get_xlabel() == "date and time, from 2017-12-22"


def test_findings_in_panels_are_headed_by_their_summary():
    findings = sim.Findings("It costs $2 or $3.", pd.DataFrame(), lambda figure: figure.subplots(2))
    assert drawn(findings)[0].figure.get_suptitle() == r"It costs \$2 or \$3."
    listed = sim.Findings("Costs:\n  $2\n  $3", findings.table, findings.draw)
    assert not drawn(listed)[0].figure.get_suptitle()
