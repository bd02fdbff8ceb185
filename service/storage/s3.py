"""Storage in an S3-compatible bucket. The endpoint and the credentials come from the `AWS_*` variables."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path

from obstore.exceptions import AlreadyExistsError, BaseError
from obstore.store import S3Store

from service.storage.scratch import Scratch

COPY_LIFE_SECONDS = 600


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except BaseError as error:
        raise OSError(f"S3: {str(error).splitlines()[0]}") from None


class S3Storage:
    def __init__(self, url: str, copies: Path, scratch: Scratch) -> None:
        with _as_os_errors():
            self._store = S3Store.from_url(
                url,
                # The default limits a whole transfer to 30 s, which a large video outlasts.
                client_options={"timeout": timedelta(hours=6), "read_timeout": timedelta(seconds=30)},
                retry_config={"max_retries": 4, "retry_timeout": timedelta(seconds=10)},
            )
        self._copies = copies
        self._scratch = scratch
        copies.mkdir(exist_ok=True)

    @_as_os_errors()
    def read(self, key: str) -> bytes | None:
        try:
            return bytes(self._store.get(key).bytes())
        except FileNotFoundError:
            return None

    @_as_os_errors()
    def exists(self, key: str) -> bool:
        try:
            self._store.head(key)
        except FileNotFoundError:
            return False
        return True

    @_as_os_errors()
    def create(self, key: str, content: bytes) -> bool:
        try:
            self._store.put(key, content, mode="create")
        except AlreadyExistsError:
            return self.read(key) == content  # A write whose reply was lost is retried, and meets itself.
        return True

    @_as_os_errors()
    def move_in(self, key: str, path: Path) -> None:
        self._store.put(key, path)
        path.replace(self._copy_of(key))

    @_as_os_errors()
    def local_path(self, key: str) -> Path:
        copy = self._copy_of(key)
        try:
            os.utime(copy)
        except FileNotFoundError:
            with self._scratch.folder() as folder:
                with (folder / "download").open("wb") as file:
                    file.writelines(self._store.get(key).stream())
                (folder / "download").replace(copy)
        return copy

    @_as_os_errors()
    def folders(self, prefix: str) -> list[str]:
        return [
            path.rpartition("/")[2] for path in self._store.list_with_delimiter(prefix)["common_prefixes"]
        ]

    @_as_os_errors()
    def last_write(self, prefix: str) -> datetime | None:
        return max((item["last_modified"] for item in self._store.list(prefix).collect()), default=None)

    @_as_os_errors()
    def delete(self, key: str) -> None:
        self._store.delete(key)
        self._copy_of(key).unlink(missing_ok=True)

    @_as_os_errors()
    def delete_folder(self, prefix: str) -> None:
        for item in self._store.list(prefix).collect():
            self.delete(item["path"])

    def drop_unused_copies(self) -> None:
        for copy in self._copies.iterdir():
            with suppress(FileNotFoundError):
                if copy.stat().st_mtime < time.time() - COPY_LIFE_SECONDS:
                    copy.unlink()

    def _copy_of(self, key: str) -> Path:
        return self._copies / key.replace("/", "-")
