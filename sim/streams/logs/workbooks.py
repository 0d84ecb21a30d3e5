"""A spreadsheet's cells, read by the same rules as those of a text file."""

import csv
import io
import zipfile
from datetime import timedelta
from operator import itemgetter
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from sim.errors import InputError, unknown
from sim.streams.logs.delimited import read_delimited
from sim.streams.logs.names import Wanted
from sim.streams.logs.raw_table import RawTable
from sim.streams.logs.unpack import check_bytes, check_values

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def from_workbook(data: bytes, source: str, wanted: Wanted) -> RawTable:
    if zipfile.is_zipfile(io.BytesIO(data)):
        check_bytes(sum(f.file_size for f in zipfile.ZipFile(io.BytesIO(data)).infolist()), source)
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            return _from_sheets(book, source, wanted)
    except CalamineError as error:
        raise InputError(
            f"{source} cannot be read: {error}. Save the log's cells alone as .xlsx or .csv."
        ) from error


def _from_sheets(book: CalamineWorkbook, source: str, wanted: Wanted) -> RawTable:
    """Read the given sheet, or the first that holds the columns."""
    titles = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    if (chosen := wanted.form.sheet) is not None:
        by_number = {str(at): title for at, title in enumerate(titles)}
        title = str(chosen) if str(chosen) in titles else by_number.get(str(chosen))
        if title is None:
            raise unknown("sheet", chosen, titles)
        titles = [title]
    refusals = [(-1, InputError(f"{source} has no sheet of cells."))]
    for title in titles:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        name = f"{source}, sheet {title}"
        check_values(sheet.total_height + 1, sheet.total_width + 1, name)
        cells, mark = sheet.to_python(skip_empty_area=False), wanted.form.decimal or "."
        rows = ([_text(cell, mark) for cell in row] for row in cells)
        csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\n").writerows(rows)
        try:
            table = read_delimited(text.getvalue().encode(), name, wanted)
        except InputError as refusal:
            refusals.append((sheet.height * sheet.width, refusal))
        else:
            table.line_word, table.usual_decimal = "row", table.usual_decimal or "."
            return table
    raise max(refusals, key=itemgetter(0))[1]  # the largest sheet is likely the log


def _text(cell: Any, decimal: str) -> str:
    if isinstance(cell, float):  # every number is one
        return repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, timedelta):  # as a spreadsheet shows it: 25:00:00
        hours, rest = divmod(cell, timedelta(hours=1))
        return f"{hours}{str(rest)[1:]}"
    return " ".join(str(cell).splitlines())
