"""What a user asks for (`JobRequest`), and the same once it is checked against a video (`Plan`)."""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, WrapValidator, model_validator
from typing_extensions import TypedDict

from engine.task import EngineName, Params, PresetName
from engine.trajectory import Box, KeyFrames
from engine.video import VideoIndex
from service.errors import KeytrackError, invalid_request, quote

MAX_OBJECTS = 2_000
MAX_KEYFRAMES = 200_000
"""Over all the objects of a request."""
MAX_POINTS = 5_000_000
"""Objects times frames. A result takes about 100 bytes of memory a point."""
MAX_ATTRIBUTES = 10_000
"""Of one object. An imported attribute that changes along a track takes one for each change."""
MAX_TEXT = 2_000
"""Characters in an attribute's value."""
MAX_BOX_SCALE = 4
"""How many times a box may exceed the picture's longer side."""


def _in_one_sentence(value: object, validate: Callable[[object], object]) -> object:
    """A union's own error has a sentence for each of its types."""
    try:
        return validate(value)
    except ValidationError:
        raise ValueError(f"Expected a number, true, false, null or up to {MAX_TEXT:,} characters") from None


Name = Annotated[str, Field(min_length=1, max_length=200, coerce_numbers_to_str=True)]
FrameNumber = Annotated[int, Field(ge=0, le=2**31)]
_Text = Annotated[str, Field(max_length=MAX_TEXT)]
_Value = Annotated[_Text | bool | int | float | None, WrapValidator(_in_one_sentence)]
Attributes = Annotated[dict[Name, _Value], Field(max_length=MAX_ATTRIBUTES)]


class StrictModel(BaseModel):
    """Refuses unknown fields, so that a misspelt name is never silently ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls, content: object) -> Self:
        """Read JSON bytes, or plain Python values. Raises `KeytrackError` naming each mistake."""
        try:
            return cls.model_validate(_read_json(content) if isinstance(content, bytes) else content)
        except ValidationError as error:
            raise invalid_request(error.errors()) from None


def _read_json(content: bytes) -> object:
    """Refuses the shapes that would take far more memory to check than the largest real request does."""
    if content.count(b"{") + content.count(b"[") > 3 * MAX_KEYFRAMES:
        detail = (
            f"request: too many parts. The limits: {MAX_OBJECTS:,} objects, {MAX_KEYFRAMES:,} key frames."
        )
        raise KeytrackError("invalid_request", detail)
    try:
        return json.loads(content, object_pairs_hook=_json_object)
    except (ValueError, RecursionError) as error:
        raise KeytrackError("invalid_request", f"request: invalid JSON. {error}.") from None


def _json_object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """JSON parsers keep the last of two fields with one name, which would drop a user's key frames."""
    if len(pairs) > MAX_ATTRIBUTES:
        raise KeytrackError("invalid_request", f"request: an object has more than {MAX_ATTRIBUTES:,} fields.")
    members = dict(pairs)
    if len(members) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        detail = f"request: the field {quote(name)} is twice between one pair of braces. Give it once."
        raise KeytrackError("invalid_request", detail)
    return members


class KeyFrameRequest(StrictModel):
    """The user's word on one frame, which is named by either `frame` or `time`."""

    frame: FrameNumber | None = Field(default=None, description="Frames count from 0.")
    time: float | None = Field(
        default=None, ge=0, description="Seconds. It means the last picture at or before that time."
    )
    box: Box | None = Field(description="`[x, y, width, height]` in pixels. Null: absent until the next box.")

    @model_validator(mode="after")
    def _names_one_frame(self) -> Self:
        if (self.frame is None) == (self.time is None):
            raise ValueError("A key frame needs exactly one of frame and time")
        return self


class ObjectRequest(StrictModel):
    id: Name | None = Field(default=None, description="Defaults to the object's position, from 1.")
    label: Name | None = None
    attributes: Attributes = Field(default={}, description="Passed through to the result.")
    keyframes: list[KeyFrameRequest] = Field(min_length=1, max_length=MAX_KEYFRAMES, fail_fast=True)


class JobRequest(StrictModel):
    video_id: str | None = Field(default=None, description="Required unless the video is sent along.")
    engine: EngineName | None = Field(
        default=None, description="Left out: `bitracking` if an object has two or more boxes, else `omrndl`."
    )
    preset: PresetName = "tuned"
    seed: int = Field(default=0, ge=0, lt=2**32)
    start: FrameNumber = Field(default=0, description="The first frame to report.")
    end: FrameNumber | None = Field(default=None, description="The last frame to report.")
    params: Params = Field(default_factory=Params)
    objects: list[ObjectRequest] = Field(min_length=1, max_length=MAX_OBJECTS, fail_fast=True)


class PlannedKeyFrame(TypedDict):
    """A key frame on its frame number."""

    frame: int
    box: Box | None


class PlannedObject(BaseModel):
    id: str
    label: str | None
    attributes: Attributes
    keyframes: list[PlannedKeyFrame]

    def boxes(self) -> KeyFrames:
        return {key["frame"]: key["box"] for key in self.keyframes}


def in_order(boxes: KeyFrames) -> list[PlannedKeyFrame]:
    return [{"frame": frame, "box": boxes[frame]} for frame in sorted(boxes)]


class Plan(BaseModel):
    """A request that fits its video, with every default filled in. It can be posted again as it is."""

    video_id: str | None
    engine: EngineName
    preset: PresetName
    seed: int
    start: int
    end: int
    params: Params
    objects: list[PlannedObject]


def parse_box(text: str) -> Box:
    """Read `x,y,w,h` as people type it: with commas, semicolons or spaces, in brackets or not."""
    separator = ";" if ";" in text else r"[,\s]+"  # Beside semicolons, a comma would be a decimal mark.
    try:
        x, y, width, height = map(float, re.split(separator, text.strip("[]() \t\r\n")))
    except ValueError:
        detail = f"box: expected four numbers, x,y,width,height, but got {quote(text)}."
        raise KeytrackError("invalid_box", detail) from None
    return x, y, width, height


def box_text(box: Box) -> str:
    """The form that `parse_box` reads, to six digits."""
    return ",".join(f"{number:g}" for number in box)


def make_plan(request: JobRequest, index: VideoIndex) -> Plan:
    """Check `request` against a video and fill in its defaults. Raises `KeytrackError` naming the field."""
    end = index.frames - 1 if request.end is None else request.end
    for field, frame in (("start", request.start), ("end", end)):
        try:
            check_key(frame, None, index)
        except MisfitError as misfit:
            raise KeytrackError(misfit.code, f"{field}: {misfit.detail}") from None
    if end < request.start:
        raise KeytrackError("invalid_range", f"end: {end} is before start, which is {request.start}.")
    _check_size(request.objects, frames=end - request.start + 1)

    objects: dict[str, PlannedObject] = {}
    for position, wanted in enumerate(request.objects):
        field = f"objects[{position}]"
        name = wanted.id or str(position + 1)
        if name in objects:
            raise KeytrackError("duplicate_object", f"{field}.id: another object has the id {quote(name)}.")
        boxes = place_keyframes(f"{field}.keyframes", wanted.keyframes, index)
        if not any(boxes.values()):
            raise KeytrackError(
                "invalid_box", f"{field}.keyframes: object {quote(name)} needs at least one box."
            )
        objects[name] = PlannedObject(
            id=name, label=wanted.label, attributes=wanted.attributes, keyframes=in_order(boxes)
        )

    most_boxes = max(sum(key["box"] is not None for key in item.keyframes) for item in objects.values())
    return Plan(
        video_id=request.video_id,
        engine=request.engine or ("bitracking" if most_boxes > 1 else "omrndl"),
        preset=request.preset,
        seed=request.seed,
        start=request.start,
        end=end,
        params=request.params,
        objects=list(objects.values()),
    )


def place_keyframes(field: str, keyframes: Sequence[KeyFrameRequest], index: VideoIndex) -> KeyFrames:
    """Check key frames against a video and put each at its frame number. `field` is their name in errors."""
    boxes: KeyFrames = {}
    for position, key in enumerate(keyframes):
        try:
            frame = frame_at(key.time or 0, index) if key.frame is None else key.frame
            check_key(frame, key.box, index)
        except MisfitError as misfit:
            raise KeytrackError(misfit.code, f"{field}[{position}].{misfit.part}: {misfit.detail}") from None
        if boxes.setdefault(frame, key.box) != key.box:
            detail = f"frame {frame} already has a different key frame. Keep one of the two."
            raise KeytrackError("duplicate_keyframe", f"{field}[{position}]: {detail}")
    return boxes


class MisfitError(KeytrackError):
    """One `part` of a key frame doesn't fit the video. The caller adds where in its input that is."""

    def __init__(self, part: Literal["frame", "time", "box"], detail: str) -> None:
        super().__init__("invalid_box" if part == "box" else "frame_out_of_range", detail)
        self.part = part


def frame_at(time: float, index: VideoIndex) -> int:
    """The frame that a time names. Raises `MisfitError`."""
    if time < 0:
        raise MisfitError("time", f"{time:g} s is before the video's start, at 0 s.")
    if time > index.duration + 0.001:
        raise MisfitError("time", f"{time:g} s is past the video's end, at {index.duration:.3f} s.")
    return index.frame_at(time)


def check_key(frame: int, box: Box | None, index: VideoIndex) -> None:
    """Raise `MisfitError` unless the video has this frame, and the box can be on it."""
    if not 0 <= frame < index.frames:
        detail = f"there is no frame {quote(frame)}. The video has frames 0 to {index.frames - 1}."
        raise MisfitError("frame", detail)
    if box is None:
        return
    x, y, width, height = box
    if not (width > 0 and height > 0):
        fault = "has no area. A box is [x, y, width, height], with a width and a height above 0"
    elif not (-width < x < index.width and -height < y < index.height):
        fault = "lies outside {picture}. A box is [x, y, width, height] and must overlap it"
    elif max(width, height) > MAX_BOX_SCALE * max(index.width, index.height):
        fault = f"is more than {MAX_BOX_SCALE} times the size of {{picture}}"
    elif (width < 1 or height < 1) and max(box) <= 1:
        fault = "looks like fractions of the picture. Give it in pixels of {picture}"
    else:
        return
    fault = fault.format(picture=f"the {index.width} x {index.height} picture")
    raise MisfitError("box", f"[{x:g}, {y:g}, {width:g}, {height:g}] {fault}.")


def _check_size(objects: Sequence[ObjectRequest], frames: int) -> None:
    keyframes = sum(len(item.keyframes) for item in objects)
    if keyframes > MAX_KEYFRAMES:
        detail = f"objects: {keyframes:,} key frames are more than the {MAX_KEYFRAMES:,} that one job takes."
        raise KeytrackError("too_many_keyframes", detail)
    if len(objects) * frames > MAX_POINTS:
        detail = (
            f"objects: {len(objects):,} objects over {frames:,} frames are more than the {MAX_POINTS:,} "
            "points that one job gives. Split the objects over several jobs, or narrow start and end."
        )
        raise KeytrackError("too_many_points", detail)
