"""The errors that snapshot-sim raises on purpose."""

import difflib
import shlex
import sys
from collections.abc import Iterable


class SimError(Exception):
    """Base of every error whose message tells the user what to change.

    >>> import sim
    >>> try:
    ...     sim.read_stream("absent.csv", time="t", label="y")
    ... except SimError as error:
    ...     print(error)
    There is no file 'absent.csv'. Give the path of a local file.
    """


class InputError(SimError, ValueError):
    """An argument, a file or a user's object is not what it has to be.

    >>> import sim
    >>> try:
    ...     sim.schedules.Periodic("soon")
    ... except InputError as error:
    ...     print(isinstance(error, ValueError))
    True
    """


class ContradictionError(InputError):
    """No concept of the learner's class fits the snapshots.

    >>> import sim
    >>> stream = sim.Stream.discrete([0, 0], [0, 1])
    >>> learner = sim.learners.SOA(sim.concepts.Thresholds(2))
    >>> try:
    ...     sim.Scenario(stream, learner, sim.schedules.Periodic(1)).run()
    ... except ContradictionError:
    ...     print("no threshold gives one instance both labels")
    no threshold gives one instance both labels
    """


class BrokenPromiseError(InputError):
    """`sim.check`, or a run, found a fault in a user's object.

    >>> import numpy as np
    >>> import sim
    >>> class Unseeded:
    ...     def times(self, rng):
    ...         yield np.sort(np.random.default_rng().random(5))
    >>> try:
    ...     sim.check(Unseeded())
    ... except BrokenPromiseError:
    ...     print("it ignores its generator")
    it ignores its generator
    """


class MissingExtraError(SimError, ImportError):
    """An optional dependency is needed and not installed."""

    @classmethod
    def needed(cls, package: str, extra: str) -> "MissingExtraError":
        """Name a command that works from any folder, in a clone or not, for this very Python."""
        command = f'{shlex.quote(sys.executable)} -m pip install "snapshot-sim[{extra}]"'
        return cls(f"{package} is not installed. Run: {command}")


def unknown(kind: str, name: object, choices: Iterable[object]) -> InputError:
    """Return the error for a name that is not among the choices, suggesting the nearest."""
    names = [str(choice) for choice in choices]
    nearest = difflib.get_close_matches(str(name), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"There is no {kind} {name!r}.{hint} Choose from: {', '.join(names)}.")


def name_of(thing: object) -> str:
    """Return a function's name, or an object's class name. Text is a name already."""
    if isinstance(thing, str):
        return thing
    return getattr(thing, "__qualname__", type(thing).__name__).rpartition("<locals>.")[2]


def blame(error: BaseException, role: str, culprit: object, time: float) -> None:
    """Note on an error from a user's code whose it was, and when."""
    error.add_note(f"Raised by the {role} {name_of(culprit)} at simulated time {time:.12g}.")
