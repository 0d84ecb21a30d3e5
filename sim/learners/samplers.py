"""Algorithms 1 and 2 of "Learning from Snapshots of Discrete and Continuous Data Streams".

Both choose their own query times, so a scenario gives them no schedule.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from sim.arrays import Floats
from sim.concepts import Concepts, Reveal
from sim.concepts.domain import brief
from sim.errors import InputError
from sim.learners.version_space import SOA
from sim.protocols import Snapshot, Timeline, Update
from sim.schedules import Uniform
from sim.units import Duration, duration


class UniformSampler(SOA):
    """Algorithm 1: `SOA`, waiting a fresh Uniform[0, delta] time after each query.

    Its expected error is at most ``delta * concepts.littlestone()`` on every realisable stream.
    It gives the same runs as ``SOA(concepts)`` on the schedule ``Uniform(delta)``.

    Parameters
    ----------
    concepts, restart, time_limit
        As for `SOA`.
    delta
        The longest wait.

    >>> import sim
    >>> learner = UniformSampler(sim.concepts.Table([[0, 0], [0, 1]]), delta=1.0)
    >>> run = sim.Scenario(sim.Stream([0], [1], [1], horizon=40), learner).run(seed=1)
    >>> run.error < 1, run.mistaken_queries
    (True, 1)
    """

    def __init__(
        self,
        concepts: Concepts,
        delta: Duration,
        restart: bool = False,
        time_limit: Duration | None = None,
    ) -> None:
        super().__init__(concepts, restart, time_limit)
        self.delta = duration(delta, "delta", positive=True)

    def times(self, rng: np.random.Generator) -> Iterator[Floats]:
        return Uniform(self.delta).times(rng)


class AdaptiveSampler:
    """Algorithm 2: queries at each reveal of a self-revealing stream, and replays what it says.

    Its predictors never look at the instance, so it serves in both settings, with no error.

    >>> from sim import Snapshot
    >>> from sim.concepts import Reveal
    >>> reveal = Reveal(pieces=((0.0, 7, "a"), (0.5, 3, "b")), next=1.25)
    >>> AdaptiveSampler().next_query(Snapshot(0.0, reveal, 1.25, 0.0), rng=None)
    1.25
    """

    def start(self, rng: np.random.Generator) -> None:
        return None

    def update(self, snapshots: Sequence[Snapshot], now: float) -> Update:
        reveal = _reveal(snapshots[-1])
        starts, _, labels = zip(*reveal.pieces, strict=True)
        return Update(Timeline(starts, labels), len(labels), {"known until": reveal.next})

    def next_query(self, last: Snapshot | None, rng: np.random.Generator) -> float:
        return 0.0 if last is None else _reveal(last).next


def _reveal(snapshot: Snapshot) -> Reveal:
    if not isinstance(snapshot.x, Reveal):
        raise InputError(
            f"AdaptiveSampler expected a Reveal at time {snapshot.time:.15g} and saw "
            f"x={brief(snapshot.x)}. It needs a stream like sim.streams.SelfRevealing(), and no "
            "schedule."
        )
    return snapshot.x
