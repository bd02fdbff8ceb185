"""Routes for videos and their frames."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from engine.video import index_video
from service.api import bodies, openapi, schemas
from service.api.context import Shared
from service.api.frames import encode
from service.api.problems import documented
from service.api.queries import FrameQuery, PageQuery
from service.errors import KeytrackError
from service.videos import VideoRecord

router = APIRouter(prefix="/v1/videos", tags=["Videos"])
_NO_VIDEO = documented(not_found="There is no such video.")


@router.post("", status_code=201, openapi_extra=openapi.VIDEO_BODY, responses=openapi.BODY_PROBLEMS)
async def upload_video(request: Request, response: Response, context: Shared) -> schemas.Video:
    """Store a video for any number of jobs. Send it as the whole body, or as the multipart part `video`."""
    backend = context.backend
    await run_in_threadpool(backend.redis.ping)  # Refuse before the upload, not after it.
    async with context.scratch_folder() as folder:
        if bodies.media_type(request) == "multipart/form-data":
            form = await bodies.read_form(request, context.settings, folder / "video", {})
        else:
            form = await bodies.read_video(request, context.settings, folder / "video")
        if not form.video:
            raise KeytrackError("invalid_request", "video is required.")
        index = await context.heavy(index_video, form.video)
        video = await context.heavy(backend.add_video, form.video, form.video_name, index)
    response.headers["Location"] = f"/v1/videos/{video.id}"
    return _shown(video)


@router.get("")
def list_videos(query: Annotated[PageQuery, Query()], context: Shared) -> schemas.VideoPage:
    """Newest first."""
    backend = context.backend
    context.janitor.wait_for_catalog()
    page = backend.catalog.page(backend.catalog.videos, query.limit, query.cursor)
    videos = filter(None, backend.storage.map(backend.videos.find, page.ids))
    return schemas.VideoPage(items=[_shown(video) for video in videos], next=page.next)


@router.get("/{video_id}", responses=_NO_VIDEO)
def get_video(video_id: str, context: Shared) -> schemas.Video:
    return _shown(context.backend.videos.get(video_id))


@router.delete("/{video_id}", status_code=204, responses=_NO_VIDEO | documented(conflict="A job needs it."))
def delete_video(video_id: str, context: Shared) -> None:
    """Finished jobs keep their trajectories."""
    backend, catalog = context.backend, context.backend.catalog
    backend.videos.get(video_id)
    context.janitor.wait_for_catalog()
    for job in map(backend.jobs.find, catalog.unfinished(video_id)):
        if job and not job.outcome:
            detail = f"The job {job.id} is {job.status} and needs this video. Wait for it, or cancel it."
            raise KeytrackError("video_in_use", detail, 409)
    backend.delete_video(video_id)
    context.frames.forget(video_id)


@router.get(
    "/{video_id}/frames/{number}",
    response_class=Response,
    responses=openapi.files("The picture.", "image/jpeg", "image/png")
    | documented(not_found="There is no such video or frame.", gone="The video was deleted just now."),
)
async def get_frame(
    video_id: str, number: Annotated[int, Path(ge=0)], query: Annotated[FrameQuery, Query()], context: Shared
) -> Response:
    """The picture that the engines see, turned as a player shows it. `Keytrack-Time` has its seconds."""

    def picture() -> Response:
        frames = context.backend.videos.get(video_id).frames
        if number >= frames:
            detail = f"There is no frame {number}. The video has frames 0 to {frames - 1}."
            raise KeytrackError("frame_out_of_range", detail, 404)
        frame, time = context.frames.read(video_id, number)
        headers = {"Keytrack-Time": f"{time:.6f}", "Cache-Control": "private, max-age=86400, immutable"}
        return Response(encode(frame, query.format, query.width), 200, headers, f"image/{query.format}")

    return await context.heavy(picture)


def _shown(video: VideoRecord) -> schemas.Video:
    return schemas.Video.model_validate(video, from_attributes=True)
