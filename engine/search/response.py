"""The dense response map of a search window, whose peaks become particles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from engine.arrays import Doubles, Floats, kernel
from engine.features.hog import BINS, hog
from engine.features.patches import CELL, Levels, Patches
from engine.geometry import shifted
from engine.search.filter import CorrelationFilter
from engine.search.fourier import peaks, transform
from engine.search.palette import Bins, Palette, colour_bins
from engine.video import Frame

WINDOW = 31
"""Side of the search window, in cells. Maps have two samples a cell."""
TARGET = 8.5
"""Side of a square target in the window, in cells."""
LUMA, CHROMA, LIKELIHOOD = 0.13, 0.2, 0.23
"""Weights of the filter's other channels, against HOG's."""
COLOUR_SHARE = 0.26
"""Weight of the mean colour likelihood under the box, against the filter's response."""
VIEWS = ((-1, 1, 0), (1, 1, 0.3), (1, 1, -0.3), (1.2, 1.2, 0), (0.83, 0.83, 0))
"""Factors on width and height, and a turn: the first window mirrored, turned and scaled."""
LEARN_EVERY = 4


@kernel("f4[:, :, ::1](f4[:, :, ::1], u1[:, :, ::1], f4[:, ::1], f4[::1], UniTuple(f8, 3))")
def _channels(
    gradients: Floats, colours: Levels, likelihood: Floats, taper: Floats, weights: tuple[float, float, float]
) -> Floats:
    """HOG, Y, U, V and the likelihood for each cell, less their means and faded towards the edge."""
    side = gradients.shape[1]
    out = np.empty((BINS + 4, side, side), np.float32)
    for y in range(side):
        top, low = 2 * y, 2 * y + 1
        for c in range(3):
            for x in range(side):
                total = colours[c, top, 2 * x] + colours[c, top, 2 * x + 1]
                out[BINS + c, y, x] = (
                    np.float32(total + colours[c, low, 2 * x] + colours[c, low, 2 * x + 1]) / 4
                )
        for x in range(side):
            upper = likelihood[top, 2 * x] + likelihood[top, 2 * x + 1]
            out[BINS + 3, y, x] = (upper + likelihood[low, 2 * x] + likelihood[low, 2 * x + 1]) / 4
    cells = side * side
    flat, variances = out.reshape(-1, cells), np.empty(BINS + 4, np.float32)
    for c in range(BINS + 4):
        source = gradients.reshape(-1, cells)[c] if c < BINS else flat[c].copy()
        mean, energy = np.float32(0), np.float32(0)
        for i in range(cells):
            mean += source[i]
        mean /= np.float32(cells)
        for i in range(cells):
            flat[c, i] = (source[i] - mean) * taper[i]
            energy += flat[c, i] * flat[c, i]
        variances[c] = energy / cells
    chroma = weights[1] / math.sqrt(variances[BINS + 1] + variances[BINS + 2] + 16)
    for c, gain in enumerate(
        (weights[0] / math.sqrt(variances[BINS] + 25), chroma, chroma, float(weights[2]))
    ):
        for i in range(cells):
            flat[BINS + c, i] *= np.float32(gain)
    return out


@dataclass(frozen=True)
class Window:
    """A search window, and one row for each peak of its map, highest first."""

    pose: Doubles
    spectrum: Floats
    bins: Bins
    poses: Doubles
    strengths: Floats
    """The filter's response: about 1 on the windows that it was fitted to."""
    contrasts: Floats
    """The mean colour likelihood under the box, less that of its neighbourhood."""


class Example(NamedTuple):
    """The target in another key frame."""

    frame: Frame
    pose: Doubles


def _cells_of(pose: Doubles) -> Doubles:
    """The cells that a target covers in its window, across and down."""
    stretch = math.sqrt(min(max(pose[2] / pose[3], 1 / 4), 4))
    return np.array([TARGET * stretch, TARGET / stretch])


def _cut(frame: Frame, pose: Doubles, zoom: Doubles) -> tuple[Patches, Levels, Bins]:
    whole = pose[None].copy()
    whole[0, 2:4] *= zoom
    patches = Patches(frame, whole, (WINDOW, WINDOW))
    colours = patches.colours().reshape(3, 2 * WINDOW, 2 * WINDOW)
    return patches, colours, colour_bins(colours)


def example_of(frame: Frame, pose: Doubles) -> Example:
    """Keeps only the window around the pose, as a small frame."""
    cells = _cells_of(pose)
    patches, (_, u, v), _ = _cut(frame, pose, WINDOW / cells)
    return Example(
        Frame(frame.number, patches.luma[0], u, v), CELL * np.r_[WINDOW / 2, WINDOW / 2, cells, 0, 0]
    )


class ResponseMap:
    """The window is warped so that the target always covers the same cells, whatever its size or rotation."""

    def __init__(self, frame: Frame, pose: Doubles, examples: Sequence[Example]) -> None:
        self._cells = _cells_of(pose)
        self.zoom: Doubles = WINDOW / self._cells
        """The window's width and height, in the target's."""
        self._centre = np.full(2, WINDOW - 0.5)
        self._inner = [2 * int(0.8 * side) + 1 for side in self._cells]
        self._outer = [2 * int(0.8 * (side + TARGET)) + 1 for side in self._cells]
        edge = np.sin(np.pi / 2 * np.minimum((1 - np.abs(np.linspace(-1, 1, WINDOW + 2)[1:-1])) / 0.3, 1))
        self._taper = np.outer(edge, edge).astype(np.float32).ravel()
        self._transform = transform(WINDOW, WINDOW, WINDOW, 1)
        cut = _cut(frame, pose, self.zoom)
        self.palette = Palette(cut[2], self._centre, self._cells)
        first = self._features(*cut)
        views = [pose * (1, 1, width, height, 1, 1) + (0, 0, 0, 0, turn, 0) for width, height, turn in VIEWS]
        distorted = [self._features(*_cut(frame, view, self.zoom))[0] for view in views]
        others = [self._features(*_cut(*example, self.zoom))[0] for example in examples]
        self._filter = CorrelationFilter(first[0], distorted, others, WINDOW, self._cells)
        self.first_contrast = float(self._window(pose, *first, 1).contrasts[0])
        self._lessons = 0

    def look(self, frame: Frame, pose: Doubles, count: int) -> Window:
        """Search around a pose for up to `count` peaks."""
        return self._window(pose, *self._features(*_cut(frame, pose, self.zoom)), count)

    def learn(self, window: Window, pose: Doubles, weight: float) -> None:
        """Take the target's pose in a window, which is right with the chance `weight`."""
        place = self._place(window, pose)
        self.palette.learn(window.bins, self._centre + place, self._cells, weight)
        self._lessons += 1
        # The first filter knows one view only, so the first few count at once.
        if self._lessons % LEARN_EVERY == 0 or self._lessons < 5:
            self._filter.learn(window.spectrum, place[0] / 2, place[1] / 2, weight)

    def _window(self, pose: Doubles, spectrum: Floats, bins: Bins, likelihood: Floats, count: int) -> Window:
        response = self._filter.respond(spectrum)
        inner, outer = cv2.blur(likelihood, self._inner), cv2.blur(likelihood, self._outer)
        found = peaks(response + COLOUR_SHARE * inner, count)[:, :2]
        x, y = (found + WINDOW).astype(np.intp).T
        poses = shifted(pose, found @ self._axes(pose))
        return Window(pose, spectrum, bins, poses, response[y, x], inner[y, x] - outer[y, x])

    def _features(self, patches: Patches, colours: Levels, bins: Bins) -> tuple[Floats, Bins, Floats]:
        """The spectrum of a window's channels, and its pixels' colour bins and likelihoods."""
        likelihood = self.palette.likelihood(bins)
        channels = _channels(hog(patches)[0], colours, likelihood, self._taper, (LUMA, CHROMA, LIKELIHOOD))
        return self._transform.forward(channels), bins, likelihood

    def _axes(self, pose: Doubles) -> Doubles:
        """Rows: one map sample across and one down, in the frame's pixels."""
        _, _, width, height, turn, skew = pose.tolist()
        across, down = width / (2 * self._cells.item(0)), height / (2 * self._cells.item(1))
        cos, sin = math.cos(turn), math.sin(turn)
        return np.array(
            [[across * cos, across * sin], [down * (skew * cos - sin), down * (skew * sin + cos)]]
        )

    def _place(self, window: Window, pose: Doubles) -> Doubles:
        """Where a pose's centre lies in a window, in map samples from the window's centre."""
        (a, b), (c, d) = self._axes(window.pose).tolist()
        x, y = (pose[:2] - window.pose[:2]).tolist()
        area = a * d - b * c
        return np.array([(x * d - y * c) / area, (y * a - x * b) / area])
