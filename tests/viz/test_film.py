import imageio_ffmpeg
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image, ImageChops, ImageColor, ImageDraw

import sim
from sim.viz import film, style
from sim.viz.knowledge import Panel
from sim.viz.timeline import Timeline
from sim.viz.timeline_data import Arms


def shaded(frame):
    """Return the width of the wrong lane's shading: the most of its colour in any row."""
    return (np.asarray(frame.convert("RGB")) == ImageColor.getrgb(style.WRONG)).all(2).sum(1).max()


@pytest.fixture
def written(monkeypatch):
    texts, draw = [], ImageDraw.ImageDraw.text

    def text(pen, place, words, *rest, **options):
        texts.append(words)
        draw(pen, place, words, *rest, **options)

    monkeypatch.setattr(ImageDraw.ImageDraw, "text", text)
    return texts


def test_a_gif_unfolds_with_its_clock_and_totals(held, tmp_path, written):
    run = held([0, 20], ["a", "b"], 100, 200, initial="a")
    path = run.animate(tmp_path / "-run 100%d.gif", seconds=1, fps=5)
    widths, length = [], 0
    with Image.open(path) as gif:
        for number in range(gif.n_frames):
            gif.seek(number)
            widths.append(shaded(gif))
            length += gif.info["duration"]
    assert length == 4 * 200 + 2000
    assert np.divide(widths[1:5], widths[-1]) == pytest.approx([0.25, 0.5, 0.75, 1], abs=0.01)
    assert written[written.index("time 60") + 1] == "1 query, wrong for 40 (66.7%)"
    assert 'src="data:image/gif;base64,R0lG' in path._repr_html_()
    assert [file.name for file in tmp_path.iterdir()] == [path.name]


def test_an_mp4_plays_for_its_length(hostile, tmp_path):
    path = hostile.animate(tmp_path / "run.MP4", seconds=1, fps=4, width=641)
    assert imageio_ffmpeg.count_frames_and_secs(path)[0] == 12
    assert path._repr_html_().startswith("<video")


@pytest.mark.parametrize("name", ["run.gif", "run.mp4"])
def test_the_file_holds_the_frames_that_were_drawn(hostile, tmp_path, name):
    reader = imageio_ffmpeg.read_frames(hostile.animate(tmp_path / name, seconds=1, fps=5))
    next(reader)
    drawing = film.Film(Timeline(hostile), 1100, None)
    for (image, _), stored in zip(drawing.frames(5), reader, strict=False):
        decoded = Image.frombytes("RGB", image.size, stored)
        assert np.max(ImageChops.difference(decoded.reduce(4), image.reduce(4))) < 30
    assert image == drawing.last_frame()


def test_the_panel_shows_the_live_version_space(written):
    stream = sim.Stream([0, 10], [4, 2], [1, 0], horizon=20)
    learner = sim.learners.SOA(sim.concepts.Thresholds(8))
    run = sim.Scenario(stream, learner, sim.schedules.At([1, 11]), latency=3).run()
    panel = Panel(Arms(run)[0], (220, 120), 1.4)
    for time, first in (
        (3, "no update is live yet"),
        (13, "concepts left: 5"),
        (14, "concepts left: 2"),
    ):
        written.clear()
        panel.at(time)
        assert written[0] == first
    assert written[-1] == "snapshot's age: 3"


def test_the_panel_sets_the_selected_distribution_beside_the_snapshots():
    stream = sim.Stream([0], None, [1], horizon=30)
    learner = sim.learners.Selecting([[0.9, 0.1], [0.25, 0.75]], window=10)
    (arm,) = Arms(sim.Scenario(stream, learner, sim.schedules.Periodic(1)).run())
    pixels = np.asarray(Panel(arm, (400, 120), 1.4).at(15))
    chosen, seen = (
        (pixels == ImageColor.getrgb(colour)).all(2).sum(1).max()
        for colour in (arm.colour, style.MUTED)
    )
    assert chosen / seen == pytest.approx(0.75, abs=0.01)


@pytest.mark.parametrize("options", [{"fps": 0}, {"fps": 60}, {"seconds": np.nan}, {"width": "9"}])
def test_bad_options_are_refused(simple, tmp_path, options):
    with pytest.raises(sim.InputError, match=next(iter(options))):
        simple.animate(tmp_path / "run.gif", **options)


@pytest.mark.parametrize("method", ["plot", "animate", "report"])
def test_an_unknown_file_type_is_refused(simple, tmp_path, method):
    with pytest.raises(sim.InputError, match=r"no file type '\.doc'"):
        getattr(simple, method)(tmp_path / "run.doc")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["run.gif", "run.mp4", "run.png", "run.html"])
def test_an_interrupted_write_keeps_the_old_file(simple, tmp_path, monkeypatch, name):
    def half_written(_, path, *rest, **options):
        with open(path, "w") as file:
            file.write("half")
        raise KeyboardInterrupt

    def at(panel, time, whole=Panel.at):
        if 5 < time < 100:
            raise KeyboardInterrupt
        return whole(panel, time)

    monkeypatch.setattr(Panel, "at", at)
    monkeypatch.setattr(Figure, "savefig", half_written)
    monkeypatch.setattr("jinja2.environment.TemplateStream.dump", half_written)
    (path := tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt):
        {".png": simple.plot, ".html": simple.report}.get(path.suffix, simple.animate)(path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "old")]


def test_a_failure_of_ffmpeg_is_an_error_and_keeps_the_old_file(simple, tmp_path, monkeypatch):
    monkeypatch.setattr("sim.viz.video.Mp4.options", "-c:v no-such-codec")
    (path := tmp_path / "run.mp4").write_text("old")
    with pytest.raises(sim.SimError, match="no-such-codec"):
        simple.animate(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_the_clock_leaves_the_panels_heading_alone(held):
    runs = {str(top): held([0, 5], [0.5, top], 10, 2, loss="absolute") for top in (1.5, 2.5)}
    movie = film.Film(Timeline(sim.Comparison(runs)), 1100, None)
    left, top, right, _ = movie._panels[0][1]
    heading = left, top - round(12 * movie._point), right, top
    *_, (last, _) = movie.frames(2)
    assert ImageChops.difference(last.crop(heading), movie._empty.crop(heading)).getbbox() is None


@pytest.mark.parametrize("options", [{"dpi": 0}, {"dpi": "9"}, {"size": 5}, {"size": (0, np.nan)}])
def test_bad_picture_sizes_are_refused(simple, tmp_path, options):
    with pytest.raises(sim.InputError, match=r"dpi|inches"):
        simple.plot(tmp_path / "run.png", **options)


def test_a_fleets_film_counts_what_is_wrong_and_what_waits(fleet, monkeypatch):
    written = []
    monkeypatch.setattr(Panel, "_write", lambda _, text: written.append(text))
    list(film.Film(Timeline(fleet, (0, 55)), 440, None).frames(1))
    assert written == ["15 streams", "wrong now: 13", "in the queue: 13"]
