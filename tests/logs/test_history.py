import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import sim

NOW = pd.DataFrame({"t": range(5), "gear": [1, 2, 1, 2, 2], "lever": [3, 4, 3, 4, 4]})
OPTIONS = {"time": "t", "label": "gear", "features": "lever"}


@pytest.mark.parametrize("column", ["gear", "lever"])
def test_a_column_that_is_text_only_in_the_history(column):
    past = pd.concat(
        [NOW, pd.DataFrame({"t": range(5, 12), "gear": 9, "lever": 9, column: "park"})]
    )
    log, history = sim.streams.read_with_history(NOW, past, **OPTIONS)
    learner = sim.learners.Sklearn(DecisionTreeClassifier(), history=history, frozen=True)
    assert sim.Scenario(log, learner).run(1).error == 0
    apart = sim.learners.Sklearn(learner.model, history=sim.read_stream(past, **OPTIONS))
    with pytest.raises(sim.InputError, match=f"'{column}' is text.*read_with_history"):
        sim.Scenario(sim.read_stream(NOW, **OPTIONS), apart, sim.schedules.At([]))
