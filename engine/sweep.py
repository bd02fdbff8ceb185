"""Running many passes over one reading of the video."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol

import numpy as np

from engine.arrays import Doubles
from engine.video import Frame, Video


class Tracker(Protocol):
    """Made from a frame and a pose, then stepped. It does not know which way time runs."""

    def step(self, frame: Frame) -> tuple[Doubles, float]:
        """The best pose in this frame, and the chance that it is on the target."""


class Pass:
    """One tracker's run from a key frame over `frames`, which may rise or fall. Results are in rising order."""

    def __init__(self, origin: int, frames: range, begin: Callable[[Frame], Tracker]) -> None:
        self.origin, self.frames, self._begin = origin, frames, begin
        self.first = min(frames[0], frames[-1])
        self.poses = np.empty((len(frames), 6))
        self.confidence = np.empty(len(frames))
        self._tracker: Tracker | None = None

    def see(self, frame: Frame) -> bool:
        """Take the next frame, the origin first. Returns whether more are wanted."""
        if self._tracker is None:
            self._tracker = self._begin(frame)
        elif frame.number in self.frames:
            row = frame.number - self.first
            self.poses[row], self.confidence[row] = self._tracker.step(frame)
        if frame.number == self.frames[-1]:
            self._tracker = None
        return self._tracker is not None


def _merged(intervals: Iterable[Sequence[int]]) -> list[list[int]]:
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
        self._ranges = _merged(sorted((one.origin, one.frames[-1])) for one in passes)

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
