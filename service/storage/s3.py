"""Storage in an S3-compatible bucket. The endpoint and the credentials come from the `AWS_*` variables.

The client is boto3 because it works in a forked child, which those built on a native runtime don't.
"""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import boto3
from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from service.storage import T
from service.storage.scratch import Scratch

COPY_LIFE_SECONDS = 600
_CONFIG = Config(
    connect_timeout=3,
    read_timeout=20,
    retries={"mode": "standard", "total_max_attempts": 3},
    max_pool_connections=50,
    # Not every compatible server takes the optional checksums.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        match error.response["Error"]["Code"]:
            case "NoSuchKey" | "404":
                raise FileNotFoundError(str(error)) from None
            case "PreconditionFailed":
                raise FileExistsError(str(error)) from None
            case "ConditionalRequestConflict":
                raise InterruptedError(str(error)) from None
        raise OSError(f"S3: {error}") from None
    except (BotoCoreError, Boto3Error) as error:
        raise OSError(f"S3: {error}") from None


class S3Storage:
    def __init__(self, url: str, copies: Path, scratch: Scratch) -> None:
        self._bucket, _, prefix = url.removeprefix("s3://").rstrip("/").partition("/")
        self._prefix = prefix and f"{prefix}/"
        with _as_os_errors():
            self._client = boto3.client("s3", config=_CONFIG)
        self._copies = copies
        self._scratch = scratch
        copies.mkdir(exist_ok=True)

    def read(self, key: str) -> bytes | None:
        with suppress(FileNotFoundError), _as_os_errors():
            return self._client.get_object(**self._address(key))["Body"].read()
        return None

    def exists(self, key: str) -> bool:
        with suppress(FileNotFoundError), _as_os_errors():
            return bool(self._client.head_object(**self._address(key)))
        return False

    def create(self, key: str, content: bytes) -> bool:
        while True:
            try:
                with _as_os_errors():
                    self._client.put_object(**self._address(key), Body=content, IfNoneMatch="*")
                return True
            except FileExistsError:
                return self.read(key) == content  # A write whose reply was lost is retried, and meets itself.
            except InterruptedError:  # A rival's write is still under way.
                time.sleep(0.05)

    @_as_os_errors()
    def move_in(self, key: str, path: Path) -> None:
        self._client.upload_file(Filename=str(path), **self._address(key))
        path.replace(self._copy_of(key))

    @_as_os_errors()
    def local_path(self, key: str) -> Path:
        copy = self._copy_of(key)
        try:
            os.utime(copy)
        except FileNotFoundError:
            with self._scratch.folder() as folder:
                self._client.download_file(Filename=str(folder / "download"), **self._address(key))
                (folder / "download").replace(copy)
        return copy

    @_as_os_errors()
    def folders(self, prefix: str) -> list[str]:
        return [path.split("/")[-2] for path in self._list(prefix, "CommonPrefixes[].Prefix", Delimiter="/")]

    @_as_os_errors()
    def last_write(self, prefix: str) -> datetime | None:
        moments: list[datetime] = self._list(prefix, "Contents[].LastModified")
        return max(moments, default=None)

    @_as_os_errors()
    def delete(self, key: str) -> None:
        self._client.delete_object(**self._address(key))
        self._copy_of(key).unlink(missing_ok=True)

    @_as_os_errors()
    def delete_folder(self, prefix: str) -> None:
        for key in self._list(prefix, "Contents[].Key"):
            self.delete(key.removeprefix(self._prefix))

    def map(self, load: Callable[[str], T], names: Iterable[str]) -> list[T]:
        with ThreadPoolExecutor(16) as pool:
            return list(pool.map(load, names))

    def drop_unused_copies(self) -> None:
        for copy in self._copies.iterdir():
            with suppress(FileNotFoundError):
                if copy.stat().st_mtime < time.time() - COPY_LIFE_SECONDS:
                    copy.unlink()

    def _address(self, key: str) -> dict[str, Any]:
        return {"Bucket": self._bucket, "Key": self._prefix + key}

    def _list(self, prefix: str, expression: str, **options: Any) -> list[Any]:
        paginator = self._client.get_paginator("list_objects_v2")
        pages = paginator.paginate(Bucket=self._bucket, Prefix=f"{self._prefix}{prefix}/", **options)
        return [item for item in pages.search(expression) if item]

    def _copy_of(self, key: str) -> Path:
        return self._copies / key.replace("/", "-")
