"""The JSON that the API replies with."""

from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field

from engine.task import EngineName, PresetName
from service.backend import Backend
from service.jobs import records
from service.jobs.queue import Task
from service.request import Plan
from service.storage.record import now


class Video(BaseModel):
    id: str
    name: str | None = Field(description="The file name that it was sent under.")
    width: int
    height: int
    frames: int
    fps: float = Field(description="The mean rate.")
    duration: float = Field(description="Seconds.")
    pixel_aspect: float = Field(description="A pixel's width over its height.")
    warnings: list[str]
    created_at: datetime


class VideoPage(BaseModel):
    items: list[Video]
    next: str | None = Field(description="The `cursor` of the next page.")


class Progress(BaseModel):
    done: int
    total: int = Field(description="Frames to read. One that is read in both directions counts twice.")
    eta_seconds: float | None


class Links(BaseModel):
    self: str
    trajectories: str
    events: str
    preview: str
    video: str


class JobSummary(BaseModel):
    id: str
    status: records.Status
    video_id: str
    video_name: str | None
    engine: EngineName
    preset: PresetName
    parent_id: str | None = Field(description="The job that this one refines.")
    progress: Progress
    attempts: int
    error: records.Failure | None
    warnings: list[str]
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    links: Links

    @classmethod
    def of(cls, job: records.Job, backend: Backend) -> Self:
        submission, outcome, path = job.submission, job.outcome, f"/v1/jobs/{job.id}"
        return cls(
            id=job.id,
            status=job.status,
            video_id=submission.video_id,
            video_name=submission.video_name,
            engine=submission.engine,
            preset=submission.preset,
            parent_id=submission.parent_id,
            progress=_progress(job, backend),
            attempts=job.attempts,
            error=outcome.error if outcome else None,
            warnings=submission.warnings + (outcome.warnings if outcome else []),
            created_at=submission.created_at,
            started_at=job.started_at,
            finished_at=outcome.finished_at if outcome else None,
            links=Links(
                self=path,
                trajectories=f"{path}/trajectories",
                events=f"{path}/events",
                preview=f"{path}/preview",
                video=f"/v1/videos/{submission.video_id}",
            ),
        )


class Job(JobSummary):
    request: Plan


class JobPage(BaseModel):
    items: list[JobSummary]
    next: str | None = Field(description="The `cursor` of the next page.")


def _progress(job: records.Job, backend: Backend) -> Progress:
    if job.outcome:
        return Progress(done=job.outcome.done, total=job.outcome.total, eta_seconds=None)
    report = backend.queue.progress(Task("track", job.id)) if job.status == "running" else None
    if not report or not report.done or not job.started_at:
        return Progress(done=0, total=job.submission.frames, eta_seconds=None)
    if report.done == 1:  # The first frame's time is mostly that of setting up.
        return Progress(done=1, total=report.total, eta_seconds=None)
    seconds_a_frame = max((now() - job.started_at).total_seconds(), 0) / report.done
    eta = round(seconds_a_frame * max(report.total - report.done, 0), 1)
    return Progress(done=report.done, total=report.total, eta_seconds=eta)
