"""Single frames as images. A few videos stay open, so that stepping through one needs no seeking."""

import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Literal

import cv2

from engine.video import Frame, Video
from service.videos import VideoStore

ImageFormat = Literal["jpeg", "png"]

OPEN_VIDEOS = 4
OPEN_PIXELS = 2 * 4096 * 2160
"""Over all the open videos' pictures, since a decoder's memory grows with them."""
IDLE_SECONDS = 120
RECENT_BYTES = 48 * 2**20
"""Of decoded frames for each open video. Requests that overtake each other are served from them."""
BACKWARD_BYTES = 16 * 2**20
"""Of the frames held for stepping backward. The rest are read from scratch space."""
NEARBY = 8
_ENCODINGS: dict[ImageFormat, tuple[str, list[int]]] = {
    "jpeg": (".jpg", [cv2.IMWRITE_JPEG_QUALITY, 92]),
    "png": (".png", []),
}


@dataclass
class _Reader:
    lock: threading.Lock = field(default_factory=threading.Lock)
    stack: ExitStack = field(default_factory=ExitStack)
    video: Video | None = None
    recent: dict[int, Frame] = field(default_factory=dict)
    """In the order in which they were read."""
    users: int = 0
    used_at: float = 0

    @property
    def pixels(self) -> int:
        return self.video.index.width * self.video.index.height if self.video else 0


class Frames:
    def __init__(self, videos: VideoStore) -> None:
        self._videos = videos
        self._readers: dict[str, _Reader] = {}
        self._lock = threading.Lock()

    def read(self, video_id: str, number: int) -> tuple[Frame, float]:
        """A frame and its time."""
        with self._lock:
            reader = self._readers.setdefault(video_id, _Reader())
            reader.users += 1
        try:
            with reader.lock:
                if not reader.video:
                    reader.video = reader.stack.enter_context(self._videos.open(video_id, BACKWARD_BYTES))
                video = reader.video
                if number not in reader.recent:
                    _decode(video, number, reader.recent)
                return reader.recent[number], float(video.index.times[number])
        finally:
            with self._lock:
                reader.users -= 1
                reader.used_at = time.monotonic()
            self.close_spare()

    def close_spare(self, keep: int = OPEN_VIDEOS) -> None:
        """Close the videos that are idle, and all but the `keep` that were used last, or as many as fit."""
        # Closing frees scratch space, which can take a while, so it comes after the lock is released.
        with ExitStack() as closing, self._lock:
            by_age = sorted(self._readers.items(), key=lambda item: -item[1].used_at)
            pixels = 0
            for rank, (video_id, reader) in enumerate(by_age):
                pixels += reader.pixels
                is_spare = rank >= keep or (rank > 0 and pixels > OPEN_PIXELS)
                if not reader.users and (is_spare or reader.used_at < time.monotonic() - IDLE_SECONDS):
                    closing.push(self._readers.pop(video_id).stack)

    def forget(self, video_id: str) -> None:
        """Let go of a deleted video, whose space is only freed once it is closed."""
        with self._lock:
            if reader := self._readers.get(video_id):
                reader.used_at = -IDLE_SECONDS
        self.close_spare()


def _decode(video: Video, number: int, recent: dict[int, Frame]) -> None:
    """Add frame `number` to `recent`, along with the few that it has overtaken."""
    room = min(max(RECENT_BYTES * 2 // (3 * video.index.width * video.index.height), 2), 2 * NEARBY)
    position = next(reversed(recent), None)
    if position is not None and 0 < number - position <= NEARBY:
        frames = video.forward(position + 1, number)
    elif position is not None and 0 < min(recent) - number <= NEARBY:
        frames = video.backward(number, number)  # It keeps the frames before, for the steps to come.
    else:
        frames = video.forward(number, number)
    for frame in frames:
        recent.pop(frame.number, None)
        recent[frame.number] = frame
        if len(recent) > room:
            del recent[next(iter(recent))]


def encode(frame: Frame, image_format: ImageFormat, max_width: int | None) -> bytes:
    picture: cv2.typing.MatLike = frame.bgr()
    height, width = picture.shape[:2]
    if max_width and max_width < width:
        size = max_width, max(round(height * max_width / width), 1)
        # Averaging is only quick for whole ratios, and above half the size interpolation is as good.
        while picture.shape[1] >= 2 * max_width and picture.shape[0] >= 2:
            picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_LINEAR)
    suffix, options = _ENCODINGS[image_format]
    return cv2.imencode(suffix, picture, options)[1].tobytes()
