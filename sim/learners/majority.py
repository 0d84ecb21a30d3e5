"""The simplest rival of selection: a tally of labels for each instance."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from sim.arrays import column
from sim.protocols import Frozen, Snapshot, Update
from sim.units import Duration, duration


class Majority:
    """Predicts each instance's commonest label in the window; for a new one, the commonest of all.

    Of equally common labels it takes the one seen last. Instances are single values, not rows.

    >>> seen = [Snapshot(1, "dusk", "fox", 0.0), *[Snapshot(2, "noon", "deer", 0.0)] * 2]
    >>> Majority(window=5).update(seen, now=3).predictor(np.array(["dusk", "dawn"])).tolist()
    ['fox', 'deer']
    """

    def __init__(self, window: Duration) -> None:
        self.window = duration(window, "Majority's window", positive=True)
        self._recent: list[Snapshot] = []

    def start(self, rng: np.random.Generator) -> None:
        self._recent = []

    def update(self, snapshots: Sequence[Snapshot], now: float) -> Update:
        kept = (each for each in [*self._recent, *snapshots] if each.time >= now - self.window)
        self._recent = sorted(kept, key=lambda each: -each.time)
        if not self._recent:
            return Update(operations=0)
        labels = defaultdict(list)
        for each in self._recent:
            labels[each.x].append(each.y)
        usual = {x: _commonest(seen) for x, seen in labels.items()}
        overall = _commonest([each.y for each in self._recent])
        predictor = Frozen(lambda x: column([usual.get(each, overall) for each in x.tolist()]))
        return Update(predictor, operations=len(self._recent))


def _commonest(labels: Sequence[Any]) -> Any:
    return Counter(labels).most_common(1)[0][0]
