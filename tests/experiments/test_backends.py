"""Workers run the code that the caller has, and say little when it stops them."""

import importlib
import os
import secrets
import signal
import sys
import warnings
from pathlib import Path

import pytest

import sim
from sim.experiments.studies import backends, runner
from sim.experiments.studies.blocks import Block
from sim.experiments.studies.shipping import ship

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
    results = backends.on_cores(ship([scenario]), blocks(4), 2)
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
    results = backends.on_cores(ship([late(1)]), blocks(1000), 2)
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
    results = backends.on_cluster(ship([late(1)]), work, cluster)
    next(results)
    assert len(sent) == 2
    cluster.scale(2)
    cluster.wait_for_workers(2)
    next(results)
    assert len(sent) == 1 + 4
    results.close()


RARE = """
import threading
LOCK, UNSET, SETTINGS = threading.Lock(), object(), {"delay": 1}
DELAY, OPTIONS = 1, {"given": UNSET, "names": set("abcdefgh")}
class Delays:
    extra = 0
def base(given=UNSET):
    return 0 if given is UNSET is OPTIONS["given"] else 5
def latency(rng):
    return base() + DELAY * SETTINGS["delay"] + Delays.extra if rng.random() < 0.3 else 0
"""


@pytest.fixture
def eager_workers(monkeypatch):
    for name, seconds in ("TRIAL", -1), ("WORTH_WORKERS", -1), ("BLOCK", 0.001):
        monkeypatch.setattr(runner, f"{name}_SECONDS", seconds)


def rare_errors(scenario, **where):
    """Replicate 0, which workers are checked against, does not meet the rare event."""
    with warnings.catch_warnings(action="error"):  # of falling back to this process
        errors = scenario.replicate(30, seed=1, **where).errors
    assert errors[0] == 0
    return set(errors)


@pytest.mark.parametrize("on_cluster", [False, True])
def test_workers_take_the_callers_package_state(imported, eager_workers, request, on_cluster):
    part = imported("my_package.part", RARE)
    where = {"cluster": request.getfixturevalue("cluster")} if on_cluster else {"workers": 2}

    def imports_late(rng):
        from my_package.part import latency

        return latency(rng)

    part.DELAY, part.SETTINGS["delay"], part.Delays.extra = 2, 3, 1
    assert rare_errors(late(imports_late), **where) == {0, 7}
    part.base = lambda: 1
    assert rare_errors(late(part.latency), **where) == {0, 8}


def test_workers_run_the_code_that_was_imported_not_a_later_edit(imported, eager_workers):
    part = imported("my_package.part", RARE)
    Path(part.__file__).write_text(RARE.replace("base() +", "base() + 4 +"))
    assert rare_errors(late(part.latency), workers=2) == {0, 1}


def test_workers_that_differ_in_any_other_way_are_not_used(eager_workers, cluster):
    caller = os.getpid()
    scenario = late(lambda rng: 1 + (os.getpid() != caller))
    with pytest.warns(UserWarning, match="The rest runs in this process"):
        assert set(scenario.replicate(9, workers=2).errors) == {1}
    with pytest.raises(sim.InputError, match="A worker got another result"):
        scenario.replicate(9, cluster=cluster)
    unseeded = late(lambda rng: 1 + secrets.SystemRandom().random())
    assert len(set(unseeded.replicate(9, cluster=cluster).errors)) == 9
