"""Films of the timeline. It is drawn once, and each frame uncovers a few more columns."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from sim.errors import InputError
from sim.results.comparison import Comparison
from sim.results.run import Run
from sim.viz import style
from sim.viz.fonts import font, legible
from sim.viz.knowledge import FleetPanel, Panel
from sim.viz.lanes import UNFOLDING
from sim.viz.notebook import FilmPath
from sim.viz.time_axis import Moment
from sim.viz.timeline import Timeline
from sim.viz.video import FORMATS, Box, Frame, encode

PANEL = 0.19
"""The share of the width that goes to the clock and to what the learners know."""
MAX_HEIGHT = 16_384
"""In pixels: the most that H.264 encodes."""


class Film:
    def __init__(self, timeline: Timeline, width: int, title: str | None) -> None:
        self._timeline = timeline
        inches = timeline.size[0] * 1.1
        dpi = width // 2 * 2 / inches  # H.264 needs even sides
        self._size = width // 2 * 2, math.ceil(timeline.size[1] * dpi / 2) * 2
        if (height := self._size[1]) > MAX_HEIGHT:
            raise InputError(
                f"The film would be {height:,} pixels high, and the limit is {MAX_HEIGHT:,}. "
                f"Use fewer arms, or a width of at most {(width - 2) * MAX_HEIGHT // height}."
            )
        self._point = dpi / 72
        across, down = ((side + 0.01) / dpi for side in self._size)
        figure = Figure((across, down), dpi, facecolor="white")
        figure.set_layout_engine("constrained", rect=(0, 0, 1 - PANEL, 1), h_pad=0.07, hspace=0)
        canvas = FigureCanvasAgg(figure)
        with style.target(figure):
            self._lanes, self._curve = timeline.add_axes(figure, 1 - PANEL)
            timeline.draw(self._lanes, self._curve, title)
            for text in timeline.totals:
                text.set_visible(False)
        with style.styled():
            self._full = _picture(canvas)
            figure.set_layout_engine("none")
            names = [text for text in self._lanes.texts if text.get_gid() == UNFOLDING]
            curves = self._curve.lines[: len(timeline.arms)]  # bounds follow, and stay
            for artist in (*self._lanes.collections, *self._lanes.lines, *names, *curves):
                artist.set_visible(False)
            self._empty = _picture(canvas)
        self._left = round(self._size[0] * (1 - PANEL)) + 4
        self._panels = []
        for arm, (top, bottom) in zip(timeline.arms, timeline.blocks, strict=True):
            y = max(self._pixel(0, top + 0.3)[1], round(40 * self._point))  # below the clock
            size = self._size[0] - self._left - 8, self._pixel(0, bottom)[1] - y
            panel = (FleetPanel if arm.streams else Panel)(arm, size, self._point)
            self._panels.append((panel, (self._left, y, self._left + size[0], y + size[1])))
        place = self._left, self._panels[0][1][1] - 4 * self._point
        for image in self._full, self._empty:
            pen = ImageDraw.Draw(image)
            pen.text(place, "what it knows", style.MUTED, font(9 * self._point), anchor="ls")

    def last_frame(self) -> Image.Image:
        ((image, _),) = self.frames(1)
        return image

    def frames(self, count: int) -> Iterator[Frame]:
        """Yield one picture again and again, changed each time."""
        timeline, image = self._timeline, self._empty.copy()
        (start, end), pen = timeline.window, ImageDraw.Draw(image)
        changed, written, shown = [(0, 0, *self._size)], list[Box](), 0
        for time in np.linspace(start, end, count + 1)[1:].tolist():
            for box in written:
                image.paste("white", box)
            x = self._pixel(time, 0)[0] if time < end else self._left - 2
            image.paste(self._full.crop((shown, 0, x, image.height)), (shown, 0))
            if time < end:
                for frame in self._lanes.bbox, self._curve.bbox:
                    pen.line((x, image.height - frame.y1, x, image.height - frame.y0), style.INK)
            changed += [(shown, 0, x + 1, image.height), *written]
            written = self._write(pen, time, (end - start) / count)
            for panel, box in self._panels:
                image.paste(panel.at(time), box)
                changed.append(box)
            yield image, changed + written
            changed, shown = [], x

    def _write(self, pen: ImageDraw.ImageDraw, time: float, step: float) -> list[Box]:
        """Write the clock and the running totals, and return where they are."""
        timeline, point = self._timeline, self._point
        clock = legible(timeline.arms.clock.write(time, step))
        letters = font(min(14, 210 / len(clock)) * point, "bold", clock)
        pen.text((self._left, 18 * point), clock, style.INK, letters, anchor="ls")
        boxes = [(self._left, 0, self._size[0], round(24 * point))]
        for arm, text in zip(timeline.arms, timeline.totals, strict=True):
            x, y = self._pixel(timeline.window[1], text.get_position()[1])
            totals = legible(arm.totals(time))
            letters = font(9.5 * point, text=totals)
            left = x - round(letters.getlength(totals)) - 2
            boxes.append((left, y - round(9 * point), x + 2, y + round(3 * point)))
            pen.rectangle(np.subtract(boxes[-1], (0, 0, 1, 1)).tolist(), "white")
            pen.text((x, y), totals, style.INK, letters, anchor="rs")
        return boxes

    def _pixel(self, time: float, y: float) -> tuple[int, int]:
        across, up = self._lanes.transData.transform((time, y))
        return round(across), round(self._size[1] - up)


def animate(
    result: Run | Comparison,
    path: style.FilePath = "plots/run.gif",
    *,
    seconds: float = 10.0,
    fps: float = 12.5,
    width: int = 1100,
    window: Sequence[Moment] | None = None,
    title: str | None = None,
) -> Path:
    """Write a film of the timeline as a GIF or an MP4, and return its path.

    Parameters
    ----------
    result, window, title
        As for `timeline`.
    path
        Its suffix sets the format.
    seconds, fps
        How long the window takes to play, and the frames in a second. The last stays for two
        seconds.
    width
        In pixels.

    >>> import sim
    >>> door, looks = sim.streams.Markov(["shut", "open"], dwell=5), sim.schedules.Periodic(2)
    >>> scenario = sim.Scenario(door, sim.learners.HoldLast(), looks, horizon=20)
    >>> animate(scenario.run(1), "door.gif", seconds=0.2, width=600).name
    'door.gif'
    """
    most_fps = 50 if style.checked_suffix(path, *FORMATS) == "gif" else 120
    style.check_range("A film's seconds", seconds, 0.1, 3600)
    style.check_range(
        "A film's fps", fps, 1, most_fps
    )  # browsers slow down a GIF that is any faster
    style.check_range("A film's width", width, 320, 4096)
    film = Film(Timeline(result, window), int(width), title)
    encode(film.frames(max(1, round(seconds * fps))), film.last_frame(), path, fps)
    return FilmPath(path)


def _picture(canvas: Any) -> Image.Image:
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
