"""The web page's files, and the two routes that only it needs."""

from functools import cache
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from engine.trajectory import Box
from service.api import openapi
from service.api.context import Shared
from service.api.guard import SESSION_COOKIE, SESSION_SECONDS, new_session
from service.request import box_text
from service.sample import write_sample
from service.storage.scratch import Scratch

STATIC = Path(__file__).parents[1] / "web" / "static"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-cache",  # So that an upgrade never mixes old modules with new ones.
}

router = APIRouter(tags=["Web page"])


class PageFiles(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers.update(_HEADERS)
        return response


@router.get("/", include_in_schema=False)
async def page() -> Response:
    return FileResponse(STATIC / "index.html", headers=_HEADERS)


@router.post("/v1/session", status_code=204)
async def open_session(request: Request, response: Response, context: Shared) -> None:
    """Trade the API key for a cookie, which pictures, downloads and events in a browser carry."""
    if key := context.settings.api_key:
        response.set_cookie(
            SESSION_COOKIE,
            new_session(key.get_secret_value()),
            max_age=SESSION_SECONDS,
            secure=request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:"),
            httponly=True,
            samesite="strict",
        )


@router.get("/v1/sample", response_class=Response, responses=openapi.files("The video.", "video/mp4"))
async def get_sample(context: Shared) -> Response:
    """A short generated video. The header `Keytrack-Box` is its target's box on frame 0."""
    content, box = await context.heavy(_sample, context.backend.scratch)
    return Response(content, headers={"Keytrack-Box": box_text(box)}, media_type="video/mp4")


@cache
def _sample(scratch: Scratch) -> tuple[bytes, Box]:
    with scratch.folder() as folder:
        box = write_sample(folder / "sample.mp4")
        return (folder / "sample.mp4").read_bytes(), box
