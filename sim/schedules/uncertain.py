"""Queries where the live model is least sure."""

import numpy as np

from sim import units
from sim.errors import InputError
from sim.protocols import Row

WINDOW = 100
STEP = 0.01


class Uncertain:
    """Looks at the rows where the live predictor is least confident.

    This is variable uncertainty, from "Active Learning With Drifting Streaming Data" (Žliobaitė,
    Bifet, Pfahringer and Holmes, 2014). It looks when the top class probability is under a
    threshold, which falls by 1% after a look and otherwise rises by 1%. It goes on asking while
    answers travel.

    Parameters
    ----------
    share
        The most to look at, of about the last 100 rows.

    >>> import sim
    >>> stream = sim.Stream.discrete([1, 9] * 50, ["low", "high"] * 50)
    >>> learner = sim.learners.named("hoeffding-tree", regression=False)
    >>> run = sim.Scenario(stream, learner, Uncertain(0.1)).run(seed=1)
    """

    def __init__(self, share: float | str) -> None:
        self.share = units.share(share, "Uncertain's share of rows")
        if not 0 < self.share <= 1:
            raise InputError(
                f"Uncertain's share of rows must be above 0 and at most 1, as in 0.1 or '10%'; "
                f"got {share!r}."
            )
        self._threshold = 1.0
        self._recent_looks = 0.0

    def watch(self, row: Row, rng: np.random.Generator) -> bool:
        look = False
        if self._recent_looks / WINDOW < self.share:
            look = row.confidence < self._threshold
            self._threshold *= 1 - STEP if look else 1 + STEP
        self._recent_looks = self._recent_looks * ((WINDOW - 1) / WINDOW) + look
        return look
