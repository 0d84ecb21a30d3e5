"""How results and films show themselves in a notebook."""

from __future__ import annotations

import base64
import io
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sim.errors import InputError
from sim.viz import style
from sim.viz.plotting import plot

if TYPE_CHECKING:
    LocalPath = Path
else:
    LocalPath = type(Path())  # before Python 3.12, Path itself cannot be subclassed

_FIT = 'style="max-width: 100%"'


class FilmPath(LocalPath):
    """The path of a film, which a notebook plays."""

    def _repr_html_(self) -> str | None:
        suffix = self.suffix.lower()
        if suffix not in (".gif", ".mp4") or not self.is_file():
            return None
        if suffix == ".gif":
            return f'<img alt="A film" {_FIT} src="{_address("image/gif", self.read_bytes())}">'
        source = _address("video/mp4", self.read_bytes())
        return f'<video controls autoplay loop muted {_FIT} src="{source}"></video>'


def picture(result: object) -> str:
    """Return the result's figure as the source of an HTML image."""
    figure, png = style.new_figure(shown=False), io.BytesIO()
    plot(result, ax=figure)
    with style.styled():
        figure.savefig(png, format="png", dpi=100)
    return _address("image/png", png.getvalue())


def figure_html(result: object) -> str:
    """Return the result's figure, or nothing if it has none, as a run without a recording."""
    with suppress(InputError):
        return f'<img alt="A figure of the result" {_FIT} src="{picture(result)}">'
    return ""


def _address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
