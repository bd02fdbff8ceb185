"""Storage and Redis together, and the steps of a job's life that change both.

Each step writes storage first. If Redis then misses it, the janitor makes that good.
"""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from engine.video import VideoIndex
from service.errors import KeytrackError
from service.jobs.catalog import Catalog
from service.jobs.metrics import Metrics
from service.jobs.queue import Task, TaskQueue
from service.jobs.records import Ending, Failure, Interruption, Job, Progress, Submission
from service.jobs.store import JobStore
from service.request import Plan
from service.settings import Settings
from service.storage import Storage
from service.storage.disk import DiskStorage
from service.storage.record import Record, new_id
from service.storage.scratch import Scratch
from service.videos import VideoRecord, VideoStore

MAX_ATTEMPTS = 3

log = logging.getLogger(__name__)


class _Identity(Record):
    """Prefixes the Redis keys, so that a worker never takes a job from storage that it can't see."""

    id: str


class Backend:
    def __init__(self, settings: Settings) -> None:
        assert settings.redis
        self.settings = settings
        settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.scratch = Scratch(settings.data / "scratch")
        self.storage = _open_storage(settings, self.scratch)
        self.jobs = JobStore(self.storage, self.scratch)
        self.videos = VideoStore(self.storage, self.scratch)

        # One immediate retry replaces a connection that a restart of Redis has closed.
        self.redis = Redis.from_url(
            settings.redis, socket_timeout=3, socket_connect_timeout=1, retry=Retry(NoBackoff(), 1)
        )
        self.namespace = f"keytrack-{self.identity()}"
        self.catalog = Catalog(self.redis, self.namespace)
        self.queue = TaskQueue(self.redis, self.namespace)
        self.metrics = Metrics(self.redis, self.namespace, self.catalog, self.queue)

    def identity(self) -> str:
        while not (identity := _Identity.load(self.storage, "keytrack.json")):
            _Identity(id=new_id()).create(self.storage, "keytrack.json")
        return identity.id

    def add_video(self, path: Path, name: str | None, index: VideoIndex) -> VideoRecord:
        video = self.videos.create(path, name, index)
        try:
            self.catalog.put_videos([video])
        except RedisError:
            self.videos.delete(video.id)
            raise
        return video

    def delete_video(self, video_id: str) -> None:
        """Its previews go too, since they show its pictures."""
        self.videos.delete(video_id)
        with suppress(RedisError):
            self.catalog.remove_video(video_id)
            for job in filter(
                None, map(self.jobs.find, self.catalog.ids(self.catalog.jobs("succeeded", video_id)))
            ):
                self.jobs.delete_preview(job)

    def check_room(self) -> None:
        """Raise unless a job would be accepted now."""
        if self.catalog.count(self.catalog.jobs("queued")) >= self.settings.max_queue:
            detail = (
                f"The queue is at its limit of {self.settings.max_queue:,} waiting jobs. Try again later."
            )
            raise KeytrackError("queue_full", detail, 429)

    def submit(self, submission: Submission, plan: Plan) -> Job:
        """Store and queue a job. If its id is taken, return the job that has it."""
        job = Job(submission)
        # The catalog hears of the job before it exists, so that the janitor finds it whatever fails next.
        self.catalog.put_jobs([job])
        if not self.jobs.create(submission, plan):
            return self._indexed(self.jobs.get(job.id))
        log.info("job %s: queued", job.id)
        with suppress(RedisError):
            self.catalog.put_jobs([job])
            self.queue.push(Task("track", job.id))
        return job

    def begin(self, job: Job) -> Job:
        job = self._indexed(self.jobs.begin_attempt(job))
        log.info("job %s: attempt %d started", job.id, job.attempts)
        return job

    def finish(
        self,
        job: Job,
        status: Ending,
        error: Failure | None = None,
        warnings: Sequence[str] = (),
        progress: Progress | None = None,
    ) -> Job:
        """End a job unless it has ended, and return it as it is now."""
        won = self.jobs.finish(job, status, error, warnings, progress)
        ended = self.jobs.get(job.id)
        if won:
            log.info("job %s: %s%s", job.id, status, f": {error.detail}" if error else "")
            self.metrics.count_ending(ended)
        return self._indexed(ended)

    def cancel(self, job_id: str) -> Job:
        """The worker, if there is one, sees the outcome within a second and stops."""
        job = self.jobs.get(job_id)
        if job.outcome:
            return job
        progress = self.queue.progress(Task("track", job_id))
        return self.finish(job, "canceled", progress=progress)

    def delete_job(self, job_id: str) -> None:
        self.jobs.delete(job_id)
        log.info("job %s: deleted", job_id)
        with suppress(RedisError):
            self.catalog.remove_job(job_id)

    def recover(self, job_id: str, interruption: Interruption) -> None:
        """Settle a job that no worker is running: queue it again, unless it is over or has had its tries.

        One that had started goes to the queue's front.
        """
        job = self.jobs.find(job_id)
        if not job:
            self.catalog.remove_job(job_id)
            return
        if job.status == "running":
            job = self.jobs.interrupt(job, interruption)
            log.warning("job %s: attempt %s", job.id, interruption.cause.replace("_", " "))
            if interruption.cause == "died":
                self.metrics.count_death()
        if not job.outcome and job.attempts >= MAX_ATTEMPTS:
            detail = (
                f"The job's worker died on each of {MAX_ATTEMPTS} attempts. "
                "It may have run out of memory, or lost its storage; the service's log tells more."
            )
            self.finish(job, "failed", Failure(code="worker_died", detail=detail))
            return
        self.catalog.put_jobs([job])
        if not job.outcome:
            self.queue.push(Task("track", job.id), at_front=bool(job.runs))

    def _indexed(self, job: Job) -> Job:
        with suppress(RedisError):
            self.catalog.put_jobs([job])
        return job


def _open_storage(settings: Settings, scratch: Scratch) -> Storage:
    if not settings.storage:
        return DiskStorage(settings.data, scratch)
    from service.storage.s3 import S3Storage  # Most installations never load the S3 client.

    return S3Storage(settings.storage, settings.data / "keytrack-copies", scratch)
