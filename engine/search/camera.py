"""How far the whole picture shifts from frame to frame, by phase correlation of thumbnails."""

import numpy as np

from engine.arrays import Doubles, Floats
from engine.features.patches import warp
from engine.geometry import pose_of
from engine.search.fourier import bump, correlate, peaks, transform
from engine.video import Frame

_SIDE = 47
_LEAST_PEAK = 0.2
"""Below this the pictures have no one shift in common, as at a cut."""

_TRANSFORM = transform(_SIDE, _SIDE, _SIDE, 1)
_TAPER = np.sqrt(np.outer(*[np.hanning(_SIDE + 2)[1:-1]] * 2)).astype(np.float32)[None]
_SMOOTHING = bump(_SIDE, 0.8, 0, 0)[0]


class Camera:
    def __init__(self, frame: Frame) -> None:
        self._whole = pose_of([(0, 0, *frame.y.shape[::-1])])
        self._previous = self._phases(frame)

    def shift(self, frame: Frame) -> Doubles:
        """How far the scene has moved since the last frame, in pixels."""
        phases = self._phases(frame)
        peak = peaks(_TRANSFORM.inverse(correlate(self._previous, phases) * _SMOOTHING)[0], 1)[0]
        self._previous = phases
        return np.asarray(peak[:2] * self._whole[0, 2:4] / _SIDE * (peak[2] > _LEAST_PEAK))

    def _phases(self, frame: Frame) -> Floats:
        thumbnail = warp(frame.y, self._whole, _SIDE, _SIDE).astype(np.float32)
        spectrum = _TRANSFORM.forward((thumbnail - thumbnail.sum() / thumbnail.size) * _TAPER)
        return np.asarray(spectrum / (np.hypot(spectrum[0, 0], spectrum[0, 1]) + np.float32(0.03)))
