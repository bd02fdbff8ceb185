"""Running a task on a video: plan the passes, sweep forward and backward, then settle each span."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
from threadpoolctl import ThreadpoolController

from engine.points import fill
from engine.presets import Settings, settings_for
from engine.spans import Span, absences_of, spans_of
from engine.sweep import Pass, Sweep
from engine.task import Target, Task
from engine.trackers import Trackers
from engine.trajectory import State, Trajectory
from engine.video import Video

_THREADS = ThreadpoolController()


@dataclass(frozen=True)
class _Work:
    """A span that has to be tracked, and where its points go."""

    span: Span
    trackers: Trackers
    trajectory: Trajectory
    forward: Pass | None
    backward: Pass | None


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
    works = [
        work
        for target, trajectory in zip(task.targets, trajectories, strict=True)
        for work in _plan(target, trajectory, task, settings)
    ]
    students = _students(works)
    forward = Sweep([work.forward for work in works if work.forward], backward=False)
    backward = Sweep([work.backward for work in works if work.backward], backward=True)
    total = len(students) + len(forward) + len(backward)
    # The matrices are too small to gain from threads, and one thread gives the same sums everywhere.
    with _THREADS.limit(limits=1):
        for done, _ in enumerate(chain(_study(video, students), forward.run(video), backward.run(video)), 1):
            if progress:
                progress(done, total)
    for work in works:
        passes = [one.sightings() if one else None for one in (work.forward, work.backward)]
        fill(work.trajectory, work.span, passes[0], passes[1], settings)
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


def _plan(target: Target, trajectory: Trajectory, task: Task, settings: Settings) -> Iterator[_Work]:
    """Copy the spans that an earlier run has, and lay out the passes of the others."""
    earlier = target.earlier
    known = set(spans_of(earlier.keyframes, task.start, task.end)) if earlier else set()
    trackers = Trackers(target, settings, task.seed)
    for span in spans_of(target.keyframes, task.start, task.end):
        before, after = span.before, span.after
        forward = backward = None
        if earlier and span in known:
            trajectory.copy_from(earlier.trajectory, span.first, span.last)
            continue
        # Passes that are to be joined run on to the far key frame, which shows whether they held.
        both = before and after and settings.fusion != "none"
        if before:
            frames = range(before.frame + 1, (after.frame if both and after else span.last) + 1)
            forward = Pass(before, frames, partial(trackers.make, span, before))
        if after and (both or not before):
            frames = (
                range(after.frame - 1, before.frame - 1, -1)
                if before
                else range(span.last, span.first - 1, -1)
            )
            backward = Pass(after, frames, partial(trackers.make, span, after))
        yield _Work(span, trackers, trajectory, forward, backward)


def _students(works: Sequence[_Work]) -> dict[int, set[Trackers]]:
    """For each key frame that has to be seen before tracking starts, who needs it."""
    students: dict[int, set[Trackers]] = {}
    for work in works:
        for number in work.trackers.keys_needed(work.span):
            students.setdefault(number, set()).add(work.trackers)
    return students


def _study(video: Video, students: dict[int, set[Trackers]]) -> Iterator[None]:
    for number in sorted(students):
        frame = video.frame(number)
        for trackers in students[number]:
            trackers.study(frame)
        yield
