"""What every group of timings works with, and what it reports."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

import numpy as np
import orjson

from benchmarks.metrics import overlap
from benchmarks.over_http import task_request, trajectory_of
from benchmarks.served import Client, Service, serve
from benchmarks.timings import floors
from benchmarks.timings.floors import Floor
from benchmarks.timings.inputs import LOOP, Footage, Size, make_footage
from benchmarks.timings.watch import Watch, watching
from engine.task import Task

Interface = Literal["HTTP", "command line", "page", "engine"]


@dataclass(frozen=True)
class Timing:
    what: str
    through: Interface
    seconds: float
    floor: Floor
    worker_bytes: int = 0
    api_bytes: int = 0
    slowest_reply: float = 0
    note: str = ""

    @classmethod
    def watched(cls, what: str, watch: Watch, floor: Floor, note: str = "") -> "Timing":
        return cls(
            what, "HTTP", watch.seconds, floor, watch.worker_bytes, watch.api_bytes, watch.slowest_reply, note
        )

    @property
    def ratio(self) -> float:
        return self.seconds / self.floor.seconds


@dataclass(frozen=True)
class Check:
    """A figure that is required to stay at or under its limit."""

    what: str
    value: float
    limit: float
    unit: str

    @property
    def holds(self) -> bool:
        return self.value <= self.limit


Findings = Iterator[Timing | Check]


@dataclass
class Bench:
    """Inputs are made, the service is started and videos are uploaded when first needed."""

    inputs: Path
    scratch: Path
    scale: float
    cleanup: ExitStack
    _video_ids: dict[Footage, str] = field(default_factory=dict)
    _decoding: dict[Footage, Floor] = field(default_factory=dict)
    _job_ids: dict[tuple[Footage, bytes], str] = field(default_factory=dict)

    @cached_property
    def service(self) -> Service:
        return self.cleanup.enter_context(serve())

    @cached_property
    def client(self) -> Client:
        return self.cleanup.enter_context(Client(self.service.url))

    @cached_property
    def round_trip(self) -> Floor:
        """Part of a single request's floor, which would otherwise be next to nothing for small inputs."""
        return Floor("an empty request", floors.seconds_for(partial(self.client.get, "/healthz"), repeats=21))

    def footage(self, size: Size, frames: int = LOOP) -> Footage:
        return make_footage(self.inputs, size, max(round(frames * self.scale), LOOP))

    def ten_times(self, footage: Footage) -> Footage:
        return make_footage(self.inputs, footage.size, 10 * footage.frames)

    def video_id(self, footage: Footage) -> str:
        if footage not in self._video_ids:
            self._video_ids[footage] = self.client.upload(footage.path)
        return self._video_ids[footage]

    def decoding(self, footage: Footage) -> Floor:
        if footage not in self._decoding:
            self._decoding[footage] = floors.decoding(footage)
        return self._decoding[footage]

    def submit(self, footage: Footage, task: Task) -> str:
        return self.client.submit({"video_id": self.video_id(footage), **task_request(task)})

    def finish(self, footage: Footage, task: Task) -> str:
        """The id of a job that has succeeded. Groups that need the same one share it."""
        key = footage, orjson.dumps(task_request(task))
        if key not in self._job_ids:
            self._job_ids[key] = self.submit(footage, task)
        self.client.wait(self._job_ids[key])
        return self._job_ids[key]

    def job(self, what: str, footage: Footage, task: Task) -> Timing:
        """From submission to the trajectories' last byte. The IoU shows that the work was really done."""
        self.video_id(footage)
        floor = self.decoding(footage)
        with watching(self.service) as watch:
            reply = self.client.trajectories(self.submit(footage, task))
        overlaps = [
            overlap(trajectory_of(item["points"]).boxes, footage.truth(int(item["id"])))
            for item in orjson.loads(reply)["objects"]
        ]
        return Timing.watched(
            f"{what}, {footage}, {task.engine}", watch, floor, f"IoU {np.mean(overlaps):.2f}"
        )


Group = Callable[[Bench], Findings]
