"""Rows within a table that are not data: its header again, totals, and remarks below it."""

import numpy as np
import pandas as pd

from sim.arrays import Ints
from sim.streams.logs.names import Wanted
from sim.streams.logs.raw_table import Cells, RawTable, as_text, is_text, matches, raw_chunks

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
        rows = np.arange(len(table), dtype=np.int64)
    if not len(rows := rows[-_MOST_SEARCHED:]):
        return table
    columns = table.columns | {f"{name} ": cells for name, cells in table.others.items()}
    texts = {name: as_text(cells.take(rows)).to_pandas() for name, cells in columns.items()}
    cells = pd.DataFrame(texts).set_axis(rows)
    titles = pd.Series(table.titles)
    header = (cells[titles.index] == titles).all(axis=1) & (not titles.str.fullmatch(r"\d*").all())
    if wanted.timed:  # with the titles and units around it, as where files were joined
        header = header.groupby(rows - np.arange(len(rows))).transform("any")

    # A word in the column of samples is a sample, or else is refused as no number.
    words = cells if wanted.timed else cells.iloc[:, len(table.columns) :]
    total, statistic, doubtful = (
        _anywhere(words, pattern) for pattern in (_TOTAL, _STATISTIC, _NAME_OR_STATISTIC)
    )
    alone = (cells != "").sum(axis=1) == 1
    remark = wanted.timed & alone & ((cells.iloc[:, 0] != "") | _anywhere(cells, r".*\s.*"))
    last = (total | statistic | doubtful | remark).reindex(range(len(table))[-FOOTER_ROWS:])
    footer = last.eq(True)[::-1].cummin().reindex(rows, fill_value=False)
    if not wanted.timed:  # where many rows say so, or the last alone says Max, these are names
        total &= total.mean() <= 0.2
        footer &= bool((footer & (total | statistic)).any() and not (statistic & ~footer).any())

    keep = np.ones(len(table), bool)
    kinds = {"repeated headers": header, "totals and remarks": (total | footer) & ~header}
    for kind, found in kinds.items():
        if found.any():
            row = rows[found.to_numpy()][0]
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
    """Return the rows whose cell is plainly no time. Most are told by their first byte."""
    firsts = [
        letters.take(edges[:-1], mode="clip") * (edges[1:] > edges[:-1])
        for letters, edges in raw_chunks(text)
    ]
    rows = np.arange(len(text))
    if sum(map(len, firsts)) == len(text):  # a chunk of empty cells has no bytes
        rows = np.flatnonzero((np.concatenate(firsts) - ord("0")).view(np.uint8) > 9)
    timed = r"[-+.]?\d.*" if 2 * len(rows) < len(text) else r".*\d.*"  # as in "Mar 3" or "Day 3"
    return rows[~matches(text.take(rows), timed)] if len(rows) else rows
