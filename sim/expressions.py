"""Values written as the Python that makes them, for ``repr`` and for recipes."""

import dataclasses
import functools
import inspect
import io
import math
import os
import pickle
import random
import reprlib
import sys
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime, time, timedelta
from types import BuiltinFunctionType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from sim.errors import name_of
from sim.files import FileState

MOST_VALUES = 400
"""Data with more values than this is named in angle brackets, not written out."""
MOST_IN_ALL = 5000
DEEPEST = 12

PLAIN = frozenset({str, int, bool, type(None)})
_SHORT = reprlib.Repr()
_SHORT.maxother = 160


class Code(NamedTuple):
    """An expression. It is ``complete`` if it runs as it stands, after its ``imports``."""

    text: str
    imports: frozenset[tuple[str, str]] = frozenset()
    """Each is a module and a name in it."""
    files: frozenset[FileState] = frozenset()
    complete: bool = True

    def program(self) -> str:
        """Return one line of Python that prints the expression's value."""
        names: dict[str, list[str]] = {}
        for module, name in sorted(self.imports):
            names.setdefault(module, []).append(name)
        lines = [
            f"from {module} import {', '.join(each)}" if module else f"import {', '.join(each)}"
            for module, each in names.items()
        ]
        return "; ".join([*lines, f"result = {self.text}", "print(result)"])


known: dict[int, tuple[Any, Any]] = {}
"""By ``id``, the `Code` or the call that made an object, and a weak reference that removes the
entry. It is kept outside the object, so that runs do not copy it and cache keys ignore it."""
plain_data: dict[type, Callable[[Any], bool]] = {}
"""For some classes, a test of whether an instance's attributes are all its arguments."""


class Writer:
    """Writes values, and collects what they need in order to run."""

    def __init__(self) -> None:
        self.imports: set[tuple[str, str]] = set()
        self.files: set[FileState] = set()
        self.gaps = 0
        """How many things could only be named."""
        self._depth = self._values = 0

    def code(self, text: str) -> Code:
        return Code(text, frozenset(self.imports), frozenset(self.files), not self.gaps)

    def write(self, value: Any) -> str:
        if type(value) in PLAIN:
            return repr(value)
        if type(value) is float:
            return repr(value) if math.isfinite(value) else f"float('{value}')"
        made, _ = known.get(id(value), (value, None))
        if isinstance(made, Code):
            self.imports |= made.imports
            self.files |= made.files
            self.gaps += not made.complete
            return made.text
        if self._depth == DEEPEST:
            return self._gap(name_of(value))
        self._depth += 1
        try:
            if made is not value:
                return self.call(made.maker, made.arguments_of(value))
            return self._data(value) or self._object(value)
        except Exception:  # a user's object that cannot be read must not cost them the result
            return self._gap(name_of(value))
        finally:
            self._depth -= 1

    def call(self, maker: Any, arguments: Mapping[str, Any]) -> str:
        return self.call_of_texts(maker, {name: self.write(v) for name, v in arguments.items()})

    def call_of_texts(self, maker: Any, texts: Mapping[str, str]) -> str:
        """Write a call, less the arguments that have their defaults. Required ones go unnamed."""
        defaults, parts, unnamed = defaults_of(maker), [], iter(_required(maker))
        for name, text in texts.items():
            if name == next(unnamed, None):
                parts.append(text)
            elif text != defaults.get(name):
                unnamed = iter(())
                parts.append(f"{name}={text}")
        if next(iter(texts), None) in ("self", "cls"):
            return f"{parts[0]}.{maker.__name__}({', '.join(parts[1:])})"
        return f"{self._name(maker)}({', '.join(parts)})"

    def _name(self, maker: Any) -> str:
        module, name = _home(maker), name_of(maker)
        self.gaps += module is None
        if module is None or module == "builtins":
            return name
        if (module, name) == ("sim", "Constant"):  # a learner has the same name
            self.imports.add(("", "sim"))
            return "sim.Constant"
        self.imports.add((module, name))
        return name

    def _gap(self, text: str) -> str:
        self.gaps += 1
        return text if text.startswith("<") else f"<{text}>"

    def _too_many(self, count: int) -> bool:
        fits = count <= min(MOST_VALUES, MOST_IN_ALL - self._values)
        self._values += count * fits
        return not fits

    def _data(self, value: Any) -> str | None:
        if isinstance(value, np.ndarray | np.generic):
            if self._too_many(value.size) or value.dtype.kind in "mM":
                return self._gap(f"{value.size:,} values")
            finite = value.dtype.kind == "f" and np.isfinite(value).all()
            quick = finite or value.dtype.kind in "biuU"
            return repr(value.tolist()) if quick else self.write(value.tolist())
        if type(value) in (list, tuple, set, frozenset, dict):
            if self._too_many(len(value)):
                return self._gap(f"{len(value):,} values")
            return self._collection(value)
        if isinstance(value, tuple) and hasattr(value, "_asdict"):
            return self.call(type(value), value._asdict())
        if isinstance(value, os.PathLike):
            return repr(os.fspath(value))
        if isinstance(value, range | bytes):
            return repr(value)
        if type(value) in (date, datetime, time, timedelta):
            zoned = "zoneinfo." in repr(value)
            self.imports |= {("", module) for module in ("datetime", "zoneinfo")[: 1 + zoned]}
            return repr(value)
        return None

    def _collection(self, value: Any) -> str:
        if isinstance(value, dict):
            pairs = (f"{self.write(key)}: {self.write(each)}" for key, each in value.items())
            return f"{{{', '.join(pairs)}}}"
        texts = [self.write(each) for each in value]
        if isinstance(value, tuple):
            return f"({', '.join(texts)}{',' * (len(texts) == 1)})"
        if isinstance(value, list):
            return f"[{', '.join(texts)}]"
        return f"{type(value).__name__}([{', '.join(sorted(texts))}])"

    def _object(self, value: Any) -> str:
        kind: Any = type(value)
        if isinstance(value, FunctionType | BuiltinFunctionType | type):
            return self._name(value)
        if kind.__module__.startswith("scipy.stats") and hasattr(value, "dist"):
            self.imports.add(("scipy", "stats"))
            named = (f"{name}={self.write(each)}" for name, each in value.kwds.items())
            return f"stats.{value.dist.name}({', '.join([*map(self.write, value.args), *named])})"
        if hasattr(value, "get_params") or hasattr(value, "_get_params"):
            text = self._model(kind, value)
            return self._gap(f"trained {text}") if _is_trained(value) else text
        no_arguments = kind.__repr__ is as_call and kind.__init__ is object.__init__
        if no_arguments or plain_data.get(kind, _is_our_record)(value):
            gaps = self.gaps
            text = self.call(kind, _attributes(value, defaults_of(kind)))
            return repr(value) if kind in plain_data and self.gaps > gaps else text
        self.gaps += 1  # nothing says that its attributes would make it again
        if kind.__repr__ not in (object.__repr__, as_call):
            return " ".join(_SHORT.repr(value).split())
        return self.call(kind, _attributes(value, defaults_of(kind)))

    def _model(self, kind: Any, model: Any) -> str:
        """Write a scikit-learn or River model, whose attributes are its arguments by convention."""
        for name in "steps", "transformers":
            if isinstance(parts := getattr(model, name, None), Mapping):  # River's pipelines
                return f"{self._name(kind)}({', '.join(map(self.write, parts.items()))})"
        if not hasattr(model, "get_params"):
            return self.call(kind, _attributes(model, defaults_of(kind)))
        given = model.get_params(deep=False).items()
        listed = defaults_of(kind)  # XGBoost takes the rest by **, with None for unset
        return self.call(kind, {k: v for k, v in given if v is not None or k in listed})


def code_of(value: Any) -> Code:
    writer = Writer()
    return writer.code(writer.write(value))


def as_call(self: Any) -> str:
    """The ``__repr__`` of the built-in parts."""
    return Writer().write(self)


@functools.lru_cache(512)
def defaults_of(maker: Any) -> dict[str, str | None]:
    """Return the text of each parameter's default, or ``None`` if it has none."""
    return {
        each.name: None if each.default is each.empty else Writer().write(each.default)
        for each in parameters_of(maker)
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    }


@functools.lru_cache(512)
def parameters_of(maker: Any) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(maker).parameters.values())
    except (TypeError, ValueError):  # a compiled class
        return []


@functools.lru_cache(512)
def _required(maker: Any) -> list[str]:
    positional = (each for each in parameters_of(maker) if each.kind <= each.POSITIONAL_OR_KEYWORD)
    return [each.name for each in positional if each.default is each.empty]


@functools.lru_cache(512)
def _home(maker: Any) -> str | None:
    """Return the shortest module to import a name from, or ``None`` if it is a script's own."""
    path = str(maker.__module__).split(".")
    if path[0] in ("__main__", "scenario_script"):
        return None
    modules = (".".join(path[:count]) for count in range(1, len(path) + 1))
    found = (m for m in modules if getattr(sys.modules.get(m), maker.__name__, None) is maker)
    return next(found, None)


def _is_our_record(value: Any) -> bool:
    """A user's dataclass keeps its own ``repr``, which may hide a field on purpose."""
    return dataclasses.is_dataclass(value) and type(value).__module__.startswith("sim.")


def _attributes(value: Any, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(value, name) for name in names if hasattr(value, name)}


def _is_trained(model: Any) -> bool:
    if hasattr(model, "__sklearn_is_fitted__"):
        return bool(model.__sklearn_is_fitted__())
    if hasattr(model, "get_params"):
        return any(name.endswith("_") and name[0] != "_" for name in vars(model))
    try:  # River marks nothing, so compare it with a new one
        return _StateWithoutGenerators.of(model) != _StateWithoutGenerators.of(model.clone())
    except Exception:  # too deep to pickle, say, which a new model is not
        return True


class _StateWithoutGenerators(pickle.Pickler):
    @classmethod
    def of(cls, model: Any) -> bytes:
        cls(file := io.BytesIO()).dump(model)
        return file.getvalue()

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, str):  # equal strings would pickle differently if they were one object
            return value.encode()
        generator = isinstance(value, random.Random | np.random.Generator | np.random.RandomState)
        return 0 if generator or isinstance(value, FunctionType) else None
