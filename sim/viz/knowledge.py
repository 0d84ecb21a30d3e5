"""The film's panel on what a learner knows, from the note of its live deployment."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from sim.viz import style
from sim.viz.fonts import font, legible
from sim.viz.pooled import Pooled
from sim.viz.time_axis import roughly
from sim.viz.timeline_data import Arm

_SELECTION = {"index", "snapshots", "labels", "winner", "seen"}
MAX_BARS = 8


class Panel:
    def __init__(self, arm: Arm, size: tuple[int, int], point: float) -> None:
        """``point`` is the size of a typographic point in pixels."""
        self._arm, self._size = arm, size
        self._letters, self._line = 8 * point, round(11 * point)
        deployments = arm.rows[0].run.recording.deployments
        self._times, self._notes = deployments["time"], deployments["note"]
        self._taken = deployments["snapshot_time"]
        self._footer = size[1] - self._line - 2
        self._shown: tuple[int, Image.Image] | None = None

    def at(self, time: float) -> Image.Image:
        live = int(self._times.searchsorted(time, "right")) - 1
        if self._shown is None or self._shown[0] != live:
            image = Image.new("RGB", self._size, style.TRACK)
            self._pen, self._y = ImageDraw.Draw(image), self._line // 4
            self._draw(live)
            self._shown = live, image
        image = self._shown[1].copy()
        if live >= 0 and not math.isnan(age := time - self._taken[live]):
            text = f"snapshot's age: {roughly(age, self._arm.run.unit, 2)}"
            self._pen, self._y = ImageDraw.Draw(image), self._footer
            self._write(text)
        return image

    def _draw(self, live: int) -> None:
        if live < 0:
            self._write("no update is live yet", style.MUTED)
            return
        note = self._notes[live]
        if isinstance(note, Mapping) and note.keys() >= _SELECTION:
            self._selection(note)
            return
        lines = describe(note) or [f"{live + 1:,} {'updates' if live else 'update'} so far"]
        for line in lines[: self._footer // self._line - 1]:
            self._write(line)
        if _concepts_left(note) is not None:
            self._version_space(live)

    def _selection(self, note: Mapping[str, Any]) -> None:
        self._write(f"■ its choice: candidate {note['index']}", self._arm.colour)
        self._write(f"■ the {note['snapshots']:,} snapshots it saw", style.MUTED)
        shares = np.array([note["winner"], note["seen"]])
        room = self._footer - self._y - 2
        count = max(1, min(MAX_BARS, int(room / (0.85 * self._letters))))
        shown = np.sort(np.argsort(-shares.max(axis=0), kind="stable")[:count])
        pitch = min(room / len(shown), 1.6 * self._line)
        left = round(0.38 * self._size[0])
        for row, label in enumerate(shown):
            middle = round(self._y + (row + 0.5) * pitch)
            self._fitted(
                (left - 4, middle), style.brief(note["labels"][label]), left - 10, anchor="rm"
            )
            thick = max(2, int(0.4 * pitch))
            lengths = shares[:, label] / shares.max() * (self._size[0] - left - 8)
            for top, length, colour in zip(
                (middle - thick, middle), lengths, (self._arm.colour, style.MUTED), strict=True
            ):
                self._pen.rectangle((left, top, left + length, top + thick - 1), colour)

    def _version_space(self, live: int) -> None:
        """Draw the concepts left after each of the latest deployments, on a log scale."""
        self._write("by update (log scale)", style.MUTED)
        counts = [_concepts_left(note) for note in self._notes[max(0, live - 23) : live + 1]]
        heights = np.array([math.log(2 * (count or 1)) for count in counts])
        floor, width = self._footer - 3, (self._size[0] - 12) / max(12, len(counts))
        for place, height in enumerate(heights / heights.max() * max(0, floor - self._y - 2)):
            colour = self._arm.colour if place == len(counts) - 1 else style.FAINT
            left = 6 + place * width
            self._pen.rectangle((left, floor - height, left + 0.7 * width, floor), colour)

    def _write(self, text: str, colour: str = style.INK) -> None:
        self._fitted((6, self._y), text, self._size[0] - 12, colour)
        self._y += self._line

    def _fitted(
        self,
        place: tuple[int, int],
        text: str,
        width: int,
        ink: str = style.INK,
        anchor: str = "la",
    ) -> None:
        text, letters = legible(text), font(self._letters, text=text)
        while len(text) > 1 and letters.getlength(text) > width:
            text = text[:-2] + "…"
        self._pen.text(place, text, ink, letters, anchor)


class FleetPanel(Panel):
    """Streams have a learner each, so a fleet's panel counts them."""

    def at(self, time: float) -> Image.Image:
        arm, image = self._arm, Image.new("RGB", self._size, style.TRACK)
        self._pen, self._y = ImageDraw.Draw(image), self._line // 4
        self._write(f"{len(arm.runs):,} streams")
        if isinstance(arm.whole, Pooled) and arm.run.loss == "zero-one":
            self._write(f"wrong now: {arm.whole.loss_at(time):,.0f}")
        if arm.run.labelling:
            steps, lengths = arm.queue
            self._write(f"in the queue: {lengths[steps.searchsorted(time, 'right') - 1]:,}")
        return image


def describe(note: Any) -> list[str]:
    """Write any note as a few short lines."""
    if not isinstance(note, Mapping):
        return [] if note is None else [style.brief(note, 60)]
    if note.keys() >= _SELECTION:
        return [f"candidate {note['index']}, selected from {note['snapshots']:,} snapshots"]
    return [
        f"{style.brief(name)}: {f'{value:,}' if type(value) is int else style.brief(value, 60)}"
        for name, value in note.items()
    ]


def _concepts_left(note: Any) -> int | None:
    count = note.get("concepts left") if isinstance(note, Mapping) else None
    return count if isinstance(count, int) else None
