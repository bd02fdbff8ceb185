"""What the accuracy benchmarks run: Keytrack's engine, and linear interpolation as a baseline."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from benchmarks.clips import Boxes, Clip, ClipError
from benchmarks.stopwatch import timed_track
from engine.presets import Settings, settings_for
from engine.task import Earlier, EngineName, Params, PresetName, Target, Task
from engine.trajectory import State, Trajectory
from engine.video import index_video


@dataclass(frozen=True)
class Run:
    trajectory: Trajectory
    tracking_seconds: float = np.nan
    """Processor time over all threads, with decoding left out. NaN where it can't be told apart."""
    total_seconds: float = np.nan
    """Time on the clock, from the file to the trajectory."""


class Tracker(Protocol):
    def run(self, clip: Clip, target: Target, seed: int) -> Run: ...


def target_at(clip: Clip, frames: set[int], earlier: Earlier | None = None) -> Target:
    """The clip's target, with its true box on each of `frames`."""
    return Target("1", {frame: clip.box(frame) for frame in sorted(frames)}, earlier)


def plain_trajectory(boxes: Boxes, target: Target) -> Trajectory:
    """The result of a tracker that has a box for every frame and never doubts it."""
    trajectory = Trajectory.blank(0, len(boxes) - 1)
    trajectory.boxes[:] = boxes
    trajectory.confidence[:] = np.nan
    trajectory.states[:] = State.TRACKED
    trajectory.states[list(target.keyframes)] = State.KEYFRAME
    return trajectory


def _replaced(record: Any, path: str, value: object) -> Any:
    name, _, rest = path.partition(".")
    return replace(record, **{name: _replaced(getattr(record, name), rest, value) if rest else value})


@dataclass(frozen=True)
class Keytrack:
    engine: EngineName
    preset: PresetName = "tuned"
    params: Params = field(default_factory=Params)
    changes: Mapping[str, object] = field(default_factory=dict)
    """Fields of the preset's `Settings` to replace. A dotted name reaches into a field's own fields."""

    def task(self, clip: Clip, target: Target, seed: int) -> Task:
        return Task([target], 0, clip.frames - 1, self.engine, self.preset, self.params, seed)

    def settings(self) -> Settings:
        settings = settings_for(self.engine, self.preset, self.params)
        for path, value in self.changes.items():
            settings = _replaced(settings, path, value)
        return settings

    def run(self, clip: Clip, target: Target, seed: int) -> Run:
        if (frames := index_video(clip.video).frames) != clip.frames:
            raise ClipError(f"{clip.name} has {frames} frames but {clip.frames} boxes.")
        timed = timed_track(clip.video, self.task(clip, target, seed), self.settings())
        return Run(timed.trajectories[0], timed.tracking_seconds, timed.total_seconds)


@dataclass(frozen=True)
class Linear:
    """Straight lines between key frames, as annotation tools draw them."""

    def run(self, clip: Clip, target: Target, seed: int) -> Run:
        keys = sorted(target.keyframes)
        columns = np.array([target.keyframes[frame] for frame in keys]).T
        boxes = np.column_stack([np.interp(np.arange(clip.frames), keys, column) for column in columns])
        return Run(plain_trajectory(boxes, target))
