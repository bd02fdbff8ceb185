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


class _Velocity:
    """In a frame of reference that moves by `shift`. Vectors are complex numbers: x + iy."""

    def __init__(self) -> None:
        self.value = self.shift = 0j
        self.error = 0.0

    def learn(self, step: complex, frames: float, trust: float) -> None:
        change = (step - self.shift - self.value) / frames
        self.error += 0.25 * trust * (abs(change) - self.error)
        self.value += AGILITY * change


class Motion:
    """Keeps two velocities: against the scene, and against the picture, which holds when the camera follows.

    A prediction mixes them by how well each has done lately.
    """

    def __init__(self, pose: Doubles, width: int, height: int) -> None:
        self.last = self.expected = pose
        self._width, self._height = width, height
        self._size_limits = (
            np.minimum(pose[2:4], _SMALLEST),
            np.maximum(pose[2:4], (1.5 * width, 1.5 * height)),
        )
        self._velocities = _Velocity(), _Velocity()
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
        scene, picture = self._velocities
        scene.shift = complex(*shift.tolist())
        share = 1 / (1 + ((scene.error + 0.04 * self.size) / (picture.error + 0.04 * self.size)) ** 2)
        step = share * (scene.value + scene.shift) + (1 - share) * picture.value
        x, y, width, height, turn, skew = self.last.tolist()
        x, y = min(max(x + step.real, 0), self._width), min(max(y + step.imag, 0), self._height)
        self.expected = np.array([x, y, width, height, turn + SPIN * self._spin, skew])

    def coast(self) -> None:
        self.last = self.expected
        for velocity in self._velocities:
            velocity.value *= COASTING
        self._spin *= COASTING
        self.missed += 1

    def follow(self, pose: Doubles, trust: float) -> None:
        """Take a result, first holding its size within limits."""
        pose[2:4] = np.minimum(np.maximum(pose[2:4], self._size_limits[0]), self._size_limits[1])
        now, last, expected = pose.tolist(), self.last.tolist(), self.expected.tolist()
        miss = math.dist(now[:2], expected[:2])
        # A leap is a correction, and says nothing of the velocity.
        if miss < 1.5 * self.size:
            for velocity in self._velocities:
                velocity.learn(complex(now[0] - last[0], now[1] - last[1]), 1 + self.missed, trust)
        self._surprise += 0.1 * trust * (min(miss, 3 * self.size) - self._surprise)
        self._spin += 0.3 * (now[4] - last[4] - self._spin)
        self.last, self.missed = pose, (self.missed + 1) * (1 - trust)
