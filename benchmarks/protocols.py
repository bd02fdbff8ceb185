"""Which true boxes a tracker is given, and which frames it is then scored on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from benchmarks.clips import Clip
from benchmarks.metrics import RIGHT_OVERLAP, overlap, runs
from benchmarks.trackers import Run, Tracker, target_at
from engine.task import Earlier, Target
from engine.trajectory import Trajectory

ProtocolName = Literal["one-box", "key-frames", "effort"]

KEY_FRAME_STEP = 100
TOLERATED_WRONG_SHARE = 0.05


@dataclass(frozen=True)
class Trial:
    """A tracker's last run on a clip."""

    clip: Clip
    target: Target
    run: Run
    scored: NDArray[np.bool_]


Procedure = Callable[[Tracker, Clip, int], Trial]


def one_box(tracker: Tracker, clip: Clip, seed: int) -> Trial:
    """The first box only. Every frame with a target is scored."""
    target = target_at(clip, {int(clip.visible.argmax())})
    return Trial(clip, target, tracker.run(clip, target, seed), clip.visible)


def key_frames(tracker: Tracker, clip: Clip, seed: int) -> Trial:
    """A box every 100 frames and on the last. Those frames are not scored."""
    target = target_at(clip, regular_keys(clip))
    return Trial(clip, target, tracker.run(clip, target, seed), between_keys(clip, target))


def effort(tracker: Tracker, clip: Clip, seed: int) -> Trial:
    """The first and last boxes, then one in the middle of the longest wrong run until 95% are right."""
    visible = np.flatnonzero(clip.visible)
    target = target_at(clip, {int(visible[0]), int(visible[-1])})
    while True:
        trajectory = tracker.run(clip, target, seed).trajectory
        wrong = (overlap(trajectory.boxes, clip.truth) < RIGHT_OVERLAP) & between_keys(clip, target)
        if wrong.sum() <= TOLERATED_WRONG_SHARE * len(visible):
            return Trial(clip, target, Run(trajectory), between_keys(clip, target))
        longest = max(runs(wrong[visible]), key=len)
        target = refined(clip, target, trajectory, int(visible[longest[(len(longest) - 1) // 2]]))


PROTOCOLS: dict[ProtocolName, Procedure] = {"one-box": one_box, "key-frames": key_frames, "effort": effort}


def regular_keys(clip: Clip) -> set[int]:
    wanted = [*range(0, clip.frames, KEY_FRAME_STEP), clip.frames - 1]
    return {nearest(clip.visible, frame) for frame in wanted}


def nearest(allowed: NDArray[np.bool_], frame: int) -> int:
    frames = np.flatnonzero(allowed)
    return int(frames[np.abs(frames - frame).argmin()])


def between_keys(clip: Clip, target: Target) -> NDArray[np.bool_]:
    """The frames that show the target and have no key frame."""
    return clip.visible & ~np.isin(np.arange(clip.frames), list(target.keyframes))


def refined(clip: Clip, target: Target, trajectory: Trajectory, frame: int) -> Target:
    """The target with one more true box, and with its result so far for the engine to keep spans from."""
    return target_at(clip, {*target.keyframes, frame}, Earlier(target.keyframes, trajectory))
