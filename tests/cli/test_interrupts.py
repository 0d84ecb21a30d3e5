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
import functools, sim.cli, sim.viz
sim.viz.animate = functools.partial(sim.viz.animate, seconds=3600)
sim.cli.main()
"""


def interrupt(folder, arguments, pattern, count):
    """Press Ctrl-C once so many files match."""
    (folder / "mine.py").write_text(SCRIPT)
    command = [sys.executable, "-c", LONG_FILM, *arguments.split()]
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(command, cwd=folder, **options) as process:
        try:
            for _ in range(1200):
                if len(list(folder.glob(pattern))) >= count or process.poll() is not None:
                    break
                time.sleep(0.1)
            os.killpg(process.pid, signal.SIGINT)
            # Standard error ends only when the workers and FFmpeg have gone too.
            assert process.communicate(timeout=60)[1].strip() == ""
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == 130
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


def test_a_film(tmp_path):
    interrupt(tmp_path, "run mine.py --no-plot --animate", "plots/.writing-*/*.gif", 1)
    assert not list((tmp_path / "plots").iterdir())
