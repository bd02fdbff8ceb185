"""What is stored of a job. Its state is never written down: it follows from which records exist."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import BaseModel

from engine.task import EngineName, PresetName
from service.request import Plan
from service.storage.record import Record

Ending = Literal["succeeded", "failed", "canceled"]
Status = Literal["queued", "running", "succeeded", "failed", "canceled"]


class Submission(Record):
    """A job exists from the moment this record does."""

    id: str
    folder: str
    """Where its other records are. A job that gets a deleted job's id shares nothing with it."""
    video_id: str
    video_name: str | None
    engine: EngineName
    engine_was_named: bool
    preset: PresetName
    frames: int
    parent_id: str | None
    fingerprint: str | None
    """Of the request that came with an idempotency key."""
    warnings: list[str]
    created_at: datetime


class StoredPlan(Record):
    plan: Plan


class Attempt(Record):
    """A worker took the job up."""

    started_at: datetime


class Interruption(Record):
    """An attempt ended without an outcome."""

    cause: Literal["died", "handed_back"]


class Failure(BaseModel):
    code: str
    detail: str


class Outcome(Record):
    """How the job ended. The first one written wins."""

    status: Ending
    error: Failure | None
    warnings: list[str]
    attempts: int
    done: int
    total: int
    started_at: datetime | None
    finished_at: datetime


class Progress(NamedTuple):
    """Frames read, and to be read. A frame that is read in both directions counts twice."""

    done: int
    total: int


@dataclass(frozen=True)
class Run:
    attempt: Attempt
    interruption: Interruption | None


@dataclass(frozen=True)
class Job:
    """A job's records at one moment."""

    submission: Submission
    runs: tuple[Run, ...] = ()
    """Not loaded for a finished job, whose outcome sums them up."""
    outcome: Outcome | None = None

    @property
    def id(self) -> str:
        return self.submission.id

    @property
    def status(self) -> Status:
        if self.outcome:
            return self.outcome.status
        return "running" if self.runs and not self.runs[-1].interruption else "queued"

    @property
    def attempts(self) -> int:
        """A run that a stopping worker handed back doesn't count."""
        if self.outcome:
            return self.outcome.attempts
        return sum(not run.interruption or run.interruption.cause == "died" for run in self.runs)

    @property
    def started_at(self) -> datetime | None:
        """When the latest attempt began."""
        if self.outcome:
            return self.outcome.started_at
        return self.runs[-1].attempt.started_at if self.runs else None
