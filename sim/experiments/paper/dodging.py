"""The adversary that defeats a learner whose query times can be foreseen."""

from __future__ import annotations

from typing import Any

import numpy as np

from sim.arrays import Floats, column
from sim.engine import Scenario
from sim.protocols import Learner
from sim.streams import Stream
from sim.units import Duration, duration

REHEARSAL_SEED = 2**64
"""Larger than any drawn seed, so that a rehearsal never shares a real run's random numbers."""


def dodging_stream(
    learner: Learner,
    schedule: Any = None,
    *,
    horizon: Duration,
    width: Duration = 0,
    shown: tuple[Any, Any] = (0, 0),
    hidden: tuple[Any, Any, Any] = (1, 0, 1),
    **options: Any,
) -> Stream:
    """Return a stream on which a deterministic learner is wrong for half the horizon or more.

    The learner rehearses on a stream that never changes. Random query times escape the trap.

    Parameters
    ----------
    learner, schedule, horizon, options
        As for `Scenario`.
    width
        For how long it is shown, centred on each query, which the error then loses. By default, one
        float step.
    shown
        The pair that the rehearsal shows, and the result at the rehearsal's query times.
    hidden
        The instance at all other times, and the labels from which to take the one that the learner
        gets wrong for longer.

    >>> import sim
    >>> learner = sim.learners.SOA(sim.concepts.Table([[0, 0], [0, 1]]))
    >>> stream = dodging_stream(learner, sim.schedules.Periodic(1), horizon=100)
    >>> run = sim.Scenario(stream, learner, sim.schedules.Periodic(1)).run()
    >>> round(run.error, 9), run.mistaken_queries
    (100.0, 0)
    """
    end = duration(horizon, "The horizon", positive=True)
    margin = duration(width, "The width") / 2

    def rehearse(stream: Stream) -> Scenario:
        return Scenario(stream, learner, schedule, **options)

    calm = Stream([0], [shown[0]], [shown[1]], end + margin)
    times = np.unique(rehearse(calm).run(REHEARSAL_SEED).recording.queries["time"])
    x, *labels = hidden
    streams = [trap(times, margin, end, shown, (x, y)) for y in labels]
    return max(streams, key=lambda each: rehearse(each).run(REHEARSAL_SEED, record=False).error)


def trap(
    times: Floats, margin: float, end: float, shown: tuple[Any, Any], hidden: tuple[Any, Any]
) -> Stream:
    """Return the stream that shows one pair within ``margin`` of the times, and hides another."""
    # Show the pair for at least one float step. A query on a zero-length segment never counts as
    # a mistake, so a schedule that reacts to mistakes would depart from its rehearsal.
    opens, closes = times - margin, np.maximum(times + margin, np.nextafter(times, np.inf))
    closes[:-1] = np.minimum(closes[:-1], opens[1:])  # windows that overlap run together
    starts = np.append(0.0, np.column_stack((opens, closes))).clip(0, end)
    in_window = np.arange(len(starts)) % 2
    x, y = (column(values)[in_window] for values in zip(hidden, shown, strict=True))
    return Stream(starts, x, y, end)
