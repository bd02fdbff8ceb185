"""From whatever a decoder yields to upright 4:2:0 planes of one size."""

from typing import NamedTuple

import av
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter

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


class Converter:
    """Makes frames of decoded pictures. Those that are 8-bit 4:2:0 of the right size are not copied."""

    def __init__(self) -> None:
        self._reformatter = VideoReformatter()

    def frame(self, number: int, picture: av.VideoFrame, size: tuple[int, int]) -> Frame:
        if picture.colorspace not in _MATRICES:
            picture.colorspace = UNSPECIFIED_MATRIX
        layout = picture.format.name
        if layout not in ("yuv420p", "yuvj420p") or (picture.width, picture.height) != size:
            picture = self._convert(picture, size)
        full = picture.color_range == FULL_RANGE
        y, u, v = picture.planes
        colour = Colour(picture.colorspace, FULL_RANGE if full else LIMITED_RANGE)
        return Frame(number, plane_view(y), plane_view(u), plane_view(v), colour)

    def _convert(self, picture: av.VideoFrame, size: tuple[int, int]) -> av.VideoFrame:
        return self._reformatter.reformat(
            picture,
            *size,
            format="yuv420p",
            dst_colorspace=Colorspace.ITU601 if picture.colorspace == UNSPECIFIED_MATRIX else None,
            dst_color_range=LIMITED_RANGE,
            threads=1,
        )
