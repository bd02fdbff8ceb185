"""One picture, as the trackers read it."""

from dataclasses import dataclass, field
from typing import NamedTuple, cast

import av
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]

UNSPECIFIED_MATRIX = 2
LIMITED_RANGE = 1
FULL_RANGE = 2


class Colour(NamedTuple):
    """What the planes' values mean, as FFmpeg's `AVColorSpace` and `AVColorRange`."""

    matrix: int = UNSPECIFIED_MATRIX
    range: int = LIMITED_RANGE


def plane_view(plane: VideoPlane) -> Pixels:
    """An 8-bit plane as an array that shares its memory and keeps it alive."""
    stride = plane.line_size
    rows: Pixels = np.ndarray(
        (plane.height, plane.width), np.uint8, cast(memoryview, plane), 0, (abs(stride), 1)
    )
    return rows if stride > 0 else rows[::-1]


@dataclass(slots=True, eq=False)
class Frame:
    """A picture as 4:2:0 planes, turned as a player shows it.

    The planes are 2-D views of any strides, valid for as long as they are referenced. `u` and `v` are
    half the size of `y`, rounded up. Never write to them: the decoder predicts later pictures from them.
    """

    number: int
    y: Pixels
    u: Pixels
    v: Pixels
    colour: Colour = field(default_factory=Colour)

    def rgb(self) -> Pixels:
        """A new (height, width, 3) array."""
        return self._packed("rgb24")

    def bgr(self) -> Pixels:
        """A new (height, width, 3) array, in OpenCV's channel order."""
        return self._packed("bgr24")

    def to_picture(self) -> av.VideoFrame:
        """A copy that FFmpeg can convert or encode."""
        height, width = self.y.shape
        picture = av.VideoFrame(width, height, "yuv420p")
        picture.colorspace, picture.color_range = self.colour
        for target, source in zip(picture.planes, (self.y, self.u, self.v), strict=True):
            plane_view(target)[:] = source
        return picture

    def _packed(self, layout: str) -> Pixels:
        # PyAV's shared converter owns threads, which would deadlock a forked child.
        picture = VideoReformatter().reformat(self.to_picture(), format=layout, threads=1)
        return cast(Pixels, np.ascontiguousarray(picture.to_ndarray()))
