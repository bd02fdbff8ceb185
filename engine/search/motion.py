"""Where the target should be next, and how far off that may be."""

import math

import numpy as np

from engine.arrays import Doubles

SPREAD, SPREAD_GROWTH = 0.6, 0.08
"""How far off a prediction may be, in target sizes, and what each missed frame adds."""
SURPRISE = 1.6
"""What the recent errors of the predictions add to that."""
AGILITY, COASTING = 0.57, 0.95
"""The share of the velocity that a new step replaces, and the share kept over a missed frame."""
FIRST_SURPRISE = 0.3
"""The error assumed at the start, when the velocity is unknown, in target sizes."""
SPIN = 0.28
"""The share of its recent turning that a target is expected to keep up."""

_SMALLEST = 4.0


class Motion:
    """Keeps two velocities: against the scene, and against the picture, which holds when the camera follows.

    A prediction mixes them by how well each has done lately.
    """

    def __init__(self, pose: Doubles, width: int, height: int) -> None:
        self.last = self.expected = pose
        self._frame_size = np.array([width, height], np.float64)
        self._size_limits = np.minimum(pose[2:4], _SMALLEST), np.maximum(pose[2:4], 1.5 * self._frame_size)
        self._velocities, self._shifts, self._errors = np.zeros((2, 2)), np.zeros((2, 2)), np.zeros(2)
        self._surprise, self._spin = FIRST_SURPRISE * self.size, 0.0
        self.missed = 0.0
        """Frames since the target was last seen for sure."""

    @property
    def size(self) -> float:
        return math.sqrt(self.last[2] * self.last[3])

    @property
    def spread(self) -> float:
        """How far from `expected` the target may well be, in pixels."""
        return self.size * (SPREAD + SPREAD_GROWTH * self.missed) + SURPRISE * self._surprise

    def predict(self, shift: Doubles) -> None:
        """Move `expected` on by a frame in which the scene shifted. `follow` or `coast` comes next."""
        self._shifts[0] = shift
        weights = (self._errors + 0.04 * self.size) ** -2
        step = weights @ (self._velocities + self._shifts) / weights.sum()
        self.expected = self.last.copy()
        self.expected[:2] = np.minimum(np.maximum(self.last[:2] + step, 0), self._frame_size)
        self.expected[4] += SPIN * self._spin

    def coast(self) -> None:
        self.last = self.expected
        self._velocities *= COASTING
        self._spin *= COASTING
        self.missed += 1

    def follow(self, pose: Doubles, trust: float) -> None:
        """Take a result, first holding its size within limits."""
        pose[2:4] = np.minimum(np.maximum(pose[2:4], self._size_limits[0]), self._size_limits[1])
        miss = math.dist(pose[:2], self.expected[:2])
        # A leap is a correction, and says nothing of the velocity.
        if miss < 1.5 * self.size:
            changes = (pose[:2] - self.last[:2] - self._shifts - self._velocities) / (1 + self.missed)
            self._errors += 0.25 * trust * (np.hypot(changes[:, 0], changes[:, 1]) - self._errors)
            self._velocities += AGILITY * changes
        self._surprise += 0.1 * trust * (min(miss, 3 * self.size) - self._surprise)
        self._spin += 0.3 * (pose[4] - self.last[4] - self._spin)
        self.last, self.missed = pose, (self.missed + 1) * (1 - trust)
