"""What being wrong costs, per unit of time. A loss maps ``(truth, prediction)`` arrays to costs."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Array, Floats, Mask, flat_column
from sim.calls import print_as_calls
from sim.errors import InputError, unknown
from sim.units import duration

__all__ = ["CostMatrix", "Loss", "absolute", "squared", "zero_one"]

Loss: TypeAlias = Callable[[Array, Array], ArrayLike]


def zero_one(truth: Array, prediction: Array) -> Mask:
    """1 where the prediction is wrong and 0 elsewhere, so that the error is the time spent wrong.

    Parameters
    ----------
    truth, prediction
        Arrays of one length.

    >>> import numpy as np
    >>> zero_one(np.array([1, 5]), np.array([3, 5])).tolist()
    [True, False]
    """
    wrong: Mask = truth != prediction
    return wrong


def absolute(truth: Array, prediction: Array) -> Floats:
    """The distance between two measurements.

    Parameters
    ----------
    truth, prediction
        Arrays of one length.

    >>> import numpy as np
    >>> absolute(np.array([1, 5]), np.array([3, 5])).tolist()
    [2.0, 0.0]
    """
    return np.abs(_difference(truth, prediction))


def squared(truth: Array, prediction: Array) -> Floats:
    """The square of the distance between two measurements.

    Parameters
    ----------
    truth, prediction
        Arrays of one length.

    >>> import numpy as np
    >>> squared(np.array([1, 5]), np.array([3, 5])).tolist()
    [4.0, 0.0]
    """
    return np.square(_difference(truth, prediction))


def _difference(truth: Array, prediction: Array) -> Floats:
    try:
        difference: Floats = truth.astype(float, copy=False) - prediction.astype(float, copy=False)
    except (TypeError, ValueError):
        raise InputError(
            f"Absolute and squared loss need numbers, but the label is {truth.item(0)!r} and the "
            f"prediction {prediction.item(0)!r}. Use the zero-one loss for classes."
        ) from None
    return difference


class CostMatrix:
    """A loss that tells one kind of mistake from another.

    Parameters
    ----------
    costs
        A cost for each ``(truth, prediction)``. Other pairs cost 1 if they differ, and else 0.

    >>> import numpy as np
    >>> loss = CostMatrix({("fire", "clear"): 100})
    >>> loss(np.array(["fire", "clear", "fire"]), np.array(["clear", "fire", "fire"])).tolist()
    [100.0, 1.0, 0.0]
    """

    def __init__(self, costs: Mapping[tuple[Any, Any], float]) -> None:
        if not isinstance(costs, Mapping) or not all(
            isinstance(pair, tuple) and len(pair) == 2 for pair in costs
        ):
            raise InputError(f"Give a cost matrix as {{(truth, prediction): cost}}, not {costs!r}.")
        self.costs = {pair: duration(cost, f"The cost of {pair}") for pair, cost in costs.items()}

    def __call__(self, truth: Array, prediction: Array) -> Floats:
        losses = zero_one(truth, prediction).astype(float)
        for (true, predicted), cost in self.costs.items():
            losses[(truth == flat_column([true])) & (prediction == flat_column([predicted]))] = cost
        return losses

    def check_labels(self, labels: Collection[Any]) -> None:
        """Refuse a key that is a mistake. One for a class that a run did not meet passes."""
        met = [label for label in labels if label is not None]
        for pair in self.costs:
            for key in pair:
                if key in met:
                    continue
                alike = [label for label in met if _mistaken_for(key, label)]
                # A pair that names both shows that the user tells them apart.
                if any({(key, a), (a, key)}.isdisjoint(self.costs) for a in alike):
                    raise InputError(
                        f"The cost matrix names {key!r}, but the label is {alike[0]!r}. Correct "
                        f"it or, if both are classes, give a cost for {(key, alike[0])}."
                    )
        named = {key for pair in self.costs for key in pair}
        if len(met) > 1 and differ_in_kind(named, met):
            raise InputError(
                f"The cost matrix names {sorted(named, key=repr)}, but the labels are others, "
                f"such as {sorted(met, key=repr)[:5]}. Write its keys as the labels are written."
            )


def differ_in_kind(some: Collection[Any], others: Collection[Any]) -> bool:
    """Whether the one set of labels is all text and the other has none."""
    kinds = [{isinstance(label, str) for label in labels} for labels in (some, others)]
    return all(kinds) and kinds[0].isdisjoint(kinds[1])


def _mistaken_for(key: Any, label: Any) -> bool:
    """Whether they differ only in type, case, spaces, or one slip in typing a word."""
    a, b = (str(each).strip().casefold().removesuffix(".0") for each in (key, label))
    if a == b:
        return True
    if a[:1] != b[:1] or not all(len(word) > 3 and word.isalpha() for word in (a, b)):
        return False
    shorter = [{word, *(word[:i] + word[i + 1 :] for i in range(len(word)))} for word in (a, b)]
    return not shorter[0].isdisjoint(shorter[1])


BY_NAME: dict[str, Loss] = {"zero-one": zero_one, "absolute": absolute, "squared": squared}


def resolve(loss: str | Loss) -> Loss:
    """Return the loss that a name stands for, or the function itself."""
    if callable(loss):
        return loss
    if not isinstance(loss, str) or loss not in BY_NAME:
        raise unknown("loss", loss, BY_NAME)
    return BY_NAME[loss]


print_as_calls(CostMatrix)
