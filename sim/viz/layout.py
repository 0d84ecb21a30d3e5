"""Which lanes a timeline has, for figures and pages alike. A unit of height is a line of text."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from sim.viz.instances import Feature, features
from sim.viz.style import briefs
from sim.viz.timeline_data import Arm, Arms

GAP = 0.22
SCALED = 2.0
"""A lane that is this tall has room for the ends of its scale beside its name."""
NAME = 13
"""The most characters in the name of a stream's or a feature's lane."""

Kind: TypeAlias = Literal[
    "heading", "instance", "truth", "queries", "learner", "prediction", "loss", "queue"
]


class Lane(NamedTuple):
    kind: Kind
    name: str
    arm: Arm
    height: float
    gap: float = GAP
    """Above it."""
    feature: Feature | None = None
    top: float = 0.0

    @property
    def bottom(self) -> float:
        return self.top + self.height


def stack(arms: Arms) -> list[Lane]:
    """Return the lanes from the top down."""
    lanes: list[Lane] = []
    for lane in _wanted(arms):
        lanes.append(lane._replace(top=(lanes[-1].bottom if lanes else 0.0) + lane.gap))
    return lanes


def _wanted(arms: Arms) -> Iterator[Lane]:
    tall = 3.6 if arms.measured else 1.5 if len(arms) < 3 else 1.2
    shared = arms.share_stream()
    if shared:
        yield from _stream(arms[0], tall, shared=True)
    for arm in arms:
        yield Lane("heading", "", arm, 1.3)
        if arm.streams:
            for row, name in zip(
                arm.streams, briefs((s.name for s in arm.streams), NAME), strict=True
            ):
                yield from _fleet_row(row, name, arms.measured)
        else:
            if not shared:
                yield from _stream(arm, tall, shared=False)
            yield Lane("queries", "queries", arm, 0.9)
            yield Lane("learner", "learner", arm, 1.0)
            yield Lane("prediction", "prediction", arm, tall)
            yield (
                Lane("loss", "wrong", arm, 0.9) if arms.zero_one else Lane("loss", "loss", arm, 2.6)
            )
        if arm.run.labelling:
            yield Lane("queue", "queue", arm, 2.6, 2 * GAP)


def _stream(arm: Arm, tall: float, *, shared: bool) -> Iterator[Lane]:
    found = features(arm.run, in_key=shared)  # each stream has its own greys
    for feature, name in zip(found, briefs((each.name for each in found), NAME), strict=True):
        yield Lane("instance", name, arm, 1.2 if feature.palette else 2.6, feature=feature)
    yield Lane("truth", "truth", arm, tall)


def _fleet_row(row: Arm, name: str, measured: bool) -> Iterator[Lane]:
    """Thin lanes that touch: the truth, the queries, any computing, and the loss."""
    yield Lane("prediction" if measured else "truth", "", row, 1.6 if measured else 0.7, 2 * GAP)
    yield Lane("queries", name, row, 0.6, 0)
    if row.run.compute_time:
        yield Lane("learner", "", row, 0.6, 0)
    yield Lane("loss", "", row, 0.8 if measured else 0.4, 0)
