"""Tables for spreadsheets."""

from __future__ import annotations

import codecs
import os
import re
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from sim.arrays import BLOCK
from sim.files import replacing

if TYPE_CHECKING:
    import pandas as pd

# A spreadsheet that splits at semicolons or tabs can start a cell, and so a formula, mid-text.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[-+=@\uff0d\uff0b\uff1d\uff20])""")


def write_csv(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a table. Text is quoted, with an apostrophe before what would run as a formula."""
    import pyarrow as pa
    from pyarrow import csv

    if any(name is not None for name in table.index.names):
        table = table.reset_index(allow_duplicates=True)
    names = [_as_text(name) for name in table.columns]
    columns = pa.table([_cells(column) for _, column in table.items()], names)
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(codecs.BOM_UTF8)  # without it, Excel does not read the file as UTF-8
        with csv.CSVWriter(file, columns.schema) as writer:
            for batch in columns.to_batches(BLOCK):  # Ctrl-C takes effect only between batches
                writer.write(batch)


def _cells(column: pd.Series[Any]) -> Any:
    import pandas as pd
    import pyarrow as pa

    kind = pd.api.types.infer_dtype(column)
    if kind in ("floating", "mixed-integer-float"):
        return pa.array(column.astype(float))
    if column.dtype.kind in "iu":
        return pa.array(column)
    # Convert each distinct text once. Not so for mixed objects: factorize merges 1 and True.
    repeats = kind in ("string", "boolean")
    codes, distinct = column.factorize() if repeats else (np.arange(len(column)), column)
    texts = pa.array([_as_text(cell) for cell in distinct], pa.large_string())
    return texts.take(pa.array(codes, mask=column.isna().to_numpy()))


def _as_text(cell: Any) -> str:
    return str(cell) if isinstance(cell, Real) else _FORMULA.sub(r"\1'", str(cell))
