"""A fingerprint changes with anything that changes results, and with nothing else."""

import subprocess
import sys

import pytest

from sim.experiments.studies.fingerprint import fingerprint


@pytest.mark.parametrize(
    "code",
    [
        "def part(): return part.k\npart.k = {}",
        "import types\nTABLE = types.MappingProxyType(dict(k={}))\ndef part(): return TABLE['k']",
        "class part:\n  def put(self, v): self.v = v + {}\n  k = property(None, put)\n  del put",
        "import re\npart = re.compile('a{}')",
    ],
)
def test_a_hidden_constant_counts(code):
    def of(constant):
        names = {"__name__": "script"}
        exec(code.format(constant), names)
        return fingerprint(names["part"])

    assert of(0) == of(0) != of(1)


def test_a_module_imported_inside_a_function_counts(tmp_path, monkeypatch):
    def part():
        import my_constants

        return my_constants.K

    monkeypatch.syspath_prepend(tmp_path)
    found = set()
    for constant in 0, 10:
        (tmp_path / "my_constants.py").write_text(f"K = {constant}")
        found.add(fingerprint(part))
        del sys.modules["my_constants"]
    assert len(found) == 2


def test_it_is_the_same_in_every_process():
    code = """
import dataclasses, sys, threading, typing, scipy.stats, sim
from river import forest
from sim.experiments.studies.fingerprint import fingerprint
LOCK = threading.Lock()
class Pair(typing.NamedTuple):
    a: int
@dataclasses.dataclass
class Mine:
    names: frozenset = frozenset("abcdef")
    def update(self): return LOCK, sys.stderr, Pair(1)
print(fingerprint(Mine(), scipy.stats.expon(scale=60), sim.learners.River(forest.ARFClassifier(2))))
"""
    first, second = (subprocess.check_output([sys.executable, "-c", code]) for _ in range(2))
    assert first == second
