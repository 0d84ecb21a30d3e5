"""Labels as numbered classes."""

from contextlib import suppress
from typing import Any

import numpy as np

from sim.arrays import Array, Ints, flat_column
from sim.errors import InputError, name_of
from sim.results.frames import numbered
from sim.streams.logs.names import folded, key, option
from sim.streams.snapshots import Snapshots

MOST_NUMERIC_CLASSES = 10


def classes_of(snapshots: Snapshots) -> tuple[Ints, list[Any]]:
    """Return each check's class (-1 if it is blank) and the classes. Refuse measurements."""
    if not isinstance(snapshots, Snapshots):
        raise InputError(
            f"Expected snapshots, as sim.read_snapshots gives; got {name_of(snapshots)}."
        )
    codes, classes = numbered_classes(snapshots.labels)
    if not classes:
        raise InputError("Every check is blank. Fill in the label that each one found.")
    fractions = any(isinstance(label, float) for label in classes)
    seldom_repeated = 5 * len(classes) > np.count_nonzero(codes >= 0)
    if flat_column(classes).dtype.kind in "iuf" and (
        len(classes) > MOST_NUMERIC_CLASSES or (fractions and seldom_repeated)
    ):
        raise InputError(
            f"The labels look like measurements: {len(classes):,} different numbers from "
            f"{classes[0]:g} to {classes[-1]:g}. Audits and fits need classes. Make two with "
            f"{option('at_least')}, or if they are classes, name them in {option('categorical')}."
        )
    return codes, classes


def numbered_classes(values: Array) -> tuple[Ints, list[Any]]:
    """Blanks turn a column of whole numbers into floats, which this turns back."""
    codes, classes = numbered(values)
    return codes, [
        int(c) if isinstance(c, float) and c.is_integer() else c for c in classes.tolist()
    ]


def places_among(classes: list[Any], values: list[Any]) -> list[int]:
    """Return each value's place among the classes, to which those that match none are added.

    Two sources may write one class as ``1`` and ``"1.0"``, or as ``"In use"`` and ``"in_use"``.
    """
    exact = {repr(label): place for place, label in enumerate(classes)}
    loose = {_plain(label): place for place, label in enumerate(classes)}
    places = []
    for value in values:
        places.append(exact.get(repr(value), loose.get(_plain(value), len(classes))))
        if places[-1] == len(classes):
            classes.append(value)
    return places


def _plain(label: Any) -> float | str:
    text = folded(str(label))
    with suppress(ValueError):
        return float({"true": 1, "false": 0}.get(text, text))
    return key(text) or text
