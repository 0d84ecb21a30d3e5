"""Which classes a plan's answer catches."""

import dataclasses

import numpy as np

from sim.engine import Scenario
from sim.errors import InputError
from sim.experiments.studies.runner import Runner, Tally
from sim.results.measures import Measure
from sim.results.run import Run


def caught(scenario: Scenario, example: Run, runner: Runner, count: int) -> dict[str, float]:
    """Return the share of each class's episodes in which it is predicted at some point.

    ``example`` is any recorded run on the stream, which shows whether its labels are classes.
    """
    if example.loss in ("absolute", "squared"):
        return {}
    try:
        Measure("caught")(example)
    except InputError:  # measurements under a user's own loss
        return {}
    tally = Tally(scenario)
    dataclasses.replace(runner, measures=(("", Measure("caught")),)).extend([tally], count)
    shares = tally.columns.items()
    return {name[1:]: float(np.nanmean(each)) for name, each in shares if name[:1] == ":"}
