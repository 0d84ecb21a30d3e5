"""Time-stamped logs read as streams. pandas and PyArrow load when a file is first read.

Every file goes through three steps, each of which knows only the result of the one before:

1. `sources.read_table` gives a `RawTable` of named cells, whatever the format (`unpack`,
   `delimited`, `layout`, `workbooks`, `frames`), less what is not data (`asides`).
2. `rows.read_rows` gives `Rows`, with times (`times`, `dates`, `time_units`, `clock_changes`,
   `durations`) and labels (`values`, `numbers`) read. It refuses what is readable but unlikely
   to be meant (`misreadings`, `devices`).
3. `assemble` gives a `Log` for each device, from how long each row holds (`spacing`, `holding`,
   `segments`) and its features (`labels_and_features`, `calendar`). Spot checks stop at step 2.
"""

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
