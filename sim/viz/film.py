"""Films of the timeline. It is drawn once, and each frame uncovers a few more columns."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from numbers import Real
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
from sim.viz.clock import Moment
from sim.viz.encoding import FORMATS, encode
from sim.viz.knowledge import Panel
from sim.viz.lanes import UNFOLDING
from sim.viz.notebook import FilmPath
from sim.viz.timeline import Timeline

PANEL = 0.19
"""The share of the width that goes to the clock and to what the learners know."""
HOLD = 2.0
"""Seconds for which the last frame stays."""


class Film:
    def __init__(self, timeline: Timeline, width: int, title: str | None) -> None:
        self._timeline = timeline
        inches = timeline.size[0] * 1.1
        dpi = width // 2 * 2 / inches  # H.264 needs even sides
        self._size = width // 2 * 2, math.ceil(timeline.size[1] * dpi / 2) * 2
        self._point = dpi / 72
        across, down = ((side + 0.01) / dpi for side in self._size)
        figure = Figure((across, down), dpi, facecolor="white")
        figure.set_layout_engine("constrained", rect=(0, 0, 1 - PANEL, 1), h_pad=0.07, hspace=0)
        canvas = FigureCanvasAgg(figure)
        with style.styled():
            self._lanes, self._curve = timeline.add_axes(figure, 1 - PANEL)
            timeline.draw(self._lanes, self._curve, title)
            for text in timeline.totals:
                text.set_visible(False)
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
            y = self._pixel(0, top + 0.3)[1]
            size = self._size[0] - self._left - 8, self._pixel(0, bottom)[1] - y
            self._panels.append((Panel(arm, size, self._point), (self._left, y)))
        place = self._left, self._panels[0][1][1] - 4 * self._point
        for image in self._full, self._empty:
            pen = ImageDraw.Draw(image)
            pen.text(place, "what it knows", style.MUTED, style.font(9 * self._point), anchor="ls")

    def frames(self, count: int, hold: int = 0) -> Iterator[Image.Image]:
        start, end = self._timeline.window
        step = (end - start) / count
        for number in range(1, count):
            yield self.frame(start + number * step, step)
        yield from [self.frame(end, step)] * (1 + hold)

    def frame(self, time: float, step: float) -> Image.Image:
        """Return the picture at a time, with a clock fine enough for steps of this length."""
        timeline, point = self._timeline, self._point
        over = time >= timeline.window[1]
        image = (self._full if over else self._empty).copy()
        pen = ImageDraw.Draw(image)
        if not over:
            x = self._pixel(time, 0)[0]
            image.paste(self._full.crop((0, 0, x, image.height)))
            for box in self._lanes.bbox, self._curve.bbox:
                pen.line((x, image.height - box.y1, x, image.height - box.y0), style.INK)
        clock = timeline.arms.clock.write(time, step)
        place = self._left, 4 * point
        pen.text(place, clock, style.INK, style.font(min(14, 210 / len(clock)) * point, "bold"))
        for arm, text, (panel, corner) in zip(
            timeline.arms, timeline.totals, self._panels, strict=True
        ):
            place = self._pixel(timeline.window[1], text.get_position()[1])
            totals, letters = arm.totals(time), style.font(9.5 * point)
            box = pen.textbbox(place, totals, letters, anchor="rs")
            pen.rectangle(box, "white")
            pen.text(place, totals, style.INK, letters, anchor="rs")
            image.paste(panel.at(time), corner)
        return image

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

    The window plays in ``seconds``, and the last frame stays for two more. ``width`` is in pixels.
    """
    most_fps = 50 if style.checked_suffix(path, *FORMATS) == "gif" else 120
    _check("seconds", seconds, 0.1, 3600)
    _check("fps", fps, 1, most_fps)  # browsers slow down a GIF that is any faster
    _check("width", width, 320, 4096)
    film = Film(Timeline(result, window), int(width), title)
    (last,) = film.frames(1)
    encode(film.frames(max(1, round(seconds * fps)), round(HOLD * fps)), last, path, fps)
    return FilmPath(path)


def _check(name: str, value: float, least: float, most: float) -> None:
    if not (isinstance(value, Real) and least <= value <= most):
        raise InputError(f"A film's {name} must be from {least} to {most}; got {value!r}.")


def _picture(canvas: Any) -> Image.Image:
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
