"""The adversary: plays its stream a chunk at a time, and sees nothing else."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

from simpy.events import ProcessGenerator

from sim.arrays import Array
from sim.engine.clock import Alarm, Clock, Turn
from sim.engine.randomness import Seeds, Source
from sim.errors import InputError, blame, name_of
from sim.streams.stream import Adversary, Stream

MAX_SEGMENTS = 1_000_000_000
MAX_SEGMENTS_WITHOUT_HORIZON = 50_000_000
MAX_CHUNKS_WITHOUT_HORIZON = 20_000
GATHERED = 8192
"""Smaller chunks are joined up to this many values, to share out what each chunk costs."""
_ENDED = object()


class AdversaryActor:
    def __init__(self, clock: Clock, source: Adversary, seed: Seeds, stepwise: bool) -> None:
        self._clock, self._stepwise = clock, stepwise
        self._chunks = _gathered(_checked(source, clock.end, seed))
        self.chunk = next(self._chunks)
        """The part of the stream that is playing."""

    def live(self) -> ProcessGenerator:
        """Hold each segment until the next, and end the run with the last."""
        alarm = Alarm(self._clock)
        while True:
            if self._stepwise:
                for change in self.chunk.starts[1:].tolist():
                    yield alarm.at(change, Turn.STREAM)
            yield alarm.at(self.chunk.horizon, Turn.STREAM)
            if (following := next(self._chunks, None)) is None:
                self._clock.end = self.chunk.horizon
                return
            self.chunk = following


def _gathered(chunks: Iterator[Stream]) -> Iterator[Stream]:
    first = next(chunks)
    later: list[Stream] = []
    size = _size(first.x)
    for chunk in chunks:
        size += _size(chunk.x)
        if size <= GATHERED and chunk.column_types == first.column_types:
            later.append(chunk)
        else:
            yield first.followed_by(later) if later else first
            first, later, size = chunk, [], _size(chunk.x)
    yield first.followed_by(later) if later else first


def _size(x: Array) -> int:
    weight = 32 if x.dtype.hasobject else 1  # an object can be of any size
    return weight * (x.size or len(x))  # rows can have no features


def _checked(source: Adversary, horizon: float, seed: Seeds) -> Iterator[Stream]:
    """Yield the source's chunks up to the horizon, making sure that they join up."""
    end, segments, chunks = 0.0, 0, None
    for count in itertools.count():
        try:
            if chunks is None:
                rng: Any = None if isinstance(source, Stream) else seed.generator(Source.ADVERSARY)
                chunks = iter(source.chunks(rng))
            chunk = next(chunks, _ENDED)
        except Exception as error:
            blame(error, "adversary", source, end)
            raise
        if chunk is _ENDED:
            break
        if not isinstance(chunk, Stream):
            raise InputError(
                f"{name_of(source)}.chunks must yield sim.Stream objects, not {chunk!r}."
            )
        if chunk.starts.item(0) != end:
            raise InputError(
                f"Chunk {count} of {name_of(source)} starts at {chunk.starts[0]}, not at {end}. "
                "The first must start at 0, and each other at the horizon of the one before."
            )
        segments += len(chunk.starts)
        if horizon == math.inf and not isinstance(source, Stream):
            _refuse_if_endless(source, count, segments)
        elif segments > MAX_SEGMENTS:
            raise too_many_segments(segments * max(horizon / chunk.horizon, 1))
        yield chunk.until(horizon)
        end = chunk.horizon
        if end >= horizon:
            return
    if not end:
        raise InputError(
            f"{name_of(source)}.chunks yielded nothing. It must yield at least one Stream."
        )
    if horizon < math.inf:
        raise InputError(
            f"{name_of(source)} ends at {end}, before the horizon, {horizon}. Shorten the horizon, "
            "or leave it out."
        )


def too_many_segments(count: float) -> InputError:
    return InputError(
        f"This run needs about {count:,.0f} segments, and the limit is {MAX_SEGMENTS:,}. "
        "Lengthen them, or shorten the horizon."
    )


def _refuse_if_endless(source: Adversary, chunks: int, segments: int) -> None:
    if chunks > MAX_CHUNKS_WITHOUT_HORIZON or segments > MAX_SEGMENTS_WITHOUT_HORIZON:
        raise InputError(
            f"{name_of(source)} has not ended after {segments:,} segments. Give the Scenario a "
            "horizon."
        )
