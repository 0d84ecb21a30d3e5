import numpy as np
import pandas as pd
import pytest

from sim.errors import InputError
from sim.streams import read_stream

NAN = np.nan


def log_of(*labels):
    """A log with a row a second, whose last label is repeated so that it holds."""
    return "time;state\n" + "".join(f"{t};{y}\n" for t, y in enumerate([*labels, labels[-1]]))


@pytest.mark.parametrize(
    ("labels", "options", "values", "kind"),
    [
        (["0", "1"], {}, [0, 1], "i"),
        (["0.0", "1e0"], {}, [0, 1], "i"),
        (["0xFFFFFFFFFFFFFFFF", "-1"], {}, ["0xFFFFFFFFFFFFFFFF", "-1"], "U"),
        (["1", "", "NA", "n/a", "NaN", "#DIV/0!", "2"], {}, [1, *[NAN] * 5, 2], "f"),
        (["1.5", "-200.0", "2"], {"missing": "-200"}, [1.5, NAN, 2], "f"),
        (["1,5", "-200,0", "ERR", "2"], {"missing": [-200, "ERR"]}, [1.5, NAN, NAN, 2], "f"),
        (["1,234.5", "1,200"], {}, [1234.5, 1200], "f"),
        (["1.234,5", "1.200"], {}, [1234.5, 1200], "f"),
        (["1\xa0234,5", "\uff12"], {}, [1234.5, 2], "f"),
        (["1.125", "2.250"], {}, [1.125, 2.25], "f"),
        (["20.875", "21"], {}, [20.875, 21], "f"),
        (["10.0.0.1", "10.0.0.2"], {}, ["10.0.0.1", "10.0.0.2"], "U"),
        (["1.200", "3"], {"decimal": ","}, [1200, 3], "i"),
        (["1,200", "3"], {"decimal": ","}, [1.2, 3], "f"),
        (["1,200", "3"], {"decimal": "."}, [1200, 3], "i"),
        (["None", "rain", "NA"], {}, ["None", "rain", "NA"], "U"),
        (["1", "None", "2"], {}, ["1", "None", "2"], "U"),
        (["None", "", "rain"], {"missing": "rain"}, ["None", None, None], "O"),
        (["u\u0308", " ü "], {}, ["ü", "ü"], "U"),
        (["007", "7"], {"categorical": "State"}, ["007", "7"], "U"),
        ([2**53 + 1, "", 2**53], {}, [2**53 + 1, None, 2**53], "O"),
        ([10**20, 10**20 + 1], {}, [str(10**20), str(10**20 + 1)], "U"),
        (["499.5", "500", ""], {"at_least": "500"}, [0, 1, NAN], "f"),
        (["-1", "0"], {"at_least": 0}, [0, 1], "i"),
    ],
)
def test_labels(read, labels, options, values, kind):
    log = read(log_of(*labels), **options)
    np.testing.assert_equal(log.y.tolist(), values)
    assert log.y.dtype.kind == kind


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["20.5", "ERR", "21.5"], {}, "line 3: 'ERR'.*--missing"),
        (["20.5", "21.5x", "3"], {}, "line 3: '21.5x'"),
        (["20.5", "inf"], {}, "line 3: 'inf'"),
        (["900 W", "1.2 kW"], {}, "line 3.*both 'W' and 'kW'"),
        (["20.5", "21.5", "21,5"], {"decimal": "."}, "line 4: '21,5'"),
        (["3", "1,200"], {}, "line 3.*'1,200'.*--decimal"),
        (["3", "1.200"], {}, r"line 3.*'1\.200'.*--decimal"),
        (["3"] * 99 + ["1.200"], {}, r"line 101.*'1\.200'.*--decimal"),
        (["987", "1.234"], {}, "line 3.*--decimal"),
        (["low", "high"], {"at_least": 1}, "line 2: 'low'"),
        (["1", "2"], {"at_least": "many"}, "--at-least"),
        (["", ""], {}, "nothing could be scored"),
        (["NaN", "NaN"], {}, "nothing could be scored"),
    ],
)
def test_refusals(read, labels, options, message):
    with pytest.raises(InputError, match=message):
        read(log_of(*labels), **options)


@pytest.mark.parametrize(
    ("labels", "loss"),
    [
        ([0, 1, 1, 0], "zero-one"),
        ([0, 1, "", 2, 3], "zero-one"),
        ([16, 20, 21], "zero-one"),
        (list(range(10)) * 3, "zero-one"),
        (["rain", "sun"], "zero-one"),
        ([20.5, 21], "absolute"),
        ([254, 204, 173, 107, 78, 100], "absolute"),
        (list(range(11)) * 3, "absolute"),
    ],
)
def test_default_loss(read, labels, loss):
    assert read(log_of(*labels)).default_loss == loss


def test_features(read):
    text = "time,a,b,c,state\n0,1,,north,x\n1,2,0.5,,y\n2,3,None,south,z\n3,4,1,south,z\n"
    numeric = read(text, features=["b", "a"])
    assert (numeric.x.dtype, numeric.feature_names) == (np.float64, ("b", "a"))
    np.testing.assert_array_equal(numeric.x, [[NAN, 1], [0.5, 2], [NAN, 3]])
    assert read(text, features=["a", "c"]).x.tolist() == [[1, "north"], [2, None], [3, "south"]]
    assert read(text).feature_names is None


def test_true_and_false_features_are_numbers(read):
    log = read("time,lit,state\n0,True,a\n1,,a\n2,FALSE,a\n3,true,a\n", features="lit")
    np.testing.assert_array_equal(log.x, [[1], [NAN], [0]])


def test_a_frames_own_missing_values_and_flags():
    frame = pd.DataFrame(
        {
            "time": range(3),
            "flag": [True, False, True],
            "maybe": pd.array([True, None, False]),
            "count": pd.array([1, None, 2]),
            "word": ["None", None, "a"],
            "loose": pd.array([True, None, False], object),
        }
    )
    expected = {
        "flag": [True, False],
        "maybe": [1, NAN],
        "count": [1, NAN],
        "word": ["None", None],
        "loose": [1, NAN],
    }
    for label, values in expected.items():
        np.testing.assert_equal(read_stream(frame, time="time", label=label).y.tolist(), values)


def test_where(read):
    text = "time,room,floor,state\n0,A,1.0,a\n1,B,1.0,b\n2,A,2.0,c\n4,A,1.0,d\n8,C,1.0,e\n"
    log = read(text, where={"Room": "A", "floor": 1})
    assert (log.y.tolist(), log.horizon, log.summary.filtered_rows) == (["a"], 4, 3)
    assert read(text, where={"room": ["B", "C"]}).horizon == 7
    with pytest.raises(InputError, match=r"'D'.*Choose from: A, B, C"):
        read(text, where={"room": "D"})


def test_labels_that_differ_in_case_or_spaces_are_one(read):
    written = ["Door open", "\uff44oor  open", "door open", "door open", "shut"]
    text = "time,state\n" + "".join(f"{at},{y}\n" for at, y in enumerate([*written, "shut"]))
    log = read(text)
    assert log.y.tolist() == ["door open"] * 4 + ["shut"]
    assert "'Door open' and 'door open'" in str(log.summary)
    assert read(text, categorical="state").y.tolist() == written
