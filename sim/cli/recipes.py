"""The recipe of the command that is running."""

import functools
import json
import os
import shlex
import sys
import sysconfig
from collections.abc import Callable, Mapping
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from sim.calls import SETTLED
from sim.expressions import code_of, defaults_of
from sim.files import FileState, inputs
from sim.results.recipe import Recipe

_NO_BEARING = {
    "context",
    "workers",
    "cluster",
    "out",
    "json",
    "plot",
    "animate",
    "report",
    "save",
    "csv",
}
_INSTALLED = [
    Path(__file__).parents[1],
    *(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")),
]


class Invocation:
    """A command as it was typed, and what it then settled for itself, such as its seed."""

    def __init__(self, words: list[str]) -> None:
        self.words = list(words)
        self.settings: dict[str, Any] = {}
        for at, word in enumerate(self.words):  # no result depends on it, and reports are passed on
            if word.partition("=")[0] == "--cluster":
                del self.words[at : at + (1 if "=" in word else 2)]

    def note_options(self, given: Mapping[str, Any]) -> None:
        kept = {name: v for name, v in given.items() if name not in _NO_BEARING}
        self.settings = json.loads(json.dumps(kept, default=str))
        self._out = Path(given.get("out") or "").absolute()

    def note_script(self, function: Callable[..., Any], values: Mapping[str, Any]) -> None:
        """Add all of a script's parameters. An experiment's seed is one of them."""
        texts = defaults_of(function) | {name: code_of(v).text for name, v in values.items()}
        self.settings["parameters"] = texts
        if function.__name__ == "experiment" and str(texts.get("seed")).isdigit():
            self.settle(seed=int(str(texts["seed"])))

    def settle(self, **values: Any) -> None:
        """Fill in options that were left to chance, to the clock or to a prompt."""
        for name, value in values.items():
            if value is not None and self.settings.get(name, value) is None:
                self.settings[name], option = value, name.replace("_", "-")
                flag = [f"--{option}" if value else f"--no-{option}"]
                end = self.words.index("--") if "--" in self.words else len(self.words)
                self.words[end:end] = flag if type(value) is bool else [f"--{option}", str(value)]

    def note_result(self, data: Mapping[str, Any]) -> None:
        """Take the seed, and where a search was cut short, from a result's ``to_dict()``."""
        first = next(iter(data.get("arms", {}).values()), data)
        self.settle(**{name: first.get(name) for name in SETTLED})

    @functools.cached_property
    def recipe(self) -> Recipe:
        typed = {Path(os.path.abspath(word)): word for word in self.words}
        files = [FileState.of(typed.get(path) or _shortest(path)) for path in self._inputs()]
        return Recipe.of_command(shlex.join(["sim", *self.words]), files, self.settings)

    def _inputs(self) -> set[Path]:
        """The files that the command names, and those near them that its scripts opened."""
        given = (v if isinstance(v, list) else [v] for v in self.settings.values())
        typed = [os.path.expanduser(v) for each in given for v in each if isinstance(v, str)]
        typed += [text.rpartition(":")[0] for text in typed]  # as in file.py:object
        candidates = [*typed, *(each for each in inputs.named if _is_visible(Path(each).name))]
        named = {Path(os.path.abspath(each)) for each in candidates if os.path.isfile(each)}
        named = {path for path in named if not _is_installed(path)}
        scripts = {path.parent for path in named if path.suffix == ".py"}
        near = [*scripts, Path.cwd()] if scripts else []
        for path in map(_source_of, list(inputs.opened)):
            own = any(path.is_relative_to(f) and _is_visible(path.relative_to(f)) for f in near)
            kept_work = path.parent.is_relative_to(self._out) and self._out not in near
            if own and not kept_work and not _is_installed(path) and path.is_file():
                named.add(path)
        return named


current = Invocation([])


def _is_installed(path: Path) -> bool:
    bundled = _INSTALLED[0].with_name("scenarios")
    return any(map(path.is_relative_to, [*_INSTALLED, bundled, Path(sys.prefix, "bin")]))


def _is_visible(path: Path | str) -> bool:
    """Hidden files hold caches and keys, not data."""
    return not any(part.startswith(".") for part in Path(path).parts)


def _source_of(name: str) -> Path:
    cached = Path(name).parent.name == "__pycache__" and name.endswith(".pyc")
    return Path(source_from_cache(name) if cached and Path(name).name.count(".") == 2 else name)


def _shortest(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
