"""Workers run the code that the caller has, and say little when it stops them."""

import importlib
import signal
import sys
import warnings

import pytest

import sim
from sim.experiments.studies import backends
from sim.experiments.studies.blocks import Block

HELPER = """
LATENCY = {}
def latency(rng):
    return LATENCY
"""


@pytest.fixture
def imported(tmp_path, monkeypatch):
    """Write a module of the user's, and import it afresh."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in "my_helper", "my_package", "my_package.part":
            sys.modules.pop(name, None)

    def imported(name, text):
        path = tmp_path / f"{name.replace('.', '/')}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        forget()
        importlib.invalidate_caches()
        return importlib.import_module(name)

    yield imported
    forget()


@pytest.fixture
def cluster():
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None}
    local |= {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        yield cluster


def late(latency):
    """The error is the latency."""
    stream = sim.Stream([0], None, [1], 10)
    return sim.Scenario(stream, sim.learners.HoldLast(), sim.schedules.At([0]), latency=latency)


def blocks(count):
    return (Block(0, range(k, k + 1), 1, None, False) for k in range(count))


def on_cores(scenario):
    results = backends.on_cores(backends.ship([scenario]), blocks(4), 2)
    return {result.columns["error"].item() for result in results}


def test_workers_see_a_constant_that_the_caller_set(imported):
    helper = imported("my_helper", HELPER.format(1))
    helper.LATENCY = 2
    assert on_cores(late(helper.latency)) == {2}


def test_a_helper_that_cannot_be_pickled_is_imported(imported):
    code = "import threading\nLOCK = threading.Lock()\ndef latency(rng):\n with LOCK: return 3"
    assert on_cores(late(imported("my_helper", code).latency)) == {3}


def test_workers_that_are_kept_never_run_code_from_before_an_edit(imported):
    for value in 1, 2:
        assert on_cores(late(imported("my_package.part", HELPER.format(value)).latency)) == {value}


def test_workers_leave_ctrl_c_to_the_caller():
    before = signal.getsignal(signal.SIGINT)
    assert on_cores(late(lambda rng: 1 + (signal.getsignal(signal.SIGINT) == signal.SIG_IGN))) == {
        2
    }
    assert signal.getsignal(signal.SIGINT) == before


def test_leaving_early_is_quiet():
    results = backends.on_cores(backends.ship([late(1)]), blocks(1000), 2)
    next(results)
    with warnings.catch_warnings(record=True, action="always") as caught:
        results.close()
    assert not caught


def test_a_cluster_gets_a_scripts_neighbours_and_names_a_package_that_it_lacks(cluster, imported):
    helper = imported("my_helper", HELPER.format(2))
    assert late(helper.latency).replicate(3, cluster=cluster).mean == 2
    part = imported("my_package.part", HELPER.format(2))
    with pytest.raises(sim.InputError, match=r"my_package.*Install that on the workers"):
        late(part.latency).replicate(3, cluster=cluster)


def test_workers_that_join_a_cluster_later_get_work(cluster, monkeypatch):
    monkeypatch.setattr(backends, "RECOUNT_SECONDS", 0)
    sent = []
    work = (sent.append(block) or block for block in blocks(100))
    results = backends.on_cluster(backends.ship([late(1)]), work, cluster)
    next(results)
    assert len(sent) == 2
    cluster.scale(2)
    cluster.wait_for_workers(2)
    next(results)
    assert len(sent) == 1 + 4
    results.close()
