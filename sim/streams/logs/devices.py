"""Finding that the rows of a log come from several devices, which one stream would mix up."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sim.arrays import Array, Floats, Ints
from sim.errors import InputError
from sim.streams.logs.names import names_a_device, option
from sim.streams.logs.options import ReadOptions
from sim.streams.logs.rows import Rows
from sim.streams.logs.values import is_measurement

ROWS_JUDGED = 5_000
"""So many rows, from the middle of the log's span, are looked at."""
_FAR_FEWER = 4


def refuse_several_devices(rows: Rows, order: Ints, conflicts: int, options: ReadOptions) -> None:
    """Refuse if a column splits the rows into logs of their own. ``order`` sorts them by time."""
    begin = max(0, (len(order) - ROWS_JUDGED) // 2)
    part = order[begin : begin + ROWS_JUDGED]
    table, one_stream = rows.table, f"To take them as one stream, set {option('by', 'none')}."
    used = {*options.time, *options.end, options.duration, options.label}
    titles = {name: table.titles[name] for name in table.columns if name not in used}
    titles |= {name: name for name in table.others}
    for name in sorted(titles, key=lambda name: not names_a_device(titles[name])):
        groups, values = pd.factorize(table.sample(name, part))
        named = names_a_device(titles[name])
        if not 2 <= len(values) <= 0.75 * len(part) or (groups < 0).mean() > 0.1:
            continue
        if values.dtype.kind == "f" and (values % 1).any():
            continue
        if named or (_take_turns(groups) and any(_signs_of_devices(rows, part, groups))):
            shown = ", ".join(repr(str(value)[:40]) for value in values[:3])
            raise InputError(
                f"The rows of {table.source} seem to come from several devices, told apart by the "
                f"column {titles[name]!r} ({shown}{', ...' * (len(values) > 3)}). Pick one, with "
                f"where (--where '{titles[name]}=VALUE'). {one_stream}"
            )
    if conflicts >= max(10, len(order) / 5):
        raise InputError(
            f"{conflicts:,} rows of {table.source} have the time of another row and a different "
            f"label. If they come from several devices, pick one with {option('where')}; if a "
            f"column holds more of the time, add it to {option('time')}. {one_stream}"
        )


def _take_turns(groups: Ints) -> bool:
    """Devices report side by side, whereas a season or a holiday comes in long runs."""
    shares = np.unique(groups, return_counts=True)[1] / len(groups)
    return bool(np.mean(groups[1:] != groups[:-1]) > (1 - shares @ shares) / 10)


def _signs_of_devices(rows: Rows, part: Ints, groups: Ints) -> Iterator[bool]:
    """Yield whether the groups put right, far better than chance, each oddity of a mixed log."""
    rng, together = np.random.default_rng(0), np.zeros(len(part), int)
    starts = rows.starts[part]
    ends = np.nextafter(starts, np.inf) if rows.ends is None else rows.ends[part]
    # Rows cover the same time twice: at equal times, or as the file goes back for the next device.
    for by in np.arange(len(part)), np.argsort(part), np.argsort(-part):
        rivals = together, rng.permutation(groups)
        own, *others = (_overlaps(starts[by], ends[by], each[by]) for each in (groups, *rivals))
        yield min(others) >= max(3, len(part) / 20) and _FAR_FEWER * own < min(others)

    # Each device's labels persist, or in a log of changes never repeat, but not so the mixture's.
    labels = rows.labels[part]
    measured = is_measurement(labels)
    labels = labels.astype(float) if measured else pd.factorize(labels)[0]
    grouped, shuffled = (
        np.argsort(groups, kind="stable"),
        np.lexsort((rng.random(len(part)), groups)),
    )
    neighbours = np.diff(groups[grouped]) == 0
    steps = (
        np.diff(labels[grouped])[neighbours],
        np.diff(labels),
        np.diff(labels[shuffled])[neighbours],
    )
    for size in [np.abs] if measured else [_changed, _repeated]:
        own, *others = (np.nansum(size(each)) / len(each) for each in steps)
        enough = min(np.count_nonzero(size(each)) for each in steps[1:]) >= 10
        yield bool(enough and _FAR_FEWER * own < min(others))


def _overlaps(starts: Floats, ends: Floats, groups: Ints) -> int:
    """Count the rows that start before an earlier row of their group has ended."""
    reach = pd.Series(ends).groupby(groups).cummax().groupby(groups).shift().to_numpy()
    return int(np.count_nonzero(starts < reach))


def _changed(steps: Array) -> Array:
    return np.not_equal(steps, 0)


def _repeated(steps: Array) -> Array:
    return np.equal(steps, 0)
