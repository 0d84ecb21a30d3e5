"""What is past a limit is refused before it takes memory or time."""

import subprocess
import sys

import pytest

resource = pytest.importorskip("resource")


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def refusal(folder, arguments, limit=capped):
    (folder / "year.csv").write_text("t,y\n2025-01-01,a\n2025-06-01,b\n2026-01-01,b\n")
    command = [sys.executable, "-m", "sim", *arguments.split()]
    done = subprocess.run(command, cwd=folder, preexec_fn=limit, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return done.stderr


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("replay year.csv --time t --label y --every 1ns", "Query less often"),
        ("run uplink-outage --replicates 1000000000", "fewer replicates"),
        ("run uplink-outage --set horizon=1e9w --set every=1e8w", "shorten the horizon"),
    ],
)
def test_too_much_is_refused_at_once(tmp_path, arguments, advice):
    assert advice in refusal(tmp_path, arguments)


def test_a_full_disk_is_a_clear_error_and_the_old_file_stays(tmp_path):
    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    (tmp_path / "uplink-outage.sim").write_text("old")
    assert "File too large" in refusal(tmp_path, "run uplink-outage --no-plot --save --out .", full)
    assert (tmp_path / "uplink-outage.sim").read_text() == "old"
    assert not list(tmp_path.glob(".writing-*"))
