"""Which lanes a timeline has, for figures and pages alike. A unit of height is a line of text."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from sim.viz.timeline_data import Arm, Arms

GAP = 0.22

Kind: TypeAlias = Literal["heading", "truth", "queries", "learner", "prediction", "loss"]


class Lane(NamedTuple):
    kind: Kind
    name: str
    arm: Arm
    top: float
    bottom: float


def stack(arms: Arms) -> list[Lane]:
    """Return the lanes from the top down."""
    lanes: list[Lane] = []
    for kind, name, arm, height in _wanted(arms):
        top = (lanes[-1].bottom if lanes else 0.0) + GAP
        lanes.append(Lane(kind, name, arm, top, top + height))
    return lanes


def _wanted(arms: Arms) -> Iterator[tuple[Kind, str, Arm, float]]:
    tall = 3.6 if arms.measured else 1.5 if len(arms) < 3 else 1.2
    shared = arms.share_stream()
    if shared:
        yield "truth", "truth", arms[0], tall
    for arm in arms:
        yield "heading", "", arm, 1.3
        if not shared:
            yield "truth", "truth", arm, tall
        yield "queries", "queries", arm, 0.9
        yield "learner", "learner", arm, 1.0
        yield "prediction", "prediction", arm, tall
        yield ("loss", "wrong", arm, 0.9) if arms.zero_one else ("loss", "loss", arm, 2.6)
