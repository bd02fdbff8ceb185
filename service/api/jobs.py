"""Routes that make, follow and end jobs."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic_core import to_json

from service.api import bodies, openapi, schemas
from service.api.context import Context, Shared
from service.api.problems import documented
from service.api.queries import JobsQuery, WaitQuery
from service.api.submission import FORM_FIELDS, Intake
from service.errors import KeytrackError, quote
from service.jobs.records import Job
from service.jobs.refine import RefineRequest
from service.storage.record import is_id

EVENT_SECONDS = 0.2
RECHECK_SECONDS = 1

router = APIRouter(prefix="/v1/jobs", tags=["Jobs"])
NO_JOB = documented(not_found="There is no such job.")
_SUBMISSION_PROBLEMS = openapi.BODY_PROBLEMS | documented(
    not_found="There is no such video or job.",
    gone="The video has been deleted.",
    too_many_requests="The queue is full.",
)


def _stored_job(job_id: str, context: Shared) -> Job:
    return context.backend.jobs.get(job_id)


StoredJob = Annotated[Job, Depends(_stored_job)]


async def _succeeded_job(job: StoredJob) -> Job:
    if job.status == "succeeded":
        return job
    if job.outcome:
        reason = f" {job.outcome.error.detail}" if job.outcome.error else ""
        raise KeytrackError(
            f"job_{job.status}", f"The job has no result: its status is {job.status}.{reason}", 409
        )
    detail = f"The job is still {job.status}. GET /v1/jobs/{job.id}?wait=60 answers when it ends."
    raise KeytrackError("job_not_finished", detail, 409)


SucceededJob = Annotated[Job, Depends(_succeeded_job)]
NO_RESULT = NO_JOB | documented(conflict="The job has not succeeded.", gone="The video has been deleted.")


def _intake(
    context: Shared,
    idempotency_key: Annotated[
        str | None,
        Header(max_length=255, description="A repeated request with the same key makes no second job."),
    ] = None,
) -> Intake:
    intake = Intake(context.backend, idempotency_key)
    intake.check_room()
    return intake


@router.post(
    "",
    status_code=202,
    response_model=schemas.Job,
    openapi_extra=openapi.JOB_BODY,
    responses=_SUBMISSION_PROBLEMS,
)
async def submit_job(
    request: Request, intake: Annotated[Intake, Depends(_intake)], context: Shared
) -> Response:
    """Track objects through a video that is sent along, or through one that was uploaded before."""
    async with context.scratch_folder() as folder:
        match bodies.media_type(request):
            case "multipart/form-data":
                form = await bodies.read_form(request, context.settings, folder / "video", FORM_FIELDS)
            case "application/json":
                form = bodies.Form(
                    fields={"request": bytearray(await bodies.read_json(request, context.settings))}
                )
            case other:
                detail = (
                    f"Content-Type: expected multipart/form-data or application/json, but got {quote(other)}."
                )
                raise KeytrackError("unsupported_media_type", detail, 415)
        return await context.heavy(lambda: _accepted(intake.submit(form), context))


@router.post(
    "/{job_id}/refine",
    status_code=202,
    response_model=schemas.Job,
    openapi_extra=openapi.REFINE_BODY,
    responses=_SUBMISSION_PROBLEMS | NO_RESULT,
)
async def refine_job(
    request: Request, parent: SucceededJob, intake: Annotated[Intake, Depends(_intake)], context: Shared
) -> Response:
    """Make a new job with key frames added, moved or removed. Only the spans that they touch are tracked."""
    body = await bodies.read_json(request, context.settings)
    return await context.heavy(lambda: _accepted(intake.refine(parent, RefineRequest.parse(body)), context))


@router.get("")
def list_jobs(query: Annotated[JobsQuery, Query()], context: Shared) -> schemas.JobPage:
    """Newest first."""
    backend = context.backend
    if query.video_id is not None and not is_id(query.video_id):
        return schemas.JobPage(items=[], next=None)
    context.janitor.wait_for_catalog()
    page = backend.catalog.page(backend.catalog.jobs(query.status, query.video_id), query.limit, query.cursor)
    found = backend.storage.map(backend.jobs.find, page.ids)
    jobs = [job for job in found if job and query.status in (None, job.status)]
    return schemas.JobPage(items=[schemas.JobSummary.of(job, backend) for job in jobs], next=page.next)


@router.get("/{job_id}", response_model=schemas.Job, responses=NO_JOB)
async def get_job(job_id: str, query: Annotated[WaitQuery, Query()], context: Shared) -> Response:
    jobs = context.backend.jobs
    deadline = time.monotonic() + query.wait
    with context.endings.watch(job_id) as ended:
        while (left := deadline - time.monotonic()) > 0:
            if (await run_in_threadpool(jobs.get, job_id)).outcome:
                break
            await _pause(ended, min(left, RECHECK_SECONDS))
    return await run_in_threadpool(lambda: _shown(jobs.get(job_id), context))


@router.get("/{job_id}/events", response_class=EventSourceResponse, responses=NO_JOB)
async def follow_job(job: StoredJob, context: Shared) -> AsyncIterator[ServerSentEvent]:
    """Server-sent events: `progress` for each change, then `end`. Each has the job, less its request."""
    backend = context.backend

    def look() -> schemas.JobSummary | None:
        current = backend.jobs.find(job.id)
        return schemas.JobSummary.of(current, backend) if current else None

    sent = None
    with context.endings.watch(job.id) as ended:
        while summary := await run_in_threadpool(look):
            if summary.finished_at:
                yield ServerSentEvent(event="end", data=summary)
                return
            if sent != (state := (summary.status, summary.progress.done)):
                yield ServerSentEvent(event="progress", data=summary)
                sent = state
            await _pause(ended, EVENT_SECONDS)


@router.post(
    "/{job_id}/cancel",
    response_model=schemas.Job,
    responses=NO_JOB | documented(conflict="The job has ended."),
)
def cancel_job(job_id: str, context: Shared) -> Response:
    """Stop a queued or running job. Canceling it again changes nothing."""
    job = context.backend.cancel(job_id)
    if job.status != "canceled":
        raise KeytrackError("job_finished", f"The job can't be canceled: it has already {job.status}.", 409)
    return _shown(job, context)


@router.delete("/{job_id}", status_code=204, responses=NO_JOB)
def delete_job(job: StoredJob, context: Shared) -> None:
    """Remove a job and its results, stopping it if it runs. Its video stays."""
    context.backend.delete_job(job.id)


def _shown(job: Job, context: Context) -> Response:
    """A `schemas.Job`. Its request can be large, so it is put into JSON here, in a thread."""
    summary = schemas.JobSummary.of(job, context.backend).model_dump(mode="json")
    body = to_json(summary | {"request": context.backend.jobs.plan_document(job)})
    return Response(body, media_type="application/json")


def _accepted(job: Job, context: Context) -> Response:
    response = _shown(job, context)
    response.status_code = 202
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return response


async def _pause(ended: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(ended.wait(), seconds)
    ended.clear()
