"""The tuned search: particles come from a response map, and the dictionary judges and refines them."""

import math
from dataclasses import dataclass

import numpy as np

from engine.appearance import Appearance, Verdict
from engine.arrays import Doubles
from engine.geometry import moved
from engine.presets import Settings
from engine.search.camera import Camera
from engine.search.evidence import Evidence
from engine.search.response import ResponseMap, Window
from engine.search.scan import Scan
from engine.sweep import Sighting
from engine.video import Frame

LEARN, SEARCH, FOLLOW = -0.3, -0.5, -1.4
"""Log odds below which the tracker stops learning, searches elsewhere too, and coasts."""
JUMP = 1.0
"""How much better a particle from another window must be."""
WINDOWS = 2
"""Further windows searched in a frame while the target is in doubt."""
SPREAD, SPREAD_GROWTH = 0.7, 0.065
"""How far off the expected place may be, in target sizes, and what each missed frame adds."""
AGILITY, COASTING = 0.53, 0.95
"""The share of the velocity that a new step replaces, and the share kept over a missed frame."""
GAINS = (0.42, 0.42, 0.65, 0.23, 0.27, 0.27)
"""For each of the six parameters, the share taken of the step that the dictionary asks for."""
FLATNESS = 0.03
"""Added to the error's curvature, so that a shallow minimum moves the pose little."""
UPRIGHT = 0.02
"""The share of its rotation and skew that a pose gives up in each frame."""
PROBED = ([0, 1, 2, 3, 4, 5],)
"""The parameters that are refined, in successive frames."""

_SMALLEST = 4.0


@dataclass(frozen=True)
class _Candidate:
    """The best particle of a window."""

    window: Window
    verdict: Verdict
    index: int
    cues: Doubles
    odds: float


class GuidedSearch:
    def __init__(self, frame: Frame, pose: Doubles, model: Appearance, settings: Settings) -> None:
        self._model, self._settings, self._pose = model, settings, pose
        self._response = ResponseMap(frame, pose)
        self._camera = Camera(frame)
        contrast = self._response.look(frame, pose, 1).contrasts[0]
        self._evidence = Evidence(float(contrast), settings.use_dictionary)
        self._frame_size = np.array(frame.y.shape[::-1], np.float64)
        self._limits = np.minimum(pose[2:4], _SMALLEST), np.maximum(pose[2:4], 1.5 * self._frame_size)
        self._velocity, self._missed, self._steps = np.zeros(2), 0.0, 0
        self._scan: Scan | None = None

    def step(self, frame: Frame) -> Sighting:
        self._steps += 1
        shift = self._camera.shift(frame)
        expected = self._pose.copy()
        expected[:2] = np.minimum(np.maximum(expected[:2] + shift + self._velocity, 0), self._frame_size)
        size = math.sqrt(expected[2] * expected[3])
        spread = size * (SPREAD + SPREAD_GROWTH * self._missed)
        probes = self._probes(expected)
        best = near = self._best(frame, expected, expected, spread, probes)
        if near.odds < SEARCH and self._settings.redetect:
            self._scan = self._scan or Scan(frame, expected, self._response)
            for centre in self._scan.windows(frame, expected, spread + size, WINDOWS):
                other = self._best(frame, centre, expected, spread, probes[:0])
                if other.odds > max(best.odds, FOLLOW) + JUMP:
                    best = other
        else:
            self._scan = None
        if best.odds < FOLLOW:
            self._pose, self._velocity, self._missed = expected, COASTING * self._velocity, self._missed + 1
            return Sighting(expected, best.odds, shift, followed=False)

        trust = 1 / (1 + math.exp(2 * (LEARN - best.odds)))
        pose = best.window.poses[best.index]
        step = self._response.pull(best.window, pose)
        if best is near and best.index == 0 and len(probes):
            step += _descent(best.verdict, probes)
        step *= trust
        step[4:] -= UPRIGHT * np.sin(pose[4:])
        pose = moved(pose, step)
        pose[2:4] = np.minimum(np.maximum(pose[2:4], self._limits[0]), self._limits[1])
        self._learn(frame, best, pose, trust)
        if math.dist(pose[:2], expected[:2]) < 1.5 * size:
            self._velocity += (
                AGILITY * (pose[:2] - self._pose[:2] - shift - self._velocity) / (1 + self._missed)
            )
        self._pose, self._missed = pose, (self._missed + 1) * (1 - trust)
        return Sighting(pose, best.odds, shift, followed=True)

    def _probes(self, pose: Doubles) -> Doubles:
        """One step for each parameter that is refined in this frame."""
        lengths = np.array(self._settings.motion) * self._settings.use_dictionary
        lengths[:2] *= pose[2:4] / 64
        return np.diag(lengths)[[axis for axis in PROBED[self._steps % len(PROBED)] if lengths[axis] > 0]]

    def _best(
        self, frame: Frame, centre: Doubles, expected: Doubles, spread: float, probes: Doubles
    ) -> _Candidate:
        """Judge a window's peaks, and in the same batch the highest one moved either way by each probe."""
        window = self._response.look(frame, centre, self._settings.particles)
        count = len(window.poses)
        nudged = moved(window.poses[0], np.concatenate([probes, -probes]))
        verdict = self._model.judge(frame, np.concatenate([window.poses, nudged]))
        likeness = self._model.likeness(verdict.samples[:count])
        cues = np.array([window.strengths, window.contrasts, verdict.errors[:count], likeness], np.float64).T
        offsets = window.poses[:, :2] - expected[:2]
        odds = self._evidence.odds(cues, np.hypot(offsets[:, 0], offsets[:, 1]) / spread)
        index = int(odds.argmax())
        return _Candidate(window, verdict, index, cues[index], float(odds[index]))

    def _learn(self, frame: Frame, best: _Candidate, pose: Doubles, trust: float) -> None:
        if trust > 0.1:
            self._response.learn(best.window, pose, trust)
            self._evidence.learn(best.cues, trust)
        if trust > 0.5:
            self._model.learn(frame, pose, best.verdict.samples[best.index])


def _descent(verdict: Verdict, probes: Doubles) -> Doubles:
    """A damped Newton step on the dictionary's error, from the highest peak along each probe."""
    ahead, behind = verdict.errors[-2 * len(probes) :].reshape(2, -1)
    curvature = np.maximum(ahead + behind - 2 * verdict.errors[0], 0) + FLATNESS
    shares = np.minimum(np.maximum((behind - ahead) / (2 * curvature), -1), 1)
    return np.asarray(shares @ probes * GAINS)
