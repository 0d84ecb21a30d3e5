import shutil
from datetime import datetime

import matplotlib
import numpy as np
import pytest

import sim

matplotlib.use("agg")


@pytest.fixture(scope="session")
def held():
    """Run hold-last over labels that change at the given times."""

    def held(starts, labels, horizon, every, *, origin=None, atoms=None, initial=None, **options):
        stream = sim.Stream(starts, None, labels, horizon, origin=origin, atoms=atoms)
        learner = sim.learners.HoldLast(initial)
        return sim.Scenario(stream, learner, sim.schedules.Periodic(every), **options).run(seed=7)

    return held


@pytest.fixture(scope="session")
def simple(held):
    """Cold on [0, 2), wrong on [25, 32) and [55, 62), and without a label on [80, 90)."""
    labels = ["dry", "wet", "dry", None, "dry"]
    return held([0, 25, 55, 80, 90], labels, 100, 10, cost=1.5, latency=0.5, bound=30)


@pytest.fixture(scope="session")
def hostile(held):
    """Labels and names that a page or Matplotlib might take for markup."""
    labels = ["</script><b>", "$x_", "$a^^b$", "_hidden"]
    runs = (held([0, 25, 50, 75], labels, 100, 10, latency=late, unit="$<i>$") for late in (1, 8))
    return sim.Comparison(dict(zip(["</script><b>x", "_$\\oops$"], runs, strict=True)))


@pytest.fixture(scope="session")
def measured(held):
    times = np.arange(0, 86400, 600.0)
    origin = datetime(2024, 5, 6)
    return held(
        times, np.sin(times / 9000), 86400, 3600, origin=origin, latency=900, loss="absolute"
    )


@pytest.fixture(scope="session")
def fleet():
    """Stream n of 15 changes at 50 - n, and its label takes its turn from 50 + 2n to 52 + 2n."""
    streams = {f"unit {n}": sim.Stream([0, 50 - n], None, ["a", "b"], 100) for n in range(15)}
    learner, schedule = sim.learners.HoldLast("a"), sim.schedules.At([50])
    return sim.Scenario(sim.Fleet(streams), learner, schedule, labeller=sim.Labeller(2)).run(1)


@pytest.fixture(scope="session")
def interrupted():
    """Shows "far" on [40, 70) and else "near", and is paused on [15, 35)."""

    def outage(env, view):
        yield env.timeout(15)
        view.pause()
        yield env.timeout(20)
        view.resume()

    stream = sim.Stream([0, 40, 70], ["near", "far", "near"], ["a", "a", "a"], 100)
    learner, schedule = sim.learners.HoldLast(), sim.schedules.Periodic(10)
    return sim.Scenario(stream, learner, schedule, processes=[outage]).run(1)


@pytest.fixture(scope="session")
def room():
    def room(every=2.0, latency=0.0):
        stream = sim.streams.Markov(["empty", "full"], dwell=10)
        learner, schedule = sim.learners.HoldLast("empty"), sim.schedules.Poisson(1 / every)
        return sim.Scenario(
            stream, learner, schedule, latency=latency, horizon=100, bound=20 * every
        )

    return room


@pytest.fixture(scope="session")
def paired(room):
    return sim.compare({"$x_$": room(1), "</script><b>": room(4)}, 12, seed=3)


@pytest.fixture(scope="session")
def grid(room):
    return sim.sweep(room, {"every": [4, 1, 2], "latency": [0, 3]}, 5, seed=3)


@pytest.fixture(scope="session")
def plan(room):
    return sim.plan(room(), label_price=0.2, error_price=1, schedule="periodic", shortest=2, seed=3)


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("Chromium is not on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser, tmp_path):
    """Open a result's report offline. The test fails on any error in the page, or any request."""
    contexts, faults = [], []

    def opened(result, size=(1200, 1000), *, phone=False):
        viewport = dict(zip(("width", "height"), (390, 700) if phone else size, strict=True))
        contexts.append(
            browser.new_context(offline=True, viewport=viewport, has_touch=phone, is_mobile=phone)
        )
        page = contexts[-1].new_page()
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))
        page.goto(result.report(tmp_path / "report.html").as_uri())
        if page.locator("#data").count():
            page.wait_for_selector("body[data-ready]", timeout=120_000)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []
