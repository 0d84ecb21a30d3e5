"""Writing files without losing the old version or a command's input, and reading with Arrow."""

import functools
import hashlib
import os
import platform
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

SCRATCH_PREFIX = ".writing-"


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path with the same name, which replaces ``path`` if all goes well."""
    target = Path(path)
    with _writing(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        with (
            tidied(target.parent),
            tempfile.TemporaryDirectory(_host_tag(), SCRATCH_PREFIX, target.parent) as folder,
        ):
            scratch = Path(folder, target.name)
            yield scratch
            scratch.replace(target)


@contextmanager
def tidied(folder: Path) -> Iterator[None]:
    """Remove the scratch folders of killed writers, and keep others from removing ours.

    Writers share a lock on the folder, so whoever gets it alone knows that nobody is writing.
    """
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # some file systems have no locks
                stack.callback(os.close, lock := os.open(folder, os.O_RDONLY))
                with suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    for left in folder.glob(f"{SCRATCH_PREFIX}*"):
                        if "@" not in left.name or left.name.endswith(_host_tag()):
                            shutil.rmtree(left, ignore_errors=True)
                fcntl.flock(lock, fcntl.LOCK_SH)
        yield


def _host_tag() -> str:
    """On a network drive, a folder's lock says nothing of writers on other machines."""
    return f"@{platform.node()}"


class FileState(NamedTuple):
    """A file as it was when it was read. It is hashed only if somebody asks."""

    name: str
    path: str
    stamp: tuple[int, int] | None

    @classmethod
    def of(cls, name: str | os.PathLike[str]) -> "FileState":
        path = os.path.abspath(os.path.expanduser(name))
        status = os.stat(path) if os.path.isfile(path) else None
        return cls(os.fspath(name), path, status and (status.st_size, status.st_mtime_ns))

    def digest(self) -> str | None:
        """Return the SHA-256, or ``None`` if the file is no longer what was read."""
        unchanged = self.stamp and self.stamp == self.of(self.path).stamp
        return _sha256(self.path, self.stamp) if unchanged else None


@functools.lru_cache(64)
def _sha256(path: str, stamp: object) -> str | None:
    with suppress(OSError), open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


class Inputs:
    """The files that a command has read, which its outputs must not replace."""

    def __init__(self) -> None:
        self.opened: set[str] = set()
        self.named: set[str] = set()
        self._watching = False

    def watch(self) -> None:
        """Start afresh, and from now on note each file that Python opens for reading."""

        def audit(event: str, details: tuple[Any, ...]) -> None:
            if event == "open" and not isinstance(details[0], int) and not details[2] & os.O_WRONLY:
                self._note(self.opened, details[0])

        self.opened.clear()
        self.named.clear()
        if not self._watching:  # an audit hook cannot be removed
            sys.addaudithook(audit)
            self._watching = True

    def add(self, path: str | os.PathLike[str]) -> None:
        """Note what may be the name of an input."""
        self._note(self.named, path)

    def _note(self, paths: set[str], path: str | bytes | os.PathLike[str]) -> None:
        with suppress(OSError):  # the working folder may be gone
            paths.add(os.path.abspath(os.fsdecode(path)))

    def __contains__(self, path: Path) -> bool:
        same = (os.path.exists(each) and path.samefile(each) for each in self.opened | self.named)
        return path.exists() and any(same)


inputs = Inputs()


def check_writable(folder: Path) -> None:
    """Fail now if the folder, which need not exist yet, is read-only or full. Leave no trace."""
    with _writing(folder):
        nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
        with tempfile.TemporaryFile(dir=nearest) as probe:
            probe.write(bytes(4096))


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    """Put the user's path in an OSError, which would name the scratch path or no path at all."""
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
