"""From whatever a decoder yields to upright 4:2:0 planes of one size."""

from typing import NamedTuple

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from engine.video.frame import FULL_RANGE, LIMITED_RANGE, UNSPECIFIED_MATRIX, Colour, Frame, plane_view

# BT.709, FCC, BT.470, SMPTE 170M, SMPTE 240M and BT.2020. FFmpeg's converter refuses the others.
_MATRICES = frozenset({1, 4, 5, 6, 7, 9})


class Orientation(NamedTuple):
    """How a player turns the stored picture: first the transposition, then the flips."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    @classmethod
    def of(cls, picture: av.VideoFrame) -> "Orientation":
        """Read from the display matrix, because the rotation angle alone hides mirroring."""
        data = picture.side_data.get("DISPLAYMATRIX")
        if data is None:
            return cls()
        a, b, _, c, d = np.frombuffer(bytes(data), np.int32)[:5].tolist()
        if abs(b) > abs(a):
            return cls(True, c < 0, b < 0)
        return cls(False, a < 0, d < 0)

    def size(self, width: int, height: int) -> tuple[int, int]:
        """The shown size of a stored picture, and the other way round."""
        return (height, width) if self.transpose else (width, height)

    def apply(self, frame: Frame) -> Frame:
        """The frame turned, without copying."""
        if not any(self):
            return frame
        flips = np.s_[:: -1 if self.flip_y else 1, :: -1 if self.flip_x else 1]
        y, u, v = ((plane.T if self.transpose else plane)[flips] for plane in (frame.y, frame.u, frame.v))
        return Frame(frame.number, y, u, v, frame.colour)


def is_full_range(picture: av.VideoFrame) -> bool:
    """Whether the picture is YUV from 0 to 255. Other layouts are converted to the usual 16 to 235."""
    return picture.color_range == FULL_RANGE and picture.format.name.startswith("yuv")


class Converter:
    """Makes frames of one size and range from decoded pictures, copying only those that need it."""

    def __init__(self, full_range: bool) -> None:
        self._full_range = full_range
        value_range = FULL_RANGE if full_range else LIMITED_RANGE
        self._colours = {matrix: Colour(matrix, value_range) for matrix in _MATRICES}
        self._default = Colour(UNSPECIFIED_MATRIX, value_range)
        self._reformatter = VideoReformatter()

    def frame(self, number: int, picture: av.VideoFrame, size: tuple[int, int]) -> Frame:
        colour = self._colours.get(picture.colorspace, self._default)
        if (
            picture.format.name not in ("yuv420p", "yuvj420p")
            or (picture.width, picture.height) != size
            or (picture.color_range == FULL_RANGE) != self._full_range
        ):
            picture.colorspace = colour.matrix
            picture = self._reformatter.reformat(
                picture, *size, format="yuv420p", dst_color_range=colour.range, threads=1
            )
        y, u, v = picture.planes
        return Frame(number, plane_view(y), plane_view(u), plane_view(v), colour)
