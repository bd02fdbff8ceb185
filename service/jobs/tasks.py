"""What runs in a worker's child process: tracking a job, or drawing its preview."""

import logging
import time
from typing import Literal

from engine.task import Earlier
from engine.video import VideoError
from service.backend import Backend
from service.errors import KeytrackError, is_disk_full
from service.jobs.queue import Task
from service.jobs.records import Failure, Job, Progress
from service.jobs.store import no_such_job
from service.preview import write_preview
from service.request import Plan
from service.result import run_plan
from service.settings import Settings

REPORT_SECONDS = 0.2

log = logging.getLogger(__name__)


def perform(kind: Literal["track", "preview"], job_id: str) -> None:
    """The function that RQ calls. An exception that escapes from here counts as the attempt's death."""
    backend = Backend(Settings())  # The parent's connections are no use after a fork.
    task = Task(kind, job_id)
    job = backend.jobs.find(job_id)
    if not job or not is_wanted(backend, task, job):
        return
    if kind == "track":
        job = backend.begin(job)
    try:
        (_track if kind == "track" else _draw_preview)(backend, job, _Reporter(backend, task))
    except Exception as error:
        if isinstance(error, OSError) and not is_disk_full(error):
            raise  # Storage may be back for the next attempt.
        fail(backend, task, _explain(job, error))


def is_wanted(backend: Backend, task: Task, job: Job) -> bool:
    if task.kind == "track":
        return not job.outcome
    return job.status == "succeeded" and not backend.jobs.has_preview(job)


def fail(backend: Backend, task: Task, failure: Failure) -> None:
    if task.kind == "preview":
        backend.queue.fail_preview(task.job_id, failure)
    elif job := backend.jobs.find(task.job_id):
        backend.finish(job, "failed", failure, progress=backend.queue.progress(task))


class _Reporter:
    """The progress callback. It is called for every frame, and tells Redis a few times a second."""

    def __init__(self, backend: Backend, task: Task) -> None:
        self._queue = backend.queue
        self._task = task
        self._due = 0.0
        self.total = 0

    def __call__(self, done: int, total: int) -> None:
        self.total = total
        if time.monotonic() >= self._due:
            began = time.monotonic()
            self._queue.report(self._task, Progress(done, total))
            # While Redis is slow to answer, reports thin out and take no more than a tenth of the time.
            self._due = began + max(REPORT_SECONDS, 10 * (time.monotonic() - began))


def _track(backend: Backend, job: Job, reporter: _Reporter) -> None:
    plan = backend.jobs.plan(job)
    warnings = []
    try:
        earlier = _earlier_results(backend, job, plan)
    except KeytrackError:
        earlier = {}
        warnings.append("The parent job was deleted before this one ran, so every span was tracked again.")
    with backend.videos.open(job.submission.video_id) as video:
        result = run_plan(plan, video, job.id, earlier, reporter)
        warnings += video.warnings
    backend.jobs.save_result(job, result)
    total = reporter.total or job.submission.frames
    backend.finish(job, "succeeded", warnings=warnings, progress=Progress(total, total))


def _earlier_results(backend: Backend, job: Job, plan: Plan) -> dict[str, Earlier]:
    """What a refined job can keep of its parent's result. Raises `KeytrackError` if the parent is gone."""
    if not job.submission.parent_id:
        return {}
    parent = backend.jobs.get(job.submission.parent_id)
    if parent.submission.created_at > job.submission.created_at:  # Another job has taken its id.
        raise no_such_job(parent.id)
    if parent.submission.engine != plan.engine:
        return {}
    pairs = zip(backend.jobs.plan(parent).objects, backend.jobs.result(parent).objects, strict=True)
    return {planned.id: Earlier(planned.boxes(), tracked.trajectory) for planned, tracked in pairs}


def _draw_preview(backend: Backend, job: Job, reporter: _Reporter) -> None:
    with backend.videos.open(job.submission.video_id) as video, backend.scratch.folder() as folder:
        write_preview(video, backend.jobs.result(job), folder / "preview.mp4", reporter)
        backend.jobs.save_preview(job, folder / "preview.mp4")
    if not backend.videos.find(job.submission.video_id):  # Deleted meanwhile, and its pictures go with it.
        backend.jobs.delete_preview(job)
    log.info("job %s: preview made", job.id)


def _explain(job: Job, error: Exception) -> Failure:
    if isinstance(error, KeytrackError | VideoError):
        return Failure(code=error.code, detail=error.detail)
    if is_disk_full(error):
        return Failure(code="disk_full", detail="The worker's disk is full. Free some space and try again.")
    if isinstance(error, MemoryError):
        return Failure(
            code="out_of_memory", detail="The worker ran out of memory. Try fewer objects or frames."
        )
    log.error("job %s: unexpected error", job.id, exc_info=error)
    return Failure(code="internal_error", detail="Keytrack has a fault. The service's log has the details.")
