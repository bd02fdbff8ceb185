"""Running many passes over one reading of the video."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from engine.arrays import Doubles
from engine.geometry import pose_of
from engine.settle import Sightings
from engine.spans import Key
from engine.video import Frame, Video

_RETRACTED = -1.0
"""The log odds left to a sighting that the tracker takes back."""


class Sighting(NamedTuple):
    """One row of `Sightings`, with the scene's shift since the last frame."""

    pose: Doubles
    odds: float
    shift: Doubles
    followed: bool
    retracted: int = 0
    """How many of the frames just before this one turned out to be on something else."""


class Tracker(Protocol):
    """Made from a frame and a pose, then stepped. It does not know which way time runs."""

    def step(self, frame: Frame) -> Sighting: ...


class Pass:
    """One tracker's run from the key frame `origin` over `frames`, which may rise or fall."""

    def __init__(self, origin: Key, frames: range, begin: Callable[[Frame], Tracker]) -> None:
        self.origin, self.frames, self._begin = origin.frame, frames, begin
        self._tracker: Tracker | None = None
        rows = len(frames) + 1
        self._poses = np.tile(pose_of(origin.box), (rows, 1))
        self._odds, self._followed, self._shifts = (
            np.full(rows, np.inf),
            np.ones(rows, bool),
            np.zeros((rows, 2)),
        )

    def ends(self) -> tuple[int, int]:
        """The first and last frame that it reads, in the video's order."""
        return min(self.origin, self.frames[-1]), max(self.origin, self.frames[-1])

    def see(self, frame: Frame) -> bool:
        """Take the next frame, the origin first. Returns whether more are wanted."""
        if self._tracker is None:
            self._tracker = self._begin(frame)
        elif frame.number in self.frames:
            row = self.frames.index(frame.number) + 1
            seen = self._tracker.step(frame)
            self._poses[row], self._odds[row], self._shifts[row], self._followed[row], retracted = seen
            self._followed[row - retracted : row], self._odds[row - retracted : row] = False, _RETRACTED
        if frame.number == self.frames[-1]:
            self._tracker = None
        return self._tracker is not None

    def sightings(self) -> Sightings:
        """The origin and the frames, in the video's order."""
        order = slice(None, None, self.frames.step)
        scene = self._shifts.cumsum(axis=0)
        return Sightings(self._poses[order], self._odds[order], self._followed[order], scene[order])


def _merged(intervals: Iterable[tuple[int, int]]) -> list[list[int]]:
    merged: list[list[int]] = []
    for first, last in sorted(intervals):
        if merged and first <= merged[-1][1] + 1:
            merged[-1][1] = max(merged[-1][1], last)
        else:
            merged.append([first, last])
    return merged


class Sweep:
    """Passes that run the same way. Each frame is decoded once, however many of them need it."""

    def __init__(self, passes: Sequence[Pass], backward: bool) -> None:
        self._passes, self._backward = passes, backward
        self._ranges = _merged(one.ends() for one in passes)

    def __len__(self) -> int:
        return sum(last - first + 1 for first, last in self._ranges)

    def run(self, video: Video) -> Iterator[None]:
        """Step every pass to its end, yielding after each frame."""
        starting: dict[int, list[Pass]] = {}
        for one in self._passes:
            starting.setdefault(one.origin, []).append(one)
        active: list[Pass] = []
        read = video.backward if self._backward else video.forward
        for first, last in sorted(self._ranges, reverse=self._backward):
            for frame in read(first, last):
                active = [one for one in active + starting.get(frame.number, []) if one.see(frame)]
                yield
