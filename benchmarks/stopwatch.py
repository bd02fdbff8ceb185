"""Running the engine in this process, with tracking timed apart from decoding."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from engine.presets import Settings
from engine.task import Task
from engine.trajectory import Trajectory
from engine.video import Frame, Video


@dataclass(frozen=True)
class Timed:
    trajectories: list[Trajectory]
    frames_read: int
    decoding_seconds: float
    """Processor time inside the video."""
    tracking_seconds: float
    """All other processor time, over every thread."""
    total_seconds: float
    """Time on the clock, from opening the file."""


class TimedVideo(Video):
    """Counts the frames that it gives out, and the processor time that they take."""

    frames_read = 0
    decoding_seconds = 0.0

    def forward(self, first: int, last: int) -> Iterator[Frame]:
        return self._timed(super().forward(first, last))

    def backward(self, first: int, last: int) -> Iterator[Frame]:
        return self._timed(super().backward(first, last))

    def hold(self, first: int, last: int) -> bool:
        began = time.process_time()
        held = super().hold(first, last)
        self.decoding_seconds += time.process_time() - began
        return held

    def _timed(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        while True:
            began = time.process_time()
            frame = next(frames, None)
            self.decoding_seconds += time.process_time() - began
            if frame is None:
                return
            self.frames_read += 1
            yield frame


def timed_track(path: Path, task: Task, settings: Settings | None = None) -> Timed:
    from engine.run import track, warm_up  # It compiles kernels, which only a process that tracks should do.

    warm_up()
    opened = time.perf_counter()
    with TimedVideo(path) as video:
        began = time.process_time()
        trajectories = track(video, task, settings=settings)
        tracking = time.process_time() - began - video.decoding_seconds
    return Timed(
        trajectories, video.frames_read, video.decoding_seconds, tracking, time.perf_counter() - opened
    )
