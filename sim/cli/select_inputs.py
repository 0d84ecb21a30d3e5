"""The files that ``sim select`` takes."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from typer import echo

from sim.arrays import Array, Mask, find_missing
from sim.errors import InputError, unknown

MAX_SAMPLES = 500_000_000


class Hypotheses(NamedTuple):
    rows: Array
    names: list[str] | None = None
    values: list[str] | None = None
    """What each column stands for, if not its number."""

    def columns_of(self, samples: Array) -> Array:
        if self.values is None:
            return samples
        numbers = {_value(name): number for number, name in enumerate(self.values)}
        if len(numbers) < len(self.values):
            raise InputError(f"The hypotheses' header repeats a value: {self.values[:30]}.")
        seen = {value: numbers.get(_value(value)) for value in set(samples.tolist())}
        for value in sorted((value for value in seen if seen[value] is None), key=str):
            raise unknown("column of the hypotheses for the sample", value, self.values[:30])
        return np.array([seen[value] for value in samples.tolist()])


class Format(NamedTuple):
    """What the user has said about a table of samples."""

    header: bool | None
    missing: list[str]
    decimal: str | None
    encoding: str | None


def read_samples(
    file: Path,
    column: str | None,
    counts: str | None,
    form: Format,
    known: list[str],
    skip_missing: bool,
    distributions: Sequence[str],
    as_json: bool,
) -> tuple[Array, Array | None]:
    """Read numbers, or text if the values that are ``known`` to the hypotheses include some.

    What was passed over is printed. ``distributions`` are the families or candidates as typed.
    """
    if file.suffix.lower() != ".npy":
        values, times, table = _read_columns(file, column, counts, form, known)
        for note in table.notes:
            echo(f"Note: {note}.", err=as_json)
        if values.dtype.kind == "f" and distributions and all(map(_is_discrete, distributions)):
            _require_whole(table, values)
    elif column or counts:
        raise InputError(f"{file} has no named columns. Leave out --column and --counts.")
    else:
        values, times, table = _load_samples(file), None, None
    if (missing := find_missing(values)) is None:
        return values, times
    if not skip_missing:
        at = missing.argmax()
        place = "" if table is None else f", in {table.line_word} {table.lines[at]}"
        raise InputError(
            f"{file} has {missing.sum():,} missing or NaN samples; the first is "
            f"sample {at + 1}{place}. To leave them out, add --skip-missing."
        )
    return values[~missing], None if times is None else times[~missing]


def _read_columns(
    file: Path, column: str | None, counts: str | None, form: Format, known: list[str]
) -> tuple[Array, Array | None, Any]:
    """Return the samples, their counts, and the table that they came from."""
    from sim.streams.logs.values import read_values

    if counts and not column:
        raise InputError("With --counts, name the samples' column too, with --column.")
    names = [name for name in (column, counts) if name]
    read = partial(_read_table, file, names, form)
    table = read(header=form.header)
    if not column:
        top, *others = _filled(table) or table.columns
        if others:
            raise InputError(
                f"{file} has several columns: {', '.join([top, *others][:12])}. Name that of the "
                "samples with --column or, if its commas are decimal marks, add --decimal ,"
            )
        is_sample = top in (*known, *form.missing, "NA") or isinstance(_value(top), float)
        if form.header is None and is_sample and top != "0":  # the name of a column with none
            table = read(header=False)
    name = column or next(iter(_filled(table) or table.columns))
    is_text = any(isinstance(_value(value), str) for value in known)
    try:
        values = read_values(table, name, form.missing, "text" if is_text else "number")
    except InputError as refusal:
        if not column:
            refusal.add_note("If that line heads the samples, give its name as --column.")
        refusal.add_note("Samples that are words need --hypotheses with those words as its header.")
        raise
    times = read_values(table, counts, [*form.missing, ""], "number") if counts else None
    if times is not None and (uncounted := find_missing(times)) is not None:
        unseen = find_missing(values)
        _require(table, uncounted if unseen is None else uncounted & ~unseen, "count")
    columns, fewest = ([values], 6) if times is None else ([values, times], 3)
    if not is_text and all(_ends_in_total(each, fewest) for each in columns):
        raise table.refuse(len(table) - 1, "this row holds the totals of the others. Remove it.")
    return values, times, table


def _ends_in_total(values: Array, fewest: int) -> bool:
    """Whether the last is the sum of the others, and so far above each that it is no chance."""
    others = values[:-1][values[:-1] == values[:-1]]
    if len(others) < fewest or values[-1] < 1.5 * abs(others).max():
        return False
    return bool(values[-1] and np.isclose(values[-1], others.sum()))


def read_hypotheses(file: Path, header: bool | None, form: Format) -> Hypotheses:
    """Read a row for each hypothesis, perhaps under a header and after a column of names."""
    if file.suffix.lower() == ".npy":
        return Hypotheses(_load(file))
    from sim.streams.logs.values import read_values

    # A header may be numbers, the values that the columns stand for, so it is split off here.
    table = _read_table(file, [], form, header=False)
    table.columns = _filled(table)
    top = [str(cells[0].as_py()) for cells in table.columns.values()]
    if header is None:
        header = _is_header([_value(cell) for cell in top], file)
    if header:
        table = table.keep(np.arange(len(table)) > 0)
    columns = [
        read_values(table, name, form.missing, "number" if at else "sample")
        for at, name in enumerate(table.columns)
    ]
    named = len(columns) > 1 and (columns[0].dtype.kind in "OU" or (header and not top[0]))
    names = list(map(str, columns[0])) if named and find_missing(columns[0]) is None else None
    rows = np.column_stack(columns[named:])
    if (gaps := find_missing(rows)) is not None:
        _require(table, np.asarray(gaps.any(axis=1)), "probability")
    return Hypotheses(rows, names, top[named:] if header else None)


def _read_table(file: Path, names: list[str], form: Format, header: bool | None) -> Any:
    from sim.streams.logs.names import FileFormat, Wanted
    from sim.streams.logs.sources import read_table

    return read_table(file, Wanted(names, FileFormat(header, None, form.encoding, form.decimal)))


def _is_discrete(distribution: str) -> bool:
    from scipy import stats

    return isinstance(getattr(stats, distribution.split("(")[0].strip(), None), stats.rv_discrete)


def _require_whole(table: Any, values: Array) -> None:
    if (broken := values % 1 > 0).any():
        problem = "is no whole number, as a discrete distribution needs. Correct it."
        raise table.refuse(broken.argmax(), f"the sample {values[broken.argmax()]:g} {problem}")


def _require(table: Any, lacking: Mask, what: str) -> None:
    if lacking.any():
        raise table.refuse(lacking.argmax(), f"a {what} is missing. Fill it in or remove the row.")


def _filled(table: Any) -> dict[str, Any]:
    """Return the columns that hold anything. A separator may end each line."""
    from sim.streams.logs.raw_table import as_text, is_empty

    def filled(cells: Any) -> bool:
        return cells[0].as_py() not in ("", None) or not is_empty(as_text(cells)).all()

    return {name: cells for name, cells in table.columns.items() if filled(cells)}


def _is_header(row: list[Any], file: Path) -> bool:
    if any(isinstance(cell, str) for cell in row[1:]):
        return True
    numbers = [cell for cell in row if not isinstance(cell, str)]
    if numbers == [0, 1]:
        raise InputError(
            f"The first row of {file} could be a header or a hypothesis. Say which, with "
            "--hypotheses-header or --no-hypotheses-header."
        )
    return len(set(numbers)) == len(numbers) > 1 and all(cell % 1 == 0 for cell in numbers)


def _value(cell: Any) -> Any:
    """Make 1, 1.0 and "1" the same, and "0,5" a number."""
    try:
        return float(str(cell).replace(",", "."))
    except ValueError:
        return str(cell)


def _load(file: Path) -> Array:
    try:
        return np.asarray(np.lib.format.open_memmap(file, mode="r"))
    except ValueError as error:
        raise InputError(f"{file} is not an array of numbers saved by NumPy: {error}") from None


def _load_samples(file: Path) -> Array:
    values = _load(file)
    if not values.ndim or values.size != len(values):
        raise InputError(f"{file} must hold a flat list of samples; its shape is {values.shape}.")
    if len(values) > MAX_SAMPLES:
        raise InputError(
            f"{file} holds {len(values):,} samples, and the limit is {MAX_SAMPLES:,}. Take a "
            "random part of them, or give a table of values and their --counts."
        )
    return values.reshape(-1)
