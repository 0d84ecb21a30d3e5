"""A model gets the columns, names and types that it would from the user's own frame."""

import pandas as pd

import sim


def test_a_log_keeps_the_types_of_its_features(tmp_path):
    frame = pd.DataFrame(
        {
            "gear": pd.Categorical(["2", "1", "2"], ["2", "1", "0"]),
            "floor": pd.Categorical([7, 3, 3]),
            "word": ["a", "b", "a"],
            "count": [1, 2, 3],
            "size": pd.array([0.5, 1, 2], "float32"),
            "on": [True, False, True],
        }
    )
    rows, columns = frame.assign(t=range(3), y=0), {"time": "t", "label": "y", "features": [*frame]}
    log = sim.read_stream(rows, **columns)
    assert log.feature_types == tuple(frame.dtypes)
    assert log.x[0].tolist() == ["2", 7, "a", 1, 0.5, True]
    rows.to_csv(path := tmp_path / "log.csv", index=False)
    assert sim.read_stream(path, **columns).feature_types == (*pd.read_csv(path).dtypes[:-2],)
