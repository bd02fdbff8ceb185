"""Exact seeking and numbering of a container's pictures.

Timestamps after a seek can't be trusted, and some files have none. So a packet is recognised by its place
in the file, the decoder is told its ordinal, and the index says which frame that ordinal is.
"""

import contextlib
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice

import av
import numpy as np
from av.video.codeccontext import VideoCodecContext

from engine.video.container import BYTE_STREAMS, Bytes, Container, Packet
from engine.video.frame import Frame
from engine.video.index import NONE, Packets, VideoIndex
from engine.video.picture import Converter

REORDER_DEPTH = 17
"""A picture is shown at most this many places from where it is stored."""

# In HEVC, a higher temporal layer may refer to a picture that is marked as no reference.
_SAFE_TO_SKIP = ("h264", "mpeg2video")

Numbered = tuple[int, av.VideoFrame]


class Decoder:
    """Reads a container. It yields each picture that decodes, with its frame number."""

    def __init__(self, file: Bytes, index: VideoIndex, packets: Packets) -> None:
        self.wanted = 0
        """Frames before this one are only passed through, so those that nothing refers to may be left out."""
        self._file = file
        self._index = index
        self._packets = packets
        self._key_numbers = packets.numbers[packets.keys]
        self._key_numbers[0] = 0
        self._size = index.orientation.size(index.width, index.height)
        self._converter = Converter(index.full_range)
        self._container: Container | None = None

    def key_before(self, number: int) -> int:
        """The frame from which decoding has to start to reach `number`."""
        return int(self._key_numbers[self._key_of(number)])

    def pictures(self, number: int) -> Iterator[Numbered]:
        """Pictures from a key picture at or before frame `number`. It ends any earlier iterator."""
        key = self._key_of(number)
        step = 1
        # Some packets are marked as keys and aren't, and others are damaged.
        while key > 0:
            pictures = self._from_key(key)
            first = next(pictures, None)
            if first is not None and first[0] <= number and self._stands_alone(first[1]):
                return chain([first], pictures)
            key -= step
            step *= 2
        return self._from_key(0)

    def frame(self, number: int, picture: av.VideoFrame) -> Frame:
        return self._converter.frame(number, picture, self._size)

    def close(self) -> None:
        if self._container is not None:
            self._container.close()
            self._container = None

    def _key_of(self, number: int) -> int:
        return int(self._key_numbers.searchsorted(number, "right")) - 1

    def _stands_alone(self, picture: av.VideoFrame) -> bool:
        # After a gradual refresh, the H.264 decoder holds pictures back until they are whole.
        return picture.key_frame or (self._container is not None and self._container.codec.name == "h264")

    def _reopen(self) -> Container:
        self.close()
        self._container = Container(self._file, self._index.max_pixels)
        return self._container

    def _from_key(self, key: int) -> Iterator[Numbered]:
        ordinal = int(self._packets.keys[key])
        container, packets = self._seek(ordinal)
        if container.codec.name in _SAFE_TO_SKIP and not self._index.counted:
            packets = self._skipping(container.codec, packets, ordinal)
        pictures = self._look_up(container.decode(packets, ordinal))
        if self._index.counted:
            return self._count(pictures, key)
        # Pictures shown before an open group's key refer to the group before it.
        start = int(self._key_numbers[key])
        return (numbered for numbered in pictures if numbered[0] >= start)

    def _seek(self, ordinal: int) -> tuple[Container, Iterator[Packet]]:
        """The packets from `ordinal` on. A seek that lands too late is tried again from further back."""
        if ordinal:
            container = self._container or self._primed(self._reopen())
            margin = 0
            while margin < ordinal:
                if (packets := self._jump(container, ordinal - margin, ordinal)) is not None:
                    return container, packets
                margin = 4 * margin + 1
        container = self._reopen()
        if not ordinal:
            return container, container.packets()
        return container, islice(self._primed(container).packets(), ordinal - 1, None)

    @staticmethod
    def _primed(container: Container) -> Container:
        """Decodes the first packet, which alone may carry a palette or the encoder's name and quirks."""
        deque(container.decode(islice(container.packets(), 1), 0), maxlen=0)
        container.codec.flush_buffers()
        return container

    def _jump(self, container: Container, aim: int, ordinal: int) -> Iterator[Packet] | None:
        by_byte = container.format in BYTE_STREAMS
        offset = int((self._packets.positions if by_byte else self._packets.stamps)[aim])
        if offset == NONE:
            return None
        with contextlib.suppress(av.FFmpegError):
            container.input.seek(offset, stream=container.stream, unsupported_byte_offset=by_byte)
            packets = container.packets()
            for packet in islice(packets, ordinal - aim + 1):
                if (landed := self._recognise(packet, ordinal)) is not None:
                    return (
                        islice(chain([packet], packets), ordinal - landed, None)
                        if landed <= ordinal
                        else None
                    )
        return None

    def _recognise(self, packet: Packet, expected: int) -> int | None:
        """The ordinal of a packet, if no other has its position and size."""
        positions, sizes = self._packets.positions, self._packets.sizes
        if packet.pos is None:
            return None
        near = slice(max(expected - 4096, 0), expected + 4096)
        for window in (near, slice(0, None)):
            found = np.flatnonzero((positions[window] == packet.pos) & (sizes[window] == packet.size))
            if len(found):
                return int(window.start + found[0]) if len(found) == 1 else None
        return None

    def _skipping(
        self, codec: VideoCodecContext, packets: Iterator[Packet], ordinal: int
    ) -> Iterator[Packet]:
        skipping = None
        for packet, number in zip(packets, self._packets.numbers[ordinal:].data, strict=False):
            if skipping != (0 <= number < self.wanted):
                skipping = 0 <= number < self.wanted
                codec.skip_frame = "NONREF" if skipping else "DEFAULT"
            yield packet

    def _look_up(self, pictures: Iterator[av.VideoFrame]) -> Iterator[Numbered]:
        numbers = self._packets.numbers.data
        count = len(numbers)
        for picture in pictures:
            ordinal = picture.pts
            if ordinal is not None and 0 <= ordinal < count and (number := numbers[ordinal]) >= 0:
                yield number, picture

    def _count(self, ranked: Iterator[Numbered], key: int) -> Iterator[Numbered]:
        """Numbers pictures by counting from each key picture.

        Every packet stored before a key is shown before it, and so are its leading pictures, which are
        stored right after it. So the key's number is one less than the lowest rank shown after it.
        """
        keys = self._packets.keys
        number = None if key else 0
        ahead: deque[Numbered] = deque()
        while (item := ahead.popleft() if ahead else next(ranked, None)) is not None:
            rank, picture = item
            key = min(int(keys.searchsorted(picture.pts or 0)), len(keys) - 1)
            if key and keys[key] == picture.pts and picture.key_frame:
                while len(ahead) < REORDER_DEPTH and all(later != rank + 1 for later, _ in ahead):
                    if (item := next(ranked, None)) is None:
                        break
                    ahead.append(item)
                number = min((later for later, _ in ahead if later > rank), default=self._index.frames) - 1
                self._key_numbers[key] = number
            if number is not None:
                yield number, picture
                number += 1
