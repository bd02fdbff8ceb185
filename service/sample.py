"""A generated video to try the service on: a balloon drifts over hills and passes behind a tree."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import cast

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from engine.trajectory import Box
from engine.video.writer import write_h264

WIDTH, HEIGHT = 640, 360
FRAMES = 150
FPS = 30

_BALLOON_WIDTH, _BALLOON_HEIGHT = 120, 160
_SMPTE_170M = 6

Image = NDArray[np.float32]
"""RGB from 0 to 255. A layer has a fourth channel, its opacity from 0 to 1, and is premultiplied by it."""


def write_sample(path: str | os.PathLike[str]) -> Box:
    """Writes the sample as an H.264 MP4, and returns the balloon's box on frame 0."""
    write_h264(Path(path), _pictures(), np.arange(FRAMES + 1) / FPS)
    return sample_box(0)


def sample_box(frame: int) -> Box:
    """Where the balloon truly is."""
    progress = frame / (FRAMES - 1)
    width = 54 + 18 * progress
    height = width * _BALLOON_HEIGHT / _BALLOON_WIDTH
    return (40 + 505 * progress, 150 - 85 * progress - 26 * math.sin(2 * math.pi * progress), width, height)


def _pictures() -> Iterator[av.VideoFrame]:
    rng = np.random.default_rng(7)
    scene, trees, balloon = _landscape(rng), _trees(rng), _balloon()
    still = _over(trees, scene).astype(np.uint8)
    for frame in range(FRAMES):
        x, y, width, height = sample_box(frame)
        left, top, scale = int(x), int(y), width / _BALLOON_WIDTH
        size = (int(width) + 3, int(height) + 3)
        # OpenCV's coordinates are those of pixel centres.
        shift = (scale - 1) / 2
        placement = np.array([[scale, 0, x - left + shift], [0, scale, y - top + shift]])
        layer = cast(Image, cv2.warpAffine(balloon, placement, size))
        window = np.s_[top : top + size[1], left : left + size[0]]
        rgb = still.copy()
        rgb[window] = _over(trees[window], _over(layer, scene[window]))
        planes = cast(NDArray[np.uint8], cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420))
        picture = av.VideoFrame.from_ndarray(planes, "yuv420p")
        picture.colorspace = _SMPTE_170M
        yield picture


def _over(layer: Image, below: Image) -> Image:
    return (layer[..., :3] + below * (1 - layer[..., 3:])).clip(0, 255)


def _layer(colour: NDArray[np.floating], opacity: NDArray[np.floating]) -> Image:
    return np.dstack([colour * opacity[..., None], opacity]).astype(np.float32)


def _drawn_layer(canvas: NDArray[np.uint8]) -> Image:
    """The layer of what OpenCV drew, in opaque colours, on a clear RGBA canvas."""
    return (canvas / (1, 1, 1, 255)).astype(np.float32)


def _noise(rng: np.random.Generator, rows: int, columns: int, octaves: int) -> Image:
    """A frame of fractal noise, roughly from -1 to 1, whose coarsest features form the given grid."""
    total = np.zeros((HEIGHT, WIDTH), np.float32)
    for octave in range(octaves):
        grid = rng.standard_normal((rows << octave, columns << octave), np.float32)
        total += cv2.resize(grid, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC) * 0.4 * 0.55**octave
    return total


def _landscape(rng: np.random.Generator) -> Image:
    down = np.arange(HEIGHT, dtype=np.float32)[:, None]
    haze = (down / 240).clip(0, 1)[..., None] ** 1.5
    scene = ((1 - haze) * (62, 128, 204) + haze * (250, 226, 196)).astype(np.float32)
    clouds = (_noise(rng, 6, 4, 5) * 1.3 - 0.05).clip(0, 0.85)
    scene = _over(_layer(np.array([255.0, 250, 244]), clouds), scene)
    for level, relief, peaks, grain, colour in (
        (205, 44, 7, 0.06, (140, 156, 190)),
        (240, 32, 6, 0.10, (98, 130, 152)),
        (278, 22, 4, 0.16, (82, 128, 96)),
        (318, 16, 3, 0.22, (108, 146, 62)),
    ):
        below = down - (level + relief * _noise(rng, 1, peaks, 5)[0])
        light = 1 + grain * _noise(rng, 30, 24, 4) + (below / 400).clip(0, 0.15)
        scene = _over(_layer(light[..., None] * colour, below.clip(0, 1)), scene)
    return scene


def _trees(rng: np.random.Generator) -> Image:
    """Poplars, painted leaf by leaf. The tallest stands in the balloon's way."""
    canvas = np.zeros((HEIGHT, WIDTH, 4), np.uint8)
    for x, foot, height, radius in ((388, 352, 300, 15), (450, 342, 110, 12), (84, 338, 84, 10)):
        trunk = np.array([(x - radius // 6, foot), (x + radius // 6, foot), (x, foot - height // 2)])
        cv2.fillConvexPoly(canvas, trunk, (70, 50, 36, 255), cv2.LINE_AA)
        for rise, side, chance in rng.random((height * radius // 4, 3)).tolist():
            across = (2 * side - 1) * math.sin(math.pi * (0.04 + 0.96 * rise) ** 0.7) ** 0.7
            centre = (round(x + radius * across), round(foot - height * (0.1 + 0.9 * rise)))
            light = 0.65 + 0.55 * chance - 0.3 * across
            cv2.circle(canvas, centre, 2, (52 * light, 92 * light, 44 * light, 255), -1, cv2.LINE_AA)
    return _drawn_layer(canvas)


def _balloon() -> Image:
    """A layer that the balloon fills from edge to edge, at twice the size it is shown."""
    down, across = np.mgrid[:_BALLOON_HEIGHT, :_BALLOON_WIDTH] + 0.5
    across -= _BALLOON_WIDTH / 2
    dome = np.sqrt((60**2 - (down - 58) ** 2).clip(1))
    radius = np.where(down < 58, dome, 13 + 47 * np.cos(((down - 58) / 72).clip(0, 1) ** 1.25 * np.pi / 2))
    sideways = (across / radius).clip(-1, 1)
    gore = (np.arcsin(sideways) / np.pi + 0.5) * 9
    palette = np.array([(226, 54, 48), (255, 204, 58), (250, 244, 232), (32, 66, 138)])
    zigzag = down - 10 * np.abs(gore % 1 - 0.5) - 8 * np.sqrt(1 - sideways**2)
    cloth = palette[gore.astype(int) % 2 + 2 * ((zigzag > 46) & (zigzag < 68))]
    light = 0.62 + 0.3 * np.sqrt(1 - sideways**2) - 0.16 * sideways + 0.08 * np.sin(gore % 1 * np.pi)
    envelope = _layer(
        (cloth * light[..., None]).clip(0, 255), (radius - np.abs(across)).clip(0, 1) * (down < 130)
    )

    rigging = np.zeros((_BALLOON_HEIGHT, _BALLOON_WIDTH, 4), np.uint8)
    for upper, lower in ((48, 51), (60, 60), (72, 69)):
        cv2.line(rigging, (upper, 130), (lower, 144), (58, 44, 34, 255), 1, cv2.LINE_AA)
    cv2.rectangle(rigging, (50, 144), (70, 159), (146, 96, 48, 255), -1)
    cv2.rectangle(rigging, (48, 143), (72, 146), (88, 56, 30, 255), -1)
    balloon = envelope + _drawn_layer(rigging) * (1 - envelope[..., 3:])
    return cast(Image, cv2.GaussianBlur(balloon, (3, 3), 0.7))
