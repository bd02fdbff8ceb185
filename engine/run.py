"""Running a task on a video: plan the passes, sweep forward and backward, then settle each span."""

from collections.abc import Callable
from itertools import chain

import numpy as np
from threadpoolctl import ThreadpoolController

from engine.batch import Batch, Work
from engine.points import fill
from engine.presets import Settings, settings_for
from engine.spans import Span, absences_of, spans_of
from engine.task import Target, Task
from engine.trackers import Trackers
from engine.trajectory import State, Trajectory
from engine.video import Video

_THREADS = ThreadpoolController()
_BATCH = 256
"""Spans tracked together. It bounds the trackers and the studied key frames in memory."""


def track(
    video: Video,
    task: Task,
    progress: Callable[[int, int], None] | None = None,
    settings: Settings | None = None,
) -> list[Trajectory]:
    """One trajectory for each target.

    `progress(done, total)` hears of every frame read, and may raise to stop the run.
    `settings` replaces the task's engine, preset and params, for experiments.
    """
    settings = settings or settings_for(task.engine, task.preset, task.params)
    trajectories = [_given(target, task) for target in task.targets]
    works = []
    for target, trajectory in zip(task.targets, trajectories, strict=True):
        trackers = Trackers(target, settings, task.seed)
        for span in _reuse(target, trajectory):
            works.append(Work(span, trackers, trajectory, *trackers.passes(span)))
    works.sort(key=lambda work: work.span.first)
    batches = [Batch(works[first : first + _BATCH], video) for first in range(0, len(works), _BATCH)]
    total = sum(map(len, batches))
    # The matrices are too small to gain from threads, and one thread gives the same sums everywhere.
    with _THREADS.limit(limits=1):
        for done, _ in enumerate(chain.from_iterable(batch.run() for batch in batches), 1):
            if progress:
                progress(done, total)
    for work in works:
        forward, backward = (one.sightings() if one else None for one in (work.forward, work.backward))
        fill(work.trajectory, work.span, forward, backward or work.stand_in, settings)
    for trajectory in trajectories:
        trajectory.review.sort(key=lambda review: (-review.severity, review.start))
    return trajectories


def warm_up() -> None:
    """Importing this module compiled or loaded every kernel. This also starts BLAS, before any fork."""
    with _THREADS.limit(limits=1):
        np.ones((64, 64), np.float32) @ np.ones((64, 64), np.float32)


def _given(target: Target, task: Task) -> Trajectory:
    """A trajectory that holds only what the user said."""
    trajectory = Trajectory.blank(task.start, task.end)
    for frames in absences_of(target.keyframes, task.start, task.end):
        if frames:
            rows = slice(frames.start - task.start, frames.stop - task.start)
            trajectory.states[rows], trajectory.confidence[rows] = State.ABSENT, 1
    for frame, box in target.keyframes.items():
        if box and task.start <= frame <= task.end:
            row = frame - task.start
            trajectory.boxes[row], trajectory.states[row], trajectory.confidence[row] = box, State.KEYFRAME, 1
    return trajectory


def _reuse(target: Target, trajectory: Trajectory) -> list[Span]:
    """Copy the spans that an earlier run has, and return the others."""
    start, end = trajectory.start, trajectory.end
    spans = spans_of(target.keyframes, start, end)
    if target.earlier is None:
        return spans
    known = set(spans_of(target.earlier.keyframes, start, end))
    rows = np.zeros(end + 1 - start, bool)
    for span in known.intersection(spans):
        rows[span.first - start : span.last + 1 - start] = True
    trajectory.copy_from(target.earlier.trajectory, rows)
    return [span for span in spans if span not in known]
