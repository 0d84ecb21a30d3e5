"""What being wrong costs, per unit of time. A loss maps ``(truth, prediction)`` arrays to costs."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from sim.arrays import Array, Floats, Mask, flat_column
from sim.errors import InputError, unknown
from sim.units import duration

__all__ = ["CostMatrix", "Loss", "absolute", "squared", "zero_one"]

Loss: TypeAlias = Callable[[Array, Array], ArrayLike]


def zero_one(truth: Array, prediction: Array) -> Mask:
    wrong: Mask = truth != prediction
    return wrong


def absolute(truth: Array, prediction: Array) -> Floats:
    return np.abs(_difference(truth, prediction))


def squared(truth: Array, prediction: Array) -> Floats:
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
    """A cost for each ``(truth, prediction)``. Other pairs cost 1 if they differ, and else 0.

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


BY_NAME: dict[str, Loss] = {"zero-one": zero_one, "absolute": absolute, "squared": squared}


def resolve(loss: str | Loss) -> Loss:
    """Return the loss that a name stands for, or the function itself."""
    if callable(loss):
        return loss
    if not isinstance(loss, str) or loss not in BY_NAME:
        raise unknown("loss", loss, BY_NAME)
    return BY_NAME[loss]
