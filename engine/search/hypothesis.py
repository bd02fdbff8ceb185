"""One account of where the target is and how it looks.

Its particles are the peaks of a response map. The dictionary judges them and refines the best one's pose.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.appearance import Appearance
from engine.arrays import Doubles, Floats, kernel
from engine.geometry import moved
from engine.presets import Settings
from engine.search.evidence import Cues, Evidence
from engine.search.motion import Motion
from engine.search.response import Example, ResponseMap, Window
from engine.search.scan import Scan
from engine.video import Frame

LEARN = -1.1
"""Log odds at which a result counts half."""
PATIENCE = 0.5
"""How fast the bar drops while the target is missing: it may have changed meanwhile."""
GAINS = (0.69, 0.69, 0.65, 0.19, 0.29, 0.29)
"""For each of the six parameters, the share taken of the step that the dictionary asks for."""
FLATNESS = 0.04
"""Added to the error's curvature, so that a shallow minimum moves the pose little."""
ANCHOR = 0.23
"""The weight of likeness to the user's boxes beside the dictionary's error, which works against drift."""
UPRIGHT = 0.011
"""The share of its rotation and skew that a pose gives up in each frame."""

_PROBE_SIZE = 64
"""Probes in x and y are given in pixels of a target this large."""


@kernel("f8[::1](f4[::1], f8[:, ::1])")
def _descent(errors: Floats, probes: Doubles) -> Doubles:
    """A damped Newton step along each probe. `errors` has the start first, and the probes either way last."""
    step, count = np.zeros(6), len(probes)
    for n in range(count):
        ahead, behind = errors[n - 2 * count], errors[n - count]
        curvature = max(ahead + behind - 2 * errors[0], 0.0) + FLATNESS
        for axis in range(6):
            step[axis] += (
                GAINS[axis] * probes[n, axis] * min(max((behind - ahead) / (2 * curvature), -1.0), 1.0)
            )
    return step


@dataclass(frozen=True)
class Candidate:
    """The best particle of a window."""

    window: Window
    pose: Doubles
    sample: Floats
    cues: Cues
    odds: float
    step: Doubles
    """How the dictionary would change the pose."""


class Hypothesis:
    def __init__(
        self, frame: Frame, pose: Doubles, model: Appearance, settings: Settings, examples: Sequence[Example]
    ) -> None:
        self._model, self._particles = model, settings.particles
        self._response = ResponseMap(frame, pose, examples)
        self._evidence = Evidence(self._response.first_contrast, settings.use_dictionary)
        lengths = np.array(settings.motion) / (_PROBE_SIZE, _PROBE_SIZE, 1, 1, 1, 1) * settings.use_dictionary
        self._probes = np.diag(lengths)[lengths > 0]
        self._scan: Scan | None = None
        self.motion = Motion(pose, *frame.y.shape[::-1])

    def look(self, frame: Frame, centre: Doubles, refine: bool = False) -> Candidate:
        """Judge the peaks of a window, and to refine the highest, that one moved either way by each probe."""
        window = self._response.look(frame, centre, self._particles)
        count, probes = len(window.poses), self._probes.copy() if refine else self._probes[:0]
        probes[:, :2] *= centre[2:4]
        nudged = moved(window.poses[0], np.concatenate([probes, -probes]))
        verdict = self._model.judge(frame, np.concatenate([window.poses, nudged]))
        columns = (window.strengths, window.contrasts, verdict.errors, verdict.likeness)
        cues = list(map(Cues, *(column[:count].tolist() for column in columns)))
        expected, spread = self.motion.expected[:2].tolist(), self.motion.spread
        distances = [math.dist(place, expected) / spread for place in window.poses[:, :2].tolist()]
        odds = list(map(self._evidence.odds, cues, distances))
        best = odds.index(max(odds))
        step = (
            _descent(verdict.errors - ANCHOR * verdict.likeness, probes)
            if best == 0 and len(probes)
            else np.zeros(6)
        )
        patience = PATIENCE * math.log1p(self.motion.missed / 10)
        return Candidate(
            window, window.poses[best], verdict.samples[best], cues[best], odds[best] + patience, step
        )

    def search(self, frame: Frame, windows: int) -> list[Candidate]:
        """Look further afield. Calls in successive frames go on to other places."""
        motion = self.motion
        self._scan = self._scan or Scan(frame, motion.expected, self._response)
        centres = self._scan.windows(frame, motion.expected, motion.spread + motion.size, windows)
        return [self.look(frame, centre) for centre in centres]

    def stop_searching(self) -> None:
        self._scan = None

    def follow(self, frame: Frame, candidate: Candidate) -> Doubles:
        """Take a candidate as the target, learn from it as far as it is trusted, and refine its pose."""
        trust = 1 / (1 + math.exp(2 * (LEARN - candidate.odds)))
        step = trust * candidate.step
        # A weak response often means partial occlusion, under which the size would shrink to what shows.
        step[2:4] *= self._evidence.clarity(candidate.cues)
        step[4:] -= UPRIGHT * np.sin(candidate.pose[4:])
        pose = moved(candidate.pose, step)
        self.motion.follow(pose, trust)
        if trust > 0.1:
            self._response.learn(candidate.window, pose, trust)
            self._evidence.learn(candidate.cues, trust)
        if trust > 0.5:
            self._model.learn(frame, pose, candidate.sample)
        return pose
