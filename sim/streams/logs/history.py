"""A log and its history are separate files, but a model must meet the same values in both."""

from typing import Any

from sim.calls import remembered
from sim.errors import InputError
from sim.streams.logs.log import Log, LogFleet
from sim.streams.logs.names import folded
from sim.streams.logs.options import several
from sim.streams.logs.reader import Source, read_fleet, read_stream
from sim.wall_clock import moment_after

Read = Log | LogFleet


@remembered
def read_with_history(source: Source, history: Source, **options: Any) -> tuple[Any, Any]:
    """Read a log and an earlier one to learn from, and return both.

    A column that is text in either is text in both. The first log's summary tells of the second.

    Parameters
    ----------
    source, history
        The later log and the earlier.
    options
        Those of `read_stream`. With a column in ``by``, both are fleets.

    >>> import pandas as pd
    >>> now = pd.DataFrame({"t": [0, 1, 2], "gear": [1, 2, 2]})
    >>> past = now.assign(gear=["1", "reverse", "2"])
    >>> [log.y.tolist() for log in read_with_history(now, past, time="t", label="gear")]
    [['1', '2'], ['1', 'reverse']]
    """
    read = read_stream if options.get("by") in (None, "none") else read_fleet
    log, past = (read(each, **options) for each in (source, history))
    if unlike := _unlike_columns(log, past):
        options["categorical"] = [*several(options.get("categorical")), *unlike]
        log, past = (read(each, **options) for each in (source, history))
    check_history(log, past)
    log.summary.notes.extend(_account(log, past))
    return log, past


def check_history(log: object, history: object) -> None:
    """Refuse two logs in which one value would reach a model as two. Other streams pass."""
    if not (isinstance(log, Read) and isinstance(history, Read)):
        return
    if unlike := _unlike_columns(log, history):
        raise InputError(
            f"The column {unlike[0]!r} is text in one of {log.summary.source} and its history, and "
            "numbers in the other. Read the two together, by sim.streams.read_with_history."
        )
    known, labels = _words(history), _words(log)
    spellings = {folded(label): label for label in labels - known}
    for label in sorted(known - labels):
        if other := spellings.get(folded(label)):
            raise InputError(
                f"The label {label!r} of {history.summary.source} is {other!r} in "
                f"{log.summary.source}, so a model would always get it wrong. Spell it in one way."
            )


def _account(log: Read, history: Read) -> list[str]:
    past = history.summary
    notes = [f"the history is {past.rows:,} rows from {past.source}"]
    notes += [f"in the history, {note}" for note in past.notes if note not in log.summary.notes]
    if log.origin and history.origin:
        comparable = (log.origin.tzinfo is None) == (history.origin.tzinfo is None)
        if comparable and moment_after(history.origin, past.span) > log.origin:
            notes[0] += "; it ends after this log starts, so a model sees the future"
    return notes


def _unlike_columns(log: Read, history: Read) -> list[str]:
    """Return the columns that are text in one and numbers in the other, where "1" is not 1."""
    ours, theirs = _is_text(log), _is_text(history)
    return [name for name in ours if theirs.get(name, ours[name]) != ours[name]]


def _is_text(log: Read) -> dict[str, bool]:
    features = {name: kind.startswith("text") for name, kind in log.summary.features.items()}
    return features | {log.summary.label: bool(_words(log))}


def _words(log: Read) -> set[str]:
    columns = [each.y for each in (log.values() if isinstance(log, LogFleet) else [log])]
    labels = set().union(*(y.tolist() for y in columns if y.dtype.kind in "OU"))
    return {label for label in labels if isinstance(label, str)}
