"""A folder that is full or read-only is a clear error, and what it holds stays."""

import ctypes
import os
import subprocess
import sys

import pytest

from sim.files import replacing

resource = pytest.importorskip("resource")

SCRIPT = """
import sim

def scenario(every=1.0):
    print("started")
    stream = sim.streams.Markov("ab", 2)
    return sim.Scenario(stream, sim.learners.HoldLast(), sim.schedules.Poisson(every), horizon=2000)
"""
COMMANDS = [
    "run mine.py",
    "replay absent.csv --every 1h --csv",
    "plan mine.py --target 5% --save",
    "sweep mine.py --set every=1,2 --no-plot",
    "select absent.csv",
    "show absent.sim --report",
    "verify",
]
EACH_COMMAND = """
import sys, sim.cli
for arguments in sys.argv[1:]:
    try:
        sim.cli.main([*arguments.split(), "--out", "out"])
    except SystemExit as stopped:
        print("exit", stopped.code)
"""


def room_for(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def bound_by_permissions():
    if os.geteuid() == 0:
        ctypes.CDLL(None).prctl(24, 1, 0, 0, 0)  # PR_CAPBSET_DROP of CAP_DAC_OVERRIDE


@pytest.fixture
def attempt(tmp_path):
    """Run Python beside ``out``, and check that its old files stay and no others are left."""
    (tmp_path / "mine.py").write_text(SCRIPT)
    (out := tmp_path / "out").mkdir()
    old = {out / f"mine.{kind}": "old" for kind in ("sim", "csv", "png", "html", "gif", "mp4")}
    for path, text in old.items():
        path.write_text(text)

    def attempt(limit, *arguments):
        command = [sys.executable, "-B", "-c", *arguments]
        done = subprocess.run(
            command, cwd=tmp_path, preexec_fn=limit, capture_output=True, text=True
        )
        assert "Traceback" not in done.stderr
        assert {path: path.read_text() for path in out.iterdir() if path.is_file()} == old
        assert not list(out.rglob(".writing-*"))
        return done

    return attempt


@pytest.mark.parametrize("fault", ["Permission denied", "File too large"])
def test_every_command_finds_out_before_it_starts(attempt, tmp_path, fault):
    limit = room_for(0)
    if fault == "Permission denied":
        (tmp_path / "out").chmod(0o555)
        limit = bound_by_permissions
        if attempt(limit, "import os; print(os.access('out', os.W_OK))").stdout == "True\n":
            pytest.skip("permissions do not bind this user")
    done = attempt(limit, EACH_COMMAND, *COMMANDS)
    assert done.stdout == "exit 1\n" * len(COMMANDS)
    assert done.stderr.count(f"Error: {fault}: out") == len(COMMANDS)


def test_a_command_that_writes_nothing_needs_no_folder(attempt):
    assert attempt(room_for(0), EACH_COMMAND, "run mine.py --no-plot").stdout.endswith("exit 0\n")


def test_a_folder_that_fills_up_during_a_write(attempt):
    kinds = {"save": "sim", "csv": "csv", "plot": "png", "report": "html", "animate": "gif"}
    commands = [f"run mine.py --no-plot --{kind}" for kind in kinds]
    done = attempt(room_for(5000), EACH_COMMAND, *commands)
    assert done.stdout.count("exit 1") == len(kinds)
    errors = [line for line in done.stderr.splitlines() if line.startswith("Error")]
    for suffix, error in zip(kinds.values(), errors, strict=True):
        assert f"out/mine.{suffix}" in error
        assert "File too large" in error


def test_an_mp4_that_does_not_fit_is_an_error(attempt):
    film = "import sim, mine\ntry: mine.scenario().run().animate('out/mine.mp4')\n"
    done = attempt(room_for(5000), film + "except sim.SimError as error: print(error)")
    assert "File too large" in done.stdout


def test_a_sweep_keeps_its_blocks_when_the_folder_fills_up(attempt, tmp_path):
    sweep = "sweep mine.py --set every=1,2 --replicates 3 --no-plot"
    done = attempt(room_for(5500), EACH_COMMAND, sweep)
    assert "File too large: out/mine-sweep/sweep.sim" in done.stderr
    assert len(list(tmp_path.glob("out/mine-sweep/blocks/*"))) == 2


LOG = "t,y\n0,a\n10,b\n25,a\n60,a\n"
READS_A_LOG = """
import pathlib, pandas, pyarrow.csv, sim

def scenario(every=20, file=""):
    log = sim.read_stream({}, time="t", label="y")
    return sim.Scenario(log, sim.learners.HoldLast(), sim.schedules.Periodic(every))
"""


@pytest.mark.parametrize(
    ("log", "source", "arguments"),
    [
        ("room.csv", "'room' + '.csv'", "run room.py --csv"),
        ("room.csv", "pandas.read_csv(pathlib.Path('link').resolve())", "run room.py --csv"),
        ("room.csv", "'link'", "run room.py --csv"),
        ("room.csv", "pyarrow.csv.read_csv('room.csv').to_pandas()", "run room.py --csv"),
        ("room.csv", "pyarrow.csv.read_csv(file).to_pandas()", "run room.py --csv --set file=link"),
        (
            "room.csv",
            "pyarrow.csv.read_csv(__file__[:-3] + '.csv').to_pandas()",
            "run room.py --csv",
        ),
        ("room.html", "'link'", "run room.py --report"),
        ("room.sim", "'link'", "run room.py --save"),
        ("room-sweep.csv", "'link'", "sweep room.py --set every=5,9 --replicates 2"),
    ],
)
def test_no_output_replaces_an_input(command, tmp_path, log, source, arguments):
    (tmp_path / log).write_text(LOG)
    (tmp_path / "link").symlink_to(log)
    (tmp_path / "room.py").write_text(READS_A_LOG.format(source))
    done = command(arguments, "--no-plot --out .")
    assert (tmp_path / log).read_text() == LOG
    assert done.code == 1
    assert f"{log} was not written. It is an input" in done.err
    for _ in range(2):  # an earlier output is no input
        assert command(arguments, "--no-plot --out elsewhere").code == 0


def test_a_write_removes_abandoned_scratch_folders_and_no_others(tmp_path):
    for name in ".writing-killed", ".writing-busy@another-machine":
        (tmp_path / name).mkdir()
        (tmp_path / name / "half.csv").touch()
    with replacing(tmp_path / "slow") as slow:
        slow.write_text("slow")
        with replacing(tmp_path / "quick") as quick:
            quick.write_text("quick")
    left = {path.name for path in tmp_path.iterdir()}
    assert left == {"slow", "quick", ".writing-busy@another-machine"}
