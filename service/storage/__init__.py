"""Bytes by key, in a folder or in an S3 bucket. Storage is the truth: Redis can be rebuilt from it."""

from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path
from typing import Protocol, TypeVar

T = TypeVar("T")


class Storage(Protocol):
    """Keys are paths with slashes. A key appears whole or not at all. Every failure is an `OSError`."""

    def read(self, key: str) -> bytes | None:
        """None if there is no such key."""

    def exists(self, key: str) -> bool: ...

    def create(self, key: str, content: bytes) -> bool:
        """Write a key unless it exists. Of several processes that race, exactly one gets True."""

    def move_in(self, key: str, path: Path) -> None:
        """Store a file from the scratch area, which gives it up."""

    def local_path(self, key: str) -> Path:
        """The content as a file on this machine, to be read only."""

    def folders(self, prefix: str) -> list[str]:
        """The names of the folders directly under `prefix`."""

    def last_write(self, prefix: str) -> datetime | None:
        """When the newest key under `prefix` was written."""

    def delete(self, key: str) -> None: ...

    def delete_folder(self, prefix: str) -> None: ...

    def map(self, load: Callable[[str], T], names: Iterable[str]) -> list[T]:
        """Call a function that reads from storage for each name, side by side where reads are slow."""

    def drop_unused_copies(self) -> None:
        """Free the space of the local copies that `local_path` made and nobody has asked for lately."""
