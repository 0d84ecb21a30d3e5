import pytest

from sim.streams import read_stream


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file whose columns are ``time`` and ``state``, unless named."""

    def read(content, name="log.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_stream(path, **{"time": "time", "label": "state", **options})

    return read
