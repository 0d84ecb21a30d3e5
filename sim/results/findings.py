"""The result of a scenario script that is a study of its own."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.conveniences import Drawable
from sim.errors import InputError
from sim.results.recipe import Repeatable
from sim.units import format_number

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from sim.results.comparison import Comparison
    from sim.results.run import Run


@dataclass(frozen=True, eq=False)
class Findings(Drawable, Repeatable):
    """A conclusion, the table behind it, and a way to draw them.

    Parameters
    ----------
    summary, table
        The conclusion in words, and a data frame.
    draw
        Draws on the empty figure that it is given, which has the package's style.
    example
        Makes a run that shows the mechanism, when a timeline, film or report needs one.
    caption
        What to look for in that run.

    >>> import pandas as pd
    >>> Findings("Looking twice as often halves it.", pd.DataFrame({"error": [4, 2]})).summary
    'Looking twice as often halves it.'
    """

    summary: str
    table: pd.DataFrame
    draw: Callable[[Figure], object] | None = None
    example: Callable[[], Run | Comparison] | None = None
    caption: str | None = None

    @cached_property
    def run(self) -> Run | Comparison:
        """What `example` makes."""
        if self.example is None:
            raise InputError("These findings have no single run to show. Give them example=...")
        return self.example()

    def timeline(self, path: str | os.PathLike[str] | None = None, **options: Any) -> Any:
        """Draw the example run. The options are those of its ``plot``."""
        return self.run.plot(path, **{"title": self.caption} | options)

    def animate(self, path: str | os.PathLike[str] = "plots/run.gif", **options: Any) -> Path:
        """Write a film of the example run, and return its path."""
        return self.run.animate(path, **{"title": self.caption} | options)

    def to_dict(self) -> dict[str, Any]:
        return {"summary": self.summary, "table": self.table.to_dict("records")}

    def __str__(self) -> str:
        table = self.table.to_string(index=False, na_rep="", float_format=format_number)
        return f"{table}\n\n{self.summary}"
