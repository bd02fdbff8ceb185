"""The backward pass of a span, which saves itself the frames that the forward pass has made sure of."""

import numpy as np

from engine.arrays import Doubles
from engine.geometry import agreement_of, box_of, overlap, resized
from engine.search.guided import SURE, GuidedSearch
from engine.settle import Sightings
from engine.sweep import Sighting
from engine.video import Frame

ARRIVED = 0.8
"""The overlap with the far box that verifies a forward pass which was sure all the way."""
SHORT = 50
"""The most frames between the boxes for that. Given longer, a pass can drift away and back."""
ALONGSIDE = 0.5
"""The overlap from which it may take over the forward pass's steps."""
MOST_CARRIED = 3
"""Frames in a row that it does so without a look of its own."""


def verified(forward: Sightings, far: Doubles) -> bool:
    """Whether a second pass would add too little to be worth reading the video backward."""
    short, sure = len(forward.odds) - 1 <= SHORT, forward.odds.min() > SURE
    return bool(short and sure and agreement_of(forward.poses[-1], far) > ARRIVED)


def retraced(forward: Sightings, far: Doubles) -> Sightings:
    """What stands in for the backward pass then: the forward one's steps, laid back from the far box."""
    sizes = box_of(forward.poses)[:, 2:]
    poses = resized(forward.poses, sizes * far[2:4] / sizes[-1])
    poses[:, :2] += far[:2] - poses[-1, :2]
    poses[-1] = far
    odds = np.r_[forward.odds[1], forward.odds[1:-1], np.inf]
    return Sightings(poses, odds, forward.followed, forward.scene)


class SecondPass:
    """Its worth is a second opinion on drift, which is slow. So it looks less often while both agree."""

    def __init__(self, search: GuidedSearch, forward: Sightings) -> None:
        self._search, self._forward = search, forward
        self._row, self._carried = len(forward.odds) - 1, 0

    def step(self, frame: Frame) -> Sighting:
        self._row -= 1
        rows = slice(self._row, self._row + 2)
        (here, later), scene = self._forward.poses[rows], self._forward.scene[rows]
        shift, last = scene[0] - scene[1], self._search.sure_of
        if (
            last is None
            or self._row == 0
            or self._carried == MOST_CARRIED
            or self._forward.odds[rows].min() < SURE
            or overlap(last, later) < ALONGSIDE
        ):
            self._carried = 0
            return self._search.step(frame, shift)
        self._carried += 1
        pose = last + here - later
        pose[2:4] = last[2:4] * here[2:4] / later[2:4]
        return self._search.carry(pose, shift)
