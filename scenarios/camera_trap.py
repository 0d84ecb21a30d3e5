"""A camera trap in a drifting habitat: what slow hypothesis selection costs in time wrong.

The trap sees only a coarse cue, such as size and gait, and names the species from it. Now and then
it pays for a true identification. From the recent ones it selects one of a library of habitat
models, on a slow processor, and the old model stays live until it has finished. The learners
differ in the selection method alone.
"""

import numpy as np

import sim

SPECIES = ["deer", "boar", "fox", "badger"]
CUES = 6


def habitats(count):
    """Return a ring of joint distributions of cue and species, in which neighbours are alike."""
    season = np.linspace(0, 2 * np.pi, count, endpoint=False)[:, None, None]
    cue = np.arange(CUES)[:, None] / CUES
    species = np.arange(len(SPECIES)) / len(SPECIES)
    weights = np.exp(5 * np.cos(season + cue * np.pi / 2 - 2 * np.pi * species))
    return weights / weights.sum(axis=(1, 2), keepdims=True)


def scenario(
    methods=("auto", "abs3", "abs4", "mde"),
    library=1024,
    per_operation="2ms",
    every="5min",
    window="3h",
    horizon="4d",
):
    habitat = sim.streams.DriftingRegimes(
        habitats(12), dwell="10min", regime_dwell="12h", step=3, labels=SPECIES
    )
    candidates = sim.learners.Candidates(habitats(library), labels=SPECIES)
    return {
        method: sim.Scenario(
            stream=habitat,
            learner=sim.learners.Selecting(candidates, window, every="1h", method=method),
            schedule=sim.schedules.with_mean_gap("poisson", every),
            cost=sim.costs.PerOperation(per_operation),
            horizon=horizon,
            unit="s",
        )
        for method in methods
    }


if __name__ == "__main__":
    sim.main(scenario)
