"""Time-stamped logs read as streams. pandas and PyArrow load when a file is first read."""

from sim.streams.logs.checks import read_snapshots
from sim.streams.logs.history import check_history, read_with_history
from sim.streams.logs.log import Log, LogFleet, Summary
from sim.streams.logs.reader import read_column, read_fleet, read_stream

__all__ = [
    "Log",
    "LogFleet",
    "Summary",
    "check_history",
    "read_column",
    "read_fleet",
    "read_snapshots",
    "read_stream",
    "read_with_history",
]
