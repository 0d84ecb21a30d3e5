import runpy
from pathlib import Path

GALLERY = Path(__file__).parents[2] / "plots" / "gallery"


def test_the_gallery_is_small():
    assert sum(path.stat().st_size for path in GALLERY.iterdir()) < 3e6


def test_the_headline_pictures_can_be_redrawn(tmp_path):
    runpy.run_path(str(GALLERY / "redraw.py"))["camera_trap"](tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"camera-trap.gif", "camera-trap.png"}
