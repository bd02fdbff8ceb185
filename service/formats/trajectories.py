"""`json`: the trajectories document. Posted back, it gives the key frames that it was tracked from."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, Literal

import numpy as np
import orjson
from pydantic import BaseModel, Field

from engine.task import EngineName, PresetName
from engine.trajectory import Box, Reason
from engine.video import VideoIndex
from service.errors import quote
from service.formats.drafts import Drafts, Lenient, mistake, parse
from service.formats.selection import EXACT_DECIMALS, PIXEL_DECIMALS, STATE_NAMES, Integers, Selection, Track
from service.formats.text import json_array, json_opening
from service.request import Attributes, FrameNumber, JobRequest, Name
from service.result import TrackedObject, VideoFacts

Corner = tuple[float, float]
StateName = Literal["keyframe", "tracked", "interpolated", "lost", "absent"]

# These models describe the document in the API reference. `write` is too hot a path to go through them.


class Point(BaseModel):
    frame: int
    time: float = Field(description="Seconds from the first picture.")
    box: Box | None = Field(description="`[x, y, width, height]` in pixels. Null when lost or absent.")
    confidence: float = Field(ge=0, le=1)
    state: StateName
    polygon: tuple[Corner, Corner, Corner, Corner] | None = Field(
        default=None, description="The four corners. Present only when the target is rotated or skewed."
    )


class ReviewSpan(BaseModel):
    start: int
    end: int
    frame: int = Field(description="Where one more box helps most.")
    reason: Reason
    severity: float = Field(description="About how many frames of the span are wrong.")


class ObjectTrajectory(BaseModel):
    id: str
    label: str | None
    attributes: Attributes
    points: list[Point] = Field(description="One for every frame.")
    review: list[ReviewSpan] = Field(description="Doubtful spans, worst first.")


class Trajectories(BaseModel):
    job_id: str | None
    engine: EngineName
    preset: PresetName
    video: VideoFacts
    objects: list[ObjectTrajectory]


def write(selection: Selection) -> Iterator[bytes]:
    result = selection.result
    settings = {"job_id": result.job_id, "engine": result.engine, "preset": result.preset}
    yield json_opening({**settings, "video": asdict(result.video)}, "objects") + b"["
    for position, item in enumerate(selection.objects):
        identity = {"id": item.id, "label": item.label, "attributes": item.attributes}
        yield (b"," if position else b"") + json_opening(identity, "points")
        yield from json_array(_points(selection, item, frames) for frames in selection.batches())
        review = [
            asdict(span) | {"severity": round(span.severity, 1)}
            for span in item.trajectory.review
            if span.start <= selection.end and span.end >= selection.start
        ]
        yield b',"review":' + orjson.dumps(review, option=orjson.OPT_SERIALIZE_NUMPY) + b"}"
    yield b"]}\n"


def _points(selection: Selection, item: TrackedObject, frames: Integers) -> list[dict[str, Any]]:
    track = Track.of(item, frames)
    times = selection.result.times[frames].round(EXACT_DECIMALS)
    columns = (frames, times, track.boxes, track.confidence, track.states)
    points = [
        {"frame": frame, "time": time, "box": box, "confidence": confidence, "state": STATE_NAMES[state]}
        for frame, time, box, confidence, state in zip(*(column.tolist() for column in columns), strict=True)
    ]
    for row in np.flatnonzero(~track.visible).tolist():
        points[row]["box"] = None
    polygons = item.trajectory.polygons[frames - item.trajectory.start]
    turned = np.flatnonzero(~np.isnan(polygons[:, 0, 0]))
    for row, polygon in zip(turned.tolist(), polygons[turned].round(PIXEL_DECIMALS).tolist(), strict=True):
        points[row]["polygon"] = polygon
    return points


class _PostedKey(Lenient):
    frame: FrameNumber
    box: Box | None
    state: StateName


class _PostedObject(Lenient):
    id: Name
    label: Name | None = None
    attributes: Attributes = Field(default={})
    points: list[dict[str, Any]] = Field(fail_fast=True)


class _Posted(Lenient):
    engine: EngineName | None = None
    preset: PresetName = "tuned"
    objects: list[_PostedObject] = Field(fail_fast=True)


def read(document: object, index: VideoIndex) -> JobRequest:
    """The user's own points, to be tracked over the same frames with the same engine and preset."""
    posted = parse(_Posted, document, "the trajectories")
    drafts = Drafts(index)
    ends: list[int] = []
    for item in posted.objects:
        draft = drafts.new(f"object {quote(item.id)}", item.id, item.label)
        draft.attributes = item.attributes
        for position, point in enumerate(item.points):
            is_end = position in (0, len(item.points) - 1)
            state = point.get("state")
            is_ours = state in ("tracked", "interpolated") or (state == "lost" and point.get("box") is None)
            if is_ours and not is_end:
                continue
            place = f"object {quote(item.id)}, points[{position}]"
            key = parse(_PostedKey, point, place)
            if is_end:
                ends.append(key.frame)
            if key.state == "keyframe" and key.box is None:
                raise mistake(place, "a key frame needs a box. Give it one, or the state 'absent'.")
            if not is_ours:
                drafts.add(place, draft, key.frame, key.box)
    return drafts.request(
        "Only a point whose state is 'keyframe' counts as one.",
        engine=posted.engine,
        preset=posted.preset,
        start=min(ends, default=0),
        end=max(ends, default=None),
    )
