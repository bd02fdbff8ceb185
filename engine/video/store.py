"""Decoded frames held for reading backward."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import IO

import numpy as np

from engine.video.frame import Colour, Frame

DISK_SHARE = 0.25
"""Of the scratch folder's free space, so that other jobs have room too."""

# The decoder pads each picture, and Python's objects count when the pictures are tiny.
_PADDING = 64
_OBJECT_BYTES = 2048


def frames_within(memory: int, width: int, height: int) -> int:
    """How many decoded frames fit in so many bytes. At least one."""
    return max(memory // ((width + _PADDING) * (height + _PADDING) * 3 // 2 + _OBJECT_BYTES), 1)


class FrameStore:
    """A run of frames. The last, which are wanted first, stay in memory; the rest go to a nameless file."""

    def __init__(self, span: range, width: int, height: int, room: int, scratch: Path | None) -> None:
        """Holds as much of the end of `span` as fits, `room` frames of it in memory. See `self.span`."""
        self._frame_bytes = width * height + 2 * ((width + 1) // 2) * ((height + 1) // 2)
        self._in_memory_from = max(span.stop - room, span.start)
        self._file: IO[bytes] | None = None
        if len(span) > room:
            free = shutil.disk_usage(scratch or tempfile.gettempdir()).free
            room += int(free * DISK_SHARE) // self._frame_bytes
            self._file = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
        self.span = span[-room:]
        self._frames: list[Frame] = []
        self._colours: list[Colour] = []
        self._shapes: list[tuple[int, ...]] = []

    def append(self, frame: Frame) -> None:
        """Takes the frames of `span` in rising order."""
        if self._file is None or frame.number >= self._in_memory_from:
            self._frames.append(frame)
            return
        planes = (frame.y, frame.u, frame.v)
        self._shapes = [plane.shape for plane in planes]
        self._colours.append(frame.colour)
        for plane in planes:
            self._file.write(np.ascontiguousarray(plane).data)
        self._file.flush()

    def __getitem__(self, number: int) -> Frame:
        if self._file is None or number >= self._in_memory_from:
            return self._frames[number - self._in_memory_from]
        slot = number - self.span.start
        y, u, v = (np.empty(shape, np.uint8) for shape in self._shapes)
        os.preadv(self._file.fileno(), [y.data, u.data, v.data], slot * self._frame_bytes)
        return Frame(number, y, u, v, self._colours[slot])

    def close(self) -> None:
        self._frames.clear()
        if self._file is not None:
            self._file.close()
