"""Storage in a folder. Files are written in the scratch area, on the same disk, then linked into place."""

import io
import os
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from service.storage import T
from service.storage.scratch import Scratch


class DiskStorage:
    def __init__(self, root: Path, scratch: Scratch) -> None:
        self._root = root
        self._scratch = scratch

    def read(self, key: str) -> bytes | None:
        try:
            with io.FileIO(f"{self._root}/{key}") as file:  # A list reads hundreds, and `Path` is slower.
                return file.readall()
        except FileNotFoundError:
            return None

    def exists(self, key: str) -> bool:
        return (self._root / key).exists()

    def create(self, key: str, content: bytes) -> bool:
        with self._scratch.folder() as folder:
            draft = folder / "draft"
            draft.write_bytes(content)
            return self._link(key, draft)

    def move_in(self, key: str, path: Path) -> None:
        self._link(key, path)
        path.unlink()

    def local_path(self, key: str) -> Path:
        return (self._root / key).resolve(strict=True)

    def folders(self, prefix: str) -> list[str]:
        try:
            return [entry.name for entry in os.scandir(self._root / prefix) if entry.is_dir()]
        except FileNotFoundError:
            return []

    def last_write(self, prefix: str) -> datetime | None:
        folder = self._root / prefix
        try:
            return datetime.fromtimestamp(
                max(path.stat().st_mtime for path in [folder, *folder.rglob("*")]), UTC
            )
        except FileNotFoundError:
            return None

    def delete(self, key: str) -> None:
        path = self._root / key
        with suppress(FileNotFoundError):
            path.unlink()
            _flush(path.parent)

    def delete_folder(self, prefix: str) -> None:
        shutil.rmtree(
            self._root / prefix, ignore_errors=True
        )  # What is left, the janitor takes for an orphan.

    def map(self, load: Callable[[str], T], names: Iterable[str]) -> list[T]:
        return [load(name) for name in names]

    def drop_unused_copies(self) -> None:
        """Files are read where they lie, so there are no copies."""

    def _link(self, key: str, draft: Path) -> bool:
        path = self._root / key
        _flush(draft)
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            path.hardlink_to(draft)
        except FileExistsError:
            return False
        _flush(path.parent)
        return True


def _flush(path: Path) -> None:
    """Have a file, or a folder's list of files, survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
