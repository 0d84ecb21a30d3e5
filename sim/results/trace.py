"""A recording as one list of what the three actors did."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from sim.arrays import Array, Floats, objects
from sim.results import frames
from sim.results.recording import Recording

if TYPE_CHECKING:
    import pandas as pd

# The order at one instant. What a query causes with no delay follows it, in the same order.
CHANGE, ANSWER, FINISH, START, SEND, DEPLOY, QUERY = range(7)
CAUSED_BY_QUERY = 10
OUTCOME = 20


def trace(recording: Recording) -> pd.DataFrame:
    pieces, queries, answers = recording.pieces, recording.queries, recording.answers
    work, deployments = recording.work, recording.deployments
    worked = work["start"] < work["end"]
    starts, ends = work["start"][worked], work["end"][worked]
    wrong = np.where(
        np.isnan(pieces["loss"]), "unscored", np.where(pieces["loss"] > 0, "wrong", "right")
    )
    changes, turns = _changes(pieces["truth"]), _changes(wrong)
    before_queries = np.concatenate((answers["time"], ends))

    def place(turn: int, times: Floats, causes: Floats) -> Any:
        return turn + CAUSED_BY_QUERY * ((causes == times) & ~np.isin(times, before_queries))

    sent, live, taken = deployments["sent"], deployments["time"], deployments["snapshot_time"]
    kinds: list[tuple[Floats, Any, str, Any, Array]] = [
        (pieces["start"][changes], CHANGE, "adversary", "change", pieces["truth"][changes]),
        (queries["time"], QUERY, "learner", "query", queries["y"]),
        (answers["time"], ANSWER, "learner", "answer", answers["snapshot_time"]),
        (starts, place(START, starts, starts), "learner", "start work", work["operations"][worked]),
        (ends, FINISH, "learner", "end work", ends - starts),
        (sent, place(SEND, sent, sent), "learner", "send", deployments["note"]),
        (live, place(DEPLOY, live, sent), "predictor", "deploy", taken),
        (pieces["start"][turns], OUTCOME, "predictor", wrong[turns], pieces["prediction"][turns]),
    ]
    times, places, actors, events, details = (
        np.concatenate([np.broadcast_to(kind[field], len(kind[0])) for kind in kinds])
        if field < 4
        else np.concatenate([objects(kind[field]) for kind in kinds])
        for field in range(5)
    )
    order = np.lexsort((places, times))
    order = order[times[order] < recording.horizon]
    columns = {"time": times, "actor": actors, "event": events, "detail": details}
    return frames.frame({name: values[order] for name, values in columns.items()})


def _changes(values: Array) -> Array:
    return np.append(True, values[1:] != values[:-1])
