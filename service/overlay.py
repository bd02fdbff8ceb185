"""Drawing boxes and text straight onto 4:2:0 planes, so that no picture is ever converted to RGB."""

import functools
import unicodedata
from pathlib import Path
from typing import cast

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from engine.video.frame import Colour, Pixels, plane_view

Rgb = tuple[int, int, int]
Planes = list[Pixels]
"""Y, U and V, of even size."""

# OpenCV's own font has Latin, Cyrillic, Hebrew and Arabic. These add Greek, Chinese, Japanese and Korean.
_WIDER_FONTS = (
    "/usr/share/fonts/truetype/wqy/wqy-microhei.ttc",
    "/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc",
    "/System/Library/Fonts/Supplemental/Arial Unicode.ttf",
)
_LONGEST_TEXT = 40
_INK = (16, 16, 20)
_SUBPIXEL_BITS = 4
_DASHES_A_SIDE = 4


def printable(text: str) -> str:
    """One short line, free of control characters and of code points that can't be encoded."""
    line = " ".join(unicodedata.normalize("NFC", text).split())
    line = "".join(character for character in line if not unicodedata.category(character).startswith("C"))
    return line if len(line) <= _LONGEST_TEXT else line[: _LONGEST_TEXT - 1] + "…"


def font_for(text: str) -> cv2.FontFace | None:
    """The first font that has all of the text's letters. Others draw a question mark for those they lack."""

    def glyph(font: cv2.FontFace, character: str) -> bytes:
        return cv2.putText(np.zeros((24, 24), np.uint8), character, (4, 18), 255, font, 14)[1].tobytes()

    for name in ("sans", *(path for path in _WIDER_FONTS if Path(path).is_file())):
        font = cv2.FontFace(name)
        if glyph(font, "?") not in (glyph(font, letter) for letter in set(text) if not letter.isascii()):
            return font
    return None


class Overlay:
    """Draws on the pictures of one video, at a scale that suits their size."""

    def __init__(self, width: int, height: int, pixel_aspect: float, colour: Colour) -> None:
        self._size = (width, height)
        self._squeeze = 1 / min(max(pixel_aspect, 0.25), 4)
        self._colour = colour
        self._font_size = max(round(max(width, height) / 64), 11)
        self._line = max(round(max(width, height) / 640), 2)
        self._reformatter = VideoReformatter()
        self.tag_height = (self._font_size * 3 // 2 + 1) & ~1
        self.tag = functools.cache(self._tag)
        self._levels = functools.cache(self._levels_of)

    def outline(
        self, planes: Planes, corners: NDArray[np.float64], rgb: Rgb, *, bold: bool, dashed: bool
    ) -> None:
        """Draws the four sides between `corners`, which may lie outside the picture."""
        corners = corners.clip(-1e5, 1e5)
        if dashed:
            steps = np.linspace(0, 1, 2 * _DASHES_A_SIDE)[:, None, None]
            points = corners + steps * (np.roll(corners, -1, 0) - corners)
            lines = points.swapaxes(0, 1).reshape(-1, 2, 2)
        else:
            lines = corners[None]
        thickness = self._line * (2 if bold else 1)
        for plane, level, scale in zip(planes, self._levels(rgb), (1, 2, 2), strict=True):
            # OpenCV counts from pixel centres, in fixed point.
            fixed = ((lines / scale - 0.5) * (1 << _SUBPIXEL_BITS)).astype(np.int32)
            cv2.polylines(
                plane, list(fixed), not dashed, level, thickness // scale, cv2.LINE_8, _SUBPIXEL_BITS
            )

    def paste(self, planes: Planes, tag: Planes, x: float, y: float) -> None:
        """Puts a tag's top-left corner as near to (x, y) as keeps it in the picture."""
        width, height = self._size
        tag_height, tag_width = min(tag[0].shape[0], height), min(tag[0].shape[1], width)
        left, top = int(min(max(x, 0), width - tag_width)) & ~1, int(min(max(y, 0), height - tag_height)) & ~1
        for plane, part, scale in zip(planes, tag, (1, 2, 2), strict=True):
            rows, columns = tag_height // scale, tag_width // scale
            plane[top // scale :, left // scale :][:rows, :columns] = part[:rows, :columns]

    def _tag(self, text: str, rgb: Rgb, *, padded: bool = True) -> Planes:
        """Printable text in dark letters on a coloured ground, shaped to look right in the player."""
        margin = self._font_size // 3 if padded else 0
        # No glyph is twice as wide as the font's size. Text may run either way from the middle.
        reach = 2 * self._font_size * (len(text) + 1)
        ink = np.zeros((self.tag_height, 2 * reach), np.uint8)
        baseline = (self.tag_height + self._font_size * 3 // 4) // 2
        font = font_for(text) or cv2.FontFace("sans")
        (end, _), _ = cv2.putText(ink, text, (reach, baseline), 255, font, self._font_size, 500)
        inked = [reach, end, *np.flatnonzero(ink.any(0))]
        cover = ink[:, max(min(inked) - margin, 0) : max(inked) + margin + 1]
        width = max(round(cover.shape[1] * self._squeeze / 2) * 2, 2)
        if self._squeeze != 1:
            cover = cast(Pixels, cv2.resize(cover, (width, self.tag_height), interpolation=cv2.INTER_AREA))
        opacity = np.pad(cover, ((0, 0), (0, 1)))[:, :width, None] / 255
        return self._planes((opacity * _INK + (1 - opacity) * rgb).astype(np.uint8))

    def _levels_of(self, rgb: Rgb) -> list[int]:
        return [int(plane[0, 0]) for plane in self._planes(np.full((16, 16, 3), rgb, np.uint8))]

    def _planes(self, image: Pixels) -> Planes:
        picture = av.VideoFrame.from_ndarray(image, "rgb24")
        picture.colorspace = self._colour.matrix
        picture = self._reformatter.reformat(
            picture, format="yuv420p", dst_color_range=self._colour.range, threads=1
        )
        return [plane_view(plane) for plane in picture.planes]
