"""Rows within a table that are not data: its header again, totals, and remarks below it."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from sim.arrays import Ints
from sim.streams.logs.names import Wanted
from sim.streams.logs.raw_table import Cells, RawTable, is_text, matches, to_numpy

FOOTER_ROWS = 20
_TOTAL = r"(?i)(?:(?:grand |sub-? ?)?totals?|sum|summe|gesamt|totale?|totaal|合计|合計)(?:\W.*)?"
_STATISTIC = r"(?i)(?:average|avg|mean|median|std|stdev|sd|minimum|maximum)\W*"
_NAME_OR_STATISTIC = r"(?i)(?:min|max|count|n)\W*"
_MOST_SEARCHED = 100_000


def without_asides(table: RawTable, wanted: Wanted) -> RawTable:
    """Leave out such rows, and note them. In a log, a row that may have a time always stays."""
    key = next(iter(table.columns.values()))
    if wanted.timed:
        rows = _timeless(key) if is_text(key) else np.empty(0, int)
    else:
        rows = np.arange(len(table))
    if not len(rows := rows[-_MOST_SEARCHED:]):
        return table
    names = [*table.columns, *table.others]
    cells = pd.DataFrame({name: table.sample(name, rows) for name in names}).set_axis(rows)
    cells = cells.astype("str").fillna("")
    titles = pd.Series(table.titles)
    header = (cells[titles.index] == titles).all(axis=1) & (not titles.str.fullmatch(r"\d*").all())

    # A word in the column of samples is a sample, or else is refused as no number.
    words = cells if wanted.timed else cells[list(table.others)]
    total, statistic, doubtful = (
        _anywhere(words, pattern) for pattern in (_TOTAL, _STATISTIC, _NAME_OR_STATISTIC)
    )
    remark = wanted.timed & (cells.iloc[:, 0] != "") & (cells.iloc[:, 1:] == "").all(axis=1)
    last = (total | statistic | doubtful | remark).reindex(range(len(table))[-FOOTER_ROWS:])
    footer = last.eq(True)[::-1].cummin().reindex(rows, fill_value=False)
    if not wanted.timed:  # where many rows say so, or the last alone says Max, these are names
        total &= total.mean() <= 0.2
        footer &= bool((footer & (total | statistic)).any() and not (statistic & ~footer).any())

    keep = np.ones(len(table), bool)
    kinds = {"repeated headers": header, "totals and remarks": (total | footer) & ~header}
    for kind, found in kinds.items():
        if found.any():
            row = found.idxmax()
            text = ", ".join(filter(None, cells.loc[row]))[:60]
            table.pass_over(
                kind, int(found.sum()), f"{text!r} in {table.line_word} {table.lines[row]}"
            )
            keep[rows[found.to_numpy()]] = False
    return table if keep.all() else table.keep(keep)


def _anywhere(cells: pd.DataFrame, pattern: str) -> "pd.Series[bool]":
    found = pd.Series(False, cells.index)
    for _, column in cells.items():
        found |= column.str.fullmatch(pattern)
    return found


def _timeless(text: Cells) -> Ints:
    """Return the rows whose cell holds no number. Most are told by sorting among the digits."""
    rows = np.flatnonzero(to_numpy(pc.or_(pc.less(text, "0"), pc.greater_equal(text, ":"))))
    return rows[~matches(text.take(rows), r"(.*\W)?\d.*")] if len(rows) else rows
