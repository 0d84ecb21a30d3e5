"""A log and its history are read apart, but a model must meet the same values in both."""

from datetime import timedelta

import pandas as pd

from sim.errors import InputError
from sim.streams.logs.log import Log
from sim.streams.logs.values import folded


def unlike_columns(log: Log, history: Log) -> list[str]:
    """Return the columns that are text in one and numbers in the other, where "1" is not 1."""
    return sorted(_text_columns(log) ^ _text_columns(history))


def account_for(log: Log, history: Log) -> list[str]:
    """Return notes on the history. Refuse one that spells a label in another way."""
    past = history.summary
    known, labels = _words(history), _words(log)
    spellings = {folded(label): label for label in labels - known}
    for label in sorted(known - labels):
        if other := spellings.get(folded(label)):
            raise InputError(
                f"The label {label!r} of {past.source} is {other!r} in {log.summary.source}, so "
                "a model would always get it wrong. Spell it in one way."
            )
    notes = [f"the history is {past.rows:,} rows from {past.source}"]
    notes += [f"in the history, {note}" for note in past.notes if note not in log.summary.notes]
    if log.origin and history.origin:
        comparable = (log.origin.tzinfo is None) == (history.origin.tzinfo is None)
        if comparable and history.origin + timedelta(seconds=history.horizon) > log.origin:
            notes[0] += "; it ends after this log starts, so a model sees the future"
    return notes


def _words(log: Log) -> set[str]:
    labels = pd.unique(log.y).tolist() if log.y.dtype.kind in "OU" else []
    return {label for label in labels if isinstance(label, str)}


def _text_columns(log: Log) -> set[str]:
    features = {name for name, kind in log.summary.features.items() if kind.startswith("text")}
    return features | ({log.summary.label} if _words(log) else set())
