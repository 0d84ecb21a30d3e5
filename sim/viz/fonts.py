"""The figures' typeface, and others on this machine for the characters that it lacks."""

from __future__ import annotations

from contextlib import suppress
from functools import cache

from matplotlib.artist import Artist
from matplotlib.font_manager import FontEntry, FontProperties, findfont, fontManager, weight_dict
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text
from PIL import ImageFont

FAMILY = "DejaVu Sans"


def legible(text: str) -> str:
    r"""Write as its code each character that no font has, so that labels still differ.

    >>> print(legible("é\x00"))
    é\x00
    """
    if text.isascii() and text.isprintable():
        return text
    return "".join(each if _family_of(each) else ascii(each)[1:-1] for each in text)


def lend_fonts(artist: Artist) -> None:
    """Give each text in our typeface the others that it needs. Matplotlib looks for none itself."""
    for text in artist.findobj(Text):
        if (others := _others(text.get_text())) and text.get_fontfamily() == [FAMILY]:
            # A family's bold face may lack what its regular one has.
            text.set(fontfamily=[FAMILY, *others], fontweight="normal")


def font(pixels: float, weight: str = "normal", text: str = "") -> ImageFont.FreeTypeFont:
    """Return a typeface for Pillow, which writes a text in one alone."""
    for family in _others(text):
        return _opened(family, pixels, "normal")
    return _opened(FAMILY, pixels, weight)


@cache
def _opened(family: str, pixels: float, weight: str) -> ImageFont.FreeTypeFont:
    path = findfont(FontProperties(family=[family], weight=weight, style="normal"))
    return ImageFont.truetype(str(path), pixels, layout_engine=ImageFont.Layout.BASIC)


def _others(text: str) -> list[str]:
    families = () if text.isascii() else dict.fromkeys(map(_family_of, text))
    return [family for family in families if family and family != FAMILY]


@cache
def _family_of(character: str) -> str | None:
    if character == "\n":
        return FAMILY
    found = (name for name, file in _files().items() if ord(character) in _characters(file))
    return next(found, None) if character >= " " else None


@cache
def _files() -> dict[str, str]:
    """Return an upright font of each family: ours, then those most like it."""
    files: dict[str, str] = {}
    for face in sorted(fontManager.ttflist, key=_unlikeness):
        # "Last Resort" has a box for every character.
        if face.style == "normal" and "lastresort" not in face.name.lower().replace(" ", ""):
            files.setdefault(face.name, face.fname)
    return files


def _unlikeness(face: FontEntry) -> tuple[int, ...]:
    weight = int(weight_dict.get(str(face.weight), face.weight))
    return face.name != FAMILY, abs(weight - 400), "Sans" not in face.name, len(face.name)


@cache
def _characters(file: str) -> frozenset[int]:
    with suppress(OSError, RuntimeError):  # Matplotlib's list outlives a font that is removed
        return frozenset(FT2Font(file).get_charmap())
    return frozenset()
