"""Labels and features keep their values, whatever holds them."""

import itertools

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sim
from sim.arrays import join

BIG = 2**53 + 1


@pytest.mark.parametrize("last", [2, BIG])
@pytest.mark.parametrize(
    "holder",
    [
        list,
        pa.array,
        lambda values: pa.chunked_array([values[:1], values[1:]]),
        lambda values: pa.array(values).dictionary_encode(),
        pl.Series,
        lambda values: pd.Series(values, dtype="Int64"),
        lambda values: pd.array(values, dtype="int64[pyarrow]"),
        lambda values: pd.Categorical(pd.array(values, dtype="Int64")),
        lambda values: np.ma.masked_equal([value or -9 for value in values], -9),
        lambda values: list(np.ma.masked_equal([value or -9 for value in values], -9)),
    ],
)
def test_missing_labels_are_missing_and_the_rest_exact(holder, last):
    stream = sim.Stream.discrete(None, holder([1, None, last]))
    assert stream.missing.tolist() == [False, True, False]
    assert stream.y[[0, 2]].tolist() == [1, last]


def test_joining_changes_no_value():
    columns = [[-1], [BIG], [2**63 + 1], [0.5], [True], ["1"], [None]]
    for a, b in itertools.product(columns, repeat=2):
        assert join([np.array(a), np.array(b)]).tolist() == a + b
        assert join([np.array([a]), np.array([b])]).tolist() == [a, b]


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_table_brings_its_names_types_and_exact_values(table):
    stream = sim.Stream.discrete(table({"id": [BIG, 1, 2], "size": [0.5, 1, 2]}), ["a", "b", "c"])
    assert (stream.feature_names, stream.feature_types) == (("id", "size"), (np.int64, float))
    assert stream.x[0].tolist() == [BIG, 0.5]
