"""What it takes to make a result again."""

import dataclasses
import functools
import os
import platform
import re
import shlex
import sys
from collections.abc import Iterable
from typing import Any

from sim.calls import Source
from sim.files import FileState

_ALWAYS = "snapshot-sim", "numpy", "scipy", "simpy"
_IF_USED = {"sklearn": "scikit-learn"} | {
    name: name for name in ("pandas", "pyarrow", "river", "lightgbm", "xgboost")
}


@dataclasses.dataclass(frozen=True)
class Recipe:
    """How to make a result again.

    Attributes
    ----------
    command
        A line for a shell, with the seed filled in. Run it in the folder where it first ran.
    inputs
        The ``name`` and ``sha256`` of each file that was read. The digest is ``None`` if the file
        had changed or gone by the time that it was asked for.
    settings
        Every option or argument, with those that had their defaults.
    versions
        Of Python, this package and the libraries that results depend on.
    complete
        Whether ``command`` runs as it stands. It does not if it names data or code that only your
        script holds, such as a data frame, a trained model or a lambda.

    >>> import sim
    >>> stream = sim.streams.Markov(["dry", "wet"], dwell=5)
    >>> run = sim.Scenario(stream, sim.learners.HoldLast(), sim.schedules.At([0]), horizon=9).run(3)
    >>> run.recipe.settings["stream"], run.recipe.settings["seed"], run.recipe.complete
    ("Markov(['dry', 'wet'], 5)", '3', True)
    """

    command: str
    inputs: list[dict[str, str | None]]
    settings: dict[str, Any]
    versions: dict[str, str]
    complete: bool = True

    @classmethod
    def of_command(
        cls, command: str, files: Iterable[FileState], settings: dict[str, Any]
    ) -> "Recipe":
        digests = {(file.name, file.digest()) for file in files}
        inputs = [{"name": name, "sha256": digest} for name, digest in sorted(digests, key=str)]
        used = [name for module, name in _IF_USED.items() if module in sys.modules]
        return cls(
            command, inputs, settings, {"python": platform.python_version()} | versions(used)
        )

    @classmethod
    def of_python(cls, source: Source) -> "Recipe":
        program, files = source.code.program(), set(source.code.files)
        quoted = shlex.quote(program) if re.search(r'["$`\\!]', program) else f'"{program}"'
        script = getattr(main := sys.modules["__main__"], "__file__", None) or ""
        if script.endswith(".py") and not main.__spec__ and not source.code.complete:
            files.add(FileState.of(script)._replace(name=os.path.basename(script)))
        recipe = cls.of_command(f"python -c {quoted}", files, source.settings)
        return dataclasses.replace(recipe, complete=source.code.complete)

    def __str__(self) -> str:
        lines = [self.command, ""]
        if not self.complete:
            lines += ["Some of these parts exist only in the script that made this result.", ""]
        lines += [f"{each['name']}: SHA-256 {each['sha256'] or 'unknown'}" for each in self.inputs]
        settings = (f"{name}={v}" for name, v in self.settings.items() if str(v) != "None")
        lines.append(f"Settings: {', '.join(settings)}")
        lines.append("Versions: " + ", ".join(map(" ".join, self.versions.items())))
        return "\n".join(lines)


def versions(more: Iterable[str] = ()) -> dict[str, str]:
    return {name: number for name in (*_ALWAYS, *more) if (number := _version(name))}


@functools.cache
def _version(distribution: str) -> str | None:
    from importlib.metadata import PackageNotFoundError, version

    try:
        return version(distribution)
    except PackageNotFoundError:  # installed under another name, as xgboost-cpu is
        return getattr(sys.modules.get(distribution), "__version__", None)


class Repeatable:
    """A result that knows how it was made."""

    @functools.cached_property
    def recipe(self) -> Recipe | None:
        """The command, inputs, settings and versions behind this result, if they were recorded."""
        source = vars(self).get("_source")
        if source is None and hasattr(settings := vars(self).get("settings"), "source_of"):
            source = settings.source_of(self)  # type: ignore[union-attr]
        return source and Recipe.of_python(source)
