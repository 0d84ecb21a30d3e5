"""Writing files so that a failure leaves the old one in place, and handing them to Arrow."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path with the same name, which replaces ``path`` if all goes well."""
    target = Path(path)
    with _writing(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".writing-") as folder:
            scratch = Path(folder, target.name)
            yield scratch
            scratch.replace(target)


def check_writable(folder: Path) -> None:
    """Fail now if the folder, which need not exist yet, is read-only or full. Leave no trace."""
    with _writing(folder):
        nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
        with tempfile.TemporaryFile(dir=nearest) as probe:
            probe.write(bytes(4096))


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    """Make an error name the user's path: its own is a scratch path, or on a full disk none."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        named = OSError(error.errno, os.strerror(error.errno), str(target))
        named.add_note(
            "It could not be written, and nothing was lost. Make room, or write elsewhere."
        )
        raise named from error


def arrow_reader(data: bytes | memoryview) -> Any:
    """Return a file that holds a copy of ``data`` in Arrow's own memory.

    Arrow's threads let go of their input after a read returns. If it is Python's and the
    interpreter is already exiting, the process aborts.
    """
    import pyarrow as pa

    buffer = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(buffer).write(data)
    return pa.BufferReader(buffer)
