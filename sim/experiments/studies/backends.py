"""Where blocks run: on this machine's cores through joblib, or on a Dask cluster."""

import itertools
import math
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from sim.arrays import Array
from sim.errors import MissingExtraError
from sim.experiments.studies.blocks import Block, Done, Failed, describe_failure
from sim.experiments.studies.shipping import Arrival, Shipment
from sim.experiments.studies.user_code import users_modules
from sim.units import whole_number

RECOUNT_SECONDS = 1.0
ORPHAN_SECONDS = 0.2

_arrivals: dict[str, Arrival] = {}


def worker_count(workers: int | None) -> int:
    """``None`` is one for each core that this process may use, which a container can limit."""
    if workers is not None:
        return whole_number(workers, "workers", least=1)
    from joblib import cpu_count

    return int(cpu_count())


def _work(key: str, data: Array, block: Block) -> Done | Failed:
    if (arrival := _arrivals.get(key)) is None:
        _arrivals.clear()
        arrival = _arrivals[key] = Arrival(data)
    return arrival.run(block)


def _surroundings() -> object:
    """Return what a worker reads only when it starts. If any of it changes, we need new ones."""
    files = {module.__name__: Path(str(module.__file__)) for module in users_modules()}
    edits = {name: file.stat().st_mtime_ns for name, file in files.items() if file.exists()}
    return os.getcwd(), list(sys.path), dict(os.environ), edits


def _start_worker(parent: int, surroundings: object) -> None:
    """joblib keeps its workers from call to call, unless this function's arguments change."""

    def exit_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(ORPHAN_SECONDS)
        os._exit(1)

    if os.name == "posix":  # on Windows, an orphan keeps its parent's id
        threading.Thread(target=exit_with_parent, daemon=True).start()


@contextmanager
def _children_ignore_ctrl_c() -> Iterator[None]:
    """Workers inherit the ignored signal, so only the caller handles Ctrl-C and stops them."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
            stack.callback(signal.signal, signal.SIGINT, handler or signal.SIG_DFL)
        yield


def on_cores(shipment: Shipment, blocks: Iterator[Block], workers: int) -> Iterator[Done | Failed]:
    """Yield results as they come. If a worker dies, each unfinished block is retried alone."""
    from concurrent.futures.process import BrokenProcessPool

    from joblib import Parallel, delayed

    running: dict[tuple[int, int], Block] = {}
    start = {"initializer": _start_worker, "initargs": (os.getpid(), _surroundings())}

    def call(block: Block) -> Any:
        running[block.cell, block.replicates.start] = block
        return delayed(_work)(*shipment, block)

    def run(some: Iterator[Block]) -> Iterator[Done | Failed]:
        pool = Parallel(workers, "loky", return_as="generator_unordered", batch_size=1, **start)
        with _children_ignore_ctrl_c():
            results = pool(map(call, some))
        try:
            for result in results:
                del running[result.block.cell, result.block.replicates.start]
                yield result
        finally:
            with warnings.catch_warnings(action="ignore"):  # joblib warns of cancelled tasks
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
        # Scattered data is lost if its worker dies; a task's result can be computed again.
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
