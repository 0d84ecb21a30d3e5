"""Films against `FuncAnimation`, stills of long streams against short ones, reports and CSV."""

import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import imageio_ffmpeg
import matplotlib
import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.figure import Figure

import sim
from benchmarks.timing import Row, best_of, peak_megabytes
from sim.results.export import write_csv

PLAIN_FRAMES = 20
FRAMES = 125
"""The moving frames of a default film. A plain frame costs the same however many there are."""


def cpu_with_children() -> float:
    return sum(os.times()[:4])


def make_run(segments: int, labels=(0, 1, 2)) -> sim.Run:
    rng = np.random.default_rng(1)
    ends = rng.exponential(size=segments).cumsum()
    shown = np.array(labels)[rng.integers(1, 3, segments).cumsum() % 3]
    stream = sim.Stream(np.append(0, ends[:-1]), None, shown, horizon=ends[-1])
    schedule = sim.schedules.Poisson(1000 / segments)
    return sim.Scenario(stream, sim.learners.HoldLast(), schedule, cost=segments / 4000).run(1)


def plain_film(run: sim.Run, path: Path) -> None:
    """The same lanes as Matplotlib's manual would have them: artists made once, and updated."""
    pieces, work = run.recording.pieces, run.recording.work
    starts, queries = pieces["start"], run.recording.queries["time"]
    steps = [pieces[name].astype(float) for name in ("truth", "prediction", "loss")]
    figure = Figure((11, 5.2), dpi=100)
    axes = figure.subplots(6, sharex=True)
    busy = np.column_stack((work["start"], work["end"])).ravel()
    lanes = [
        *((starts, values, {"drawstyle": "steps-post"}) for values in steps),
        (queries, np.zeros(len(queries)), {"ls": "", "marker": "|"}),
        (busy, 1 - np.arange(len(busy)) % 2, {"drawstyle": "steps-post"}),
        (starts, run.cumulative_error(starts), {}),
    ]
    lines = [ax.plot(x, y, **look)[0] for ax, (x, y, look) in zip(axes, lanes, strict=True)]

    def show(now: float) -> None:
        for line, (x, y, _) in zip(lines, lanes, strict=True):
            line.set_data(x[x <= now], y[x <= now])
        axes[0].set_title(f"{now:.0f}: wrong for {run.cumulative_error(now):.0f}")

    times = (np.arange(PLAIN_FRAMES) + 0.5) / PLAIN_FRAMES * run.horizon
    with matplotlib.rc_context({"animation.ffmpeg_path": imageio_ffmpeg.get_ffmpeg_exe()}):
        FuncAnimation(figure, show, times, interval=80).save(path, "ffmpeg")


def film_peak(seconds: float, path: Path) -> float:
    """Return the larger peak of a fresh Python and of its FFmpeg, in making one film."""
    film = f"make_run(100_000).animate({str(path)!r}, seconds={seconds})"
    return peak_megabytes(f"from {__name__} import make_run; {film}")


def films(peaks: dict[Path, list[float]]) -> Iterator[Row]:
    run = make_run(100_000)
    for path in peaks:
        theirs = best_of(partial(plain_film, run, path), 1, cpu_with_children)
        ours = best_of(partial(run.animate, path), 2, cpu_with_children)
        if (count := imageio_ffmpeg.count_frames_and_secs(path)[0]) < FRAMES:
            raise AssertionError(f"{path.name} has {count} frames, not {FRAMES}")
        job = f"A frame of {path.suffix[1:].upper()}, 100k segments, with set-up and encoding"
        note = f"{FRAMES / ours.seconds:.0f} frames a CPU second; "
        note += "{:.0f} MB for 125 frames, {:.0f} MB for 2,500".format(*peaks[path])
        yield Row(
            job,
            "FuncAnimation.save",
            theirs.seconds / PLAIN_FRAMES,
            ours.seconds / FRAMES,
            20,
            note,
        )


def stills(folder: Path) -> Iterator[Row]:
    def draw(runs: list[sim.Run]) -> None:
        runs.pop().plot(folder / "still.png")  # a fresh run, so that making its tables counts

    for kind, labels in ("numbers", (0, 1, 2)), ("words", ("deer", "fox", "boar")):
        small, large = (
            best_of(partial(draw, [make_run(size, labels) for _ in range(3)])).seconds
            for size in (1000, 1_000_000)
        )
        job, note = f"A still of 1M segments, labelled by {kind}", f"{large / small:.2f}x as long"
        yield Row(job, "our still of 1k segments", small, large, 0.333, note)


def page(folder: Path) -> Row:
    import plotly.graph_objects as go

    def plain(run: sim.Run) -> None:
        """The lanes as step lines, with no player and no tables."""
        pieces = run.recording.pieces
        lanes = [pieces[name].astype(float) for name in ("truth", "prediction", "loss")]
        lanes.append(run.cumulative_error(pieces["start"]))
        traces = [go.Scattergl(x=pieces["start"], y=lane, line_shape="hv") for lane in lanes]
        go.Figure(traces).write_html(paths[0])

    paths, runs = [folder / "plain.html", folder / "ours.html"], [make_run(10**6) for _ in range(4)]
    theirs = best_of(lambda: plain(runs.pop()), 2)
    ours = best_of(lambda: runs.pop().report(paths[1]), 2)
    note = "{1:.0f} MB against {0:.0f} MB".format(*(path.stat().st_size / 1e6 for path in paths))
    return Row(
        "A report of 1M segments", "Plotly `write_html`", theirs.seconds, ours.seconds, 2, note
    )


def export(folder: Path) -> Row:
    import pandas as pd  # not above, where it would count in a film's memory

    table, paths = make_run(500_000, ("deer", "fox", "boar")).table, [folder / n for n in "ab"]
    theirs = best_of(lambda: table.to_csv(paths[0], index=False), 2)
    ours = best_of(lambda: write_csv(table, paths[1]), 2)
    pd.testing.assert_frame_equal(*map(pd.read_csv, paths), check_dtype=False)
    return Row("Export 500k segments as CSV", "pandas `to_csv`", theirs.seconds, ours.seconds, 2)


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "film.gif"), Path(folder, "film.mp4")
        yield from films({path: [film_peak(s, path) for s in (10, 200)] for path in paths})
        yield from stills(Path(folder))
        yield page(Path(folder))
        yield export(Path(folder))
