"""A correction to a finished job, and the request that it amounts to."""

from pydantic import Field

from engine.task import EngineName
from engine.video import VideoIndex
from service.errors import KeytrackError, quote
from service.request import (
    MAX_KEYFRAMES,
    MAX_OBJECTS,
    FrameNumber,
    JobRequest,
    KeyFrameRequest,
    Name,
    Plan,
    PlannedObject,
    StrictModel,
    in_order,
    place_keyframes,
)


class ObjectChange(StrictModel):
    id: Name
    new: bool = Field(default=False, description="Adds an object that the parent job doesn't have.")
    label: Name | None = Field(default=None, description="Replaces the label.")
    keyframes: list[KeyFrameRequest] = Field(
        default=[],
        max_length=MAX_KEYFRAMES,
        fail_fast=True,
        description="Each is added, or replaces the key frame on its frame.",
    )
    remove: list[FrameNumber] = Field(
        default=[], max_length=MAX_KEYFRAMES, fail_fast=True, description="The frames whose key frames go."
    )


class RefineRequest(StrictModel):
    engine: EngineName | None = Field(default=None, description="Another engine tracks everything again.")
    objects: list[ObjectChange] = Field(default=[], max_length=MAX_OBJECTS, fail_fast=True)


def refined_request(
    parent: Plan, engine_was_named: bool, changes: RefineRequest, index: VideoIndex
) -> JobRequest:
    """The parent's request with the changes made. An engine that nobody named is left to be chosen anew."""
    if not changes.objects and not changes.engine:
        raise KeytrackError("invalid_request", "Nothing would change: give objects, or an engine.")
    objects = {item.id: item for item in parent.objects}
    for position, change in enumerate(changes.objects):
        field = f"objects[{position}]"
        if change.new and change.id in objects:
            raise KeytrackError(
                "duplicate_object", f"{field}.id: another object has the id {quote(change.id)}."
            )
        if not change.new and change.id not in objects:
            detail = (
                f"{field}.id: the job has no object {quote(change.id)}, only {quote(list(objects))}. "
                'To add one, give "new": true.'
            )
            raise KeytrackError("unknown_object", detail)
        before = objects.get(change.id) or PlannedObject(
            id=change.id, label=None, attributes={}, keyframes=[]
        )
        objects[change.id] = _changed(field, before, change, index)

    engine = changes.engine or (parent.engine if engine_was_named else None)
    plan = parent.model_copy(update={"objects": list(objects.values())})
    return JobRequest.parse(plan.model_dump() | {"engine": engine})


def _changed(field: str, before: PlannedObject, change: ObjectChange, index: VideoIndex) -> PlannedObject:
    boxes = before.boxes()
    for frame in dict.fromkeys(change.remove):
        if frame not in boxes:
            detail = f"{field}.remove: frame {frame} is not among the key frames, {quote(list(boxes))}."
            raise KeytrackError("unknown_keyframe", detail)
        del boxes[frame]
    boxes |= place_keyframes(f"{field}.keyframes", change.keyframes, index)
    if not any(boxes.values()):
        raise KeytrackError("invalid_box", f"{field}: object {quote(change.id)} needs at least one box.")
    return before.model_copy(update={"label": change.label or before.label, "keyframes": in_order(boxes)})
