import json
from typing import NamedTuple

import pytest

from sim.cli import main


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run ``sim`` in an empty folder. Text is split at spaces; other arguments are kept whole."""
    monkeypatch.chdir(tmp_path)

    def run(*parts):
        words = [w for part in parts for w in (part.split() if type(part) is str else [str(part)])]
        with pytest.raises(SystemExit) as stopped:
            main(words)
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run
