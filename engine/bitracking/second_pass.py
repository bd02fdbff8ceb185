"""The backward pass of a span, which saves itself the frames that the forward pass has made sure of."""

from engine.geometry import overlap
from engine.search.guided import SURE, GuidedSearch
from engine.settle import Sightings
from engine.sweep import Sighting
from engine.video import Frame

ALONGSIDE = 0.5
"""The overlap from which it may take over the forward pass's steps."""
MOST_CARRIED = 2
"""Frames in a row that it does so without a look of its own."""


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
