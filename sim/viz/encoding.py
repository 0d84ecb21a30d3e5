"""Streams frames into FFmpeg, so that a film of any length holds one frame in memory."""

from __future__ import annotations

import subprocess
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import imageio_ffmpeg
from PIL import Image

from sim.errors import SimError
from sim.files import replacing
from sim.viz.style import FilePath, checked_suffix

FORMATS = ("gif", "mp4")
_MP4 = "-c:v libx264 -preset veryfast -crf 20 -pix_fmt yuv420p -movflags +faststart"
_GIF = "-lavfi paletteuse=dither=none:diff_mode=rectangle"


def encode(frames: Iterable[Image.Image], sample: Image.Image, path: FilePath, fps: float) -> None:
    """Write RGB frames as a GIF or an MP4. ``sample`` has their size and all their colours."""
    with replacing(path) as scratch:
        command = [imageio_ffmpeg.get_ffmpeg_exe(), "-loglevel", "error", "-f", "rawvideo"]
        command += f"-pix_fmt rgb24 -s {sample.width}x{sample.height} -r {fps} -i -".split()
        if checked_suffix(path, *FORMATS) == "gif":
            _palette(sample).save(palette := scratch.with_name("palette.png"))
            command += ["-i", f"file:{palette}", *_GIF.split()]
        else:
            command += _MP4.split()
        # imageio_ffmpeg.write_frames does not look at the exit code, so a full disk would pass.
        with (
            scratch.with_name("log").open("w+", errors="replace") as log,
            subprocess.Popen(
                [*command, f"file:{scratch}"], stdin=subprocess.PIPE, stderr=log
            ) as ffmpeg,
        ):
            assert ffmpeg.stdin is not None
            with suppress(BrokenPipeError), ffmpeg.stdin:
                for frame in frames:
                    ffmpeg.stdin.write(frame.tobytes())
            if ffmpeg.wait():
                log.seek(0)
                raise SimError(f"FFmpeg could not write {path}: {log.read().strip()}")


def _palette(sample: Image.Image) -> Image.Image:
    """Return 256 colours: the commonest exactly, and a spread for the edges of letters."""
    counted: Any = sorted(sample.getcolors(sample.width * sample.height) or [], reverse=True)
    distinct = Image.new("RGB", (len(counted), 1))
    distinct.putdata([colour for _, colour in counted])
    palette = Image.new("RGB", (256, 1), "white")
    spread = bytes(distinct.quantize(160, Image.Quantize.FASTOCTREE).getpalette() or [])
    palette.paste(Image.frombytes("RGB", (len(spread) // 3, 1), spread), (96, 0))
    palette.paste(distinct.crop((0, 0, min(96, distinct.width), 1)))
    return Image.frombytes("RGB", (16, 16), palette.tobytes())
