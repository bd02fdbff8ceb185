"""Reading request bodies as they arrive, within limits. A video goes straight to the file that is kept.

The framework's own reading would hold a body or copy it, and would wait for a stalled client for ever.
"""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from pydantic import ByteSize
from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartState, parse_options_header

from service.errors import KeytrackError, quote
from service.settings import Settings

MAX_JSON_BYTES = 16 * 2**20
_FORM_OVERHEAD = 2**16
_BATCH_BYTES = 2**20
_LONGEST_NAME = 255


@dataclass
class Form:
    video: Path | None = None
    video_name: str | None = None
    fields: dict[str, bytearray] = field(default_factory=dict)


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def read_json(request: Request, settings: Settings) -> bytes:
    return b"".join([batch async for batch in _batches(request, settings, "request", MAX_JSON_BYTES)])


async def read_video(request: Request, settings: Settings, path: Path) -> Form:
    """A body that is nothing but the video."""
    with path.open("wb") as file:
        async for batch in _batches(request, settings, "video", settings.max_upload):
            await run_in_threadpool(file.write, batch)
    return Form(video=path)


async def read_form(request: Request, settings: Settings, path: Path, fields: Mapping[str, int]) -> Form:
    """A multipart body. Its `video` part is written to `path`; `fields` has the others' limits in bytes."""
    limits = {"video": settings.max_upload, **fields}
    boundary = parse_options_header(request.headers["content-type"])[1].get(b"boundary")
    if not boundary:
        raise KeytrackError("invalid_body", "Content-Type: multipart/form-data needs a boundary.", 400)
    try:
        with ExitStack() as files:
            reader = _FormReader(boundary, path, limits, files)
            async for batch in _batches(request, settings, "body", sum(limits.values()) + _FORM_OVERHEAD):
                await run_in_threadpool(reader.parser.write, batch)
    except FormParserError as error:
        raise KeytrackError("invalid_body", f"The multipart body is malformed: {error}", 400) from None
    if reader.parser.state != MultipartState.END:
        raise KeytrackError("incomplete_body", "The multipart body ends before its last boundary.", 400)
    # A browser sends the fields that were left blank, as empty parts.
    form = reader.form
    form.fields = {name: content for name, content in form.fields.items() if content}
    if form.video and not form.video_name and form.video.stat().st_size <= _LONGEST_NAME:
        text = form.video.read_text(errors="replace")
        if not text:
            form.video = None
        elif text.isprintable():
            detail = f"video: got the text {quote(text)}, not a file. With curl, write video=@FILE."
            raise KeytrackError("invalid_video", detail)
    return form


async def _batches(request: Request, settings: Settings, what: str, limit: int) -> AsyncIterator[bytes]:
    _check_size(what, int(request.headers.get("content-length", 0)), limit)
    chunks = aiter(request.stream())
    received, batch = 0, bytearray()
    while True:
        try:
            async with asyncio.timeout(settings.upload_stall_seconds):
                chunk = await anext(chunks, None)
        except TimeoutError:
            detail = f"Nothing arrived for {settings.upload_stall_seconds:g} s, so the upload was dropped."
            raise KeytrackError("upload_stalled", detail, 408) from None
        if chunk is None:
            break
        received += len(chunk)
        _check_size(what, received, limit)
        batch += chunk
        if len(batch) >= _BATCH_BYTES:
            yield bytes(batch)
            batch.clear()
    yield bytes(batch)


def _check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise KeytrackError(
            "too_large", f"{what}: larger than the limit of {ByteSize(limit).human_readable()}.", 413
        )


class _FormReader:
    """Sorts what the multipart parser finds into a `Form`."""

    def __init__(self, boundary: bytes, path: Path, limits: Mapping[str, int], files: ExitStack) -> None:
        self.form = Form()
        self._path, self._limits, self._files = path, limits, files
        self._sizes: dict[str, int] = {}
        self._headers: dict[bytes, bytes] = {}
        self._header, self._value = bytearray(), bytearray()
        self._name = ""
        self._video: BinaryIO | None = None
        self.parser = MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: self._header.extend(data[start:end]),
                "on_header_value": lambda data, start, end: self._value.extend(data[start:end]),
                "on_header_end": self._end_header,
                "on_headers_finished": self._begin_part,
                "on_part_data": self._add_data,
            },
        )

    def _end_header(self) -> None:
        self._headers[bytes(self._header.lower())] = bytes(self._value)
        self._header.clear()
        self._value.clear()

    def _begin_part(self) -> None:
        _, options = parse_options_header(self._headers.get(b"content-disposition"))
        self._headers.clear()
        self._name = name = options.get(b"name", b"").decode(errors="replace")
        if name not in self._limits:
            detail = f"{quote(name)} is not a known part of the form. Those are: {', '.join(self._limits)}."
            raise KeytrackError("invalid_request", detail)
        if name in self._sizes:
            raise KeytrackError("invalid_request", f"{name}: the form has this part twice.")
        self._sizes[name] = 0
        if name == "video":
            self._video = self._files.enter_context(self._path.open("wb"))
            self.form.video = self._path
            file_name = options.get(b"filename", b"").decode(errors="replace")
            self.form.video_name = file_name[:_LONGEST_NAME] or None
        else:
            self.form.fields[name] = bytearray()

    def _add_data(self, data: bytes, start: int, end: int) -> None:
        self._sizes[self._name] += end - start
        _check_size(self._name, self._sizes[self._name], self._limits[self._name])
        if self._video and self._name == "video":
            self._video.write(memoryview(data)[start:end])
        else:
            self.form.fields[self._name] += data[start:end]
