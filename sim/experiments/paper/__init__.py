"""The papers' set-ups, the search for a worst stream, and the checks of their claims."""

from sim.experiments.paper.setups import (
    BP_SOA_LOSES,
    PAIR,
    QLD_TOO_HIGH,
    QLD_TOO_LOW,
    STAIRS,
    JustAhead,
    Pausing,
    between_pauses,
    bursts,
    hold_rate,
    many_labels,
    pair_stream,
    stairs,
    steady,
    worst_case,
    worst_pattern,
)

__all__ = [
    "BP_SOA_LOSES",
    "PAIR",
    "QLD_TOO_HIGH",
    "QLD_TOO_LOW",
    "STAIRS",
    "JustAhead",
    "Pausing",
    "between_pauses",
    "bursts",
    "hold_rate",
    "many_labels",
    "pair_stream",
    "stairs",
    "steady",
    "worst_case",
    "worst_pattern",
]
