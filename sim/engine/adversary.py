"""The adversary: publishes its stream a chunk at a time, and sees nothing else."""

import math
from collections.abc import Iterator

from simpy.events import ProcessGenerator

from sim.engine.clock import Clock, Turn
from sim.engine.randomness import Seed, Source
from sim.errors import InputError, blame, name_of
from sim.streams.stream import Adversary, Stream

MAX_SEGMENTS_WITHOUT_HORIZON = 50_000_000
MAX_CHUNKS_WITHOUT_HORIZON = 20_000


class AdversaryActor:
    def __init__(self, clock: Clock, source: Adversary, horizon: float | None, seed: Seed) -> None:
        self._clock = clock
        self._source = source
        self._horizon = math.inf if horizon is None else horizon
        self._chunks = self._checked(seed)
        self.chunk = next(self._chunks)
        """The part of the stream that holds now."""
        self.finished = False

    def act(self) -> ProcessGenerator:
        while not self.finished:
            yield self._clock.wake_at(self.chunk.horizon, Turn.ADVERSARY)
            self.finished = True  # also if the adversary fails, so that the others stop
            if following := next(self._chunks, None):
                self.chunk, self.finished = following, False

    def _checked(self, seed: Seed) -> Iterator[Stream]:
        """Yield the source's chunks up to the horizon, making sure that they join up."""
        name, end, segments = name_of(self._source), 0.0, 0
        for count, chunk in enumerate(self._drawn(seed)):
            if not isinstance(chunk, Stream):
                raise InputError(f"{name}.chunks must yield sim.Stream objects, not {chunk!r}.")
            if chunk.starts[0] != end:
                raise InputError(
                    f"Chunk {count} of {name} starts at {chunk.starts[0]}, not at {end}. The first "
                    "must start at 0, and each other at the horizon of the one before."
                )
            segments += len(chunk)
            if self._horizon == math.inf and not isinstance(self._source, Stream):
                _refuse_if_endless(name, count, segments)
            yield chunk.until(self._horizon)
            end = chunk.horizon
            if end >= self._horizon:
                return
        if not end:
            raise InputError(f"{name}.chunks yielded nothing. It must yield at least one Stream.")
        if self._horizon < math.inf:
            raise InputError(
                f"{name} ends at {end}, before the horizon, {self._horizon}. Shorten the horizon, "
                "or leave it out."
            )

    def _drawn(self, seed: Seed) -> Iterator[Stream]:
        source = self._source
        try:
            if isinstance(source, Stream):
                yield from source.chunks()
            else:
                yield from source.chunks(seed.generator(Source.ADVERSARY))
        except Exception as error:
            blame(error, "adversary", source, self._clock.now)
            raise


def _refuse_if_endless(name: str, chunks: int, segments: int) -> None:
    if chunks > MAX_CHUNKS_WITHOUT_HORIZON or segments > MAX_SEGMENTS_WITHOUT_HORIZON:
        raise InputError(
            f"{name} has not ended after {segments:,} segments. Give the Scenario a horizon."
        )
