"""A learner that picks, again and again, the candidate that fits its recent snapshots."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import column
from sim.errors import InputError
from sim.learners.candidates import Candidates
from sim.learners.window import Window
from sim.protocols import Constant, Predictor, Snapshot, Timeline, Update
from sim.selection.matrix import MatrixOracle
from sim.selection.selector import Selector
from sim.units import Duration, duration

KNOWN_PAIRS = 10_000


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
        As for `sim.selection.select`: ``epsilon``, ``delta``, ``budget`` and so on. Here
        ``"auto"`` stops once no score can be a standard error below its leader's.
    initial
        The label or predictor that is live until the first selection.

    >>> import numpy as np
    >>> from sim import Snapshot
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
        self.method, self.initial = method, initial
        self._selector = Selector(self.candidates.library, method, False, **settings)
        self.start(np.random.default_rng(0))

    def name_features(self, names: Sequence[str]) -> None:
        expected = self.candidates.feature_names
        if expected is not None and tuple(names) != expected:
            raise InputError(
                f"The candidates were made from the features {list(expected)}, but the stream "
                f"has {list(names)}. Give both the same features in the same order."
            )

    def start(self, rng: np.random.Generator) -> Predictor | None:
        self._rng = rng
        self._recent = Window(length=self.window)
        self._known: dict[tuple[Any, Any], int] = {}
        self._winners: dict[int, tuple[Predictor, list[float]]] = {}
        is_label = not (isinstance(self.initial, Timeline | None) or callable(self.initial))
        return Constant(self.initial) if is_label else self.initial

    def update(self, snapshots: Sequence[Snapshot], now: float) -> Update:
        """Select on the window.

        The note gives the winner's ``index`` and ``distance``, what it was ``decided_by``, the
        number of ``snapshots``, and for each of ``labels`` its share under the ``winner`` and
        among those ``seen``.
        """
        if snapshots:
            times, x, y, _ = zip(*snapshots, strict=True)
            self._recent.add(np.array(times, float), np.array(self._number(x, y)))
        self._recent.slide(now)
        if not (size := len(self._recent.times)):
            return Update(None, operations=0)
        candidates = self.candidates
        counts, by_label = candidates.tally(self._recent.columns[0])
        oracle = MatrixOracle(candidates.library, counts, size)
        choice = self._selector.choose(oracle, self._rng)
        index = choice.index
        if index not in self._winners:
            shares = candidates.probabilities[index].sum(axis=0).tolist()
            self._winners[index] = candidates.predictor(index), shares
        predictor, shares = self._winners[index]
        note = {
            "index": index,
            "distance": oracle.distance(index),
            "decided_by": choice.decided_by or self.method,
            "snapshots": size,
            "labels": candidates.labels.tolist(),
            "winner": shares.copy(),
            "seen": [count / size for count in by_label.tolist()],
        }
        return Update(predictor, oracle.operations, note)

    def _number(self, x: Sequence[Any], y: Sequence[Any]) -> list[int]:
        """Return the snapshots' cells. Most streams repeat a few pairs, which are looked up."""
        try:
            return list(map(self._known.__getitem__, zip(x, y, strict=True)))
        except (KeyError, TypeError):
            cells: list[int] = self.candidates.number(column(x), column(y)).tolist()
        if len(self._known) < KNOWN_PAIRS:
            with suppress(TypeError):  # rows of features are not hashable
                self._known.update(zip(zip(x, y, strict=True), cells, strict=True))
        return cells
