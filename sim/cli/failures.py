"""An error in a few lines, with no traceback."""

import sysconfig
import traceback
from pathlib import Path

from sim.errors import SimError

_NOT_THE_USERS = (
    str(Path(__file__).parents[1]),
    "<",
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib", "scripts")),
)


def explain(error: Exception) -> str:
    notes = getattr(error, "__notes__", [])
    if isinstance(error, SimError):
        return "\n".join([str(error), *notes])
    if isinstance(error, OSError) and error.strerror:
        lines = [error.strerror + (f": {error.filename}" if error.filename else "") + ".", *notes]
    else:
        lines = [line.rstrip() for line in traceback.format_exception_only(error)]
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not frame.filename.startswith(_NOT_THE_USERS)]
    lines += [f"In {frame.filename}, line {frame.lineno}: {frame.line}" for frame in own[-1:]]
    return "\n".join(lines)
