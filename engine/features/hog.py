"""Histograms of oriented gradients: the shape of a patch, whatever its brightness."""

import math

import numpy as np

from engine.arrays import Floats, kernel
from engine.features.patches import CELL, Levels, Patches

BINS = 12
"""Orientations over the full circle."""

_CLIP = np.float32(0.4)
_NOISE = np.float32(30.0**2)
"""Gradient energy below which a cell is flat, so that compression noise is not normalised into texture."""


@kernel("void(u1[::1], u1[::1], u1[::1], f4[::1], u4[::1], f4[::1], f4[::1])")
def _orient_row(
    above: Levels, row: Levels, below: Levels, dx: Floats, bins: Floats, first: Floats, second: Floats
) -> None:
    """Split each pixel's gradient between orientation `bins[x]` and the next one."""
    width = len(row)
    dx[0], dx[width - 1] = np.float32(row[1]) - row[0], np.float32(row[width - 1]) - row[width - 2]
    for x in range(width - 2):
        dx[x + 1] = np.float32(row[x + 2]) - np.float32(row[x])
    for x in range(width):
        gx, gy = dx[x], np.float32(below[x]) - np.float32(above[x])
        # A cubic in this ratio is the angle in quarter turns, to within half a degree.
        ratio = (abs(gy) - abs(gx)) / (abs(gy) + abs(gx) + np.float32(1e-6))
        angle = np.float32(0.5) + ratio * (np.float32(0.625) - np.float32(0.125) * ratio * ratio)
        angle = np.float32(2) - angle if gx < 0 else angle
        angle = np.float32(4) - angle if gy < 0 else angle
        position = min(angle * np.float32(BINS / 4), np.float32(BINS - 1e-3))
        lower = np.int32(position)
        magnitude = np.sqrt(gx * gx + gy * gy)
        bins[x] = lower
        second[x] = magnitude * (position - np.float32(lower))
        first[x] = magnitude - second[x]


@kernel("void(f4[:, ::1], f4[:, :, ::1])")
def _normalise(cells: Floats, out: Floats) -> None:
    """Divide each cell by the gradient energy around it and clip it. `cells` has a border of one cell."""
    _, rows, columns = out.shape
    half, stride = BINS // 2, BINS + 1
    energy = np.empty((rows + 2, columns + 2), np.float32)
    for y in range(rows):
        for x in range(columns):
            cell = (x + 1) * stride
            cells[y + 1, cell] += cells[y + 1, cell + BINS]
            total = np.float32(0)
            for b in range(half):
                total += (cells[y + 1, cell + b] + cells[y + 1, cell + b + half]) ** 2
            energy[y + 1, x + 1] = total
            for b in range(BINS):
                out[b, y, x] = cells[y + 1, cell + b]
        energy[y + 1, 0], energy[y + 1, columns + 1] = energy[y + 1, 1], energy[y + 1, columns]
    for x in range(columns + 2):
        energy[0, x], energy[rows + 1, x] = energy[1, x], energy[rows, x]
    gain = np.empty(rows * columns, np.float32)
    for y in range(rows):
        for x in range(columns):
            total = np.float32(0)
            for j in range(3):
                line = energy[y + j, x] + np.float32(2) * energy[y + j, x + 1] + energy[y + j, x + 2]
                total += line * np.float32(0.5 if j == 1 else 0.25)
            gain[y * columns + x] = np.float32(1) / np.sqrt(total + _NOISE)
    flat = out.reshape(BINS, rows * columns)
    for b in range(half):
        for i in range(rows * columns):
            one, other = flat[b, i] * gain[i], flat[b + half, i] * gain[i]
            # An edge counts for its line as well as for its side, since the background's level changes.
            either = np.float32(0.5) * min(one + other, _CLIP)
            flat[b, i], flat[b + half, i] = min(one, _CLIP) + either, min(other, _CLIP) + either


@kernel("f4[:, :, :, ::1](u1[:, :, ::1])")
def _histograms(luma: Levels) -> Floats:
    count, height, width = luma.shape
    rows, columns, stride = height // CELL, width // CELL, BINS + 1
    out = np.empty((count, BINS, rows, columns), np.float32)
    cells = np.empty((rows + 2, (columns + 2) * stride), np.float32)
    line = np.empty((columns + 2) * stride, np.float32)
    dx, first, second = np.empty(width, np.float32), np.empty(width, np.float32), np.empty(width, np.float32)
    bins = np.empty(width, np.uint32)
    # Each pixel is shared between the two nearest cells on either axis.
    nearest, shares = np.empty(max(width, height), np.uint32), np.empty(max(width, height), np.float32)
    for i in range(len(nearest)):
        place = (i + 0.5) / CELL + 0.5
        nearest[i], shares[i] = int(place), place - math.floor(place)
    one, next_cell = np.uint64(1), np.uint64(stride)
    for n in range(count):
        cells[:] = 0
        for y in range(height):
            above, below = luma[n, max(y - 1, 0)], luma[n, min(y + 1, height - 1)]
            _orient_row(above, luma[n, y], below, dx, bins, first, second)
            line[:] = 0
            for x in range(width):
                at = np.uint64(nearest[x]) * next_cell + np.uint64(bins[x])
                right_first, right_second = first[x] * shares[x], second[x] * shares[x]
                line[at] += first[x] - right_first
                line[at + one] += second[x] - right_second
                line[at + next_cell] += right_first
                line[at + next_cell + one] += right_second
            upper, share = nearest[y], shares[y]
            for i in range(len(line)):
                cells[upper, i] += line[i] * (np.float32(1) - share)
            for i in range(len(line)):
                cells[upper + 1, i] += line[i] * share
        _normalise(cells, out[n])
    return out


def hog(patches: Patches) -> Floats:
    """(poses, BINS, rows, columns)."""
    return _histograms(patches.luma)
