import sys

import pytest


@pytest.fixture(autouse=True)
def _examples_leave_nothing_behind(request):
    """The examples in docstrings write files and open figures, as a reader's would."""
    if example := isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
    yield
    if example and (pyplot := sys.modules.get("matplotlib.pyplot")):
        pyplot.close("all")
