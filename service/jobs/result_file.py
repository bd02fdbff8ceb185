"""A `Result` as a file: NumPy's .npz, with the arrays as they are and the rest in a JSON header."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel

from engine.task import EngineName, PresetName
from engine.trajectory import Review, Trajectory
from service.request import Attributes
from service.result import Result, TrackedObject, VideoFacts
from service.storage.record import Record

_ARRAYS = ("boxes", "confidence", "states", "polygons")


class _Object(BaseModel):
    id: str
    label: str | None
    attributes: Attributes
    start: int
    review: list[Review]


class _Header(Record):
    job_id: str | None
    engine: EngineName
    preset: PresetName
    video: VideoFacts
    objects: list[_Object]


def write_result(result: Result, path: Path) -> None:
    header = _Header(
        job_id=result.job_id,
        engine=result.engine,
        preset=result.preset,
        video=result.video,
        objects=[
            _Object(
                id=item.id,
                label=item.label,
                attributes=item.attributes,
                start=item.trajectory.start,
                review=item.trajectory.review,
            )
            for item in result.objects
        ],
    )
    arrays = {
        f"{name}-{position}": getattr(item.trajectory, name)
        for position, item in enumerate(result.objects)
        for name in _ARRAYS
    }
    with path.open("wb") as file:
        np.savez(
            file,
            header=np.frombuffer(header.model_dump_json().encode(), np.uint8),
            times=result.times,
            **arrays,
        )


def read_result(path: Path) -> Result:
    with np.load(path, allow_pickle=False) as arrays:
        header = _Header.model_validate_json(arrays["header"].tobytes())
        objects = []
        for position, item in enumerate(header.objects):
            points = {name: arrays[f"{name}-{position}"] for name in _ARRAYS}
            trajectory = Trajectory(start=item.start, review=item.review, **points)
            objects.append(TrackedObject(item.id, item.label, item.attributes, trajectory))
        return Result(header.job_id, header.engine, header.preset, header.video, arrays["times"], objects)
