"""Where blocks run: on this machine's cores through joblib, or on a Dask cluster."""

import itertools
import math
import os
import pickle
import signal
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sim.arrays import Array
from sim.engine import Scenario
from sim.errors import InputError, MissingExtraError
from sim.experiments.studies.blocks import Block, Done, Failed, describe_failure, run_block
from sim.experiments.studies.fingerprint import users_modules
from sim.units import whole_number

RECOUNT_SECONDS = 1.0


class Shipment(NamedTuple):
    """The scenarios, pickled once. As an array, joblib shares them through a memory map."""

    key: str
    data: Array


_unpacked: dict[str, Sequence[Scenario]] = {}


def worker_count(workers: int | None) -> int:
    """``None`` is one for each core that this process may use, which a container can limit."""
    if workers is not None:
        return whole_number(workers, "workers", least=1)
    from joblib import cpu_count

    return int(cpu_count())


def ship(scenarios: Sequence[Scenario]) -> Shipment:
    """A script's neighbours go by value if they can: a worker may lack them, or their state."""
    import cloudpickle

    theirs = cloudpickle.list_registry_pickle_by_value()
    files = [m for m in users_modules() if not m.__package__ and m.__name__ not in theirs]
    for by_value in files, []:
        with ExitStack() as stack:
            for module in by_value:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
            try:
                data = cloudpickle.dumps(scenarios)
            except Exception as error:
                failure = error
            else:
                return Shipment(uuid.uuid4().hex, np.frombuffer(data, np.uint8))
    raise InputError(
        f"The scenario cannot be sent to workers ({failure}). Use one worker."
    ) from failure


def _work(key: str, data: Array, block: Block) -> Done | Failed:
    if (scenarios := _unpacked.get(key)) is None:
        _unpacked.clear()
        try:
            scenarios = _unpacked[key] = pickle.loads(data.data)
        except ImportError as error:
            raise InputError(
                f"A worker cannot load the scenario ({error}). Install that on the workers too."
            ) from error
    return run_block(scenarios, block)


def _surroundings() -> object:
    """Return what a process takes in once only, and so would miss a change of."""
    files = {module.__name__: Path(str(module.__file__)) for module in users_modules()}
    edits = {name: file.stat().st_mtime_ns for name, file in files.items() if file.exists()}
    return os.getcwd(), list(sys.path), edits


def _start_worker(surroundings: object) -> None:
    """joblib keeps its workers from call to call, unless this function's argument changes."""


@contextmanager
def _deaf_children() -> Iterator[None]:
    """Processes started inside ignore Ctrl-C from birth. This one hears it, and ends them."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
            stack.callback(signal.signal, signal.SIGINT, handler or signal.SIG_DFL)
        yield


def on_cores(shipment: Shipment, blocks: Iterator[Block], workers: int) -> Iterator[Done | Failed]:
    """Yield results as they come. A worker's death costs only a block that kills it again."""
    from concurrent.futures.process import BrokenProcessPool

    from joblib import Parallel, delayed

    running: dict[tuple[int, int], Block] = {}
    start = {"initializer": _start_worker, "initargs": (_surroundings(),)}

    def call(block: Block) -> Any:
        running[block.cell, block.replicates.start] = block
        return delayed(_work)(*shipment, block)

    def run(some: Iterator[Block]) -> Iterator[Done | Failed]:
        pool = Parallel(workers, "loky", return_as="generator_unordered", batch_size=1, **start)
        with _deaf_children():
            results = pool(map(call, some))
        try:
            for result in results:
                del running[result.block.cell, result.block.replicates.start]
                yield result
        finally:
            with warnings.catch_warnings(action="ignore"):  # that we left tasks undone
                results.close()

    while True:
        try:
            yield from run(blocks)
            return
        except BrokenProcessPool:
            for suspect in list(running.values()):
                try:
                    yield from run(iter([suspect]))
                except BrokenProcessPool:
                    yield Failed(suspect, "Its worker process died twice (out of memory?).")
            running.clear()


def on_cluster(
    shipment: Shipment, blocks: Iterator[Block], cluster: Any
) -> Iterator[Done | Failed]:
    """Yield results as they come from a Dask client or cluster, or a scheduler's address."""
    try:
        import distributed
    except ImportError as error:
        raise MissingExtraError.needed("Dask", "dask") from error
    dask: Any = distributed

    with ExitStack() as stack:
        client = cluster
        if not isinstance(cluster, dask.Client):
            client = stack.enter_context(dask.Client(cluster, set_as_default=False))
        # Scattered data would die with its workers. A task's is kept by the scheduler.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            data = client.submit(np.asarray, shipment.data, pure=False)
        running: dict[Any, Block] = {}
        finished = dask.as_completed(loop=client.loop)
        stack.callback(lambda: client.cancel(list(running)))

        counted, threads = -math.inf, 0
        while True:
            if time.monotonic() > counted + RECOUNT_SECONDS:  # workers come and go
                counted, threads = time.monotonic(), sum(client.nthreads().values())
            for block in itertools.islice(blocks, max(2 * max(threads, 1) - len(running), 0)):
                future = client.submit(_work, shipment.key, data, block, pure=False)
                running[future] = block
                finished.add(future)
            if not running:
                return
            block = running.pop(future := next(finished))
            try:
                yield future.result()
            except dask.KilledWorker as error:
                yield Failed(block, describe_failure(error))
