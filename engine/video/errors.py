"""Why a file is refused."""

from dataclasses import dataclass
from typing import Literal

Code = Literal["invalid_video", "video_too_large"]


class VideoError(Exception):
    """A file that can't be read as a video. `code` is stable, and `detail` is written for the user."""

    def __init__(self, code: Code, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


@dataclass(frozen=True)
class Limits:
    """The largest video accepted."""

    max_pixels: int = 8192 * 4320
    """In one picture."""
    max_frames: int = 1_000_000
    max_unpacked_bytes: int = 32 << 30
    """Of all the images in a ZIP."""

    def check_pixels(self, width: int, height: int) -> None:
        if width * height > self.max_pixels:
            raise VideoError(
                "video_too_large",
                f"The video's pictures are {width}x{height}; the limit is {self.max_pixels:,} pixels. "
                "Scale it down.",
            )

    def check_frames(self, count: int) -> None:
        if count > self.max_frames:
            raise VideoError(
                "video_too_large",
                f"The video has more than the limit of {self.max_frames:,} frames. Split it into parts.",
            )
