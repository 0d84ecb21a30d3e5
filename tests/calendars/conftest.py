import numpy as np
import pandas as pd
import pytest

from tests.cli.conftest import command  # noqa: F401


def visits(days, rooms="a", seed=0, arrives=9):
    """Rooms that are in use on most days, from about ``arrives`` for about eight hours."""
    rng, rows = np.random.default_rng(seed), []
    for room in rooms:
        used = np.flatnonzero(rng.random(days) < 0.7)
        hours = rng.normal(np.add.outer(used * 24, [arrives, arrives + 8]), 0.5).ravel()
        labels = ["free", *["busy", "free"] * len(used), "free"]
        times = pd.Timestamp("2025-01-06") + pd.to_timedelta([0, *hours, days * 24], "h").round("s")
        rows.append(pd.DataFrame({"room": room, "time": times, "state": labels}))
    return pd.concat(rows)


@pytest.fixture
def rooms(command):  # noqa: F811
    """Write a log of `visits`, or a given frame, and return the options that read it."""

    def write(*arguments, frame=None, **options):
        frame = visits(*arguments, **options) if frame is None else frame
        frame.to_csv("rooms.csv", index=False)
        by = " --by room" * (frame["room"].nunique() > 1)
        return f"rooms.csv --time time --label state --rows states --max-gap none --seed 1{by}"

    write.visits = visits
    return write
