"""Copies of predictors, with the variables that they close over."""

import copy
import io
import pickle
from collections.abc import Iterable
from functools import cached_property
from types import BuiltinMethodType, CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any
from weakref import ReferenceType

import numpy as np

from sim.engine.copying import clone, contents
from sim.errors import InputError, name_of
from sim.protocols import Frozen, Rule

_NEVER_COPIED = type, ModuleType, CodeType, ReferenceType, property, np.ufunc, Frozen
_ATOMS = frozenset({int, float, bool, str, np.int64, np.float64})


class Freezer:
    """Copies predictors, so that what the learner does later cannot reach the live one."""

    def __init__(self, learner_as_given: object) -> None:
        self._given = learner_as_given

    def freeze(self, rule: Rule) -> Rule:
        if type(rule) is Frozen:
            return rule.rule
        if type(rule) is FunctionType and not (rule.__defaults__ or rule.__kwdefaults__):
            cells = rule.__closure__ or ()
            outside = self._outside_cells
            if outside.issuperset(map(id, cells)):
                return rule
            held = [contents(cell) for cell in cells]
            if all(values and type(values[0]) in _ATOMS for values in held):  # a tenth of the work
                pairs = zip(cells, held, strict=True)
                return clone(rule, [c if id(c) in outside else CellType(*v) for c, v in pairs])
        try:
            packer = _Packer(packed := io.BytesIO(), self._outside_cells)
            packer.dump(rule)
            packed.seek(0)
            unpacker = _Unpacker(packed)
            unpacker.shared = packer.shared
            frozen: Rule = unpacker.load()
        except Exception as error:
            raise InputError(
                f"The predictor {name_of(rule)} cannot be copied ({error}). If nothing changes "
                "it after it is deployed, hand it over as sim.Frozen(predictor)."
            ) from error
        return frozen

    @cached_property
    def _outside_cells(self) -> set[int]:
        found: set[int] = set()

        def search(values: Iterable[Any]) -> None:
            for value in values:
                for cell in (isinstance(value, FunctionType) and value.__closure__) or ():
                    if id(cell) not in found:
                        found.add(id(cell))
                        search(contents(cell))

        for holder in self._given, *type(self._given).__mro__[:-1]:
            search(getattr(holder, "__dict__", {}).values())
        return found


class _Packer(pickle.Pickler):
    """Pickles for this process alone, so code and other shared things go by reference."""

    def __init__(self, file: io.BytesIO, outside_cells: set[int]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.shared: list[Any] = []
        self._outside = outside_cells

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if kind is FunctionType:
            return NotImplemented if value in _HELPERS else self._function(value)
        if kind is MethodType:
            return MethodType, (value.__func__, value.__self__)
        if kind is BuiltinMethodType and not isinstance(value.__self__, ModuleType | type | None):
            return getattr, (value.__self__, value.__name__)
        if (
            kind is BuiltinMethodType
            or isinstance(value, _NEVER_COPIED)
            or hasattr(kind, "cache_info")
        ):
            return self._share(value)
        if hasattr(kind, "__deepcopy__") and not isinstance(value, np.ndarray | np.generic):
            return self._share(copy.deepcopy(value))
        return NotImplemented

    def _share(self, value: Any) -> Any:
        self.shared.append(value)
        return _fetch, (len(self.shared) - 1,)

    def _function(self, function: FunctionType) -> Any:
        originals = function.__closure__ or ()
        own = {at: contents(c) for at, c in enumerate(originals) if id(c) not in self._outside}
        if not (own or function.__defaults__ or function.__kwdefaults__):
            return self._share(function)
        cells = [CellType() if at in own else cell for at, cell in enumerate(originals)]
        # The variables go in afterwards, as they may lead back to the function.
        state = own, function.__defaults__, function.__kwdefaults__
        return *self._share(clone(function, cells)), state, None, None, _fill


class _Unpacker(pickle.Unpickler):
    shared: list[Any]

    def find_class(self, module: str, name: str) -> Any:
        if module == __name__:
            return self.shared.__getitem__ if name == "_fetch" else _fill
        return super().find_class(module, name)


def _fetch(number: int) -> None:
    """Stands for a look-up among the shared things, which the unpacker puts in its place."""


def _fill(function: Any, state: Any) -> None:
    variables, function.__defaults__, function.__kwdefaults__ = state
    for at, values in variables.items():
        for value in values:
            function.__closure__[at].cell_contents = value


_HELPERS = _fetch, _fill
