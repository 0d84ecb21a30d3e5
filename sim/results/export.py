"""Tables for spreadsheets."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from sim.files import replacing

if TYPE_CHECKING:
    import pandas as pd


def write_csv(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a table. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = (table.reset_index() if table.index.name else table).rename(columns=_as_text)
    texts = safe.select_dtypes(exclude=["number", "bool"]).columns
    safe[texts] = safe[texts].map(_as_text)
    with replacing(path) as scratch:
        safe.to_csv(scratch, index=False, encoding="utf-8-sig")  # the mark that Excel looks for


def _as_text(cell: Any) -> Any:
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell
