"""Two-dimensional Fourier transforms as matrix products.

Unlike an FFT, these skip the zeros around a small filter and can sample a response between its cells.
A spectrum is (channels, 2, frequencies): real and imaginary parts of the half plane.
"""

from functools import cache

import numpy as np

from engine.arrays import Doubles, Floats, kernel


class Transform:
    """Between spectra of an odd `period` and a centred grid of `rows` by `columns` values, `step` apart."""

    def __init__(self, period: int, rows: int, columns: int, step: float) -> None:
        self._rows, self._columns = rows, columns
        vertical, horizontal = np.fft.fftfreq(period), np.fft.rfftfreq(period)
        self._half = len(horizontal)
        down = 2 * np.pi * np.outer(vertical, (np.arange(rows) - (rows - 1) / 2) * step)
        across = 2 * np.pi * np.outer((np.arange(columns) - (columns - 1) / 2) * step, horizontal)
        cos, sin = np.cos(down), np.sin(down)
        turns = np.stack([np.stack([cos, sin], axis=-1), np.stack([-sin, cos], axis=-1)])
        self._down = turns.reshape(2 * period, 2 * rows).astype(np.float32)
        self._across = np.concatenate([np.cos(across), -np.sin(across)], axis=1).astype(np.float32)
        mirrored = np.tile(np.where(horizontal == 0, 1, 2), 2) / period**2
        self._down_inverse = np.ascontiguousarray(self._down.T)
        self._across_inverse = np.ascontiguousarray((self._across * mirrored).T, np.float32)

    def __deepcopy__(self, _: object) -> "Transform":
        """It never changes, so copies of a tracker share it."""
        return self

    def forward(self, values: Floats) -> Floats:
        channels = len(values)
        halfway = values.reshape(-1, self._columns) @ self._across
        return (self._down @ halfway.reshape(channels, -1, self._half)).reshape(channels, 2, -1)

    def inverse(self, spectrum: Floats) -> Floats:
        channels = len(spectrum)
        halfway = self._down_inverse @ spectrum.reshape(channels, -1, self._half)
        values = halfway.reshape(-1, 2 * self._half) @ self._across_inverse
        return values.reshape(channels, self._rows, self._columns)


transform = cache(Transform)


@kernel("f4[:, ::1](i8, f8, f8, f8)")
def bump(period: int, width: float, x: float, y: float) -> Floats:
    """(2, frequencies): the spectrum of a Gaussian of height about 1 at (x, y)."""
    across = np.arange(period // 2 + 1) / period
    row = np.exp(-2 * (np.pi * width * across) ** 2 - 2j * np.pi * x * across) * (2 * np.pi * width**2)
    out = np.empty((2, period * len(row)), np.float32)
    for i in range(period):
        down = (i if 2 * i < period else i - period) / period
        factor = np.exp(-2 * (np.pi * width * down) ** 2 - 2j * np.pi * y * down)
        for j in range(len(row)):
            value = factor * row[j]
            out[0, i * len(row) + j], out[1, i * len(row) + j] = value.real, value.imag
    return out


@kernel("f4[:, :, ::1](f4[:, :, ::1], f4[:, :, ::1])")
def correlate(template: Floats, signal: Floats) -> Floats:
    """The one-channel spectrum of the cross-correlation, summed over channels."""
    channels, _, count = template.shape
    out = np.zeros((1, 2, count), np.float32)
    for c in range(channels):
        for k in range(count):
            out[0, 0, k] += template[c, 0, k] * signal[c, 0, k] + template[c, 1, k] * signal[c, 1, k]
        for k in range(count):
            out[0, 1, k] += template[c, 0, k] * signal[c, 1, k] - template[c, 1, k] * signal[c, 0, k]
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
