"""Streams, the adversaries that make them, and logs read as streams."""

from sim.calls import print_as_calls
from sim.expressions import plain_data
from sim.streams.coin_cells import CoinCells, SelfRevealing, TreeWalk, coin_cell_bound
from sim.streams.daily import DailyMarkov
from sim.streams.fleet import Fleet
from sim.streams.logs import (
    Log,
    read_column,
    read_fleet,
    read_snapshots,
    read_stream,
    read_with_history,
)
from sim.streams.snapshots import Snapshots
from sim.streams.splitting import label_at_split, split
from sim.streams.stream import Adversary, Stream
from sim.streams.switching import DriftingRegimes, Markov

__all__ = [
    "Adversary",
    "CoinCells",
    "DailyMarkov",
    "DriftingRegimes",
    "Fleet",
    "Log",
    "Markov",
    "SelfRevealing",
    "Snapshots",
    "Stream",
    "TreeWalk",
    "coin_cell_bound",
    "label_at_split",
    "read_column",
    "read_fleet",
    "read_snapshots",
    "read_stream",
    "read_with_history",
    "split",
]

# Adversaries make too many streams for each to remember its arguments.
plain_data[Stream] = lambda stream: not (stream.in_rounds or stream.regular_rows)
print_as_calls(Fleet, Snapshots, keep_repr=True)
print_as_calls(CoinCells, DailyMarkov, DriftingRegimes, Markov, SelfRevealing, TreeWalk)
