"""Scenario scripts: finding them, loading them, and reading their parameters from text."""

import ast
import inspect
import runpy
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sim.errors import InputError, unknown
from sim.experiments.studies.sweeps import check_parameters
from sim.files import inputs
from sim.units import parse_duration

_PACKAGE = Path(__file__).parent
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


def script_name(script: str | Path) -> str:
    """Return the name that a script is listed by, and that its output files get."""
    return Path(script).stem.replace("_", "-")


def bundled() -> dict[str, Path]:
    """Return the scripts that come with the package, by name."""
    installed = _PACKAGE / "scenarios"  # in a clone, they are beside the package
    folder = installed if installed.is_dir() else _PACKAGE.parent / "scenarios"
    return {script_name(path): path for path in sorted(folder.glob("*.py"))}


def summary(script: Path) -> str:
    """Return the first line of a script's docstring, without running the script."""
    return (ast.get_docstring(ast.parse(script.read_bytes())) or "").partition("\n")[0]


def load_script(name: str) -> Callable[..., Any]:
    """Return the ``scenario`` or ``experiment`` function of a bundled script or a file."""
    known = bundled()
    if name not in known and not Path(name).is_file():
        raise unknown("script or bundled scenario", name, known)
    names = _run(known.get(name, Path(name)))
    function = names.get("experiment") or names.get("scenario")
    if not callable(function):
        raise InputError(f"{name} must define a function scenario(...) that returns a Scenario.")
    return function  # type: ignore[no-any-return]


def load_scenario(name: str) -> Callable[..., Any]:
    """`load_script`, for uses that need a ``scenario`` function."""
    function = load_script(name)
    if function.__name__ == "experiment":
        raise InputError(f"{name} is an experiment with a design of its own. Use: sim run {name}")
    return function


def load_object(reference: str) -> Any:
    """Return the object that ``file.py:name`` refers to."""
    file, _, name = reference.rpartition(":")
    if not Path(file).is_file():
        raise InputError(f"There is no file {file or name!r}. Name an object as file.py:object.")
    names = {key: value for key, value in _run(Path(file)).items() if not key.startswith("__")}
    if name not in names:
        raise unknown(f"object in {file} named", name, names)
    return names[name]


def note_named_files(script: Path) -> None:
    """Count the files that a script names as inputs: polars and Arrow open them unseen."""
    for node in ast.walk(ast.parse(script.read_bytes(), script)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            inputs.add(node.value)
            inputs.add(script.parent / node.value)
            inputs.add(script.parent / (script.stem + node.value))  # as in with_suffix(".csv")


def _run(script: Path) -> dict[str, Any]:
    note_named_files(script)
    # As under python, a script can import its neighbours.
    if (folder := str(script.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    return runpy.run_path(str(script), run_name="scenario_script")


def parse_values(function: Callable[..., Any], texts: dict[str, str]) -> dict[str, Any]:
    """Read parameters from text, each as the kind of value that its default is."""
    check_parameters(function, texts)
    for text in texts.values():
        inputs.add(text)  # it may name a file
    defaults = {name: p.default for name, p in inspect.signature(function).parameters.items()}
    return {name: _like(defaults.get(name), text.strip(), name) for name, text in texts.items()}


def _like(default: Any, text: str, name: str) -> Any:
    if isinstance(default, str):
        return text
    if isinstance(default, tuple | list):
        parts = text.strip("()[]").split(",")
        example = default[0] if default else None
        return tuple(_like(example, part.strip(), name) for part in parts if part.strip())
    if isinstance(default, bool):
        if text.lower() not in _YES + _NO:
            raise InputError(f"{name} must be true or false; got {text!r}.")
        return text.lower() in _YES
    try:
        with warnings.catch_warnings(action="ignore"):  # about text that is nearly Python
            value = ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        value = text
    if not isinstance(default, int | float):
        return value
    if isinstance(value, str):
        value = parse_duration(value, f"{name} is a number. As a duration, it")
    if not isinstance(value, int | float):
        raise InputError(f"{name} must be one number; got {text!r}.")
    whole = isinstance(default, int) and isinstance(value, float) and value.is_integer()
    return int(value) if whole else value
