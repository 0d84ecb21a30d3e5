"""The result of a scenario script that is a study of its own."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sim.conveniences import Drawable
from sim.units import format_number

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Findings(Drawable):
    """A conclusion, the table behind it, and a way to draw them."""

    summary: str
    table: pd.DataFrame
    draw: Callable[[Figure], object]
    """Draws on the empty figure that it is given, which has the package's style."""

    def to_dict(self) -> dict[str, Any]:
        return {"summary": self.summary, "table": self.table.to_dict("records")}

    def __str__(self) -> str:
        table = self.table.to_string(index=False, na_rep="", float_format=format_number)
        return f"{table}\n\n{self.summary}"
