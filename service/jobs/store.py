"""Jobs in storage. `jobs/<id>/job.json` is the submission, and names the folder of everything else."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from pydantic_core import from_json

from service.errors import KeytrackError, quote
from service.jobs.records import (
    Attempt,
    Ending,
    Failure,
    Interruption,
    Job,
    Outcome,
    Progress,
    Run,
    StoredPlan,
    Submission,
)
from service.jobs.result_file import read_result, write_result
from service.request import Plan
from service.result import Result
from service.storage import Storage
from service.storage.record import is_id, now
from service.storage.scratch import Scratch


def no_such_job(job_id: str) -> KeytrackError:
    return KeytrackError("job_not_found", f"There is no job with the id {quote(job_id)}.", 404)


class JobStore:
    def __init__(self, storage: Storage, scratch: Scratch) -> None:
        self._storage = storage
        self._scratch = scratch

    def create(self, submission: Submission, plan: Plan) -> bool:
        """Store a new job. False if its id is taken."""
        job = Job(submission)
        try:
            StoredPlan(plan=plan).create(self._storage, _key(job, "request.json"))
            return submission.create(self._storage, f"jobs/{job.id}/job.json")
        finally:
            self._clear_unless_stored(job)

    def find(self, job_id: str) -> Job | None:
        submission = self._submission(job_id)
        if not submission:
            return None
        job = Job(submission)
        if outcome := Outcome.load(self._storage, _key(job, "outcome.json")):
            return replace(job, outcome=outcome)
        runs = []
        for number in count(1):
            if not (attempt := Attempt.load(self._storage, _key(job, f"attempt-{number}.json"))):
                break
            runs.append(
                Run(attempt, Interruption.load(self._storage, _key(job, f"interruption-{number}.json")))
            )
        return replace(job, runs=tuple(runs))

    def get(self, job_id: str) -> Job:
        if job := self.find(job_id):
            return job
        raise no_such_job(job_id)

    def plan(self, job: Job) -> Plan:
        if stored := StoredPlan.load(self._storage, _key(job, "request.json")):
            return stored.plan
        raise no_such_job(job.id)

    def plan_document(self, job: Job) -> object:
        """The plan as plain JSON values. A long one takes a fraction of the time that `plan` needs."""
        if content := self._storage.read(_key(job, "request.json")):
            return from_json(content)["plan"]
        raise no_such_job(job.id)

    def begin_attempt(self, job: Job) -> Job:
        attempt = Attempt(started_at=now())
        attempt.create(self._storage, _key(job, f"attempt-{len(job.runs) + 1}.json"))
        return replace(job, runs=(*job.runs, Run(attempt, None)))

    def interrupt(self, job: Job, interruption: Interruption) -> Job:
        """Put a running job back to queued."""
        interruption.create(self._storage, _key(job, f"interruption-{len(job.runs)}.json"))
        return replace(job, runs=(*job.runs[:-1], Run(job.runs[-1].attempt, interruption)))

    def finish(
        self,
        job: Job,
        status: Ending,
        error: Failure | None = None,
        warnings: Sequence[str] = (),
        progress: Progress | None = None,
    ) -> bool:
        """End a job. False if it had ended, or has been deleted."""
        done, total = progress or Progress(0, job.submission.frames)
        outcome = Outcome(
            status=status,
            error=error,
            warnings=list(warnings),
            attempts=job.attempts,
            done=done,
            total=total,
            started_at=job.started_at,
            finished_at=now(),
        )
        won = outcome.create(self._storage, _key(job, "outcome.json"))
        return self._clear_unless_stored(job) and won

    def save_result(self, job: Job, result: Result) -> None:
        with self._scratch.folder() as folder:
            write_result(result, folder / "result")
            self._storage.move_in(_key(job, "result.npz"), folder / "result")

    def result(self, job: Job) -> Result:
        try:
            return read_result(self._storage.local_path(_key(job, "result.npz")))
        except FileNotFoundError:
            raise no_such_job(job.id) from None

    def save_preview(self, job: Job, path: Path) -> None:
        self._storage.move_in(_key(job, "preview.mp4"), path)
        self._clear_unless_stored(job)

    def has_preview(self, job: Job) -> bool:
        return self._storage.exists(_key(job, "preview.mp4"))

    def preview(self, job: Job) -> Path:
        return self._storage.local_path(_key(job, "preview.mp4"))

    def delete_preview(self, job: Job) -> None:
        self._storage.delete(_key(job, "preview.mp4"))

    def delete(self, job_id: str) -> None:
        self._storage.delete(f"jobs/{job_id}/job.json")
        self._storage.delete_folder(f"jobs/{job_id}")

    def _submission(self, job_id: str) -> Submission | None:
        return Submission.load(self._storage, f"jobs/{job_id}/job.json") if is_id(job_id) else None

    def _clear_unless_stored(self, job: Job) -> bool:
        """Whether the job is stored. If it was deleted or never came to be, take back what was written."""
        stored = self._submission(job.id)
        if stored and stored.folder == job.submission.folder:
            return True
        self._storage.delete_folder(f"jobs/{job.id}/{job.submission.folder}")
        return False


def _key(job: Job, name: str) -> str:
    return f"jobs/{job.id}/{job.submission.folder}/{name}"
