"""Routes for what a job has found."""

import re
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import FileResponse, JSONResponse, StreamingResponse

from service.api import openapi
from service.api.context import Shared
from service.api.jobs import NO_RESULT, SucceededJob
from service.api.problems import documented
from service.api.queries import ExportQuery
from service.errors import KeytrackError
from service.formats import FORMATS, ExportOptions, export
from service.jobs.records import Job

_BATCH_BYTES = 2**18

router = APIRouter(prefix="/v1/jobs", tags=["Results"])


def _until_reply_is_sent() -> Iterator[ExitStack]:
    with ExitStack() as stack:
        yield stack


@router.get("/{job_id}/trajectories", response_class=Response, responses=openapi.EXPORTS | NO_RESULT)
async def get_trajectories(
    job: SucceededJob,
    query: Annotated[ExportQuery, Query()],
    stack: Annotated[ExitStack, Depends(_until_reply_is_sent)],
    context: Shared,
) -> Response:
    """One point a frame for each object, as JSON or in another tool's format."""
    backend, file_format = context.backend, FORMATS[query.format]
    options = ExportOptions(query.object, query.start, query.end, query.tolerance, query.rate)

    def begin() -> Iterator[bytes]:
        video = (
            stack.enter_context(backend.videos.open(job.submission.video_id))
            if file_format.needs_pictures
            else None
        )
        return export(backend.jobs.result(job), query.format, options, video)

    async def batches() -> AsyncIterator[bytes]:
        while batch := await context.heavy(_next_batch, pieces):
            yield batch

    pieces = await context.heavy(begin)
    disposition = "inline" if query.format == "json" else "attachment"
    name = _file_name(job, query.format, file_format.suffix)
    headers = {"Content-Disposition": f'{disposition}; filename="{name}"'}
    return StreamingResponse(batches(), headers=headers, media_type=file_format.media_type)


@router.get(
    "/{job_id}/preview",
    response_class=Response,
    responses=openapi.files("H.264 in MP4.", "video/mp4")
    | {202: {"description": "It is being made. Ask again after `Retry-After` seconds."}}
    | {206: {"description": "The `Range` that was asked for."}}
    | NO_RESULT
    | documented(internal_server_error="It could not be made."),
)
def get_preview(job: SucceededJob, context: Shared) -> Response:
    """The video with the boxes drawn on it. A worker makes it at the first request."""
    backend = context.backend
    backend.videos.of_job(job.submission.video_id)
    if backend.jobs.has_preview(job):
        name = _file_name(job, "preview", ".mp4")
        return FileResponse(
            backend.jobs.preview(job),
            media_type="video/mp4",
            filename=name,
            content_disposition_type="inline",
        )
    if failure := backend.queue.ask_for_preview(job.id):
        raise KeytrackError(failure.code, f"The preview could not be made. {failure.detail}", 500)
    return JSONResponse({"detail": "The preview is being made. Ask again soon."}, 202, {"Retry-After": "1"})


def _next_batch(pieces: Iterator[bytes]) -> bytes:
    """Small pieces are joined, since each trip to a thread has a cost."""
    batch = bytearray()
    for piece in pieces:
        batch += piece
        if len(batch) >= _BATCH_BYTES:
            break
    return bytes(batch)


def _file_name(job: Job, kind: str, suffix: str) -> str:
    """Named after the video, in characters that are safe in a header and on any disk."""
    words = re.findall(r"[A-Za-z0-9_]+", PurePosixPath(job.submission.video_name or "").stem[:80])
    return "-".join([*words, job.id[:8], kind]).removesuffix(f"-{suffix[1:]}") + suffix
