"""Streams frames into FFmpeg, so that a film of any length holds one frame in memory.

Converting colours costs more than compressing them, so only what changed is converted.
"""

from __future__ import annotations

import subprocess
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TypeAlias

import imageio_ffmpeg
import numpy as np
from PIL import Image

from sim.errors import SimError
from sim.files import replacing
from sim.viz.style import FilePath, checked_suffix

Box: TypeAlias = tuple[int, int, int, int]
Frame: TypeAlias = tuple[Image.Image, list[Box]]
"""An RGB picture with even sides, and the parts of it that differ from the one before."""

HOLD = 2
"""Seconds for which the last frame stays."""


class Gif:
    """Frames as places in one palette."""

    pixels = "pal8"
    options = f"-final_delay {100 * HOLD}"

    def __init__(self, sample: Image.Image) -> None:
        colours = _commonest_and_spread(sample)
        self._palette = Image.new("P", (1, 1))
        self._palette.putpalette([part for colour in colours for part in colour])
        table = np.zeros(256, np.uint32)  # the entries left over let FFmpeg skip unchanged pixels
        table[: len(colours)] = [0xFF000000 | r << 16 | g << 8 | b for r, g, b in colours]
        self._places = np.zeros(sample.size[::-1], np.uint8)
        self.buffers = [self._places, table]

    def paint(self, patch: Image.Image, left: int, top: int) -> None:
        places = patch.quantize(palette=self._palette, dither=Image.Dither.NONE)
        self._places[top : top + patch.height, left : left + patch.width] = places


class Mp4:
    """Frames as brightness, and two planes of colour at half the size."""

    pixels = "yuv420p"
    options = (
        f"-vf setparams=colorspace=bt709:range=tv,tpad=stop_mode=clone:stop_duration={HOLD} "
        "-c:v libx264 -preset ultrafast -crf 21 -threads 1 -movflags +faststart"
    )
    _BT709 = (
        *(0.1826, 0.6142, 0.0620, 16),
        *(-0.1006, -0.3386, 0.4392, 128),
        *(0.4392, -0.3989, -0.0403, 128),
    )

    def __init__(self, sample: Image.Image) -> None:
        self.buffers = [
            np.zeros((sample.height // n, sample.width // n), np.uint8) for n in (1, 2, 2)
        ]

    def paint(self, patch: Image.Image, left: int, top: int) -> None:
        planes = patch.convert("RGB", self._BT709).split()
        for buffer, plane, n in zip(self.buffers, planes, (1, 2, 2), strict=True):
            part = buffer[
                top // n : (top + patch.height) // n, left // n : (left + patch.width) // n
            ]
            part[:] = np.asarray(plane.reduce(n))


FORMATS: dict[str, type[Gif | Mp4]] = {"gif": Gif, "mp4": Mp4}


def encode(frames: Iterable[Frame], sample: Image.Image, path: FilePath, fps: float) -> None:
    """Write a GIF or an MP4. ``sample`` has the frames' size and all their colours."""
    video = FORMATS[checked_suffix(path, *FORMATS)](sample)
    source = f"-f rawvideo -pix_fmt {video.pixels} -s {sample.width}x{sample.height} -r {fps} -i -"
    command = [imageio_ffmpeg.get_ffmpeg_exe(), *f"-v error {source} {video.options}".split()]
    # imageio_ffmpeg.write_frames does not look at the exit code, so a full disk would pass.
    # The log is a pipe, as a full disk has no room for one, and -xerror keeps it from filling.
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with replacing(path) as scratch:
        command += ["-xerror", f"file:{scratch}"]
        ffmpeg = subprocess.Popen(command, restore_signals=False, **pipes)
        assert ffmpeg.stdin is not None
        try:
            with suppress(BrokenPipeError):
                for image, changed in frames:
                    _paint(video, image, changed)
                    ffmpeg.stdin.writelines(buffer.data for buffer in video.buffers)
        except BaseException:
            ffmpeg.kill()
            raise
        finally:
            log = ffmpeg.communicate()[1].decode(errors="replace")
        if ffmpeg.returncode:
            reason = log.partition("\n")[0].rpartition("] ")[2] or f"code {ffmpeg.returncode}"
            raise SimError(f"FFmpeg could not write {path}: {reason.strip()}")


def _paint(video: Gif | Mp4, image: Image.Image, changed: list[Box]) -> None:
    for box in changed:
        left, top = (max(0, side - side % 2) for side in box[:2])
        # Not np.minimum: Pillow's crop refuses NumPy's integers.
        right, bottom = map(min, (side + side % 2 for side in box[2:]), image.size)
        video.paint(image.crop((left, top, right, bottom)), left, top)


def _commonest_and_spread(sample: Image.Image) -> list[tuple[int, int, int]]:
    """Return up to 255 colours: the commonest exactly, and a spread for the edges of letters."""
    counted: Any = sorted(sample.getcolors(sample.width * sample.height) or [], reverse=True)
    colours = [colour for _, colour in counted]
    distinct = Image.new("RGB", (len(colours), 1))
    distinct.putdata(colours)
    spread = distinct.quantize(160, Image.Quantize.FASTOCTREE).getpalette() or []
    kept = np.array([(255, 255, 255)])
    for colour in [*colours[:94], *np.reshape(spread, (-1, 3))]:
        # Pillow matches colours to within 4, so a near twin could take a common one's pixels.
        if np.abs(kept - colour).max(axis=1).min() > 8:
            kept = np.vstack((kept, colour))
    return [(r, g, b) for r, g, b in kept.tolist()]
