"""A digest of everything that a scenario's results depend on, the same in every process."""

import copyreg
import dataclasses
import dis
import functools
import hashlib
import importlib.util
import pickle
import random
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

_PACKAGE = Path(__file__).parents[1]
_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_GENERATORS = random.Random, np.random.RandomState
_GLOBAL_STATE = np.random.rand.__self__  # type: ignore[attr-defined]
"""Which SciPy's distributions hold, and are never left to use."""
_DERIVED = {"__dict__", "__weakref__", "__module__", "_abc_impl", "__slotnames__", "__doc__"}
_DERIVED |= {"__annotate_func__", "__annotations_cache__", "__classdictcell__", "__firstlineno__"}


def fingerprint(*values: Any) -> str:
    """Hash values, with the code of the user's functions and classes and the data they name."""
    digest = hashlib.sha256(_own_source())
    _Hasher(digest).dump(values)
    return digest.hexdigest()[:32]


def users_modules() -> list[ModuleType]:
    """Return the imported Python files that are neither the main script nor a library's."""
    loaded = ((name, m) for name, m in list(sys.modules.items()) if type(m) is ModuleType)
    return [
        module
        for name, module in loaded
        if name == module.__name__ != "__main__"
        and str(file := vars(module).get("__file__")).endswith(".py")
        and not _is_library(name.partition(".")[0], file)
    ]


@functools.cache
def _own_source() -> bytes:
    sources = (path.read_bytes() for path in sorted(_PACKAGE.rglob("*.py")))
    return hashlib.sha256(b"".join([np.__version__.encode(), *sources])).digest()


class _Hasher(pickle.Pickler):
    """Pickle names code without its contents, and orders sets by chance. This does neither."""

    def __init__(self, digest: Any) -> None:
        super().__init__(SimpleNamespace(write=digest.update), protocol=5)
        self._seen: dict[int, Any] = {}
        self._unseeded: set[int] = set()

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, set | frozenset):
            return sorted(map(fingerprint, value))
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names, value.co_varnames
        if isinstance(value, property | functools.cached_property | staticmethod | classmethod):
            return [getattr(value, name, None) for name in ("fget", "fset", "func", "__func__")]
        if isinstance(value, dataclasses.Field):
            return value.name
        if hasattr(type(value), "cache_info"):
            return [value.__wrapped__]
        if not isinstance(value, FunctionType | type | ModuleType):
            return self._stand_in(value)
        name = getattr(value, "__qualname__", value.__name__)
        module = value.__name__ if isinstance(value, ModuleType) else value.__module__
        library = _library(module)
        if id(value) in self._seen or (library and "<" not in name):
            return name, library
        self._seen[id(value)] = value
        if isinstance(value, FunctionType):
            names = () if library else sorted(set(_names(value.__code__)) & set(value.__globals__))
            used = [value.__globals__[each] for each in names]
            used += () if library else _imported_inside(value.__code__)
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            return (
                value.__code__,
                value.__defaults__,
                value.__kwdefaults__,
                vars(value),
                cells,
                used,
            )
        skipped = _DERIVED if isinstance(value, type) else dir(ModuleType("")) + _MODULE_PARTS
        members = {key: each for key, each in vars(value).items() if key not in skipped}
        return name, getattr(value, "__bases__", ()), members

    def _stand_in(self, value: Any) -> Any:
        """Leave out what differs in every process and has no bearing on results."""
        members = getattr(value, "__dict__", {})
        if members.get("seed", 0) is None:  # a model's adapter seeds these for each run
            self._unseeded |= {id(m) for m in members.values() if isinstance(m, _GENERATORS)}
        if id(value) in self._unseeded or value is _GLOBAL_STATE:
            return "unseeded"
        if isinstance(value, MappingProxyType):
            return [dict(value)]
        return [members["py_func"]] if "py_func" in members else None  # compiled by Numba

    def reducer_override(self, value: Any) -> Any:
        if type(value) in copyreg.dispatch_table or type(value).__name__ == "_tuplegetter":
            return str, (repr(value),)
        try:
            return value.__reduce_ex__(5)
        except TypeError:  # a lock, an open file
            return str, (type(value).__name__,)


_MODULE_PARTS = ["__builtins__", "__file__", "__cached__", "__path__"]


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


def _names(code: CodeType) -> Iterator[str]:
    return (name for each in _with_inner(code) for name in each.co_names)


def _imported_inside(code: CodeType) -> Iterator[ModuleType]:
    """Yield the user's own modules that the code imports when it runs."""
    for each in _with_inner(code):
        for step in dis.get_instructions(each):
            if step.opname == "IMPORT_NAME" and (root := step.argval.partition(".")[0]):
                spec = importlib.util.find_spec(root)
                if spec and not _is_library(root, spec.origin):
                    yield importlib.import_module(step.argval)


def _library(module: str | None) -> tuple[str, str] | None:
    """Return a library module's name and version, or ``None`` for the user's own code."""
    root = (module or "").partition(".")[0]
    package = sys.modules.get(root)
    if not _is_library(root, getattr(package, "__file__", None)):
        return None
    return str(module), str(vars(package).get("__version__", "") if package else "")


def _is_library(root: str, file: str | None) -> bool:
    installed = file is not None and (file.startswith(_LIBRARY_FOLDERS) or "site-packages" in file)
    return root == "sim" or root in sys.stdlib_module_names or (installed and root != "__main__")
