"""Sending scenarios to a worker, and making sure that it runs what the caller would."""

import importlib
import io
import pickle
import sys
import threading
import uuid
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import cloudpickle
import numpy as np

from sim.arrays import Array
from sim.engine import Scenario
from sim.errors import InputError
from sim.experiments.studies import user_code
from sim.experiments.studies.blocks import Block, Done, Failed, describe_failure, run_block
from sim.experiments.studies.reruns import Reference

_Result = TypeVar("_Result")
_RESTORING = threading.Lock()
"""A Dask worker's threads share its modules."""


class WorkerMismatchError(InputError):
    """A worker's results would differ from the caller's."""


class Shipment(NamedTuple):
    """All that a worker needs, pickled once. As an array, joblib shares it by a memory map."""

    key: str
    data: Array


def ship(scenarios: Sequence[Scenario], reference: Reference | None = None) -> Shipment:
    """Pack scenarios, the state of the user's modules that they use, and a replicate to check."""
    modules = user_code.users_modules()
    # A worker may lack the single-file modules beside a script, so they go by value if they can.
    for files in [module for module in modules if not module.__package__], []:
        try:
            with user_code.by_value(files):
                pickled = cloudpickle.dumps(scenarios)
            break
        except Exception as error:
            if not files:
                raise InputError(
                    f"The scenario cannot be sent to workers ({error}). Use one worker."
                ) from error
    packages = {module: user_code.package_of(module.__name__) for module in modules}
    named = {name for name in set(packages.values()) if name.encode() in pickled}
    used = named | user_code.users_sources(named).keys()
    states = {m.__name__: user_code.capture_state(m) for m in modules if packages[m] in used}
    data = pickle.dumps((states, reference)) + pickled
    return Shipment(uuid.uuid4().hex, np.frombuffer(data, np.uint8))


class Arrival:
    """A shipment, unpacked in a worker that has reproduced the caller's replicate."""

    def __init__(self, data: Array) -> None:
        file = io.BytesIO(data.data)
        self._states, reference = pickle.load(file)
        try:
            self._scenarios = pickle.load(file)
        except ImportError as error:
            raise InputError(
                f"A worker cannot load the scenario ({error}). Install that on the workers too."
            ) from error
        except AttributeError as error:
            raise WorkerMismatchError(
                f"A worker has other code than this process ({error})."
            ) from error
        self._restored: set[str] = set()
        if reference and not self._in_callers_state(lambda: reference.holds(self._scenarios)):
            raise WorkerMismatchError(
                f"A worker got another result for replicate {reference.block.replicates.start} "
                "than this process did, so it has other code, files, libraries or settings."
            )

    def run(self, block: Block) -> Done | Failed:
        return self._in_callers_state(lambda: run_block(self._scenarios, block))

    def _in_callers_state(self, work: Callable[[], _Result]) -> _Result:
        """Do the work again if it imported a module, which then had only its initial values."""
        while True:
            restored = self._restore_imported()
            result = work()
            if self._restore_imported() == restored:
                return result

    def _restore_imported(self) -> int:
        """Give newly imported modules the caller's values. Return how many now have them."""
        with _RESTORING:
            for name in [n for n in self._states if n in sys.modules and n not in self._restored]:
                try:
                    user_code.restore_state(importlib.import_module(name), self._states[name])
                except Exception as error:
                    raise WorkerMismatchError(
                        f"A worker has another version of {name} ({describe_failure(error)})."
                    ) from error
                self._restored.add(name)
            return len(self._restored)
