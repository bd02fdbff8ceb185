"""Cutting posed patches out of a frame. The cost depends on the patches' size, not on the frame's."""

import math
from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from engine.arrays import Doubles, Floats, kernel
from engine.video import Frame

# Patches are too small to gain from threads, and workers scale by process.
cv2.setNumThreads(1)

CELL = 4
"""Side of a feature cell, in patch pixels."""

Grid = tuple[int, int]
"""Rows and columns of cells."""

Levels = NDArray[np.uint8]

_COARSE = 16
"""Frame pixels to a patch pixel, along a side, from which texture would alias even with twice the samples."""
_EDGE = cv2.BORDER_REPLICATE


def grid_for(pose: Doubles, cells: int) -> Grid:
    """A grid of about `cells` cells, shaped like the pose but no thinner than one to three."""
    stretch = math.sqrt(min(max(pose[3] / pose[2], 1 / 3), 3))
    side = math.sqrt(cells)
    return round(side * stretch), round(side / stretch)


@kernel("f8[:, :, ::1](f8[:, ::1], f8, i8, i8)")
def _affines(poses: Doubles, zoom: float, rows: int, columns: int) -> Doubles:
    """(poses, 2, 3): from a patch pixel's column and row to its x and y in the plane."""
    out = np.empty((len(poses), 2, 3))
    for n in range(len(poses)):
        step_x, step_y = poses[n, 2] * zoom / columns, poses[n, 3] * zoom / rows
        cos, sin, skew = math.cos(poses[n, 4]), math.sin(poses[n, 4]), poses[n, 5]
        for axis in range(2):
            across = out[n, axis, 0] = step_x * (sin if axis else cos)
            down = out[n, axis, 1] = step_y * (skew * sin + cos if axis else skew * cos - sin)
            out[n, axis, 2] = poses[n, axis] * zoom - 0.5 - across * (columns - 1) / 2 - down * (rows - 1) / 2
    return out


@kernel("f4[:, :, ::1](f8[:, :, :], i8, i8)")
def _coordinates(affines: Doubles, rows: int, columns: int) -> Floats:
    """(2, poses, rows * columns): the x and y of each patch pixel."""
    out = np.empty((2, len(affines), rows * columns), np.float32)
    for n in range(len(affines)):
        for axis in range(2):
            step = np.float32(affines[n, axis, 0])
            for row in range(rows):
                start, line = (
                    np.float32(affines[n, axis, 2] + row * affines[n, axis, 1]),
                    out[axis, n, row * columns :],
                )
                for column in range(columns):
                    line[column] = start + np.float32(np.int32(column)) * step
    return out


@kernel("UniTuple(i8, 4)(f8[:, :], i8, i8)")
def _bounds(affine: Doubles, rows: int, columns: int) -> tuple[int, int, int, int]:
    """Left, top, right and bottom of the pixels that a patch reads, with some to spare."""
    x, y = (affine[:, 0] * columns + affine[:, 1] * rows) / 2 + affine[:, 2]
    across, down = (np.abs(affine[:, 0]) * columns + np.abs(affine[:, 1]) * rows) / 2
    return int(x - across) - 2, int(y - down) - 2, int(x + across) + 3, int(y + down) + 3


def halved(levels: Levels) -> Levels:
    """The mean of each 2 by 2 block."""
    return np.asarray(cv2.resize(levels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)


def warp(
    planes: Sequence[Levels], poses: Doubles, rows: int, columns: int, zoom: float = 1.0
) -> list[Levels]:
    """For each plane, the patches stacked in one (poses * rows, columns) picture, with its edge repeated.

    The planes are alike in shape and layout. `zoom` is their size against the frame's.
    """
    shrinkage = abs(poses.item(0, 2)) * poses.item(0, 3) * zoom**2 / (rows * columns)
    # Bilinear sampling skips pixels when it shrinks to under half, so sample more finely and average.
    halvings = int(shrinkage > 4) + int(shrinkage > _COARSE**2)
    rows, columns = rows << halvings, columns << halvings
    stacks = _sample(planes, _affines(poses, zoom, rows, columns), rows, columns)
    for _ in range(halvings):
        stacks = list(map(halved, stacks))
    return stacks


def _with_margin(planes: Sequence[Levels], affine: Doubles, rows: int, columns: int) -> Sequence[Levels]:
    """The part of each plane under a patch, its edge repeated, and `affine` moved to match.

    OpenCV warps four times as slowly beyond an edge. A patch that is inside, or sparse, keeps its planes.
    """
    left, top, right, bottom = _bounds(affine, rows, columns)
    height, width = planes[0].shape
    margins = max(-top, 0), max(bottom - height, 0), max(-left, 0), max(right - width, 0)
    overlaps = left < width and top < height and right > 0 and bottom > 0
    if not (any(margins) and overlaps) or (right - left) * (bottom - top) > 8 * rows * columns:
        return planes
    affine[0, 2] -= left
    affine[1, 2] -= top
    inside = slice(max(top, 0), bottom), slice(max(left, 0), right)
    return [cast(Levels, cv2.copyMakeBorder(plane[inside], *margins, _EDGE)) for plane in planes]


def _sample(planes: Sequence[Levels], affines: Doubles, rows: int, columns: int) -> list[Levels]:
    # OpenCV would copy a turned or mirrored view whole, so turn the coordinates instead.
    if abs(planes[0].strides[1]) > abs(planes[0].strides[0]):
        planes, affines = [plane.T for plane in planes], affines[:, ::-1]
    for axis, stride in enumerate(planes[0].strides):
        if stride < 0:
            planes = [np.flip(plane, axis) for plane in planes]
            affines[:, 1 - axis] = (0, 0, planes[0].shape[axis] - 1) - affines[:, 1 - axis]
    # One large patch is three times as fast through warpAffine, and many small ones through one remap.
    if len(affines) == 1:
        affine, flags = affines[0], cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        planes = _with_margin(planes, affine, rows, columns)
        stacks = [cv2.warpAffine(plane, affine, (columns, rows), None, flags, _EDGE) for plane in planes]
    else:
        x, y = _coordinates(affines, rows, columns)
        stacks = [
            cv2.remap(plane, x, y, cv2.INTER_LINEAR, None, _EDGE).reshape(-1, columns) for plane in planes
        ]
    return cast(list[Levels], stacks)


class Patches:
    """The pictures under some poses, each warped to one grid."""

    def __init__(self, frame: Frame, poses: Doubles, grid: Grid) -> None:
        self._frame, self._poses, self._grid = frame, poses, grid
        [self._stack] = warp([frame.y], poses, grid[0] * CELL, grid[1] * CELL)
        self.luma: Levels = self._stack.reshape(len(poses), grid[0] * CELL, grid[1] * CELL)

    def colours(self) -> Levels:
        """(3, poses, rows * 2, columns * 2): Y, U and V at half the luma's resolution."""
        rows, columns = self._grid[0] * 2, self._grid[1] * 2
        chroma = warp([self._frame.u, self._frame.v], self._poses, rows, columns, 0.5)
        return np.array([halved(self._stack), *chroma]).reshape(3, -1, rows, columns)
