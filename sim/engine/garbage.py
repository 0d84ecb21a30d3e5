"""Keeps Python's cycle collector from searching a large fleet's actors again and again."""

import gc
from collections.abc import Callable
from threading import Lock
from typing import TypeVar

OBJECTS_PER_STREAM = 200
"""A little more than a stream's actors and its result are made of."""

T = TypeVar("T")
_changing_threshold = Lock()  # so that nested runs and other threads restore the user's own


def with_room_for(streams: int, job: Callable[[], T]) -> T:
    """Do the job, collecting garbage only once there are more new objects than the streams need."""
    usual, *older = gc.get_threshold()
    if not 0 < usual < OBJECTS_PER_STREAM * streams or not _changing_threshold.acquire(False):
        return job()
    try:
        gc.set_threshold(OBJECTS_PER_STREAM * streams, *older)
        return job()
    finally:
        gc.set_threshold(usual, *older)
        _changing_threshold.release()
