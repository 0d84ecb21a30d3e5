"""Reports in a real browser that is offline."""

import re
import zlib
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import sim
from sim.viz import downsample, style


def place(page, x, lane):
    """Return the point in the window of a place on the time axis, in a lane."""
    return page.eval_on_selector(
        "#timeline",
        """(plot, [x, lane]) => {
            const { xaxis, yaxis } = plot._fullLayout, box = plot.getBoundingClientRect();
            const y = yaxis.tickvals[yaxis.ticktext.findIndex((name) => name.trim() === lane)];
            return [box.x + xaxis._offset + xaxis.l2p(x), box.y + yaxis._offset + yaxis.l2p(y)];
        }""",
        [x, lane],
    )


def tip(page, x, lane):
    page.mouse.move(*place(page, x, lane))
    return page.inner_text("#tip").splitlines()


def view(page):
    return page.eval_on_selector("#timeline", "(plot) => plot.layout.xaxis.range")


def drag(page, start, end):
    page.mouse.move(*place(page, start, "truth"))
    page.mouse.down()
    page.mouse.move(*place(page, end, "truth"), steps=3)
    page.mouse.up()


def so_far(page):
    return page.locator("#so-far td").all_inner_texts()


def test_the_figures_are_the_runs(opened, simple):
    page = opened(simple)
    assert page.inner_text("h1") == "HoldLast was wrong for 16 of 90 (17.8%)."
    assert so_far(page)[:3] == ["10", "16", "17.8%"]
    settings = page.locator("section:not(#recipe)", has_text="Settings").inner_text()
    assert all(line in settings for line in ("seed\t7", "latency\t0.5", "Periodic"))
    assert tip(page, 27, "wrong")[1:] == ["from 25 for 7", "truth: wet", "prediction: dry", "wrong"]
    assert tip(page, 85, "wrong")[-1] == "not scored"
    assert tip(page, 30, "queries")[1] == "mistaken query at 30"
    assert tip(page, 41, "learner")[2] == "computing"

    page.fill("#scrub", "280")
    assert (page.inner_text("#clock"), so_far(page)[:3]) == ("28", ["3", "5", "17.9%"])
    assert page.locator("#future").bounding_box()["x"] == pytest.approx(
        place(page, 28, "truth")[0], abs=1
    )
    page.click("#play")
    page.locator("#clock").get_by_text("28", exact=True).wait_for(state="detached")
    page.click("#play")
    now = float(page.inner_text("#clock"))
    assert now >= 28
    assert float(so_far(page)[1]) == pytest.approx(simple.cumulative_error(now), abs=0.06)

    drag(page, 20, 40)
    assert view(page) == pytest.approx([20, 40], abs=0.2)
    page.keyboard.down("Shift")
    drag(page, 35, 25)
    page.keyboard.up("Shift")
    assert view(page) == pytest.approx([30, 50], abs=0.3)
    page.click("#whole")
    assert view(page) == [0, 100]


def test_a_fleet_plays_with_the_totals_of_all_its_streams(opened, fleet):
    page = opened(sim.Comparison({"one": fleet, "other": fleet}))
    page.fill("#scrub", "550")
    assert so_far(page)[:4] == ["15", "176", "21.3%", "13 in the labeller's queue"]
    assert tip(page, 60, "unit 10")[::2] == ["unit 10", "waiting for the labeller"]
    assert tip(page, 61, "queue")[-1] == "10 in the labeller's queue"
    assert page.locator("section", has_text="worst first").locator("tbody tr").count() == 15


def test_instances_and_pauses_can_be_read(opened, interrupted):
    page = opened(interrupted)
    assert tip(page, 50, "instance")[1:] == ["instance: far", "as of 40"]
    assert tip(page, 25, "queries")[-1] == "paused"


def test_the_chosen_time_outlasts_zooming_and_resizing(opened, simple):
    page = opened(simple)
    page.fill("#scrub", "280")
    page.click("#closer")
    assert view(page) == pytest.approx([14, 64])  # the chosen time keeps its place
    page.set_viewport_size({"width": 800, "height": 1000})
    page.wait_for_selector("#timeline svg[width='760']")
    assert (page.inner_text("#clock"), so_far(page)[1]) == ("28", "5")
    veil = page.locator("#future").bounding_box()
    assert veil["x"] == pytest.approx(place(page, 28, "truth")[0], abs=1)

    page.focus("#stage")
    for key in "ArrowLeft", "ArrowDown", "ArrowRight":
        page.keyboard.press(key)
        if key == "ArrowLeft":
            assert "from 25 for 7\ntruth: wet" in page.inner_text("#tip")
    assert page.inner_text("#clock") == "30"
    assert "mistaken query at 30" in page.inner_text("#tip")


def test_on_a_laptop_the_totals_stay_in_view_and_match_the_clock(opened, held):
    origin = datetime(2024, 5, 6)
    run = held([0, 1], ["a", "b"], 86_399, 86_399, origin=origin)
    page = opened(sim.Comparison(dict.fromkeys("abcd", run)), (1280, 620))
    page.mouse.move(600, 500)
    page.mouse.wheel(0, 400)
    page.wait_for_function("() => scrollY >= 400")
    assert view(page) == pytest.approx([0, 24], abs=0.01)
    box = page.locator("#so-far").bounding_box()
    assert 0 <= box["y"] < box["y"] + box["height"] < 310
    page.fill("#scrub", "1")
    shown = datetime.fromisoformat(page.inner_text("#clock"))
    assert so_far(page)[1] == f"{(shown - origin).seconds - 1} s"


def swipe(page, start, end):
    touch = page.context.new_cdp_session(page)
    points = [[{"x": x, "y": y}] for x, y in np.linspace(start, end, 6).tolist()]
    kinds = ["touchStart", *["touchMove"] * 5, "touchEnd"]
    for kind, point in zip(kinds, [*points, []], strict=True):
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": point})


def fits_the_phone(page):
    """Whether nothing sticks out sideways, hides in a box that scrolls, or breaks a number."""
    return page.evaluate("""() => {
        const lines = (cell) => {
            const range = new Range();
            range.selectNodeContents(cell);
            return new Set([...range.getClientRects()].map((box) => box.y)).size;
        };
        const scrolls = (each) => /auto|scroll/.test(getComputedStyle(each).overflow);
        return document.documentElement.scrollWidth <= 390
            && ![...document.querySelectorAll("body *")].some(scrolls)
            && [...document.querySelectorAll("td.number, #so-far td, #clock")]
                .every((cell) => lines(cell) <= 1);
    }""")


def test_a_phone_reads_zooms_and_scrolls_by_touch(opened, simple, measured):
    page = opened(simple, phone=True)
    assert page.locator("#scrub").bounding_box()["width"] > 200
    page.touchscreen.tap(*place(page, 28, "wrong"))
    assert "truth: wet" in page.inner_text("#tip")
    swipe(page, place(page, 20, "truth"), place(page, 60, "truth"))
    assert view(page) == pytest.approx([20, 60], abs=1)
    x, y = place(page, 30, "wrong")
    swipe(page, (x, y), (x, y - 200))
    page.wait_for_function("() => scrollY > 100")
    assert view(page) == pytest.approx([20, 60], abs=1)
    assert fits_the_phone(page)
    assert fits_the_phone(opened(measured, phone=True))


def test_a_phone_scrolls_past_a_chart(opened, paired):
    page = opened(paired, phone=True)
    swipe(page, (200, 450), (200, 250))
    page.wait_for_function("() => scrollY > 100")
    assert fits_the_phone(page)


def test_printing_keeps_every_row_and_the_colours(opened, simple):
    page = opened(simple)
    page.evaluate("""() => addEventListener("beforeprint", () => {
        window.printed = document.querySelector("#timeline svg").getAttribute("width");
    })""")
    streams = re.findall(rb"stream\n(x.*?)\nendstream", page.pdf(), re.DOTALL)
    fills = re.findall(
        rb"([\d.]+ [\d.]+ [\d.]+) rg\n(?:(?! rg|Q)[\s\S])*? re\nf",
        b"".join(map(zlib.decompress, streams)),
    )
    keys = {to_hex([float(part) for part in fill.split()]).upper() for fill in fills}
    assert set(style.LABELS[:2]) <= keys  # the lanes are paths, and only their keys are rectangles
    assert page.evaluate("printed") == "700"

    def sheets(rows):
        findings = sim.Findings("So.", pd.DataFrame({"row": range(rows)}), Figure.subplots)
        return len(re.findall(rb"/Type /Page\b", opened(findings).pdf()))

    assert sheets(300) >= 6  # a sheet holds fewer than 50


def test_markup_is_shown_as_text(opened, hostile):
    page = opened(hostile)
    assert page.locator("b, i:not(.key i)").count() == 0
    assert {"</script><b>", "$x_"} < set(page.locator(".key span").all_inner_texts())
    assert page.locator(".annotation-text").all_text_contents() == list(hostile)
    assert page.locator(".xtitle").text_content() == "time ($<i>$)"
    assert "truth: </script><b>" in tip(page, 10, "truth")


def test_measurements_and_dates_are_scored_from_a_common_start(opened, measured, held):
    pieces = measured.pieces
    slow = held(
        pieces.start,
        pieces.truth,
        86400,
        3600,
        latency=7200,
        loss="absolute",
        origin=measured.origin,
    )
    comparison = sim.Comparison({"quick": measured, "slow": slow})
    page = opened(comparison)
    errors = [float(text.replace(",", "")) for text in so_far(page)[1::4]]
    assert errors == pytest.approx(comparison.table.error.tolist(), rel=1e-5)
    assert tip(page, 1.08, "loss")[-1] == "not scored"  # the slow arm had no predictor yet
    assert tip(page, 6.08, "truth")[1:3] == [
        "from 2024-05-06 06:00 for 10 min",
        "truth: 0.6754631806",
    ]


def test_a_million_segments_zoom_down_to_one(opened, held):
    count = 1_000_000
    labels = np.random.default_rng(1).integers(1, 3, count).cumsum() % 3
    run = held(np.arange(count), labels, count, 1000)
    page = opened(run)
    assert so_far(page)[1] == f"{run.error:,.0f}"
    points = "(plot) => plot.data.reduce((sum, trace) => sum + trace.x.length, 0)"
    assert page.eval_on_selector("#timeline", points) < 50_000
    for reach in 20_000, 500, 10:
        drag(page, 600_500 - reach, 600_500 + reach)
    row = int(np.mean(view(page)))
    assert tip(page, row + 0.5, "truth")[1:3] == [f"from {row:,} for 1", f"truth: {labels[row]}"]


def test_studies_and_plans_have_reports(opened, paired, grid, plan):
    def traces(page):
        return page.eval_on_selector(".chart", "(chart) => chart.data")

    page = opened(paired)
    assert page.locator(".chart").first.locator(".legendtext").all_text_contents()[:2] == list(
        paired
    )
    assert traces(page)[1]["y"][-1] == pytest.approx(paired["$x_$"].mean)
    page = opened(grid)
    assert np.max(traces(page)[0]["z"]) == pytest.approx(100 * grid.table.error_rate.max())
    page = opened(plan)
    assert page.inner_text("h1") == plan.headline
    assert traces(page)[-1]["y"] == [pytest.approx(100 * plan.error_rate)]


def test_findings_have_a_report(opened):
    table = pd.DataFrame({"<b>": [0.5]})
    page = opened(sim.Findings("<b>So.", table, lambda figure: figure.subplots().plot([1, 2])))
    assert page.inner_text("h1") == "<b>So."
    assert page.eval_on_selector("img", "(image) => image.naturalWidth") > 0


def test_too_large_a_report_is_refused(simple, tmp_path, monkeypatch):
    monkeypatch.setattr("sim.viz.payload.MAX_RECORDS", 5)
    with pytest.raises(sim.InputError, match="holds up to 5 segments"):
        simple.report(tmp_path / "report.html")


@pytest.mark.parametrize(("wrong", "horizon"), [(23, 80), (49, 400)])
def test_running_totals_round_as_the_headline_does(opened, held, wrong, horizon):
    page = opened(held([0, horizon - wrong], ["a", "b"], horizon, horizon))
    assert f"({so_far(page)[2]})" in page.inner_text("h1")


def test_scales_can_be_read(opened, held, plan):
    page = opened(held([0, 5], [1e6, 1e6 + 2.5], 10, 2, loss="absolute"))
    assert "1,000,002.5" in [text.strip() for text in page.locator(".ytick").all_text_contents()]
    ticks = opened(plan).locator(".chart").first.locator(".xtick").all_text_contents()
    assert sorted(ticks, key=float) == ticks


def test_dates_follow_a_change_of_the_clocks(opened, held):
    origin = datetime(2024, 3, 31, tzinfo=ZoneInfo("Europe/Paris"))
    page = opened(held([0, 3600, 2 * 3600], ["a", "b", "a"], 6 * 3600, 3600, origin=origin))
    assert tip(page, 1.5, "truth")[1].startswith("from 2024-03-31 01:00")
    assert tip(page, 2.5, "truth")[1].startswith("from 2024-03-31 03:00")
    axis = page.eval_on_selector("#timeline", "(plot) => plot.layout.xaxis")
    ticks = dict(zip(axis["tickvals"], axis["ticktext"], strict=True))
    assert (ticks[1][:5], ticks[3][:5]) == ("01:00", "04:00")


@pytest.mark.parametrize("count", [30, 5000])
def test_the_page_cuts_columns_as_figures_do(browser, monkeypatch, count):
    rng = np.random.default_rng(count)
    starts, values = np.append(0, np.sort(rng.uniform(0, 100, count - 1))), rng.normal(size=count)
    with browser.new_page() as page:
        page.add_script_tag(path=Path(downsample.__file__).with_name("page") / "steps.js")
        monkeypatch.setattr(downsample, "COLUMNS", page.evaluate("COLUMNS"))
        theirs = page.evaluate(
            "([edges, values]) => new Columns(Float64Array.from(edges), [7, 93]).summary(values)",
            [[*starts.tolist(), 100], values.tolist()],
        )
    ours = downsample.Columns(starts, (7, 93))
    assert theirs["mean"] == pytest.approx(ours.mean(values), abs=1e-9)
    assert theirs["high"] == ours.extreme(values).tolist()
    assert theirs["low"] == ours.extreme(values, np.fmin).tolist()
