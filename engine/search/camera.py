"""How far the whole picture shifts from frame to frame, by phase correlation of thumbnails."""

import numpy as np

from engine.arrays import PLANE, Doubles, Floats, kernel
from engine.features.patches import Levels
from engine.search.fourier import bump, correlate, peaks, transform
from engine.video import Frame

_SIDE = 47
_LEAST_PEAK = 0.2
"""Below this the pictures have no one shift in common, as at a cut."""

_TRANSFORM = transform(_SIDE, _SIDE, _SIDE, 1)
_TAPER = np.sqrt(np.outer(*[np.hanning(_SIDE + 2)[1:-1]] * 2)).astype(np.float32)
_SMOOTHING = bump(_SIDE, 0.8, 0, 0)[0]


@kernel(f"f4[:, :, ::1]({PLANE}, f4[:, ::1])")
def _thumbnail(plane: Levels, taper: Floats) -> Floats:
    """Eight pixels from two rows for each sample, so that few of the frame's rows are read at all."""
    height, width = plane.shape
    columns = ((np.arange(4 * _SIDE) + 0.5) * (width / (4 * _SIDE))).astype(np.uint32)
    out = np.zeros((1, _SIDE, _SIDE), np.float32)
    for y in range(2 * _SIDE):
        row = plane[int((y + 0.5) * height / (2 * _SIDE))]
        for x in range(_SIDE):
            at = 4 * x
            out[0, y // 2, x] += (
                row[columns[at]] + row[columns[at + 1]] + row[columns[at + 2]] + row[columns[at + 3]]
            )
    mean = np.float32(out.mean())
    for y in range(_SIDE):
        for x in range(_SIDE):
            out[0, y, x] = (out[0, y, x] - mean) * taper[y, x]
    return out


def _phases(frame: Frame) -> Floats:
    spectrum = _TRANSFORM.forward(_thumbnail(frame.y, _TAPER))
    power = np.square(spectrum)
    spectrum /= np.sqrt(power[0] + power[1] + 0.1)
    return spectrum


class Camera:
    def __init__(self, frame: Frame) -> None:
        self._scale = np.array(frame.y.shape[::-1]) / _SIDE
        self._previous = _phases(frame)

    def shift(self, frame: Frame) -> Doubles:
        """How far the scene has moved since the last frame, in pixels."""
        phases = _phases(frame)
        peak = peaks(_TRANSFORM.inverse(correlate(self._previous, phases) * _SMOOTHING)[0], 1)[0]
        self._previous = phases
        return peak[:2] * self._scale if peak[2] > _LEAST_PEAK else np.zeros(2)
