"""The simplest rival of selection: a tally of labels for each instance."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from sim.arrays import column
from sim.learners.window import Window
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
        self._recent = Window(length=self.window)

    def start(self, rng: np.random.Generator) -> None:
        self._recent = Window(length=self.window)

    def update(self, snapshots: Sequence[Snapshot], now: float) -> Update:
        if snapshots:
            times, x, y, _ = zip(*snapshots, strict=True)
            self._recent.add(np.array(times, float), column(x), column(y))
        self._recent.slide(now)
        if not len(self._recent.times):
            return Update(operations=0)
        instances, labels = (each[::-1].tolist() for each in self._recent.columns)
        seen = defaultdict(list)
        for instance, label in zip(instances, labels, strict=True):
            seen[instance].append(label)
        usual, overall = {each: _commonest(seen[each]) for each in seen}, _commonest(labels)
        predictor = Frozen(lambda x: column([usual.get(each, overall) for each in x.tolist()]))
        return Update(predictor, operations=len(labels))


def _commonest(labels: Sequence[Any]) -> Any:
    return Counter(labels).most_common(1)[0][0]
