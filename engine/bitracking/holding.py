"""Which of a span's two passes hold the target in each frame: both, one or neither."""

import numpy as np

from engine.arrays import Doubles, Flags
from engine.settle import Sightings, best_path

SEEN, NEUTRAL, CLEAR = 0.3, -4.0, 0.5
"""What a frame's log odds count for, those that count for nothing, and those beyond which they stop counting:
a pass that has settled on something else soon learns to be sure of it."""
AGREED, ACCORD, DISCORD = 0.4, 1.5, 50.0
"""The overlap from which two passes seem to be on one object, and what more or less of it counts for."""
LETTING_GO, FINDING = 2.2, 1.0
"""What it costs the path that a pass loses or finds the target, at log odds of 0."""
GRIP = 2.0
"""What the log odds add to the first. They add half as much to the second."""
LEAP = 5.0
"""What it costs to go straight from one pass to the other, by the logarithm of their distance."""

_STATES = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
_TAKEN_UP = np.maximum(_STATES - _STATES[:, None], 0)
"""(from, to, pass): whether the pass holds the target after a step, but not before it."""
_NEVER = -1e6


def holding(forward: Sightings, backward: Sightings, agreement: Doubles) -> Flags:
    """(frames, 2), by the best path. `agreement` is the passes' overlap.

    Each holds the target on its own key frame. So one that misses the far box must have let go on the way,
    most likely where its odds were lowest.
    """
    odds = np.stack([forward.odds, backward.odds], axis=1)
    followed = np.stack([forward.followed, backward.followed], axis=1)
    gains = np.where(followed, SEEN * (np.minimum(odds, CLEAR) - NEUTRAL), _NEVER) @ _STATES.T
    gains[:, 3] += (agreement - AGREED) * np.where(agreement > AGREED, ACCORD, DISCORD)
    gains[0, _STATES[:, 0] == 0] = gains[-1, _STATES[:, 1] == 0] = _NEVER

    grip = GRIP * np.clip(np.minimum(odds, np.roll(odds, 1, axis=0)), -2, 7)
    letting_go, finding = np.maximum(LETTING_GO + grip, 0), np.maximum(FINDING + grip / 2, 0)
    # The path runs forward in time, so what it sees the backward pass take up, that pass has let go.
    taking_up = np.stack([finding[:, 0], letting_go[:, 1]], axis=1)
    giving_up = np.stack([letting_go[:, 0], finding[:, 1]], axis=1)
    costs = np.einsum("np,abp->nab", taking_up, _TAKEN_UP) + np.einsum("np,bap->nab", giving_up, _TAKEN_UP)
    size = np.sqrt(forward.poses[:, 2:4] * backward.poses[:, 2:4]).mean(axis=1)
    distance = np.linalg.norm(forward.poses[:, :2] - backward.poses[:, :2], axis=1)
    costs[:, [1, 2], [2, 1]] += LEAP * np.log1p(distance / size)[:, None]
    return _STATES[best_path(gains, np.ascontiguousarray(costs))].astype(bool)
