"""The user's own modules: which they are, their source files, and the values that they hold."""

import ast
import hashlib
import importlib.util
import pickle
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any, TypeAlias

import cloudpickle

_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))

ModuleState: TypeAlias = dict[tuple[str, ...], tuple[bytes, bytes]]
"""Each value's pickle and digest, by its path of attributes, such as ``("Learner", "rate")``."""


def package_of(module: str) -> str:
    return module.partition(".")[0]


def is_library(package: str, file: str | None) -> bool:
    installed = file is not None and (file.startswith(_LIBRARY_FOLDERS) or "site-packages" in file)
    built_in = package == "sim" or package in sys.stdlib_module_names
    return built_in or (installed and package != "__main__")


def users_modules() -> list[ModuleType]:
    """Return the imported Python files that are neither the main script nor a library's."""
    loaded = ((name, m) for name, m in list(sys.modules.items()) if type(m) is ModuleType)
    return [
        module
        for name, module in loaded
        if name == module.__name__ != "__main__"
        and str(file := vars(module).get("__file__")).endswith(".py")
        and not is_library(package_of(name), file)
    ]


@contextmanager
def by_value(modules: Iterable[ModuleType]) -> Iterator[None]:
    """Have cloudpickle write out these modules' functions and classes, not just their names."""
    registered = cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as stack:
        for module in modules:
            if module.__name__ not in registered:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def users_sources(names: Iterable[str]) -> dict[str, list[bytes]]:
    """Return the source files of the user's packages among the names, and of all they import."""
    sources: dict[str, list[bytes]] = {}
    waiting = set(map(package_of, names))
    while waiting:
        package = waiting.pop()
        sources[package] = [file.read_bytes() for file in _source_files(package) if file.is_file()]
        for source in sources[package]:
            waiting |= _imported_packages(source) - sources.keys()
    return {package: files for package, files in sorted(sources.items()) if files}


def _source_files(package: str) -> list[Path]:
    try:
        spec = None if package == "__main__" else importlib.util.find_spec(package)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    folders = list(spec.submodule_search_locations or ())
    if is_library(package, spec.origin or next(iter(folders), None)):
        return []
    # Any folder counts as a namespace package, however vast, so those are not searched in depth.
    pattern = "**/*.py" if spec.origin else "*.py"
    inside = sorted(file for folder in folders for file in Path(folder).glob(pattern))
    return inside or ([Path(spec.origin)] if spec.origin else [])


@lru_cache(4096)
def _imported_packages(source: bytes) -> frozenset[str]:
    return frozenset(map(package_of, _imports(source)))


def _imports(source: bytes) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):  # a broken or compiled file imports nothing
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module


def capture_state(module: ModuleType) -> ModuleState:
    """Pickle a module's globals, its classes' attributes, and its functions' code and defaults."""
    state = {}
    for path, value in _values(module, module.__name__, ()):
        with suppress(Exception):  # a lock or a connection: the worker keeps its own
            state[path] = cloudpickle.dumps(value), _comparable(value)
    return state


def restore_state(module: ModuleType, state: ModuleState) -> None:
    """Set the values that differ. The others keep their identity, which a sentinel needs."""
    present = {path: digest for path, (_, digest) in capture_state(module).items()}
    for (*parents, name), (data, digest) in state.items():
        if present.get((*parents, name)) != digest:
            owner = module
            for parent in parents:
                owner = _unwrapped(vars(owner)[parent])
            setattr(owner, name, pickle.loads(data))


class _SetSorter(cloudpickle.Pickler):  # type: ignore[misc]
    def persistent_id(self, value: Any) -> Any:
        return sorted(map(_comparable, value)) if type(value) in (set, frozenset) else None


def _comparable(value: Any) -> bytes:
    """Hash a value's pickle, but with sets sorted: each process orders them differently."""
    digest = hashlib.sha256()
    _SetSorter(SimpleNamespace(write=digest.update)).dump(value)
    return digest.digest()


def _values(
    owner: Any, module: str, path: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], Any]]:
    for name, member in list(vars(owner).items()):
        value, here = _unwrapped(member), (*path, name)
        named = isinstance(value, FunctionType | type)
        defined_here = named and (value.__module__, value.__qualname__) == (module, ".".join(here))
        if defined_here and isinstance(value, type):
            yield from _values(value, module, here)
        elif defined_here:
            for part in "__code__", "__defaults__", "__kwdefaults__":
                yield (*here, part), getattr(value, part)
        elif not name.startswith("__") and not isinstance(value, ModuleType):
            yield here, member


def _unwrapped(value: Any) -> Any:
    """Return the function inside a property, a static or class method, or a decorator."""
    if isinstance(value, property):
        return value.fget
    if isinstance(value, FunctionType | staticmethod | classmethod):
        return _unwrapped(value.__wrapped__) if hasattr(value, "__wrapped__") else value
    return value
