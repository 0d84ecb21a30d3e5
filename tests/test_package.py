import subprocess
import sys

import sim


def test_a_first_run_loads_no_heavy_library():
    code = """
import sys, sim, sim.cli
stream = sim.Stream([0], None, [0], 9)
print(sim.Scenario(stream, sim.learners.HoldLast(), sim.schedules.At([1])).run())
print({"pandas", "matplotlib", "scipy", "river", "sklearn", "pyarrow"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("set()\n")


def test_every_public_name_resolves():
    assert {"Scenario", "Stream", "read_stream", "check"} <= set(sim.__all__)
    assert all(getattr(sim, name) is not None for name in sim.__all__)
