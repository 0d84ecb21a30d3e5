"""A constructed example: a camera trap in a drifting habitat, where selecting a model pays.

The trap sees only a coarse cue, such as size and gait, and names the species from it. Now and then
it pays for a true identification. From the recent ones it selects one of a library of habitat
models, on a slow processor, and the old model stays live until it has finished.

The setting is made for selection. Animals come and go faster than they are identified, so the last
label says little. There are too many cues to learn each on its own, and the library is nearly
right: all that it lacks are strays, which may be of any species or a wolf.
"""

import numpy as np

import sim
from sim.learners.majority import Majority

SPECIES = ["deer", "boar", "fox", "badger"]
CUES = 24


def habitats(count, sharpness=200):
    """Return a ring of joint distributions of cue and species, in which neighbours are alike."""
    season = np.linspace(0, 2 * np.pi, count, endpoint=False)[:, None, None]
    cue = (np.arange(CUES)[:, None] + 0.5) / CUES
    species = np.arange(len(SPECIES)) / len(SPECIES)
    weights = np.exp(sharpness * np.cos(season + cue * np.pi - 2 * np.pi * species))
    return weights / weights.sum(axis=2, keepdims=True) / CUES


def scenario(
    methods=("auto", "abs3", "abs4", "mde", "max-likelihood", "majority", "hold-last"),
    library=600,
    per_operation="2ms",
    every="12min",
    window="3h",
    strays=0.02,
    horizon="4d",
):
    """``methods`` are those of `sim.selection.select`, or the last two, which use no library."""
    usual = np.pad(habitats(12), [(0, 0), (0, 0), (0, 1)])
    habitat = sim.streams.DriftingRegimes(
        (1 - strays) * usual + strays / usual[0].size,
        dwell="6min",
        regime_dwell="1d",
        step=3,
        labels=[*SPECIES, "wolf"],
    )
    candidates = sim.learners.Candidates(habitats(library), labels=SPECIES)
    rivals = {"majority": Majority(window), "hold-last": sim.learners.HoldLast()}
    return {
        method: sim.Scenario(
            stream=habitat,
            learner=rivals.get(method)
            or sim.learners.Selecting(candidates, window, every="30min", method=method),
            schedule=sim.schedules.with_mean_gap("poisson", every),
            cost=sim.costs.PerOperation(per_operation),
            horizon=horizon,
            unit="s",
        )
        for method in methods
    }


if __name__ == "__main__":
    sim.main(scenario)
