"""Every error as an RFC 9457 problem."""

import logging
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from redis import RedisError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from engine.video import VideoError
from service.errors import KeytrackError, invalid_request, is_disk_full, quote

MEDIA_TYPE = "application/problem+json"
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    429: {"Retry-After": "10"},
    503: {"Retry-After": "2"},
}

log = logging.getLogger(__name__)


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="Stable, for programs.", examples=["frame_out_of_range"])
    detail: str = Field(examples=["end: there is no frame 300. The video has frames 0 to 149."])


def problem(error: KeytrackError) -> JSONResponse:
    body = Problem(
        title=HTTPStatus(error.status).phrase, status=error.status, code=error.code, detail=error.detail
    )
    return JSONResponse(body.model_dump(), error.status, _HEADERS.get(error.status), MEDIA_TYPE)


def documented(**descriptions: str) -> dict[int | str, dict[str, Any]]:
    """OpenAPI's `responses` for errors, from arguments such as `not_found="No such job."`."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {
        HTTPStatus[name.upper()].value: {"description": description, "content": content}
        for name, description in descriptions.items()
    }


def reply_with_problems(app: FastAPI) -> None:
    expected = KeytrackError, VideoError, RequestValidationError, HTTPException, ClientDisconnect
    for kind in (*expected, RedisError, OSError, Exception):
        app.add_exception_handler(kind, _handle)


async def _handle(request: Request, error: Exception) -> JSONResponse:
    response = problem(_explain(request, error))
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    return response


def _explain(request: Request, error: Exception) -> KeytrackError:
    match error:
        case KeytrackError():
            return error
        case VideoError():
            return KeytrackError(error.code, error.detail)
        case RequestValidationError():
            return invalid_request({**mistake, "loc": mistake["loc"][1:]} for mistake in error.errors())
        case HTTPException():
            status = HTTPStatus(error.status_code)
            detail = f"{request.method} {quote(request.url.path)}: {status.phrase}. /docs lists the routes."
            return KeytrackError(status.name.lower(), detail, status)
        case ClientDisconnect():
            return KeytrackError("incomplete_body", "The connection closed before the body's end.", 400)
        case RedisError():
            return KeytrackError("unavailable", "The queue (Redis) can't be reached. Try again soon.", 503)
        case OSError() if is_disk_full(error):
            log.error("The disk is full: %s", error)
            return KeytrackError("disk_full", "The server's disk is full, and nothing was stored.", 507)
        case OSError():
            log.error("Storage failed: %s", error)
            return KeytrackError("unavailable", "Storage can't be reached. Try again soon.", 503)
        case _:
            return KeytrackError(
                "internal_error", "Keytrack has a fault. The service's log has the details.", 500
            )
