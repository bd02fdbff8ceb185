"""Cutting posed patches out of a frame. The cost depends on the patches' size, not on the frame's."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from engine.arrays import PLANE, Doubles, Floats, kernel
from engine.video import Frame

CELL = 4
"""Side of a feature cell, in patch pixels."""

Grid = tuple[int, int]
"""Rows and columns of cells."""


def grid_for(pose: Doubles, cells: int) -> Grid:
    """A grid of about `cells` cells, shaped like the pose but no thinner than one to three."""
    stretch = math.sqrt(min(max(pose[3] / pose[2], 1 / 3), 3))
    side = math.sqrt(cells)
    return round(side * stretch), round(side / stretch)


@kernel(f"void({PLANE}, f8[:, ::1], f8, f4[:, :, ::1])")
def _warp(plane: NDArray[np.uint8], poses: Doubles, zoom: float, out: Floats) -> None:
    """Bilinear sampling with the edge repeated. When shrinking, the four taps spread out against aliasing."""
    count, rows, columns = out.shape
    last_y, last_x = plane.shape[0] - 1, plane.shape[1] - 1
    lefts, rights = np.empty(columns, np.uint32), np.empty(columns, np.uint32)
    tops, bottoms = np.empty(columns, np.uint32), np.empty(columns, np.uint32)
    across, down = np.empty(columns, np.float32), np.empty(columns, np.float32)
    for n in range(count):
        step_x, step_y = poses[n, 2] * zoom / columns, poses[n, 3] * zoom / rows
        cos, sin, skew = math.cos(poses[n, 4]), math.sin(poses[n, 4]), poses[n, 5]
        gap = max(1, int(math.sqrt(step_x * step_y) / 2 + 0.5))
        lead, inverse = np.float32((gap - 1) / 2), np.float32(1 / gap)
        column_x, column_y = np.float32(step_x * cos), np.float32(step_x * sin)
        for row in range(rows):
            v, u = (row - (rows - 1) / 2) * step_y, -(columns - 1) / 2
            start_x = np.float32(poses[n, 0] * zoom - 0.5 + u * column_x + v * (skew * cos - sin))
            start_y = np.float32(poses[n, 1] * zoom - 0.5 + u * column_y + v * (skew * sin + cos))
            for column in range(columns):
                x, y = start_x + np.float32(column) * column_x, start_y + np.float32(column) * column_y
                left, top = np.floor(x - lead), np.floor(y - lead)
                across[column], down[column] = (x - left) * inverse, (y - top) * inverse
                lefts[column] = min(max(np.int32(left), 0), last_x)
                rights[column] = min(max(np.int32(left) + gap, 0), last_x)
                tops[column] = min(max(np.int32(top), 0), last_y)
                bottoms[column] = min(max(np.int32(top) + gap, 0), last_y)
            for column in range(columns):
                a = np.float32(plane[tops[column], lefts[column]])
                b = np.float32(plane[tops[column], rights[column]])
                c = np.float32(plane[bottoms[column], lefts[column]])
                d = np.float32(plane[bottoms[column], rights[column]])
                upper, lower = a + (b - a) * across[column], c + (d - c) * across[column]
                out[n, row, column] = upper + (lower - upper) * down[column]


class Patches:
    """The pictures under some poses, each warped to one grid. Levels run from 0 to 255."""

    def __init__(self, frame: Frame, poses: Doubles, grid: Grid) -> None:
        self._frame, self._poses, self.grid = frame, poses, grid

    @cached_property
    def luma(self) -> Floats:
        """(poses, rows * CELL, columns * CELL)."""
        out = np.empty((len(self._poses), self.grid[0] * CELL, self.grid[1] * CELL), np.float32)
        _warp(self._frame.y, self._poses, 1.0, out)
        return out

    def colours(self, per_cell: int = 1) -> Floats:
        """(3, poses, rows * per_cell, columns * per_cell): Y, U and V."""
        out = np.empty((3, len(self._poses), self.grid[0] * per_cell, self.grid[1] * per_cell), np.float32)
        _warp(self._frame.y, self._poses, 1.0, out[0])
        _warp(self._frame.u, self._poses, 0.5, out[1])
        _warp(self._frame.v, self._poses, 0.5, out[2])
        return out
