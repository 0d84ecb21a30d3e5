"""A run's columns as pandas frames. pandas is slow to import, so that waits until here."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from sim.arrays import Array, is_none, objects
from sim.errors import InputError
from sim.results.buffer import Columns

if TYPE_CHECKING:
    import pandas as pd

MAX_CONFUSION_CELLS = 10_000_000
NO_PREDICTION = "(no prediction)"


def frame(columns: Mapping[str, Any]) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(dict(columns))


def records(rows: list[dict[str, Any]]) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(rows)


def stacked(tables: Mapping[Any, pd.DataFrame]) -> pd.DataFrame:
    """Return the tables of a fleet's streams as one, under a first column ``stream``."""
    import pandas as pd

    whole = pd.concat(tables.values(), keys=map(str, tables), names=["stream"])
    return whole.reset_index(0).reset_index(drop=True)


def queries(columns: Columns, feature_names: tuple[str, ...] | None) -> pd.DataFrame:
    x, y, loss = columns["x"], columns["y"], columns["loss"]
    outcome = {"y": y, "loss": loss, "mistaken": loss > 0, "empty": is_none(y)}
    instance = {"x": x if x.ndim == 1 else list(x)}
    if x.ndim == 2:
        names = feature_names or [f"x{number}" for number in range(x.shape[1])]
        taken = {"time", *outcome}
        instance = {f"x_{n}" if n in taken else n: x[:, i] for i, n in enumerate(names)}
    return frame({"time": columns["time"], **instance, **outcome})


def wrong_intervals(pieces: Columns) -> pd.DataFrame:
    wrong = pieces["loss"] > 0
    edges = np.diff(wrong, prepend=False, append=False).nonzero()[0]
    first, stop = edges[::2], edges[1::2]
    start, end = pieces["start"][first], pieces["end"][stop - 1]
    errors = np.where(wrong, pieces["loss"] * (pieces["end"] - pieces["start"]), 0.0)
    error = np.add.reduceat(errors, first)
    return frame({"start": start, "end": end, "duration": end - start, "error": error})


def numbered(labels: Array) -> tuple[Array, Array]:
    """Return each label's number (-1 for ``None``) and the distinct labels, sorted if possible."""
    import pandas as pd

    try:
        return pd.factorize(labels, sort=True)
    except TypeError:
        codes = pd.factorize(objects([_frozen(label) for label in labels]))[0]
        numbers, firsts = np.unique(codes, return_index=True)
        return codes, labels[firsts[numbers >= 0]]


def as_key(label: Any) -> Any:
    """Return a label, or its text if it cannot be a dict's key or a frame's."""
    try:
        hash(label)
    except TypeError:
        return str(label)
    return label


def _frozen(label: Any) -> Any:
    """Return what can be a dict's key, and is equal for equal labels."""
    if isinstance(label, list | tuple):
        return isinstance(label, list), *map(_frozen, label)
    if isinstance(label, dict):
        return frozenset(map(_frozen, label.items()))
    if isinstance(label, set):
        return frozenset(label)
    return label if isinstance(label, Hashable) else repr(label)


def confusion(pieces: Columns) -> pd.DataFrame:
    import pandas as pd

    scored = np.isfinite(pieces["loss"])
    rows, truths = numbered(pieces["truth"][scored])
    columns, predictions = numbered(pieces["prediction"][scored])
    if len(truths) * len(predictions) > MAX_CONFUSION_CELLS:
        raise InputError(
            f"{len(truths):,} labels by {len(predictions):,} predictions is too large for a "
            "confusion matrix. For measurements, use run.pieces."
        )
    names = [*map(as_key, predictions.tolist())] + [NO_PREDICTION] * bool((columns < 0).any())
    time = np.zeros((len(truths), len(names)))
    np.add.at(time, (rows, columns), (pieces["end"] - pieces["start"])[scored])
    index = pd.Index([*map(as_key, truths.tolist())], name="truth", tupleize_cols=False)
    return pd.DataFrame(time, index, pd.Index(names, name="prediction", tupleize_cols=False))
