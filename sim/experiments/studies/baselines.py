"""What a learner has to beat."""

import dataclasses
from typing import Any

import numpy as np

from sim import learners, losses
from sim.arrays import Array, Floats, flat_column, is_none, join
from sim.engine import Scenario
from sim.engine.setup import waits_for_next_row
from sim.errors import InputError
from sim.experiments.studies.blocks import on_fixed_streams
from sim.results.frames import numbered
from sim.schedules import At

STREAMS_FOR_A_CONSTANT = 8
MOST_CONSTANTS_TRIED = 256


def baselines(scenario: Scenario, seed: int = 0) -> dict[str, Scenario]:
    """Return hold-last on the scenario's schedule, and the ways to buy no labels.

    Parameters
    ----------
    scenario
        Its stream, delays and loss are kept.
    seed
        Draws the stream on which the best constant is chosen, if there is an adversary.

    >>> import sim
    >>> door = sim.Stream([0, 4], None, ["shut", "open"], horizon=9)
    >>> list(baselines(sim.Scenario(door, sim.learners.Constant("shut"), sim.schedules.At([6]))))
    ['hold-last', 'the best constant (open)', 'the first model, frozen']
    """
    arms = without_labels(scenario, seed)
    if type(scenario.learner) is learners.HoldLast or scenario.schedule is None:
        return arms
    waits = waits_for_next_row(scenario.learner)
    stream = getattr(scenario.stream, "as_states", lambda: scenario.stream)()
    learner = learners.HoldLast(waits_for_next_row=waits)
    hold = dataclasses.replace(
        scenario, stream=stream, learner=learner, loss=scenario.loss_function, cost=0.0, bound=None
    )
    return {"hold-last": hold, **arms}


def without_labels(scenario: Scenario, seed: int = 0) -> dict[str, Scenario]:
    """Return the best constant in hindsight, and the learner's first predictor if it has one."""
    frozen = dataclasses.replace(scenario, schedule=At([]), bound=None, labeller=None)
    label = best_constant(scenario, seed)
    shown = f"{label:.6g}" if type(label) is float else label
    constant = dataclasses.replace(
        frozen, learner=learners.Constant(label), loss=scenario.loss_function, cost=0.0
    )
    arms = {f"the best constant ({shown})": constant}
    first = frozen.run(seed)
    predicts = (not is_none(run.recording.pieces["prediction"]).all() for run in first.parts)
    if not first.cold_start and any(predicts):
        arms["the first model, frozen"] = frozen
    return arms


def best_constant(scenario: Scenario, seed: int = 0) -> Any:
    """Return the label with the least error on the stream, or on several from the adversary."""
    labels, held = _time_in_each_label(scenario, seed)
    loss = scenario.loss_function
    if loss is losses.zero_one:
        return labels.item(held.argmax())
    if loss is losses.squared:
        return float(np.average(labels, weights=held))
    if loss is losses.absolute:
        return labels.item(held.cumsum().searchsorted(held.sum() / 2))
    tried = labels[:: -(-len(labels) // MOST_CONSTANTS_TRIED)].tolist()
    losses_of = (np.asarray(loss(labels, flat_column([each]).repeat(len(held)))) for each in tried)
    return tried[int(np.argmin([held @ each for each in losses_of]))]


def _time_in_each_label(scenario: Scenario, seed: int) -> tuple[Array, Floats]:
    watcher = Scenario(
        scenario.stream, learners.Constant(0), At([]), horizon=scenario.horizon, loss="zero-one"
    )
    fixed = on_fixed_streams(scenario)
    wholes = [watcher.run(seed, replicate=k) for k in range(1 if fixed else STREAMS_FOR_A_CONSTANT)]
    pieces = [run.recording.pieces for whole in wholes for run in whole.parts]
    codes, labels = numbered(join([each["truth"] for each in pieces]))
    if not len(labels):
        raise InputError("The stream has no labelled time.")
    held = join([each["end"] - each["start"] for each in pieces])
    return flat_column(labels.tolist()), np.bincount(codes + 1, held)[1:].astype(float)
