"""What the training formats share: our own pictures with their boxes, in a ZIP that is streamed."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from engine.video import Video
from service.formats.selection import Floats, Integers, Selection, clipped

_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 95]

Entry = tuple[str, Iterable[bytes]]
"""A file's path in the ZIP, and its content."""


@dataclass(frozen=True)
class Sample:
    """A frame on which something is visible, and the parts of its boxes that are inside the picture."""

    frame: int
    positions: Integers
    """Each box's object, as its position in the selection."""
    boxes: Floats

    @property
    def name(self) -> str:
        return f"frame_{self.frame:06d}"


def samples(selection: Selection) -> Iterator[Sample]:
    video = selection.result.video
    for positions, points in selection.by_frame():
        boxes = clipped(points.boxes, video.width, video.height)
        inside = np.flatnonzero(~np.isnan(boxes[:, 0]))
        frames, firsts = np.unique(points.frames[inside], return_index=True)
        for frame, rows in zip(frames.tolist(), np.split(inside, firsts)[1:], strict=True):
            yield Sample(frame, positions[rows], boxes[rows])


def with_pictures(selection: Selection, video: Video) -> Iterator[tuple[Sample, bytes]]:
    """Each sample and its picture as a JPEG."""
    for sample in samples(selection):
        yield sample, cv2.imencode(".jpg", video.frame(sample.frame).bgr(), _JPEG)[1].tobytes()


def zipped(entries: Iterable[Entry]) -> Iterator[bytes]:
    """A ZIP of the entries, with only one of them in memory at a time."""
    tail = _Tail()
    with zipfile.ZipFile(tail, "w") as archive:
        for path, pieces in entries:
            info = zipfile.ZipInfo(path)
            info.compress_type = zipfile.ZIP_STORED if path.endswith(".jpg") else zipfile.ZIP_DEFLATED
            info.external_attr = 0o644 << 16
            # The size of a JSON entry is not known ahead, and may need 64 bits.
            with archive.open(info, "w", force_zip64=path.endswith(".json")) as file:
                file.writelines(pieces)
            yield tail.take()
    yield tail.take()


class _Tail(io.BytesIO):
    """The end of a file whose beginning is already sent.

    `zipfile` seeks back in it to put each entry's size into its header, which streaming unzippers need.
    """

    _sent = 0

    def take(self) -> bytes:
        data = self.getvalue()
        self._sent += len(data)
        super().seek(0)
        self.truncate()
        return data

    def tell(self) -> int:
        return self._sent + super().tell()

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        return self._sent + super().seek(offset - self._sent if whence == io.SEEK_SET else offset, whence)
