"""Decoded frames kept for reading again."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from engine.video.frame import Colour, Frame

DISK_SHARE = 0.25
"""Of the scratch folder's free space, so that other jobs have room too."""

# The decoder pads each picture, and Python's objects count when the pictures are tiny.
_PADDING = 64
_OBJECT_BYTES = 2048


class _Spilled(NamedTuple):
    slot: int
    shapes: list[tuple[int, ...]]
    colour: Colour


class FrameStore:
    """A movable run of frames. The last `in_memory` stay in memory; the rest go to a nameless file."""

    def __init__(self, width: int, height: int, memory: int, scratch: Path | None) -> None:
        self.in_memory = max(memory // ((width + _PADDING) * (height + _PADDING) * 3 // 2 + _OBJECT_BYTES), 1)
        self.span = range(0)
        self._frame_bytes = width * height + 2 * ((width + 1) // 2) * ((height + 1) // 2)
        self._scratch = scratch
        self._frames: dict[int, Frame] = {}
        self._spilled: dict[int, _Spilled] = {}
        self._free_slots: list[int] = []
        self._file: IO[bytes] | None = None

    def room_for(self, count: int) -> int:
        """How many of `count` frames it could keep."""
        if count <= self.in_memory:
            return count
        free = shutil.disk_usage(self._scratch or tempfile.gettempdir()).free // self._frame_bytes
        return min(count, self.in_memory + int((free + self._slots()) * DISK_SHARE))

    def move_to(self, span: range, decode: Callable[[int], Frame]) -> None:
        """Keeps the frames of `span` and no others. Those that it lacks are decoded in rising order."""
        self.span = span
        in_memory = span[-self.in_memory :]
        self._free_slots += [self._spilled.pop(n).slot for n in list(self._spilled) if n not in span]
        for number in [number for number in self._frames if number not in in_memory]:
            frame = self._frames.pop(number)
            if number in span:
                self._spill(frame)
        for number in span:
            if number in self:
                continue
            if number in in_memory:
                self._frames[number] = decode(number)
            else:
                self._spill(decode(number))

    def __contains__(self, number: int) -> bool:
        return number in self._frames or number in self._spilled

    def __getitem__(self, number: int) -> Frame:
        if number in self._frames:
            return self._frames[number]
        assert self._file
        slot, shapes, colour = self._spilled[number]
        y, u, v = (np.empty(shape, np.uint8) for shape in shapes)
        os.preadv(self._file.fileno(), [y.data, u.data, v.data], slot * self._frame_bytes)
        return Frame(number, y, u, v, colour)

    def close(self) -> None:
        self._frames.clear()
        self._spilled.clear()
        if self._file:
            self._file.close()

    def _slots(self) -> int:
        """How many frames long the file is."""
        return len(self._spilled) + len(self._free_slots)

    def _spill(self, frame: Frame) -> None:
        self._file = self._file or tempfile.TemporaryFile(dir=self._scratch)  # noqa: SIM115
        if not self._free_slots:
            self._free_slots.append(self._slots())
        planes = (frame.y, frame.u, frame.v)
        self._file.seek(self._free_slots[-1] * self._frame_bytes)
        for plane in planes:
            self._file.write(np.ascontiguousarray(plane).data)
        self._file.flush()
        shapes = [plane.shape for plane in planes]
        self._spilled[frame.number] = _Spilled(self._free_slots.pop(), shapes, frame.colour)
