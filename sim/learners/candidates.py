"""A library of joint distributions of instance and label, for a learner to select from."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Array, Ints, column
from sim.errors import InputError
from sim.learners.binning import UNKNOWN, Binning, Categories, Numbered, in_order
from sim.protocols import Frozen, Immutable
from sim.selection.matrix import Matrix
from sim.selection.samples import numbers
from sim.units import Duration, duration, multiples

if TYPE_CHECKING:
    from sim.streams.stream import Stream

MAX_CELLS = 100_000_000
"""The most probabilities that `Candidates.from_history` makes: 800 MB."""


class Candidates(Immutable):
    """Joint distributions of instance and label. The array is checked once and not copied.

    Parameters
    ----------
    probabilities
        Candidates x instances x labels, each candidate summing to 1. A matrix of candidates x
        labels ignores the instance.
    labels
        The label that each column stands for; 0, 1, 2 and so on by default. If they are given,
        any other label counts against all candidates alike.
    binning
        Maps an array of instances to their numbers, or to -1 for one that no candidate knows.
        By default instances are their own numbers.
    feature_names
        The features that ``binning`` expects.

    >>> Candidates([[0.9, 0.1], [0.2, 0.8]], labels=["dry", "wet"])
    <2 candidates over 1 instances and 2 labels>
    """

    def __init__(
        self,
        probabilities: ArrayLike,
        labels: Sequence[Any] | Array | None = None,
        binning: Callable[[Array], Ints] | None = None,
        feature_names: Sequence[str] | None = None,
    ) -> None:
        joint = numbers(probabilities, "Candidates")
        if joint.ndim not in (2, 3) or not joint.size:
            raise InputError(
                "Candidates must be an array of candidates x instances x labels, or of "
                f"candidates x labels, and not empty; got shape {joint.shape}."
            )
        self.library = Matrix(joint.reshape(len(joint), -1))
        self.probabilities = self.library.rows.reshape(len(joint), -1, joint.shape[-1])
        _, instances, width = self.probabilities.shape
        self.labels = np.arange(width) if labels is None else column(labels)
        self._number_labels = Categories(self.labels.tolist())
        if not len(self.labels) == self._number_labels.size == width:
            raise InputError(f"The candidates need {width} different labels; got {labels!r}.")
        self._smallest_first = self._number_labels(column(in_order(self.labels.tolist())))
        self.binning = binning or (Numbered(instances) if instances > 1 else _one_instance)
        self.feature_names = None if feature_names is None else tuple(feature_names)
        self._all_labels_known, self._all_instances_known = labels is None, binning is None

    @classmethod
    def from_history(
        cls, stream: Stream, window: Duration, bins: int | Sequence[int | None] | None = 4
    ) -> Candidates:
        """Make a candidate of each window from time 0: its time in each instance and label.

        A numeric feature is cut into ``bins`` quantiles, with one more bin for NaN; any other
        is taken as categories. ``bins`` may list a number for each feature, with ``None`` for
        numbers that are categories. Windows with no labelled time are left out.

        >>> from sim.streams.stream import Stream
        >>> history = Stream([0, 3, 6], None, ["dry", "wet", "dry"], horizon=8)
        >>> Candidates.from_history(history, window=4).probabilities.tolist()
        [[[0.75, 0.25]], [[0.5, 0.5]]]
        """
        length = duration(window, "The history's window", positive=True)
        _check_size(stream.horizon / length * 10)  # cutting takes several arrays of this length
        edges = multiples(length, 0, math.ceil(stream.horizon / length) + 1)
        cuts = np.union1d(
            stream.starts, edges[(edges > stream.starts[0]) & (edges < stream.horizon)]
        )
        rows, held = stream.rows_at(cuts), np.diff(cuts, append=stream.horizon)
        if stream.missing is not None:
            labelled = ~stream.missing[rows]
            cuts, rows, held = cuts[labelled], rows[labelled], held[labelled]
        if not len(rows):
            raise InputError("The history has no labelled time to make candidates from.")
        x, y = stream.x[rows], stream.y[rows]
        labels = in_order(set(y.tolist()))
        binning = Binning(x, held, bins)
        used, windows = np.unique(edges.searchsorted(cuts, "right"), return_inverse=True)
        shape = len(used), binning.size, len(labels)
        _check_size(math.prod(shape))
        joint = np.zeros(shape)
        np.add.at(joint, (windows, binning(x), Categories(labels)(y)), held)
        joint /= joint.sum(axis=(1, 2), keepdims=True)
        return cls(joint, labels, binning, stream.feature_names)

    def __len__(self) -> int:
        return len(self.probabilities)

    def __repr__(self) -> str:
        return "<{:,} candidates over {:,} instances and {:,} labels>".format(
            *self.probabilities.shape
        )

    def number(self, x: Array, y: Array) -> Ints:
        """Return each pair's cell in a table of instances by labels, for `tally`.

        Its first row and column are for the instances and labels that no candidate knows.
        """
        instances, labels = np.asarray(self.binning(x)), self._number_labels(y)
        _, height, width = self.probabilities.shape
        if self._all_labels_known and labels.min() == UNKNOWN:
            raise InputError(
                f"The label {y.tolist()[labels.argmin()]!r} is outside the candidates' labels, "
                f"0 to {width - 1}. Name them with Candidates(probabilities, labels=...)."
            )
        lowest = 0 if self._all_instances_known else UNKNOWN
        if (outside := (instances < lowest) | (instances >= height)).any():
            raise InputError(
                f"The instance {x.tolist()[outside.argmax()]!r} is outside the candidates' "
                f"instances, 0 to {height - 1}. Give Candidates a binning that numbers it so."
            )
        return (instances + 1) * (width + 1) + labels + 1

    def tally(self, cells: Ints) -> tuple[Ints, Ints]:
        """Return how often each known pair was seen, and each known label."""
        _, height, width = self.probabilities.shape
        table = np.bincount(cells, minlength=(height + 1) * (width + 1)).reshape(height + 1, -1)
        return table[1:, 1:].ravel(), table[:, 1:].sum(axis=0)

    def predictor(self, index: int) -> Frozen:
        """Return a candidate's most likely label for each instance; of equals, the smallest.

        Where it gives an instance no mass, that is its most likely label overall.
        """
        joint = self.probabilities[index][:, self._smallest_first]
        overall = joint.sum(axis=0, dtype=float).argmax()
        best = np.append(np.where(joint.any(axis=1), joint.argmax(axis=1), overall), overall)
        return Frozen(_Lookup(self.binning, self.labels[self._smallest_first[best]]))


@dataclass(frozen=True, slots=True, eq=False)
class _Lookup:
    binning: Callable[[Array], Ints]
    labels: Array
    """One for each instance, and a last one for those unknown."""

    def __call__(self, x: Array) -> Array:
        return self.labels[self.binning(np.asarray(x))]


def _one_instance(x: Array) -> Ints:
    return np.zeros(len(x), dtype=np.int64)


def _check_size(cells: float) -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"These candidates would take {cells:.3g} numbers; the limit is {MAX_CELLS:,}. "
            "Use a longer window, fewer bins or fewer features."
        )
