"""The indices that have not been ruled out, with every operation in constant time."""

import numpy as np

from sim.arrays import Ints


class Unmarked:
    """A permutation whose first entries are the unmarked indices, and its inverse.

    >>> left = Unmarked(4)
    >>> left.mark(1), left.mark(1)
    (None, None)
    >>> left.members.tolist(), 1 in left
    ([0, 3, 2], False)
    """

    def __init__(self, n: int) -> None:
        self._items, self._places, self._live = np.arange(n), list(range(n)), n

    def __len__(self) -> int:
        return self._live

    def __contains__(self, index: int) -> bool:
        return self._places[index] < self._live

    @property
    def members(self) -> Ints:
        """A view, to draw from at random. Copy it to iterate while marking."""
        return self._items[: self._live]

    def mark(self, index: int) -> None:
        if index in self:
            self._live -= 1
            place, last = self._places[index], self._items.item(self._live)
            self._items[place], self._items[self._live] = last, index
            self._places[last], self._places[index] = place, self._live
