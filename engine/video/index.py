"""What is known of a video once its container has been read."""

import io
import json
from dataclasses import dataclass, field, fields
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.video.picture import Orientation

Integers = NDArray[np.int64]

FORMAT_VERSION = 1
TIME_TOLERANCE = 0.001

NONE = np.iinfo(np.int64).min
"""Stands for a timestamp or position that a packet lacks."""


class Packets(NamedTuple):
    """The video stream's packets in the file's order. A packet's place in it is its *ordinal*."""

    positions: Integers
    """Byte offsets. With the sizes, they tell where a seek has landed."""
    sizes: Integers
    stamps: Integers
    """The timestamps to seek by."""
    numbers: Integers
    """The frame that each packet yields, or -1 for none."""
    keys: Integers
    """Ordinals at which decoding may start, rising from 0."""


@dataclass(frozen=True, eq=False)
class VideoIndex:
    """A video's facts, as a player shows it, and what it takes to find any frame."""

    width: int
    height: int
    fps: float
    """The mean rate."""
    duration: float
    """Seconds from the first picture's start to the last one's end."""
    pixel_aspect: float
    """A pixel's width over its height."""
    warnings: list[str]
    times: NDArray[np.float64]
    """Each frame's time in seconds, rising from 0."""
    max_pixels: int
    """The limit that the video was accepted under, which its later pictures are held to."""
    full_range: bool
    """Whether the planes run from 0 to 255 rather than from 16 to 235."""
    orientation: Orientation = field(default_factory=Orientation)
    packets: Packets | None = None
    """None for a ZIP of images."""
    counted: bool = False
    """The file doesn't say in which order its packets are shown, so `packets.numbers` only ranks them."""

    @property
    def frames(self) -> int:
        return len(self.times)

    def frame_at(self, time: float) -> int:
        """The last frame at or before `time`, give or take a millisecond; frame 0 for an earlier time."""
        return max(int(np.searchsorted(self.times, time + TIME_TOLERANCE + 1e-9, "right")) - 1, 0)

    def to_bytes(self) -> bytes:
        facts = {item.name: getattr(self, item.name) for item in fields(self)}
        arrays = {"times": facts.pop("times")}
        if packets := facts.pop("packets"):
            arrays |= packets._asdict()
        text = json.dumps({"version": FORMAT_VERSION, **facts})
        buffer = io.BytesIO()
        np.savez(buffer, facts=np.frombuffer(text.encode(), np.uint8), **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "VideoIndex":
        with np.load(io.BytesIO(data)) as arrays:
            facts = json.loads(arrays["facts"].tobytes())
            if (version := facts.pop("version")) != FORMAT_VERSION:
                raise ValueError(f"The video's index has format {version}, from a later release.")
            facts["orientation"] = Orientation(*facts["orientation"])
            packets = Packets(*(arrays[name] for name in Packets._fields)) if "keys" in arrays else None
            return cls(times=arrays["times"], packets=packets, **facts)
