"""Many devices' streams, by name."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from sim.calls import remembered
from sim.errors import InputError, name_of
from sim.protocols import Immutable
from sim.streams.stream import Adversary, Stream


class Fleet(Mapping[Any, Any], Immutable):
    """Streams or adversaries that play on one clock, as the stream of a `Scenario`.

    Parameters
    ----------
    streams
        A stream or an adversary for each name. Simultaneous looks go in this order.

    >>> from sim import Stream
    >>> Fleet({"hall": Stream([0], None, ["empty"], 60), "lab": Stream([0], None, ["busy"], 60)})
    <Fleet of 2 streams>
    """

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(self, streams: Mapping[Any, Stream | Adversary]) -> None:
        if not isinstance(streams, Mapping) or not streams:
            raise InputError(f"A Fleet needs a dict of streams by name; got {streams!r:.60}.")
        for name, stream in streams.items():
            if isinstance(stream, type) or not hasattr(stream, "chunks"):
                raise InputError(
                    f"The fleet's {name!r} must be a sim.Stream or an adversary, not "
                    f"{name_of(stream)}."
                )
        self._streams = dict(streams)
        origins = {getattr(stream, "origin", None) for stream in streams.values()} - {None}
        if len(origins) > 1:
            raise InputError(
                "The fleet's streams start at different dates, so they cannot share a clock. Read "
                "them from one table with sim.read_fleet."
            )
        self.origin: datetime | None = next(iter(origins), None)
        fixed = all(isinstance(stream, Stream) for stream in streams.values())
        self.horizon: float | None = max(s.horizon for s in self.values()) if fixed else None
        """Where the longest stream ends, unless there are adversaries."""

    def __getitem__(self, name: Any) -> Any:
        return self._streams[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._streams)

    def __len__(self) -> int:
        return len(self._streams)

    def __repr__(self) -> str:
        return f"<Fleet of {len(self):,} stream{'s' * (len(self) > 1)}>"

    @remembered
    def as_states(self) -> Fleet:
        """Return this fleet with each log's rows taken to hold until the next."""
        return Fleet({n: s.as_states() if hasattr(s, "as_states") else s for n, s in self.items()})

    @property
    def default_loss(self) -> str:
        losses = {getattr(stream, "default_loss", "zero-one") for stream in self.values()}
        return "absolute" if "absolute" in losses else "zero-one"
