"""Room for files that are still being written. Nothing in it outlives its process for long."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_PREFIX = "keytrack-draft-"
"""A sweep takes nothing else, in case the data folder is one that the user keeps other things in."""


class Scratch:
    """Each folder is locked by the process that uses it, and the system unlocks it when that process dies."""

    def __init__(self, root: Path) -> None:
        self._root = root
        root.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """A new, empty folder that is removed afterwards."""
        with ExitStack() as stack:
            with locked(self._root, fcntl.LOCK_SH):  # No sweep may see the folder before it is locked.
                path = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=self._root))
                stack.enter_context(locked(path, fcntl.LOCK_EX))
            stack.callback(shutil.rmtree, path, ignore_errors=True)
            yield path

    def sweep(self) -> None:
        """Remove the folders that killed processes left."""
        with locked(self._root, fcntl.LOCK_EX):
            folders = list(self._root.glob(f"{_PREFIX}*"))
        for path in folders:
            with suppress(BlockingIOError, FileNotFoundError), locked(path, fcntl.LOCK_EX | fcntl.LOCK_NB):
                shutil.rmtree(path, ignore_errors=True)


@contextmanager
def locked(folder: Path, mode: int) -> Iterator[None]:
    """Hold a `flock` on a folder."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)
