"""Results out to users' tools, and key frames in from them. Each format has a module of its own.

The command line lists the formats in its help, so those modules load only when they are used.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Literal

from service.errors import KeytrackError

if TYPE_CHECKING:
    from engine.video import Video, VideoIndex
    from service.request import JobRequest
    from service.result import Result

FormatName = Literal["json", "csv", "cvat", "label-studio", "mot", "otb", "coco", "yolo"]

DEFAULT_TOLERANCE = 2.0
"""Pixels. Much less is within a tracker's jitter, and leaves too many keys to edit."""
MAX_RATE = 1000
MAX_ANNOTATION_BYTES = 128 * 2**20
"""For a file of key frames, and again for what it unpacks to."""


@dataclass(frozen=True)
class Format:
    module: str
    media_type: str
    suffix: str
    needs_pictures: bool = False


FORMATS: dict[FormatName, Format] = {
    "json": Format("trajectories", "application/json", ".json"),
    "csv": Format("spreadsheet", "text/csv; charset=utf-8", ".csv"),
    "cvat": Format("cvat", "application/xml", ".xml"),
    "label-studio": Format("label_studio", "application/json", ".json"),
    "mot": Format("mot", "text/plain; charset=utf-8", ".txt"),
    "otb": Format("otb", "text/plain; charset=utf-8", ".txt"),
    "coco": Format("coco", "application/zip", ".zip", needs_pictures=True),
    "yolo": Format("yolo", "application/zip", ".zip", needs_pictures=True),
}


@dataclass(frozen=True)
class ExportOptions:
    """What to export. A value that no result could honour raises `KeytrackError`."""

    object: str | None = None
    """The id of the only object to export."""
    start: int | None = None
    end: int | None = None
    """The last frame to export, inclusive."""
    tolerance: float = DEFAULT_TOLERANCE
    """How many pixels a box may be off when CVAT or Label Studio interpolates it from the exported keys."""
    rate: float | None = None
    """The Label Studio project's frame rate. Left out: that of the imported annotations, or else 24."""

    def __post_init__(self) -> None:
        if not 0 <= self.tolerance < math.inf:
            detail = f"tolerance: expected 0 or more pixels, but got {self.tolerance:g}."
            raise KeytrackError("invalid_request", detail)
        if self.rate is not None and not 1 <= self.rate <= MAX_RATE:
            detail = f"rate: expected 1 to {MAX_RATE} frames a second, but got {self.rate:g}."
            raise KeytrackError("invalid_request", detail)


def export(
    result: Result, format: FormatName, options: ExportOptions | None = None, video: Video | None = None
) -> Iterator[bytes]:
    """The file's bytes, piece by piece.

    Options that don't fit the result raise `KeytrackError` from this call, before there is a first piece.
    A format that needs pictures reads them from `video`, which must stay open until the last piece.
    """
    from service.formats.selection import select

    write = import_module(f"{__name__}.{FORMATS[format].module}").write
    selection = select(result, options or ExportOptions())
    pieces: Iterator[bytes] = write(selection, video) if FORMATS[format].needs_pictures else write(selection)
    return pieces


def read_annotations(data: bytes, index: VideoIndex) -> JobRequest:
    """The request that a file of key frames makes of a video. The file's content tells its format.

    Raises `KeytrackError` naming the place in the file and the cause.
    """
    from service.formats.reading import read

    return read(data, index)
