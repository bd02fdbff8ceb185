"""Keytrack as its users meet it: upload a file, wait, and fetch the trajectory."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import numpy as np
import orjson

from benchmarks.clips import Clip
from benchmarks.machine import single_threaded
from benchmarks.served import Client, Document, serve
from benchmarks.trackers import Keytrack, Run
from engine.task import Target, Task
from engine.trajectory import State, Trajectory


@contextmanager
def service_on_one_core() -> Iterator[str]:
    """The URL of a service whose API, Redis and worker share the core that a single benchmark worker gets."""
    with ExitStack() as stack:
        with single_threaded(pinned=True):
            service = stack.enter_context(serve())
        yield service.url


def object_request(target: Target) -> Document:
    keyframes = [{"frame": frame, "box": box} for frame, box in target.keyframes.items()]
    return {"id": target.id, "keyframes": keyframes}


def task_request(task: Task) -> Document:
    return {
        "engine": task.engine,
        "preset": task.preset,
        "params": task.params.model_dump(exclude_none=True),
        "seed": task.seed,
        "start": task.start,
        "end": task.end,
        "objects": [object_request(target) for target in task.targets],
    }


def trajectory_of(points: list[Document]) -> Trajectory:
    trajectory = Trajectory.blank(points[0]["frame"], points[-1]["frame"])
    trajectory.boxes[:] = [point["box"] or [np.nan] * 4 for point in points]
    trajectory.confidence[:] = [point["confidence"] for point in points]
    trajectory.states[:] = [State[point["state"].upper()] for point in points]
    return trajectory


@dataclass(frozen=True)
class OverHttp:
    url: str
    like: Keytrack
    """The engine, preset and params to ask for."""

    def run(self, clip: Clip, target: Target, seed: int) -> Run:
        request = task_request(self.like.task(clip, target, seed))
        with Client(self.url) as client:
            began = time.perf_counter()
            document = orjson.loads(client.trajectories(client.submit(request, clip.video)))
            seconds = time.perf_counter() - began
        return Run(trajectory_of(document["objects"][0]["points"]), total_seconds=seconds)
