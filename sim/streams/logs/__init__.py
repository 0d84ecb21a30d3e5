"""Time-stamped logs read as streams. pandas and PyArrow load when a file is first read."""

from sim.streams.logs.log import Log, Summary
from sim.streams.logs.reader import read_column, read_stream

__all__ = ["Log", "Summary", "read_column", "read_stream"]
