"""A learner that picks, again and again, the candidate that fits its recent snapshots."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.columns import column
from sim.errors import InputError
from sim.learners.binning import UNKNOWN
from sim.learners.candidates import Candidates
from sim.protocols import Constant, Predictor, Snapshot, Timeline, Update
from sim.selection.matrix import MatrixOracle
from sim.selection.selector import Selector
from sim.units import Duration, decimal, duration


class Selecting:
    """Selects among candidate distributions, and predicts the winner's most likely labels.

    Each update reports the selection's operations, which a cost model turns into time.

    Parameters
    ----------
    candidates
        `Candidates`, or their array of probabilities.
    window
        An update at ``now`` uses the snapshots taken in ``[now - window, now]``. If there are
        none it is free, and the live predictor stays.
    every
        Updates come at the multiples of this; by default, of ``window``.
    method, settings
        As for `sim.selection.select`: ``epsilon``, ``delta``, ``budget`` and so on.
    initial
        The label or predictor that is live until the first selection.

    >>> learner = Selecting([[0.9, 0.1], [0.2, 0.8]], window=10)
    >>> update = learner.update([Snapshot(time, 0, 1, 0.0) for time in (2, 5, 7)], now=10)
    >>> update.note["index"], update.operations, update.predictor(np.zeros(2)).tolist()
    (1, 5, [1, 1])
    """

    def __init__(
        self,
        candidates: Candidates | ArrayLike,
        window: Duration,
        every: Duration | None = None,
        method: str = "auto",
        *,
        initial: Any = None,
        **settings: Any,
    ) -> None:
        self.candidates = (
            candidates if isinstance(candidates, Candidates) else Candidates(candidates)
        )
        self.window = duration(window, "Selecting's window", positive=True)
        self.every = duration(
            window if every is None else every, "Selecting's every", positive=True
        )
        self._exact_window = decimal(self.window)
        self.method, self.initial = method, initial
        self._selector = Selector(self.candidates.library, method, **settings)
        self.start(np.random.default_rng(0))

    def __repr__(self) -> str:
        return (
            f"Selecting({self.candidates!r}, window={self.window:g}, every={self.every:g}, "
            f"method={self.method!r})"
        )

    def name_features(self, names: Sequence[str]) -> None:
        expected = self.candidates.feature_names
        if expected is not None and tuple(names) != expected:
            raise InputError(
                f"The candidates were made from the features {list(expected)}, but the stream "
                f"has {list(names)}. Give both the same features in the same order."
            )

    def start(self, rng: np.random.Generator) -> Predictor | None:
        self._rng = rng
        self._times = np.empty(0)
        self._seen = np.empty((2, 0), dtype=np.int64)  # instance and label numbers
        self._predictors: dict[int, Predictor] = {}
        is_label = not (isinstance(self.initial, Timeline | None) or callable(self.initial))
        return Constant(self.initial) if is_label else self.initial

    def update(self, snapshots: Sequence[Snapshot], now: float) -> Update:
        """Select on the window.

        The note gives the winner's ``index`` and ``distance``, the number of ``snapshots``, and
        for each of ``labels`` its share under the ``winner`` and among those ``seen``.
        """
        self._slide(snapshots, now)
        if not (size := len(self._times)):
            return Update(None, operations=0)
        joint = self.candidates.probabilities
        _, height, width = joint.shape
        instances, labels = self._seen
        cells = (instances * width + labels)[self._seen.min(axis=0) != UNKNOWN]
        counts = np.bincount(cells, minlength=height * width)
        oracle = MatrixOracle(self.candidates.library.rows, counts, outside=size - len(cells))
        index = self._selector.choose(oracle, self._rng).index
        if index not in self._predictors:
            self._predictors[index] = self.candidates.predictor(index)
        note = {
            "index": index,
            "distance": oracle.distance(index),
            "snapshots": size,
            "labels": self.candidates.labels.tolist(),
            "winner": joint[index].sum(axis=0).tolist(),
            "seen": (np.bincount(labels + 1, minlength=width + 1)[1:] / size).tolist(),
        }
        return Update(self._predictors[index], oracle.operations, note)

    def _slide(self, snapshots: Sequence[Snapshot], now: float) -> None:
        if snapshots:
            times, x, y, _ = zip(*snapshots, strict=True)
            numbered = self.candidates.number(column(x), column(y))
            self._times = np.concatenate([self._times, times])
            self._seen = np.concatenate([self._seen, numbered], axis=1)
        recent = self._times >= float(decimal(now) - self._exact_window)
        self._times, self._seen = self._times[recent], self._seen[:, recent]
