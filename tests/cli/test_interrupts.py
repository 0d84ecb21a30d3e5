"""Ctrl-C, which a terminal sends to every process of the command, stops it quietly."""

import contextlib
import os
import signal
import subprocess
import sys
import time

import pytest

import sim

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses process groups")

SCRIPT = """
import os, pathlib, sim

def scenario(rate=1.0):
    def latency(rng):
        pathlib.Path(f"process-{os.getpid()}").touch()
        return 0.1

    stream, schedule = sim.streams.Markov("ab", 2), sim.schedules.Poisson(rate)
    return sim.Scenario(stream, sim.learners.HoldLast(), schedule, horizon=20, latency=latency)
"""
LONG_FILM = """
import functools, sim.__main__, sim.viz
sim.viz.animate = functools.partial(sim.viz.animate, seconds=3600)
sim.__main__.main()
"""


def interrupt(folder, arguments, pattern, count, number=signal.SIGINT):
    """Once so many files match, press Ctrl-C, or send another signal to the main process alone."""
    (folder / "mine.py").write_text(SCRIPT)
    command = [sys.executable, "-c", LONG_FILM, *arguments.split()]
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(command, cwd=folder, **options) as process:
        try:
            for _ in range(1200):
                if len(list(folder.glob(pattern))) >= count or process.poll() is not None:
                    break
                time.sleep(0.1)
            (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
            # Standard error ends only when the workers and FFmpeg have gone too.
            complaints = process.communicate(timeout=60)[1].strip()
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    if number != signal.SIGKILL:
        assert (process.returncode, complaints) == (128 + number, "")
    assert not list(folder.rglob(".writing-*"))


@pytest.mark.parametrize(("workers", "processes"), [(1, 1), (2, 3)])
def test_a_study(tmp_path, workers, processes):
    arguments = f"run mine.py --replicates 5000000 --workers {workers}"
    interrupt(tmp_path, arguments, "process-*", processes)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_sweep_keeps_its_finished_work(tmp_path, workers):
    arguments = f"sweep mine.py --set rate=1,2 --replicates 5000000 --workers {workers}"
    interrupt(tmp_path, arguments, blocks := "plots/*/blocks/*/*.sim", 8)
    assert len([sim.load(path) for path in tmp_path.glob(blocks)]) >= 8


def test_workers_do_not_outlive_a_killed_parent(tmp_path):
    arguments = "run mine.py --replicates 5000000 --workers 2"
    interrupt(tmp_path, arguments, "process-*", 3, signal.SIGKILL)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_film(tmp_path, number):
    interrupt(tmp_path, "run mine.py --no-plot --animate", "plots/.writing-*/*.gif", 1, number)
    assert not list((tmp_path / "plots").iterdir())
