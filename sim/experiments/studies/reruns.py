"""Running one replicate again, to learn whether results made earlier or elsewhere still hold."""

import pickle
import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim import learners
from sim.engine import Scenario
from sim.engine.randomness import Seed, Source
from sim.engine.setup import Setup
from sim.engine.simulation import Simulation
from sim.experiments.studies.blocks import COLUMNS, Block, Done, run_block
from sim.results.buffer import Columns

TRIES = 6
"""A scenario that ignores its seed can repeat a result by chance, but seldom this often."""
MODEL_SEEDS = 20
"""Many models take a seed and never use it. This many equal runs are taken to show that."""


class Reference(NamedTuple):
    """One replicate, and the results that it gave."""

    block: Block
    columns: Columns

    @classmethod
    def worst_of(cls, cell: int, seed: int, first: int, columns: Columns) -> "Reference":
        """Choose the replicate with the most error, as the likeliest to hold a rare event."""
        row = int(np.nan_to_num(columns["error"]).argmax())
        one = {name: values[row : row + 1] for name, values in columns.items() if name in COLUMNS}
        replicate = range(first + row, first + row + 1)
        return cls(Block(cell, replicate, seed, one["scored_from"], curves=False), one)

    @classmethod
    def of(cls, result: object) -> "Reference | None":
        """Return a block's reference, unless it failed or depends on measured time."""
        if not isinstance(result, Done) or not result.about["repeatable"]:
            return None
        block = result.block
        return cls.worst_of(block.cell, block.seed, block.replicates.start, result.columns)

    def holds(self, scenarios: Sequence[Scenario]) -> bool:
        """Rerun it. Another processor or number of threads may round differently."""
        result = run_block(scenarios, self.block)
        return isinstance(result, Done) and all(
            np.allclose(result.columns[name], values, rtol=1e-9, atol=0, equal_nan=True)
            for name, values in self.columns.items()
        )


def follows_its_seed(scenarios: Sequence[Scenario], block: Block) -> bool:
    """Whether reruns agree with each other. If not, a rerun that differs proves nothing."""
    first = Reference.of(run_block(scenarios, block))
    return first is None or all(first.holds(scenarios) for _ in range(TRIES - 1))


def draws_nothing(scenario: Scenario, seed: int, equal_runs: int) -> bool:
    """Whether a run takes no random number, so that every replicate must be the same."""
    model = isinstance(scenario.learner, learners.River | learners.Sklearn)
    unused = (Source.LEARNER,) if model and equal_runs >= MODEL_SEEDS else None
    handed_out: list[tuple[np.random.Generator, object]] = []

    def state(rng: np.random.Generator) -> object:
        return rng.bit_generator.state, getattr(rng.bit_generator.seed_seq, "_spawned", 0)

    class Watched(Seed):
        def generator(self, *source: int) -> np.random.Generator:
            rng = super().generator(*source)
            if source != unused:
                handed_out.append((rng, state(rng)))
            return rng

    before = _global_states()
    run = Simulation.played(Setup(scenario), Watched(seed, 0), record=False).result()
    untouched = all(state(rng) == first for rng, first in handed_out)
    return run.repeatable and untouched and before == _global_states()


def _global_states() -> bytes:
    return pickle.dumps((random.getstate(), np.random.rand.__self__))  # type: ignore[attr-defined]
