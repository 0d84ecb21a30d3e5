"""Finding out a learner's states by running it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from sim.arrays import Array
from sim.engine import Scenario
from sim.experiments.paper.learner_model import Automaton
from sim.protocols import Learner
from sim.schedules import At
from sim.streams import Stream

MOST_STATES = 64
DRAWS = 16
"""Runs over which a randomised learner's losses are averaged."""


class StateExplorer:
    """Finds a learner's states on the engine: shows it some pairs, then scores it on them all."""

    def __init__(
        self, learner: Learner, x: Array, gap: float, seed: int, options: dict[str, Any]
    ) -> None:
        self._learner, self._x, self._gap, self._seed = learner, x, gap, seed
        self._options = {name: options[name] for name in ("loss", "setting") if name in options}

    def automaton(self, target: Array) -> Automaton:
        """Explore the states. Histories with the same losses and note count as one state."""
        randomised = len({self._probe(target, [], [k]) for k in range(DRAWS)}) > 1
        draws = range(DRAWS if randomised else 1)
        states = {self._probe(target, [], draws): 0}
        histories: list[list[int]] = [[]]
        next_state = []
        for history in histories:  # the loop appends to it: a breadth-first search
            for pair in range(len(target)):
                state = self._probe(target, [*history, pair], draws)
                if state not in states and len(states) < MOST_STATES:
                    states[state] = len(states)
                    histories.append([*history, pair])
                next_state.append(states.get(state, -1))
        # A last state with no loss and no way out stands for all that were left unexplored.
        loss = np.array([*(losses for losses, _ in states), np.zeros(len(target))])
        moves = np.array([*next_state, *[-1] * len(target)]) % len(loss)
        return Automaton(loss, moves.reshape(loss.shape))

    def _probe(
        self, target: Array, history: list[int], draws: Sequence[int]
    ) -> tuple[tuple[float, ...], str]:
        shown = np.array([*history, *range(len(target))])
        edges = np.arange(len(shown) + 1) * self._gap
        stream = Stream(edges[:-1], self._x[shown], target[shown], edges[-1])
        scenario = Scenario(stream, self._learner, At(edges[: len(history)]), **self._options)
        runs = [scenario.run(self._seed, replicate=k) for k in draws]
        errors = np.mean([run.cumulative_error(edges[len(history) :]) for run in runs], axis=0)
        note = runs[0].recording.deployments["note"][-1:]
        return tuple((np.diff(errors) / self._gap).round(9).tolist()), repr(note)
