"""Histograms of oriented gradients: the shape of a patch, whatever its brightness."""

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, kernel
from engine.features.patches import CELL, Levels, Patches

BINS = 12
"""Orientations over the full circle."""

_STRIDE = 16
"""A histogram's length while it is counted: one bin more to wrap around, rounded up to whole vectors."""
_TENT = (1 - np.abs(np.arange(2 * CELL) + 0.5 - CELL) / CELL).astype(np.float32)
_CLIP = np.float32(0.4)
_NOISE = np.float32(30.0**2)
"""Gradient energy below which a cell is flat, so that compression noise is not normalised into texture."""


@kernel("void(u1[::1], u1[::1], u1[::1], f4[::1], u4[::1], f4[::1], f4[::1])")
def _orient_row(
    above: Levels,
    row: Levels,
    below: Levels,
    dx: Floats,
    slots: NDArray[np.uint32],
    first: Floats,
    second: Floats,
) -> None:
    """Split each pixel's gradient between the bin at `slots[x]` of a strip and the next one."""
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
        slots[x] = (x + CELL // 2) * _STRIDE + lower
        second[x] = magnitude * (position - np.float32(lower))
        first[x] = magnitude - second[x]


@kernel("void(f4[:, ::1], f4[:, :, ::1])")
def _normalise(cells: Floats, out: Floats) -> None:
    """Divide each cell by the gradient energy around it and clip it."""
    _, rows, columns = out.shape
    half = BINS // 2
    energy = np.empty((rows + 2, columns + 2), np.float32)
    for y in range(rows):
        for x in range(columns):
            cell = x * _STRIDE
            cells[y, cell] += cells[y, cell + BINS]
            total = np.float32(0)
            for b in range(half):
                total += (cells[y, cell + b] + cells[y, cell + b + half]) ** 2
            energy[y + 1, x + 1] = total
            for b in range(BINS):
                out[b, y, x] = cells[y, cell + b]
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
    """Each pixel is shared between the two nearest cells on either axis: first down, then across."""
    count, height, width = luma.shape
    rows, columns = height // CELL, width // CELL
    out = np.empty((count, BINS, rows, columns), np.float32)
    cells = np.empty((rows, columns * _STRIDE), np.float32)
    strips = np.empty((2, (width + CELL) * _STRIDE), np.float32)
    dx, first, second = np.empty(width, np.float32), np.empty(width, np.float32), np.empty(width, np.float32)
    slots, one = np.empty(width, np.uint32), np.uint64(1)
    for n in range(count):
        strips[:] = 0
        for row in range(-1, rows):
            upper, lower = strips[(row + 1) % 2], strips[row % 2]
            top = row * CELL + CELL // 2
            for y in range(max(top, 0), min(top + CELL, height)):
                _orient_row(
                    luma[n, max(y - 1, 0)],
                    luma[n, y],
                    luma[n, min(y + 1, height - 1)],
                    dx,
                    slots,
                    first,
                    second,
                )
                share = np.float32((y - top + 0.5) / CELL)
                rest = np.float32(1) - share
                for x in range(width):
                    slot, a, b = np.uint64(slots[x]), first[x], second[x]
                    upper[slot] += rest * a
                    upper[slot + one] += rest * b
                    lower[slot] += share * a
                    lower[slot + one] += share * b
            for column in range(columns if row >= 0 else 0):
                for k in range(_STRIDE):
                    total = np.float32(0)
                    for x in range(2 * CELL):
                        total += _TENT[x] * upper[np.uint64((column * CELL + x) * _STRIDE + k)]
                    cells[row, np.uint64(column * _STRIDE + k)] = total
            upper[:] = 0
        _normalise(cells, out[n])
    return out


def hog(patches: Patches) -> Floats:
    """(poses, BINS, rows, columns)."""
    return _histograms(patches.luma)
