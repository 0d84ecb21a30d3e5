"""A fingerprint changes with anything that changes results, and with nothing else."""

import os
import subprocess
import sys

import pytest

from sim.experiments.studies.fingerprint import cache_key, fingerprint, source_digest


@pytest.mark.parametrize(
    "code",
    [
        "def part(): return part.k\npart.k = {}",
        "import types\nTABLE = types.MappingProxyType(dict(k={}))\ndef part(): return TABLE['k']",
        "class part:\n  def put(self, v): self.v = v + {}\n  k = property(None, put)\n  del put",
        "K = {}\ndef part(): return [(lambda: K)() for _ in 'a']",
        "class part:\n  K = {}\n  @classmethod\n  def get(cls): return cls.K",
        "import re\npart = re.compile('a{}')",
    ],
)
def test_a_hidden_constant_counts(code):
    def of(constant):
        names = {"__name__": "script"}
        exec(code.format(constant), names)
        return fingerprint(names["part"])

    assert of(0) == of(0) != of(1)


def test_a_key_covers_what_the_code_imports_when_it_runs(tmp_path, monkeypatch):
    def part():
        import my_api

        return my_api.get()

    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_api.py").write_text("def get():\n from my_data import more\n return more.K")
    (tmp_path / "my_data").mkdir()
    (tmp_path / "my_data/__init__.py").touch()
    keys = []
    for file, constant in ("my_data/more.py", 0), ("unrelated.py", 1), ("my_data/more.py", 1):
        (tmp_path / file).write_text(f"K = {constant}")
        keys.append(cache_key(part, source_digest))
    assert keys[0] == keys[1] != keys[2]


def test_a_key_covers_the_environment_variables_that_the_code_names(monkeypatch):
    keys = []
    for name, value in ("MY_DELAY", "0"), ("UNRELATED", "1"), ("MY_DELAY", "1"):
        monkeypatch.setenv(name, value)
        keys.append(cache_key(lambda: os.environ["MY_DELAY"], source_digest))
    assert keys[0] == keys[1] != keys[2]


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
