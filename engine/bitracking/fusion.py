"""Joining a forward and a backward pass. Both run from one key frame to the next, ends included."""

from dataclasses import replace

import numpy as np

from engine.arrays import Doubles
from engine.geometry import overlap
from engine.settle import Sightings, best_path

ARRIVED = 0.3
"""The overlap with the far key frame's box at which a pass counts as having held the target."""
VERIFIED = 2.0
"""What that adds to the log odds of all its frames."""
AGREED = 0.35
"""The overlap at which two passes are on the same object, and are averaged."""
AGREEMENT = 2.0
"""What a full overlap adds to a frame's log odds. No overlap takes as much away."""
LEAP = 15.0
"""What it costs the path to change passes where they don't overlap."""
SIZE_PRIOR = 0.2
"""The share that a size takes from a steady change between the two boxes."""


def closest(forward: Sightings, backward: Sightings) -> Sightings:
    """The paper's join: forward up to the frame where the passes differ least, and backward after it."""
    differences = np.linalg.norm(forward.poses[:, :4] - backward.poses[:, :4], axis=1)
    meeting = min(int(differences.argmin()), len(differences) - 2)
    return _mixed(forward, backward, (np.arange(len(differences)) > meeting).astype(np.float64))


def best_of_both(forward: Sightings, backward: Sightings) -> Sightings:
    """The likeliest path from one key frame to the other through either pass, averaged where they agree."""
    progress = np.linspace(0, 1, len(forward.odds))
    first, last = forward.poses[0], backward.poses[-1]
    forward = _verified(forward, -1, last, progress)
    backward = _verified(backward, 0, first, 1 - progress)
    agreement = overlap(forward.poses, backward.poses)
    gains = np.maximum(np.stack([forward.support(), backward.support()], axis=1), 0)
    costs = LEAP * np.maximum(1 - agreement / 0.5, 0)[:, None, None] * (1 - np.eye(2))
    both = (agreement > AGREED) & forward.followed & backward.followed
    joined = _mixed(forward, backward, np.where(both, 0.5, best_path(gains, costs)))
    joined.odds[:] += AGREEMENT * np.where(both, agreement, -1.0 * (forward.followed & backward.followed))
    steady = first[2:4] * (last[2:4] / first[2:4]) ** progress[:, None]
    joined.poses[:, 2:4] *= (steady / joined.poses[:, 2:4]) ** SIZE_PRIOR
    return joined


def _verified(sightings: Sightings, end: int, key: Doubles, progress: Doubles) -> Sightings:
    """If a pass arrives at the far key frame, trust it more and spread its error there back along it."""
    arrival = sightings.poses[end]
    if not sightings.followed[end] or overlap(arrival, key) < ARRIVED:
        return sightings
    share, poses = progress[:, None], sightings.poses.copy()
    poses[:, :2] += share * (key[:2] - arrival[:2]) / arrival[2:4] * poses[:, 2:4]
    poses[:, 2:4] *= (key[2:4] / arrival[2:4]) ** share
    return replace(sightings, poses=poses, odds=sightings.odds + VERIFIED)


def _mixed(forward: Sightings, backward: Sightings, shares: Doubles) -> Sightings:
    """`shares` is the backward pass's part in each frame. A key frame comes from the pass that it starts."""
    shares = np.concatenate([[0], shares[1:-1], [1]])
    late = shares > 0.5
    return Sightings(
        poses=forward.poses + shares[:, None] * (backward.poses - forward.poses),
        odds=np.where(late, backward.odds, forward.odds),
        followed=np.where(late, backward.followed, forward.followed),
        scene=forward.scene,
    )
