"""Key frames as a reader gathers them, and their checks, which name the place in the user's file."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from engine.trajectory import Box, KeyFrames
from engine.video import VideoIndex
from service.errors import KeytrackError, invalid_request, quote
from service.request import (
    MAX_KEYFRAMES,
    MAX_OBJECTS,
    Attributes,
    JobRequest,
    MisfitError,
    PlannedKeyFrame,
    check_key,
    frame_at,
    in_order,
)


def unreadable(detail: str) -> KeytrackError:
    return KeytrackError("invalid_annotations", f"annotations: {detail}")


def mistake(place: str, detail: str, code: str = "invalid_annotations") -> KeytrackError:
    """An error at one `place` in the file, such as "line 3"."""
    return KeytrackError(code, f"annotations, {place}: {detail}")


class Lenient(BaseModel):
    """The fields that we read of a JSON object which may have many more."""

    model_config = ConfigDict(allow_inf_nan=False)


Model = TypeVar("Model", bound=Lenient)


def parse(model: type[Model], content: object, place: str) -> Model:
    try:
        return model.model_validate(content)
    except ValidationError as error:
        raise mistake(place, invalid_request(error.errors()).detail) from None


@dataclass
class Draft:
    """One object. Its id is None in a file that has no ids."""

    id: str | None
    label: str | None = None
    attributes: Attributes = field(default_factory=dict)
    keyframes: KeyFrames = field(default_factory=dict)
    gap_end: int | None = None
    """The last frame that the file said the object is absent on."""

    def mark_absent(self, frame: int) -> None:
        """Begin a gap that the file only implies. A key frame that it states there comes first."""
        self.keyframes.setdefault(frame, None)


class Drafts:
    """The objects of one file, in the order in which it names them."""

    def __init__(self, index: VideoIndex) -> None:
        self._index = index
        self._objects: dict[Hashable, Draft] = {}
        self._count = 0

    def __iter__(self) -> Iterator[Draft]:
        return iter(self._objects.values())

    def __contains__(self, id: str) -> bool:
        return id in self._objects

    def new(self, place: str, id: str, label: str | None) -> Draft:
        """An object of a file that names each one once."""
        if not id or id in self:
            raise mistake(place, f"each object needs an id of its own, but this one's is {quote(id)}.")
        return self.object(place, id, label)

    def object(self, place: str, id: str | None, label: str | None = None) -> Draft:
        """The object with this id, made if it is new. Objects without ids are told apart by their labels."""
        key = id if id is not None else ("label", label)
        draft = self._objects.get(key)
        if draft is None:
            if len(self._objects) == MAX_OBJECTS:
                raise mistake(place, f"one job takes {MAX_OBJECTS:,} objects. Split the file.")
            draft = self._objects[key] = Draft(id, label)
        if label is not None and draft.label != label:
            if draft.label is not None:
                labels = f"{quote(label)} here and {quote(draft.label)} earlier"
                raise mistake(place, f"object {quote(id)} is labelled {labels}. An object has one label.")
            draft.label = label
        return draft

    def add(self, place: str, draft: Draft, frame: int, box: Box | None) -> None:
        """Give the object a key frame, once it is checked against the video."""
        if box is None:
            # Our own exports say so on every frame of a gap, and only the first is a key frame.
            gap_goes_on, draft.gap_end = draft.gap_end == frame - 1, frame
            if gap_goes_on:
                return
        try:
            check_key(frame, box, self._index)
        except MisfitError as misfit:
            raise mistake(place, misfit.detail, misfit.code) from None
        if draft.keyframes.setdefault(frame, box) != box:
            fix = "Keep one of the two, or give each object an id of its own."
            raise mistake(place, f"the object already has a different key frame on this frame. {fix}")
        self._count += 1
        if self._count > MAX_KEYFRAMES:
            raise mistake(place, f"one job takes {MAX_KEYFRAMES:,} key frames. Split the file.")

    def frame_at(self, place: str, time: float) -> int:
        try:
            return frame_at(time, self._index)
        except MisfitError as misfit:
            raise mistake(place, misfit.detail, misfit.code) from None

    def request(self, hint: str, **settings: Any) -> JobRequest:
        """The request for all the objects. `hint` says what the format counts as a key frame."""
        if not self._objects:
            raise unreadable(f"the file has no key frames. {hint}")
        for draft in self:
            if not any(draft.keyframes.values()):
                name = draft.id or draft.label
                subject = f"object {quote(name)}" if name else "the file"
                raise unreadable(f"{subject} has no key frame with a box. {hint}")
        objects = [
            {
                "id": draft.id,
                "label": draft.label,
                "attributes": draft.attributes,
                "keyframes": list(_keyframes(draft.keyframes)),
            }
            for draft in self
        ]
        return JobRequest.parse({**settings, "objects": objects})


def upright(box: Box, degrees: float, pivot: tuple[float, float]) -> Box:
    """The smallest upright box around `box` once it is turned clockwise about `pivot`."""
    if degrees == 0:
        return box
    x, y, width, height = box
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    dx, dy = x + width / 2 - pivot[0], y + height / 2 - pivot[1]
    width, height = abs(width * cos) + abs(height * sin), abs(width * sin) + abs(height * cos)
    x, y = pivot[0] + dx * cos - dy * sin - width / 2, pivot[1] + dx * sin + dy * cos - height / 2
    return round(x, 2), round(y, 2), round(width, 2), round(height, 2)


def _keyframes(boxes: KeyFrames) -> Iterator[PlannedKeyFrame]:
    """In frame order, without the marks that repeat that the object is absent."""
    absent = False
    for key in in_order(boxes):
        if key["box"] is not None or not absent:
            yield key
        absent = key["box"] is None
