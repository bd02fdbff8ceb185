"""Two-dimensional Fourier transforms as matrix products.

Unlike an FFT, these skip the zeros around a small filter and can sample a response between its cells.
A spectrum is (2, channels, frequencies): real and imaginary parts of the half plane.
"""

import cmath
import math
from functools import cache

import numpy as np

from engine.arrays import Doubles, Floats, kernel


class Transform:
    """Between spectra of an odd `period` and a centred grid of `rows` by `columns` values, `step` apart."""

    def __init__(self, period: int, rows: int, columns: int, step: float) -> None:
        vertical, horizontal = np.fft.rfftfreq(period), np.fft.fftfreq(period)
        down = 2 * np.pi * np.outer(vertical, (np.arange(rows) - (rows - 1) / 2) * step)
        across = 2 * np.pi * np.outer((np.arange(columns) - (columns - 1) / 2) * step, horizontal)
        cos, sin = np.cos(across), np.sin(across)
        self._period, self._columns = period, columns
        self._down = np.stack([np.cos(down), -np.sin(down)], axis=1).reshape(-1, rows).astype(np.float32)
        self._across = np.array([np.vstack([cos, sin]), np.vstack([-sin, cos])], np.float32)
        mirrored = np.repeat(np.where(vertical == 0, 1, 2), 2) / period**2
        self._down_inverse = np.ascontiguousarray(self._down.T * mirrored, np.float32)
        self._across_inverse = np.ascontiguousarray(self._across.transpose(0, 2, 1))

    def __deepcopy__(self, _: object) -> "Transform":
        """It never changes, so copies of a tracker share it."""
        return self

    def forward(self, values: Floats) -> Floats:
        halfway = (self._down @ values).reshape(-1, 2 * self._columns)
        return (halfway @ self._across).reshape(2, len(values), -1)

    def inverse(self, spectrum: Floats) -> Floats:
        parts = spectrum.reshape(2, -1, self._period) @ self._across_inverse
        halfway: Floats = parts[0] + parts[1]
        return self._down_inverse @ halfway.reshape(spectrum.shape[1], -1, self._columns)


transform = cache(Transform)


@kernel("f4[:, :, ::1](i8, f8, f8, f8)")
def bump(period: int, width: float, x: float, y: float) -> Floats:
    """The one-channel spectrum of a Gaussian of height about 1 at (x, y)."""
    row, out = np.empty(period, np.complex128), np.empty((2, 1, (period // 2 + 1) * period), np.float32)
    for j in range(period):
        across = math.pi * (j if 2 * j < period else j - period) / period
        row[j] = cmath.exp(-2 * (width * across) ** 2 - 2j * x * across) * (2 * math.pi * width**2)
    for i in range(period // 2 + 1):
        down = math.pi * i / period
        factor = cmath.exp(-2 * (width * down) ** 2 - 2j * y * down)
        for j in range(period):
            value = factor * row[j]
            out[0, 0, i * period + j], out[1, 0, i * period + j] = value.real, value.imag
    return out


@kernel("f4[:, :, ::1](f4[:, :, ::1], f4[:, :, ::1])")
def correlate(template: Floats, signal: Floats) -> Floats:
    """The one-channel spectrum of the cross-correlation, summed over channels."""
    _, channels, count = template.shape
    out = np.zeros((2, 1, count), np.float32)
    for c in range(channels):
        for k in range(count):
            out[0, 0, k] += template[0, c, k] * signal[0, c, k] + template[1, c, k] * signal[1, c, k]
        for k in range(count):
            out[1, 0, k] += template[0, c, k] * signal[1, c, k] - template[1, c, k] * signal[0, c, k]
    return out


@kernel("f8(f8, f8)")
def _vertex(drop_before: float, drop_after: float) -> float:
    """Where a parabola through a peak and its neighbours tops out. Rounding must not carry it past them."""
    return min(max((drop_before - drop_after) / max(2 * (drop_before + drop_after), 1e-12), -0.5), 0.5)


@kernel("f8[:, ::1](f4[:, ::1], i8)")
def peaks(values: Floats, count: int) -> Doubles:
    """Up to `count` rows of x, y (from the centre, between samples) and height, highest first.

    Peaks under 40% of the highest are left out. A map without any gives its centre, at height 0.
    """
    rows, columns = values.shape
    floor, found, out = np.float32(0.4) * values.max(), 0, np.zeros((count, 3))
    for y in range(1, rows - 1):
        for x in range(1, columns - 1):
            value = values[y, x]
            if value < floor or value <= out[count - 1, 2]:
                continue
            left, right, up, down = values[y, x - 1], values[y, x + 1], values[y - 1, x], values[y + 1, x]
            if value <= max(left, up, values[y - 1, x - 1], values[y - 1, x + 1]):
                continue
            if value < max(right, down, values[y + 1, x - 1], values[y + 1, x + 1]):
                continue
            place = min(found, count - 1)
            found = place + 1
            while place > 0 and out[place - 1, 2] < value:
                for i in range(3):
                    out[place, i] = out[place - 1, i]
                place -= 1
            out[place, 0] = x - (columns - 1) / 2 + _vertex(value - left, value - right)
            out[place, 1] = y - (rows - 1) / 2 + _vertex(value - up, value - down)
            out[place, 2] = value
    return out[: max(found, 1)]
