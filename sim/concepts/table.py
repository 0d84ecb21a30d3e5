"""A concept class given by its table of labels."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from operator import length_hint
from typing import Any, Self

import numpy as np

from sim.arrays import Array, Ints, Mask, column, find_missing
from sim.concepts.base import KEPT_RULES, Concepts
from sim.concepts.bitsets import Dimensions
from sim.concepts.domain import Integers, Named, brief
from sim.concepts.search import Search
from sim.errors import InputError
from sim.protocols import Rule
from sim.units import Duration, whole_number

MOST_TABULATED = 100_000_000


class Table(Concepts):
    """Concepts that are listed one by one.

    Parameters
    ----------
    rows
        For each concept, its labels on the instances, as numbers or text. Equal rows count once.
    instances
        The columns' names, if they are not 0, 1, ...

    >>> pair = Table([[0, 0], [0, 1]])
    >>> pair.littlestone(), pair.randomized_littlestone()
    (1, 0.5)
    >>> pair.restrict(1, 1).rows.tolist()
    [[0, 1]]
    """

    def __init__(self, rows: Any, instances: Iterable[Any] | None = None) -> None:
        self._label_array, self._codes = _encode(rows)
        self.labels = tuple(self._label_array.tolist())
        count, width = self._codes.shape
        self.domain = Integers(width) if instances is None else Named(instances)
        if self.domain.size != width:
            raise InputError(
                f"The table has {width} columns but {self.domain.size} instances. "
                "Give one instance for each column."
            )
        self._columns = [
            {self.labels[code]: _bits(codes == code) for code in sorted(set(codes.tolist()))}
            for codes in self._codes.T
        ]
        self._dimensions = Dimensions(list(parts.values()) for parts in self._columns)
        self._rules: dict[tuple[Hashable, int], Rule] = {}
        self._members: int = (1 << count) - 1

    @staticmethod
    def from_functions(
        functions: Iterable[Callable[[Any], Any]], instances: Iterable[Any]
    ) -> Table:
        """Make a class of your own functions, each from one instance to its label.

        >>> Table.from_functions([str.isupper, str.isdigit], ["a", "B", "7"]).rows.tolist()
        [[False, True, False], [False, False, True]]
        """
        what = "The number of functions times instances"
        whole_number(length_hint(functions, 1) * length_hint(instances), what, most=MOST_TABULATED)
        points = list(instances)
        rows = [[function(x) for x in points] for function in functions]
        numbered = isinstance(instances, range) and instances == range(len(points))
        return Table(rows, None if numbered else points)

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_rules": {}}

    def __repr__(self) -> str:
        return f"<Table of {self.size:,} concepts on {self.domain.size:,} instances>"

    @property
    def size(self) -> int:
        return self._members.bit_count()

    @property
    def rows(self) -> Array:
        """The different concepts, one row each, in the order given."""
        packed = np.frombuffer(
            self._members.to_bytes(len(self._codes) // 8 + 1, "little"), np.uint8
        )
        kept = np.flatnonzero(np.unpackbits(packed, bitorder="little"))
        return self._label_array[self._codes[kept]]

    def restrict(self, x: Any, y: Any) -> Self | None:
        members = self._members & self._columns[self.domain.position(x)].get(y, 0)
        if members == self._members:
            return self
        if not members:
            return None
        part = object.__new__(type(self))
        part.__dict__.update(self.__dict__, _members=members)
        return part

    def split(self, x: Any) -> dict[Any, Self]:
        given = self._columns[self.domain.position(x)]
        return {y: part for y in given if (part := self.restrict(x, y)) is not None}

    def agree(self, x: Array, y: Array) -> Mask:
        unanimous = self._remembered("unanimous", lambda: _Lookup(self, self._is_unanimous, bool))
        any_member = self._codes[self._members.bit_length() - 1]
        agreed: Mask = self._label_array[any_member[self.domain.positions(x)]] == y
        agreed &= np.asarray(unanimous(x))
        return agreed

    def littlestone(self, time_limit: Duration | None = None) -> int:
        return self._dimensions.littlestone(self._members, time_limit)

    def randomized_littlestone(self, time_limit: Duration | None = None) -> float:
        if len(self.labels) > 2:
            raise InputError(
                "The randomised dimension needs a class with two labels; this one has "
                f"{len(self.labels)}: {brief(self.labels)}. Use littlestone() and SOA."
            )
        return self._dimensions.randomized(self._members, time_limit)

    def fork(self, depth: int) -> tuple[Any, Any, Any]:
        search = Search("a mistake tree's depth", None, depth, depth)
        for position, parts in enumerate(self._columns):
            large = {
                y: part
                for y, bits in parts.items()
                if (part := self._members & bits).bit_count() >= 1 << depth - 1
            }
            if len(large) > 1:
                deep = [y for y in large if self._dimensions.shatters(large[y], depth - 1, search)]
                if len(deep) > 1:
                    return self.domain.instances[position], deep[0], deep[1]
        raise InputError(f"{self!r} has no mistake tree of depth {depth}.")

    def majority_rule(self) -> Rule:
        return self._remembered("majority", super().majority_rule)

    def optimal_rule(self, time_limit: Duration | None = None) -> Rule:
        return self._remembered(("optimal", time_limit), partial(super().optimal_rule, time_limit))

    def _rule(self, decide: Callable[[Any], Any]) -> Rule:
        return _Lookup(self, decide, self._label_array.dtype)

    def _is_unanimous(self, x: Any) -> bool:
        return len(self.split(x)) == 1

    def _remembered(self, kind: Hashable, make: Callable[[], Rule]) -> Rule:
        key = kind, self._members
        if key not in self._rules:
            if len(self._rules) >= KEPT_RULES:
                self._rules.clear()
            self._rules[key] = make()
        return self._rules[key]


class _Lookup:
    """A rule that works out each instance's answer when it is first shown that instance."""

    def __init__(self, table: Table, decide: Callable[[Any], Any], dtype: Any) -> None:
        self._domain, self._decide = table.domain, decide
        self._answers = np.zeros(table.domain.size, dtype)
        self._unknown = np.ones(table.domain.size, bool)

    def __call__(self, x: Array) -> Array:
        positions = self._domain.positions(x)
        unknown = self._unknown[positions]
        if np.count_nonzero(unknown):
            for position in set(positions[unknown].tolist()):
                self._answers[position] = self._decide(self._domain.instances[position])
                self._unknown[position] = False
        answers: Array = self._answers[positions]
        return answers


def _bits(mask: Mask) -> int:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def _encode(rows: Any) -> tuple[Array, Ints]:
    """Return the sorted labels, and the different rows as positions among them."""
    cells = column(rows) if hasattr(rows, "__iter__") else np.empty(0)
    if cells.ndim != 2 or not cells.size:
        raise InputError(
            "A table needs one row of labels for each concept, all of one length and not empty, "
            f"as in [[0, 0], [0, 1]]; got {brief(rows)}."
        )
    if (missing := find_missing(cells.ravel())) is not None:
        row, place = divmod(int(missing.argmax()), cells.shape[1])
        raise InputError(f"Row {row} of the table has no label in column {place}. Give it one.")
    try:
        labels = np.unique(cells)
    except TypeError:  # numbers and text together: numbers come first
        ordered = sorted(set(cells.flat), key=lambda y: (isinstance(y, str), y))
        labels, position = column(ordered), {y: code for code, y in enumerate(ordered)}
        codes = np.vectorize(position.get)(cells)
    else:
        codes = labels.searchsorted(cells)
    codes = codes.astype(np.min_scalar_type(len(labels)))
    different = dict.fromkeys(map(np.ndarray.tobytes, codes))
    return labels, np.frombuffer(b"".join(different), codes.dtype).reshape(len(different), -1)
