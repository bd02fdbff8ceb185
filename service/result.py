"""What a job gives, and the one function that runs a request on a video."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.task import Earlier, EngineName, PresetName, Target, Task
from engine.trajectory import Trajectory
from engine.video import Video
from service.request import Attributes, Plan


@dataclass(frozen=True)
class VideoFacts:
    id: str | None
    """None for a video that was never uploaded."""
    width: int
    height: int
    frames: int
    fps: float
    duration: float
    pixel_aspect: float


@dataclass(frozen=True)
class TrackedObject:
    id: str
    label: str | None
    attributes: Attributes
    trajectory: Trajectory


@dataclass(frozen=True)
class Result:
    """Everything that an export needs, but for the video's pictures."""

    job_id: str | None
    """None for a run outside the service."""
    engine: EngineName
    preset: PresetName
    video: VideoFacts
    times: NDArray[np.float64]
    """Seconds, for every frame of the video."""
    objects: list[TrackedObject]


def run_plan(
    plan: Plan,
    video: Video,
    job_id: str | None = None,
    earlier: Mapping[str, Earlier] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Result:
    """Track the plan's objects. Damage found on the way is left in `video.warnings`.

    `earlier` holds results by object id whose unchanged spans may be kept. `progress(done, total)` is called
    for every frame read, and an exception that it raises stops the run.
    """
    from engine.run import track  # It loads the compiled kernels, which the API process does without.

    earlier = earlier or {}
    targets = [Target(item.id, item.boxes(), earlier.get(item.id)) for item in plan.objects]
    task = Task(targets, plan.start, plan.end, plan.engine, plan.preset, plan.params, plan.seed)
    trajectories = track(video, task, progress)
    index = video.index
    return Result(
        job_id=job_id,
        engine=plan.engine,
        preset=plan.preset,
        video=VideoFacts(
            plan.video_id,
            index.width,
            index.height,
            index.frames,
            index.fps,
            index.duration,
            index.pixel_aspect,
        ),
        times=index.times,
        objects=[
            TrackedObject(item.id, item.label, item.attributes, trajectory)
            for item, trajectory in zip(plan.objects, trajectories, strict=True)
        ],
    )
