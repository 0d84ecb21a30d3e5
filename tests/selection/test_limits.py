"""What is past a limit on samples, models or classes is refused before it takes memory or time."""

import subprocess
import sys

import numpy as np
import pytest

from tests.cli.test_limits import capped, refusal

SET_UP = """
import itertools, numpy as np, sim
from scipy.stats import multivariate_normal as normal
from sim.learners import Candidates
from sim.patterns import PatternClass
from sim.selection import Sampled, grid, select

def attempt(call):
    try:
        call()
    except sim.InputError as error:
        print(error)
"""
CALLS = {
    "grid(np.broadcast_to(1.0, 10**10))": "Take a random part",
    "grid([1, 2], counts=[10**12, 1])": "Take a random part",
    "Sampled([normal([0, 0])] * 2, draws=10**9)": "fewer models or draws",
    "select([normal([0, 0])] * 2000, np.zeros((60_000, 2)))": "fewer models or samples",
    "select(np.full((10**6, 2), 0.5), [0], 'scheffe')": "fewer hypotheses",
    "Candidates.from_history(sim.Stream([0], None, [0], 1e9), 1)": "longer window",
    "PatternClass([itertools.repeat(0)])": "fewer rounds",
    "PatternClass(['0' * 10**8])": "fewer rounds",
    "PatternClass(f'{k:040b}' for k in itertools.count())": "fewer rounds",
    "PatternClass.random(10**5, 10**5)": "fewer rounds",
    "PatternClass.induced(sim.concepts.Thresholds(10**12), 2, range(10**12))": "fewer rounds",
}


def test_too_much_is_refused_at_once():
    code = SET_UP + "\n".join(f"attempt(lambda: {call})" for call in CALLS)
    printed = subprocess.check_output([sys.executable, "-c", code], preexec_fn=capped, text=True)
    for advice, message in zip(CALLS.values(), printed.splitlines(), strict=True):
        assert advice in message


@pytest.mark.parametrize(("size", "limit"), [(10**9, "500,000,000"), (2 * 10**8, "100,000,000")])
def test_too_many_saved_samples_are_refused_at_once(tmp_path, size, limit):
    np.lib.format.open_memmap(tmp_path / "x.npy", "w+", np.int8, (size,))  # a sparse file
    assert limit in refusal(tmp_path, "select x.npy")
