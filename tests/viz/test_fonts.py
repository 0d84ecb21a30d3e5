"""Labels in characters that the figures' typeface lacks."""

import matplotlib
import pytest
from matplotlib.font_manager import findfont
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

import sim
from sim.viz import fonts

pytestmark = pytest.mark.filterwarnings("error:Glyph")

ELSEWHERE = "\N{SCRIPT SMALL G}"
"""Not in DejaVu Sans, but in another of the fonts that come with Matplotlib."""
NOWHERE = "\U000e0fff"


def texts(axes):
    return {text.get_text(): text for text in axes.figure.findobj(Text)}


def test_another_font_is_borrowed_or_else_the_code_is_written(held, tmp_path):
    assert ord(ELSEWHERE) not in FT2Font(findfont(fonts.FAMILY)).get_charmap()
    run = held([0, 5], [ELSEWHERE, NOWHERE], 10, 2)
    drawn = texts(run.plot(tmp_path / "run.png")[0])
    assert ord(ELSEWHERE) in FT2Font(findfont(drawn[ELSEWHERE].get_fontfamily()[1])).get_charmap()
    assert r"\U000e0fff" in drawn
    assert ord(ELSEWHERE) in FT2Font(fonts.font(9, text=ELSEWHERE).path).get_charmap()


@pytest.mark.parametrize("name", [ELSEWHERE, "猫", "बिल्ली", "a\tb\0", "🐈"])
def test_no_figure_misses_a_glyph(held, room, tmp_path, name):
    run = held([0, 5], [name, "b"], 10, 2, unit=name)
    sim.Comparison({name: run}).animate(tmp_path / "run.gif", seconds=0.1, width=320)
    sim.compare({"a": room(), name: room(4)}, 2, 1).plot(tmp_path / "study.png", dpi=30)


def test_dollars_show_as_they_are_whatever_the_users_settings(held, tmp_path):
    run = held([0, 5], ["$1", "$2"], 10, 2)
    run.plot(tmp_path / "usual.png", dpi=50)
    with matplotlib.rc_context({"text.parse_math": False}):
        run.plot(tmp_path / "theirs.png", dpi=50)
    assert (tmp_path / "usual.png").read_bytes() == (tmp_path / "theirs.png").read_bytes()
