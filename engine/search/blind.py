"""The papers' particle filter: resample, take a Gaussian step in all six parameters, keep the heaviest."""

import numpy as np

from engine.appearance import Appearance
from engine.arrays import Doubles
from engine.geometry import moved, shifted
from engine.presets import Settings
from engine.sweep import Sighting
from engine.video import Frame


class BlindSearch:
    def __init__(
        self, frame: Frame, pose: Doubles, model: Appearance, settings: Settings, rng: np.random.Generator
    ) -> None:
        self._model, self._motion, self._rng = model, np.array(settings.motion), rng
        self._particles = np.tile(pose, (settings.particles, 1))
        beside = shifted(pose, pose[2:4] * np.array([[-0.5, 0], [0.5, 0], [0, -0.5], [0, 0.5]]))
        self._surroundings = 1.001 - model.judge(frame, beside).likeness.mean()

    def step(self, frame: Frame) -> Sighting:
        count = len(self._particles)
        particles = moved(self._particles, self._rng.normal(size=(count, 6)) * self._motion)
        particles[:, :2] = np.clip(particles[:, :2], 0, frame.y.shape[::-1])
        verdict = self._model.judge(frame, particles)
        best = int(np.argmax(verdict.log_weights))
        weights = np.exp(verdict.log_weights - verdict.log_weights[best], dtype=np.float64)
        self._particles = particles[self._rng.choice(count, count, p=weights / weights.sum())]
        self._model.learn(frame, particles[best], verdict.samples[best])
        # A result that is no more like the user's boxes than their surroundings were is probably wrong.
        unlikeness = (1 - verdict.likeness[best]) / self._surroundings
        return Sighting(particles[best], float(4 - 4 * unlikeness), np.zeros(2), followed=True)
