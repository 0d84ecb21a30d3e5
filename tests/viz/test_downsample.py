import itertools

import numpy as np
import pytest

from sim.viz.downsample import COLUMNS, Columns, overlap, thinned


@pytest.mark.parametrize("count", [1, 40, COLUMNS, COLUMNS + 500, 4000])
@pytest.mark.parametrize("window", [(0, 10_000), (1000, 9000), (17.5, 18.25)])
def test_columns_agree_with_a_direct_overlap(count, window):
    rng = np.random.default_rng(count)
    starts = np.append(0.0, np.sort(rng.choice(9999, count - 1, replace=False) + 1))
    ends, values = np.append(starts[1:], 10_000), rng.normal(size=count)
    columns = Columns(starts, window)
    assert (columns.edges[0], columns.edges[-1]) == window
    found = zip(
        columns.mean(values),
        columns.extreme(values, np.fmin),
        columns.extreme(values),
        columns.sample(values),
        strict=True,
    )
    for (a, b), (mean, low, high, sample) in zip(
        itertools.pairwise(columns.edges), found, strict=True
    ):
        overlap = (np.minimum(ends, b) - np.maximum(starts, a)).clip(0)
        inside = values[overlap > 0]
        assert mean == pytest.approx(overlap @ values / (b - a), abs=1e-9)
        assert (low, high) == (inside.min(), inside.max())
        assert set(sample) <= set(inside)


def test_a_stream_in_step_with_the_columns_shows_both_its_labels():
    count = 48 * COLUMNS
    shares = Columns(np.arange(count, dtype=float), (0, count)).sample(np.arange(count) % 2)
    assert shares.mean(axis=1) == pytest.approx(0.5, abs=0.15)


def test_overlap_counts_the_intervals():
    steps, depth = overlap(np.array([1.0, 2, 5, 8]), np.array([5.0, 3, 6, 9]))
    times = np.arange(0.5, 10)
    assert depth[steps.searchsorted(times) - 1].tolist() == [0, 1, 2, 1, 1, 1, 0, 0, 1, 0]


def test_thinning_keeps_a_lone_time():
    kept = thinned(np.append(np.linspace(0, 1, 50_000), 77.7), (0, 100))
    assert len(kept) <= COLUMNS
    assert kept[-1] == 77.7
