"""From sightings to points: which frames show the target, bridging those that don't, and smoothing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from engine.arrays import Doubles, Flags, kernel
from engine.trajectory import State

LOST = -1.0
"""Log odds at which a frame speaks neither for the target nor against it."""
SWITCH = 1.8
"""What it costs a path to lose or find the target, against the frames' summed log odds."""
LONGEST_BRIDGE = 60
CENTRE_SMOOTHING, SHAPE_SMOOTHING = 0.6, 3.6
"""Widths of the smoothing, in frames."""
JITTER = 0.01
"""The most that smoothing moves a centre, in the target's size. A larger jolt is real."""


@dataclass
class Sightings:
    """What a pass saw in consecutive frames, in rising order. Key frames have infinite odds."""

    poses: Doubles
    odds: Doubles
    """Log odds that the pose is on the target."""
    followed: Flags
    """False where the pose is only a guess from the motion so far."""
    scene: Doubles
    """(n, 2): how far the whole picture has shifted, from any fixed start."""

    def ending_at(self, key: Doubles) -> "Sightings":
        """These sightings and one more frame, in which the user drew the pose `key`."""
        return Sightings(
            np.vstack([self.poses, key]),
            np.append(self.odds, np.inf),
            np.append(self.followed, True),
            np.vstack([self.scene, self.scene[-1]]),
        )

    def support(self) -> Doubles:
        """What a path gains from each sighting. Neighbouring frames err alike, hence the cap."""
        return np.where(np.isinf(self.odds), 1e6, np.clip(self.odds - LOST, -4, 4))


@kernel("i8[::1](f8[:, ::1], f8[:, :, ::1])")
def best_path(gains: Doubles, costs: Doubles) -> NDArray[np.int64]:
    """The Viterbi path, given `gains` (frames, states) and the `costs` (frames, from, to) of a step."""
    count, states = gains.shape
    totals, came_from = gains.copy(), np.zeros((count, states), np.int64)
    for n in range(1, count):
        for state in range(states):
            best = 0
            for earlier in range(states):
                if (
                    totals[n - 1, earlier] - costs[n, earlier, state]
                    > totals[n - 1, best] - costs[n, best, state]
                ):
                    best = earlier
            totals[n, state] += totals[n - 1, best] - costs[n, best, state]
            came_from[n, state] = best
    path = np.empty(count, np.int64)
    path[-1] = totals[-1].argmax()
    for n in range(count - 1, 0, -1):
        path[n - 1] = came_from[n, path[n]]
    return path


def visible(sightings: Sightings) -> Flags:
    """Which frames show the target. One weak frame does not lose it, and one strong one does not find it."""
    gains = np.stack([np.zeros_like(sightings.odds), sightings.support()], axis=1)
    costs = np.tile(SWITCH * (1 - np.eye(2)), (len(gains), 1, 1))
    return np.asarray((best_path(gains, costs) == 1) & sightings.followed)


def settle(sightings: Sightings, seen: Flags) -> tuple[Doubles, NDArray[np.uint8]]:
    """Smooth poses for all frames, and their states. Bridges lie in the scene, so the camera may move."""
    frames, known = np.arange(len(seen)), np.flatnonzero(seen)
    poses = sightings.poses.copy()
    poses[:, :2] -= sightings.scene
    poses[:, 2:4] = np.log(poses[:, 2:4])
    poses = np.stack([np.interp(frames, known, column[known]) for column in poses.T], axis=1)
    poses[:, :2] += sightings.scene
    limits = JITTER * np.exp(poses[:, 2:4])
    poses[:, :2] += np.clip(_smoothed(poses[:, :2], CENTRE_SMOOTHING) - poses[:, :2], -limits, limits)
    poses[:, 2:] = _smoothed(poses[:, 2:], SHAPE_SMOOTHING)
    poses[:, 2:4] = np.exp(poses[:, 2:4])

    edges = np.concatenate([[-np.inf], known, [np.inf]])
    gaps = np.diff(edges)[np.searchsorted(known, frames)] - 1
    states = np.select([seen, gaps <= LONGEST_BRIDGE], [State.TRACKED, State.INTERPOLATED], State.LOST)
    return poses, states.astype(np.uint8)


def calibrated(odds: Doubles, states: NDArray[np.uint8]) -> Doubles:
    """The chance that each frame's box overlaps the target by half, as fitted on real clips."""
    nearby = gaussian_filter1d(np.clip(odds, -6, 9), 5, mode="nearest")
    return np.where(states == State.LOST, 0, expit(0.62 * nearby - 1.8 * (states == State.INTERPOLATED)))


def _smoothed(values: Doubles, width: float) -> Doubles:
    """A Gaussian blur with what it took off blurred and put back, so that it keeps the turns of a path."""
    # Carrying the trend on past both ends keeps them in place.
    reach = int(4 * width) + 1
    padded = np.pad(values, ((reach, reach), (0, 0)), mode="reflect", reflect_type="odd")
    once = gaussian_filter1d(padded, width, axis=0)
    return (once + gaussian_filter1d(padded - once, width, axis=0))[reach:-reach]
