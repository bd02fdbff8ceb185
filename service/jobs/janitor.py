"""Brings Redis back in line with storage after any failure, and clears away what is no longer wanted.

Every API process and every idle worker runs a janitor. Any number of them may work at once.
"""

import logging
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import timedelta
from typing import TypeVar

from pydantic import ValidationError
from redis import RedisError
from redis.exceptions import LockError, LockNotOwnedError
from redis.lock import Lock

from service.backend import Backend
from service.errors import KeytrackError
from service.jobs.records import Interruption
from service.storage.record import is_id, now

ROUND_SECONDS = 1
SYNC_SECONDS = 3600
"""How often Redis is compared with storage when it has been neither wiped nor restarted."""
ORPHAN_AGE = timedelta(hours=1)
"""A folder without a record is still being written, until it is this old."""
_BATCH = 50

T = TypeVar("T")
log = logging.getLogger(__name__)


class Janitor:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._catalog = backend.catalog
        self._synced_with = f"{backend.namespace}:synced-with"
        self._synced_lately = f"{backend.namespace}:synced-lately"
        self._expired_lately = f"{backend.namespace}:expired-lately"
        self._complaint = ""

    def do_round(self) -> None:
        """If Redis or storage fails, the next round tries again."""
        backend = self._backend
        try:
            backend.scratch.sweep()
            backend.storage.drop_unused_copies()
            if not self._is_synced() or not backend.redis.exists(self._synced_lately):
                self._sync()
            unfinished = [self._catalog.jobs("running"), self._catalog.jobs("queued")]
            for job_id in backend.queue.take_strays(unfinished):
                with suppress(KeytrackError, ValidationError):  # A deleted or damaged job holds up no other.
                    backend.recover(job_id, Interruption(cause="died"))
            if days := backend.settings.retention_days:
                self._expire(timedelta(days=days))
        except (RedisError, OSError, ValidationError) as error:
            if str(error) != self._complaint:
                log.warning("Upkeep is held up: %s", error)
            self._complaint = str(error)
        else:
            self._complaint = ""

    def wait_for_catalog(self) -> None:
        """Return once the catalog has everything in storage. A list made sooner would have gaps."""
        deadline = time.monotonic() + 5
        while not self._is_synced() and not self._sync():
            if time.monotonic() > deadline:
                raise KeytrackError(
                    "unavailable", "The lists are being rebuilt from storage. Try again soon.", 503
                )
            time.sleep(0.05)

    def _redis_run(self) -> str:
        """Changes when Redis restarts, which may bring back an old snapshot."""
        return str(self._backend.redis.info("server")["run_id"])

    def _is_synced(self) -> bool:
        return self._backend.redis.get(self._synced_with) == self._redis_run().encode()

    def _sync(self) -> bool:
        """Make the catalog hold what storage holds. False if another janitor is at it, or Redis is wiped."""
        backend, catalog = self._backend, self._catalog
        lock = backend.redis.lock(f"{backend.namespace}:syncing", timeout=10, blocking=False)
        try:
            with lock:
                run = self._redis_run()
                self._sync_folders(
                    "videos",
                    catalog.videos,
                    backend.videos.find,
                    catalog.put_videos,
                    catalog.remove_video,
                    lock,
                )
                self._sync_folders(
                    "jobs", catalog.jobs(), backend.jobs.find, catalog.put_jobs, catalog.remove_job, lock
                )
                backend.redis.set(self._synced_lately, "", ex=SYNC_SECONDS)
                backend.redis.set(self._synced_with, run)
        except LockError as error:
            if isinstance(
                error, LockNotOwnedError
            ):  # The lock went with a wipe, and so did part of the work.
                backend.redis.delete(self._synced_with)
            return False
        return True

    def _sync_folders(
        self,
        prefix: str,
        index: str,
        find: Callable[[str], T | None],
        put: Callable[[Iterable[T]], None],
        remove: Callable[[str], None],
        lock: Lock,
    ) -> None:
        storage = self._backend.storage
        indexed = set(self._catalog.ids(index))
        settled = set(self._catalog.ids(index, before=now() - timedelta(minutes=1)))
        stored = set(filter(is_id, storage.folders(prefix)))
        for gone in settled - stored:
            remove(gone)

        def find_or_clear(name: str) -> T | None:
            folder = f"{prefix}/{name}"
            try:
                if item := find(name):
                    return item
                if (written := storage.last_write(folder)) and written < now() - ORPHAN_AGE:
                    storage.delete_folder(folder)
            except ValidationError:
                log.error("%s is damaged or from a later release, and is left alone", folder)
            return None

        missing = list(stored - indexed)
        for first in range(0, len(missing), _BATCH):
            put(filter(None, storage.map(find_or_clear, missing[first : first + _BATCH])))
            lock.reacquire()

    def _expire(self, retention: timedelta) -> None:
        """Delete the jobs that ended longer ago than `retention`, and then old videos that have no job."""
        backend, catalog = self._backend, self._catalog
        pause = min(retention / 10, timedelta(minutes=10)) + timedelta(milliseconds=1)
        if not self._is_synced() or not backend.redis.set(self._expired_lately, "", nx=True, px=pause):
            return
        cutoff = now() - retention
        for job_id in catalog.ids(catalog.jobs(), before=cutoff):
            job = backend.jobs.find(job_id)
            if job and job.outcome and job.outcome.finished_at < cutoff:
                backend.delete_job(job_id)
        for video_id in catalog.ids(catalog.videos, before=cutoff):
            if not catalog.count(catalog.jobs(video_id=video_id)) and self._is_synced():
                backend.delete_video(video_id)
