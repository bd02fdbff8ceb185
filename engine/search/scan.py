"""Where to look for a lost target: near its last place, at its colours, and where no window was lately."""

import math

import cv2
import numpy as np

from engine.arrays import Doubles
from engine.features.patches import warp
from engine.geometry import pose_of
from engine.search.palette import colour_bins
from engine.search.response import ResponseMap
from engine.video import Frame

RECOVERY = 0.05
"""How fast a place that was searched becomes worth searching again, per frame."""
COLOUR_POWER = 2.7
"""How strongly the colours count against the distance."""
_MOST_PLACES = 96
"""Along either side of the frame."""


class Scan:
    """Lasts while the target is in doubt."""

    def __init__(self, frame: Frame, pose: Doubles, response: ResponseMap) -> None:
        self._response = response
        self._whole = pose_of([(0, 0, *frame.y.shape[::-1])])
        size = self._whole[0, 2:4]
        self._places = np.clip(3 * size / math.sqrt(pose[2] * pose[3]), 8, _MOST_PLACES).astype(int)
        self._x, self._y = (
            (np.arange(n) + 0.5) * side / n for n, side in zip(self._places, size, strict=True)
        )
        self._unsearched = np.ones(self._places[::-1], np.float32)

    def windows(self, frame: Frame, expected: Doubles, spread: float, count: int) -> list[Doubles]:
        """Up to `count` poses to search around, besides `expected`, which is good to `spread` pixels."""
        distances = ((self._x - expected[0]) ** 2 + (self._y[:, None] - expected[1]) ** 2) / spread**2
        promise = (self._colour_match(frame, expected) + 0.05) ** COLOUR_POWER / (1 + distances)
        self._unsearched += RECOVERY * (1 - self._unsearched)
        self._cross_off(expected)
        poses: list[Doubles] = []
        while len(poses) < count and self._unsearched.any():
            row, column = divmod(int(np.argmax(promise * self._unsearched**2)), len(self._x))
            poses.append(np.array([self._x[column], self._y[row], *expected[2:]]))
            self._cross_off(poses[-1])
        return poses

    def _colour_match(self, frame: Frame, pose: Doubles) -> Doubles:
        columns, rows = 2 * self._places
        luma = warp([frame.y], self._whole, rows, columns)
        colours = np.array(luma + warp([frame.u, frame.v], self._whole, rows, columns, 0.5))
        box = np.maximum(1.6 * self._places * pose[2:4] / self._whole[0, 2:4], 1).astype(int)
        likelihood = self._response.palette.likelihood(colour_bins(colours))
        return np.asarray(cv2.blur(likelihood, box.tolist())[1::2, 1::2], np.float64)

    def _cross_off(self, pose: Doubles) -> None:
        """A window finds targets in its middle 60%."""
        reach_x, reach_y = 0.3 * self._response.zoom * pose[2:4]
        self._unsearched[np.ix_(np.abs(self._y - pose[1]) < reach_y, np.abs(self._x - pose[0]) < reach_x)] = 0
