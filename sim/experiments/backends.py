"""Where blocks run: on this machine's cores through joblib, or on a Dask cluster."""

import itertools
import pickle
import uuid
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np

from sim.columns import Array
from sim.engine import Scenario
from sim.errors import InputError, MissingExtraError
from sim.experiments.blocks import Block, Done, Failed, describe_failure, run_block


class Shipment(NamedTuple):
    """The scenarios, pickled once. As an array, joblib shares them through a memory map."""

    key: str
    data: Array


_unpacked: dict[str, Sequence[Scenario]] = {}


def ship(scenarios: Sequence[Scenario]) -> Shipment:
    import cloudpickle

    try:
        data = cloudpickle.dumps(scenarios)
    except Exception as error:
        raise InputError(
            f"The scenario cannot be sent to workers ({error}). Use one worker."
        ) from error
    return Shipment(uuid.uuid4().hex, np.frombuffer(data, np.uint8))


def _work(key: str, data: Array, block: Block) -> Done | Failed:
    if (scenarios := _unpacked.get(key)) is None:
        _unpacked.clear()
        scenarios = _unpacked[key] = pickle.loads(data.data)
    return run_block(scenarios, block)


def on_cores(shipment: Shipment, blocks: Iterator[Block], workers: int) -> Iterator[Done | Failed]:
    """Yield results as they come. A worker's death costs only a block that kills it again."""
    from concurrent.futures.process import BrokenProcessPool

    from joblib import Parallel, delayed

    running: dict[tuple[int, int], Block] = {}

    def call(block: Block) -> Any:
        running[block.cell, block.replicates.start] = block
        return delayed(_work)(*shipment, block)

    def run(some: Iterator[Block]) -> Iterator[Done | Failed]:
        pool = Parallel(workers, "loky", return_as="generator_unordered", batch_size=1)
        for result in pool(map(call, some)):
            del running[result.block.cell, result.block.replicates.start]
            yield result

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
    """Yield results as they come from a Dask client, or from the scheduler at an address."""
    try:
        import distributed
    except ImportError as error:
        raise MissingExtraError.needed("Dask", "dask") from error
    dask: Any = distributed

    with ExitStack() as stack:
        client = cluster
        if isinstance(cluster, str):
            client = stack.enter_context(dask.Client(cluster, set_as_default=False))
        # Scattered data would die with its workers. A task's is kept by the scheduler.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            data = client.submit(np.asarray, shipment.data, pure=False)
        running: dict[Any, Block] = {}
        finished = dask.as_completed(loop=client.loop)
        stack.callback(lambda: client.cancel(list(running)))

        def submit(count: int) -> None:
            for block in itertools.islice(blocks, count):
                future = client.submit(_work, shipment.key, data, block, pure=False)
                running[future] = block
                finished.add(future)

        submit(2 * max(sum(client.nthreads().values()), 1))
        for future in finished:
            block = running.pop(future)
            try:
                yield future.result()
            except dask.KilledWorker as error:
                yield Failed(block, describe_failure(error))
            submit(1)
