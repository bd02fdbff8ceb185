"""A correlation filter no larger than the target, fitted to whole search windows.

It minimises the squared error between its response and a Gaussian at the target, over all windows seen
(older ones fading), plus a ridge that grows towards its edge. Since it is so much smaller than the window,
every other place in the window is a real negative example. The windows are summed into one small covariance
matrix per frequency, so the cost does not grow with their number.
"""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Doubles, Floats, kernel
from engine.search.fourier import bump, correlate, transform

LABEL_WIDTH = 0.9
"""Of the wanted peak, in cells."""
RIDGE, EDGE_RIDGE = 0.0016, 0.0025
"""The penalty on the filter's middle, and what is added to it at the box's edge."""
RATE = 0.085
"""The weight of a new window."""
FIRST_SHARE = 0.27
"""The lasting share of the first window, which is known to be right."""
OTHERS_AT_FIRST, OTHERS_RATE = 0.3, 0.05
"""The share of other key frames' windows in the first filter, and the weight of one, every other update."""
MARGIN = 0.9
"""Cells by which the filter may exceed the target."""
FIRST_STEPS, STEPS = 12, 2


@kernel("void(f4[:, :, ::1], i8, f4[:, :, ::1], i8, f4[:, :, ::1], i8, f4)")
def _blend_product(sums: Floats, row: int, x: Floats, c: int, y: Floats, d: int, rate: float) -> None:
    """Move a row of `sums` towards channel `c` of `x` times the conjugate of channel `d` of `y`."""
    for k in range(x.shape[2]):
        sums[0, row, k] += rate * (x[0, c, k] * y[0, d, k] + x[1, c, k] * y[1, d, k] - sums[0, row, k])
    for k in range(x.shape[2]):
        sums[1, row, k] += rate * (x[1, c, k] * y[0, d, k] - x[0, c, k] * y[1, d, k] - sums[1, row, k])


@kernel("void(f4[:, :, ::1], f4[:, :, ::1], f4[:, :, ::1], f4[:, :, ::1], f4)")
def _blend(covariance: Floats, target: Floats, window: Floats, label: Floats, rate: float) -> None:
    """Mix one window into the normal equations. `covariance` holds the lower triangle, row by row."""
    for c in range(window.shape[1]):
        _blend_product(target, c, window, c, label, 0, rate)
        for d in range(c + 1):
            _blend_product(covariance, c * (c + 1) // 2 + d, window, c, window, d, rate)


@kernel("f4[:, :, ::1](f4[:, :, ::1], f4[:, :, ::1])")
def _multiply(covariance: Floats, h: Floats) -> Floats:
    _, channels, count = h.shape
    out = np.zeros_like(h)
    for c in range(channels):
        for d in range(c + 1):
            pair = c * (c + 1) // 2 + d
            for k in range(count):
                out[0, c, k] += covariance[0, pair, k] * h[0, d, k] - covariance[1, pair, k] * h[1, d, k]
            for k in range(count):
                out[1, c, k] += covariance[0, pair, k] * h[1, d, k] + covariance[1, pair, k] * h[0, d, k]
            if d < c:
                for k in range(count):
                    out[0, d, k] += covariance[0, pair, k] * h[0, c, k] + covariance[1, pair, k] * h[1, c, k]
                for k in range(count):
                    out[1, d, k] += covariance[0, pair, k] * h[1, c, k] - covariance[1, pair, k] * h[0, c, k]
    return out


class CorrelationFilter:
    """Windows are spectra, `period` cells wide. The target covers `size` cells.

    `first` has the target at its centre, and so do `views`: distorted copies of it that count half as much.
    So do `others`, which are from other key frames, the nearest first.
    """

    def __init__(
        self, first: Floats, views: Sequence[Floats], others: Sequence[Floats], period: int, size: Doubles
    ) -> None:
        _, channels, frequencies = first.shape
        columns, rows = (2 * int((side + MARGIN) / 2) + 1 for side in size)
        self._period, self._first, self._others, self._updates = period, first, others, 0
        self._support = transform(period, rows, columns, 1)
        self._fine = transform(period, 2 * period, 2 * period, 0.5)
        y, x = np.arange(rows)[:, None] - rows // 2, np.arange(columns) - columns // 2
        outward = (2 * x / size[0]) ** 2 + (2 * y / size[1]) ** 2
        self._ridge = ((RIDGE + EDGE_RIDGE * outward) * period**2).astype(np.float32)
        self._typical_ridge = 1.7 * self._ridge.mean()
        self._covariance = np.zeros((2, channels * (channels + 1) // 2, frequencies), np.float32)
        self._diagonal = np.cumsum(np.arange(1, channels + 1)) - 1
        self._target, self._spectrum = np.zeros_like(first), np.zeros_like(first)
        self._taps = np.zeros((channels, rows, columns), np.float32)
        self._add(first, 0, 0, 1)
        for place, view in enumerate(views):
            self._add(view, 0, 0, 1 / (place + 3))
        for place, other in enumerate(others):
            self._add(other, 0, 0, OTHERS_AT_FIRST / (place + 1) ** 2)
        self._solve(FIRST_STEPS)

    def respond(self, window: Floats) -> Floats:
        """The response at every half cell of a window."""
        return self._fine.inverse(correlate(self._spectrum, window)).reshape(2 * self._period, -1)

    def learn(self, window: Floats, x: float, y: float, weight: float) -> None:
        """Take a window whose target is (x, y) cells from its centre."""
        self._updates += 1
        self._add(window, x, y, weight * max(RATE, 1 / (self._updates + 7)))
        if self._updates % 5 == 0:
            self._add(self._first, 0, 0, 5 * RATE * FIRST_SHARE)
        if self._others and self._updates % 2:
            self._add(self._others[self._updates // 2 % len(self._others)], 0, 0, OTHERS_RATE)
        self._solve(STEPS)

    def _add(self, window: Floats, x: float, y: float, rate: float) -> None:
        _blend(self._covariance, self._target, window, bump(self._period, LABEL_WIDTH, x, y), rate)

    def _solve(self, steps: int) -> None:
        """Conjugate gradients from the last filter, preconditioned by each frequency's energy."""
        support = self._support
        energy = self._covariance[0, self._diagonal]
        scale = 1 / (energy + energy.sum(axis=0) * (0.7 / len(energy)) + self._typical_ridge)
        residual = support.inverse(self._target - _multiply(self._covariance, self._spectrum))
        residual -= self._ridge * self._taps
        direction, previous = np.zeros_like(residual), np.float32(1)
        for _ in range(steps):
            scaled = support.inverse(support.forward(residual) * scale)
            progress = np.vdot(residual, scaled)
            if progress < 1e-12:
                break
            direction, previous = scaled + progress / previous * direction, progress
            spectrum = support.forward(direction)
            change = support.inverse(_multiply(self._covariance, spectrum)) + self._ridge * direction
            step = progress / np.vdot(direction, change)
            self._taps += step * direction
            self._spectrum += step * spectrum
            residual -= step * change
