"""Reading a video's frames by number, forward and backward."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import av

from engine.video.container import Bytes
from engine.video.decoder import Decoder, Numbered
from engine.video.errors import Limits, VideoError
from engine.video.frame import Frame
from engine.video.images import Images, is_zip, scan_images
from engine.video.index import VideoIndex
from engine.video.scan import scan_container
from engine.video.store import FrameStore

StrPath = str | os.PathLike[str]

MEMORY_BYTES = 256 << 20
# Decoding on is cheaper than a seek that would skip fewer frames than this.
_SEEK_FRAMES = 4
# Reading backward takes at least this many frames at a time, to spread the cost of the seek.
_SHORTEST_RUN = 16
# Frames held below the range asked for, in the hope that the next range is there.
_SPARE_FRAMES = 300
# The most frames that are spilled only to save decoding them again.
_LONGEST_HELD = 320


def index_video(path: StrPath, limits: Limits | None = None) -> VideoIndex:
    """Reads the container and decodes its first picture, or the first few if it doesn't state their order.

    Raises `VideoError` if the file is no video or is past a limit.
    """
    with Bytes(Path(path)) as file:
        return (scan_images if is_zip(file) else scan_container)(file, limits or Limits())


class Video:
    """An open video. A frame has the same planes however it is reached.

    Iterators may be interleaved or dropped, but one thread at a time uses a video. A frame that can't be
    decoded repeats the one before it and adds to `warnings`, so the numbers of the others hold.
    """

    def __init__(
        self,
        path: StrPath,
        index: VideoIndex | None = None,
        scratch: StrPath | None = None,
        memory: int = MEMORY_BYTES,
    ) -> None:
        """Kept frames take up to `memory` bytes. More spill to `scratch` or the system's folder."""
        self.index = index or index_video(path)
        folder = None if scratch is None else Path(scratch)
        self._store = FrameStore(self.index.width, self.index.height, memory, folder)
        self._file = Bytes(Path(path))
        packets = self.index.packets
        self._source = Decoder(self._file, self.index, packets) if packets else Images(self._file, self.index)
        self._damaged: set[int] = set()
        self._pictures: Iterator[Numbered] = iter(())
        self._current: Numbered | None = None
        """The last picture at or before `_position`."""
        self._ahead: Numbered | None = None
        """A picture that came out when an earlier one was due."""
        self._position = -1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()
        self._pictures, self._current, self._ahead = iter(()), None, None
        self._source.close()
        self._file.close()

    @property
    def warnings(self) -> list[str]:
        """Damage met while decoding so far. What the container gave away is in `index.warnings`."""
        if not self._damaged:
            return []
        first, last = min(self._damaged), max(self._damaged)
        where = f"frame {first}" if first == last else f"{len(self._damaged)} frames from {first} to {last}"
        return [f"The video is damaged: {where} could not be decoded in full."]

    @property
    def frames_in_memory(self) -> int:
        """The longest range that is held without scratch space."""
        return self._store.in_memory

    def frame(self, number: int) -> Frame:
        return next(self.forward(number, number))

    def forward(self, first: int, last: int) -> Iterator[Frame]:
        """Frames `first` to `last`, inclusive. It carries on from where the decoder stands if it can."""
        self._check(first, last)
        turn = self.index.orientation.apply
        for number in range(first, last + 1):
            yield turn(self._store[number] if number in self._store else self._decode(number))

    def backward(self, first: int, last: int) -> Iterator[Frame]:
        """Frames `last` down to `first`. Ranges asked for in falling order share their decoding."""
        self._check(first, last)
        turn = self.index.orientation.apply
        for number in range(last, first - 1, -1):
            if number not in self._store:
                self._store_group_up_to(first, number)
            yield turn(self._store[number])

    def can_hold(self, count: int) -> bool:
        """Whether so many frames are few enough to keep, and there is room for them."""
        return count <= max(self.frames_in_memory, _LONGEST_HELD) and self._store.room_for(count) == count

    def hold(self, first: int, last: int) -> bool:
        """Keeps a range if it can, so that reading it both ways decodes it once. Returns whether it did.

        It stays until another is held or read backward. Frames that the next one shares are kept.
        """
        self._check(first, last)
        if held := self.can_hold(last + 1 - first):
            self._store.move_to(range(first, last + 1), self._decode)
        return held

    def _check(self, first: int, last: int) -> None:
        if not 0 <= first <= last < self.index.frames:
            raise IndexError(f"Frames {first} to {last} are not within 0 to {self.index.frames - 1}.")

    def _store_group_up_to(self, first: int, last: int) -> None:
        """Decodes and stores the frames from a key picture up to `last`, or as many of the last as fit."""
        in_memory, held_from = self.frames_in_memory, self._store.span.start
        # A seek may replace the decoder, and pictures that outlive theirs are freed only with the very last.
        self._store.move_to(range(0), self._decode)
        self._seek(max(last - min(_SHORTEST_RUN, in_memory) + 1, first))
        start = self._position
        # A very long group is spilled whole only once a second range shows that it will be read.
        if not (held_from > last and self._source.key_before(held_from) <= last):
            start = max(start, min(first - _SPARE_FRAMES, last - in_memory + 1))
        span = range(start, last + 1)
        self._store.move_to(span[-self._store.room_for(len(span)) :], self._decode)

    def _decode(self, number: int) -> Frame:
        gap = number - self._position
        if (
            self._current is None
            or gap < 0
            or (gap > _SEEK_FRAMES and self._source.key_before(number) > self._position + _SEEK_FRAMES)
        ):
            self._seek(number)
        return self._source.frame(number, self._advance(number))

    def _seek(self, number: int) -> None:
        """Stands on the picture from which `number` is decoded."""
        self._current = self._ahead = None
        self._source.wanted = 0
        self._pictures = self._source.pictures(number)
        self._current = next(self._pictures, None)
        if self._current is None:
            raise VideoError("invalid_video", f"The video is damaged: frame {number} can't be decoded.")
        self._position = min(self._current[0], number)

    def _advance(self, number: int) -> av.VideoFrame:
        """Decodes up to frame `number`, which is not before the current position."""
        current = self._current
        assert current is not None
        self._source.wanted = number
        while current[0] < number:
            following = self._ahead or next(self._pictures, None)
            if following is None or following[0] > number:
                self._ahead = following
                break
            self._ahead = None
            if following[0] > current[0]:
                current = following
        self._current, self._position = current, number
        if current[0] != number or current[1].is_corrupt:
            self._damaged.add(number)
        return current[1]
