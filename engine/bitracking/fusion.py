"""Joining a forward and a backward pass. Both run from one key frame to the next, ends included."""

import numpy as np
from scipy.linalg import solveh_banded

from engine.arrays import Doubles
from engine.bitracking.holding import holding
from engine.geometry import agreement_of, box_of, resized
from engine.settle import Sightings

TRUST = 0.25
"""A pass's weight grows by e to this power for each unit of its log odds."""
CENTRE_PULL, SIZE_PULL = 1e-3, 1e-4
"""What a pass's own centre and size weigh against its steps. Sizes drift the more."""
CENTRE_STIFFNESS, SIZE_STIFFNESS = 1e-4, 0.065
"""What a step of nothing weighs. Where no pass has a step, it is all there is."""
UNSEEN = -2.0
"""The most log odds of a frame that neither pass holds."""


def closest(forward: Sightings, backward: Sightings) -> Sightings:
    """The paper's join: forward up to the frame where the passes differ least, and backward after it."""
    differences = np.linalg.norm(forward.poses[:, :4] - backward.poses[:, :4], axis=1)
    late = np.arange(len(differences)) > min(int(differences.argmin()), len(differences) - 2)
    return Sightings(
        poses=np.where(late[:, None], backward.poses, forward.poses),
        odds=np.where(late, backward.odds, forward.odds),
        followed=np.where(late, backward.followed, forward.followed),
        scene=forward.scene,
    )


def best_of_both(forward: Sightings, backward: Sightings) -> Sightings:
    """The path between the key frames that best fits the steps of the passes that hold the target."""
    agreement = agreement_of(forward.poses, backward.poses)
    held = holding(forward, backward, agreement)
    poses = np.stack([forward.poses, backward.poses], axis=1)
    odds = np.stack([forward.odds, backward.odds], axis=1)
    weights = np.where(held, np.exp(TRUST * (np.clip(odds, -2, 8) - 4)), 0.0)

    scene = forward.scene
    centres = _path(poses[..., :2] - scene[:, None], weights, CENTRE_PULL, CENTRE_STIFFNESS) + scene
    sizes = np.exp(_path(np.log(box_of(poses)[..., 2:]), weights, SIZE_PULL, SIZE_STIFFNESS))
    # Each pass turns from its own key frame's box, so their turns can't be averaged.
    joined = resized(np.where(held[:, :1], forward.poses, backward.poses), sizes)
    joined[:, :2] = centres
    seen = np.asarray(held.any(axis=1))
    surest = np.where(held, odds, -np.inf).max(axis=1)
    return Sightings(joined, np.where(seen, surest, np.minimum(odds.max(axis=1), UNSEEN)), seen, scene)


def _path(values: Doubles, weights: Doubles, pull: float, stiffness: float) -> Doubles:
    """Least squares through `values` (frames, passes, axes), from the first pass's start to the second's end.

    What the steps leave of the way between the ends is drift. It is taken out most where they weigh least.
    """
    step_weights = np.minimum(weights[1:], weights[:-1])
    steps = (step_weights[..., None] * np.diff(values, axis=0)).sum(axis=1)
    links = step_weights.sum(axis=1) + stiffness
    pulls = pull * weights
    pulls[0, 0] = pulls[-1, 1] = 1e9
    diagonal = pulls.sum(axis=1) + np.r_[0, links] + np.r_[links, 0]
    sums = (pulls[..., None] * values).sum(axis=1) - np.diff(steps, axis=0, prepend=0, append=0)
    return np.asarray(solveh_banded([np.r_[0, -links], diagonal], sums))
