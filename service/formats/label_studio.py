"""`label-studio`: tasks with `videorectangle` regions, whose boxes are percentages of the picture.

Label Studio never reads a video's frame rate. It steps through time at its project's rate, counting from 1,
so its frames ("steps" here) and our pictures are matched through time in both directions.
"""

import json
import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from pydantic import Field

from engine.trajectory import State
from engine.video import VideoIndex
from service.errors import KeytrackError, quote
from service.formats import MAX_RATE
from service.formats.attributes import LABEL_STUDIO, as_list, as_text, from_list, own, under
from service.formats.drafts import Draft, Drafts, Lenient, mistake, parse, unreadable, upright
from service.formats.selection import BATCH, EXACT_DECIMALS, Floats, Integers, Selection, Track, clipped
from service.formats.text import json_array, json_opening
from service.formats.thinning import thin
from service.request import Attributes, JobRequest, Name
from service.result import TrackedObject

_DEFAULT_RATE = 24
_DEFAULTS: Attributes = {"rate": _DEFAULT_RATE, "from_name": "box", "to_name": "video"}
"""The settings of Label Studio's own template for video tracking."""
_TICK = 0.002
_SOUND_TAIL = 1.0
"""Seconds by which the editor may run on past the last picture, as sound often does."""
_MAX_DATA = 100
"""Fields of a task's data that each object carries, so that the export is a whole task again."""
_MAX_STEPS = 10_000_000
_FIELDS = {"choices": "choices", "textarea": "text", "number": "number", "rating": "rating"}
"""The types of per-region field that become attributes, each with the name of its value."""
_LISTS = ("choices", "textarea")


def _pictures(steps: Integers, rate: float, times: Floats) -> Integers:
    """The picture that each step shows. The editor seeks to one tick after the step's nearest tick.

    That can be the very start of a picture, so the arithmetic is the editor's own, and the time is then cut
    to whole microseconds as Chromium does.
    """
    sought = np.floor((steps - 1) / rate / _TICK + 0.5) * _TICK + _TICK
    passed: Integers = np.searchsorted((times * 1e6).round(), np.floor(sought * 1e6), side="right")
    return passed - 1


def _settings(item: TrackedObject) -> Attributes:
    return _DEFAULTS | under(LABEL_STUDIO, item.attributes)


def write(selection: Selection) -> Iterator[bytes]:
    settings = _settings(selection.result.objects[0])
    rate = selection.options.rate or settings["rate"]
    if not isinstance(rate, int | float) or not 1 <= rate <= MAX_RATE:
        detail = f"rate: the attribute {LABEL_STUDIO}rate is {quote(rate)}. Give a rate from 1 to {MAX_RATE}."
        raise KeytrackError("invalid_request", detail)
    count = max(math.floor(selection.result.video.duration * rate + 0.5), 1)
    if count > _MAX_STEPS:
        detail = f"rate: at {rate:g} a second the video has over {_MAX_STEPS:,} frames. Give a lower rate."
        raise KeytrackError("invalid_request", detail)
    data = under("data.", settings) or {"video": ""}
    return _task(selection, data, rate, _pictures(np.arange(1, count + 1), rate, selection.result.times))


def _task(selection: Selection, data: Attributes, rate: float, pictures: Integers) -> Iterator[bytes]:
    yield b"[" + json_opening({"data": data}, "predictions") + b"["
    yield json_opening({"model_version": f"keytrack {selection.result.engine}"}, "result") + b"["
    separator = b""
    for item in selection.objects:
        region = _region(selection, item, rate, pictures)
        if opening := next(region, None):
            yield separator + opening
            yield from region
            separator = b","
    yield b"]}]}]\n"


def _region(selection: Selection, item: TrackedObject, rate: float, pictures: Integers) -> Iterator[bytes]:
    """The object's region and its fields, or nothing if no step shows it."""
    video, settings = selection.result.video, _settings(item)
    if not under(LABEL_STUDIO, item.attributes):  # It was added here, and joins the first object's project.
        settings |= {name: _settings(selection.result.objects[0])[name] for name in _DEFAULTS}
    steps = np.flatnonzero((pictures >= selection.start) & (pictures <= selection.end)) + 1
    track = Track.of(item, pictures[steps - 1])
    boxes = clipped(track.boxes, video.width, video.height)
    # A user's key stays one on the first step that shows its picture or, if none does, on the next step.
    drawn = np.flatnonzero(item.trajectory.states == State.KEYFRAME) + item.trajectory.start
    wanted = np.isin(np.arange(len(steps)), np.searchsorted(track.frames, drawn))
    keys = thin(boxes, wanted, selection.options.tolerance)
    if not len(keys.rows):
        return

    percent = (boxes[keys.rows] * 100 / np.tile([video.width, video.height], 2)).round(8)
    columns = (steps[keys.rows], ~keys.before_gap | (steps[keys.rows] == len(pictures)), *percent.T)
    names = {
        "id": item.id,
        "from_name": as_text(settings["from_name"]),
        "to_name": as_text(settings["to_name"]),
    }
    fields, rest = _split_attributes(item)
    meta = {
        name: value
        for name, value in [("attributes", rest), ("text", as_list(settings.get("text")))]
        if value
    }
    extent = {"framesCount": len(pictures), "duration": video.duration}
    labels = as_list(settings.get("labels")) or ([item.label] if item.label else [])
    yield json_opening({**names, "type": "videorectangle", **({"meta": meta} if meta else {})}, "value")
    yield json_opening({**extent, **({"labels": labels} if labels else {})}, "sequence")
    sequence = (_sequence([c[n : n + BATCH] for c in columns], rate) for n in range(0, len(keys.rows), BATCH))
    yield from json_array(sequence)
    yield b"}}"
    for name, (kind, value) in fields.items():
        # The editor takes a region's shape from its first result, so a field needs no copy of the sequence.
        result = {**names, "from_name": name, "type": kind, "value": {_FIELDS[kind]: value}}
        yield b"," + json.dumps(result).encode()


def _sequence(columns: list[Any], rate: float) -> list[dict[str, Any]]:
    return [
        {"frame": n, "enabled": on, "x": x, "y": y, "width": w, "height": h, "rotation": 0, "time": n / rate}
        for n, on, x, y, w, h in zip(*(column.tolist() for column in columns), strict=True)
    ]


def _split_attributes(item: TrackedObject) -> tuple[dict[str, tuple[str, Any]], Attributes]:
    """The attributes that came from the project's fields, with their types, and the others."""
    kinds, rest = under("type.", _settings(item)), own(item.attributes)
    fields = {}
    for name, kind in kinds.items():
        if isinstance(kind, str) and kind in _FIELDS and name in rest:
            value = rest.pop(name)
            fields[name] = (kind, as_list(value) if kind in _LISTS else value)
    return fields, rest


class _Key(Lenient):
    frame: int = Field(ge=0, le=2**31)
    enabled: bool = True
    """Whether the object stays visible after this key."""
    x: float
    y: float
    width: float
    height: float
    rotation: float | None = None
    time: float | None = None


class _Value(Lenient):
    sequence: list[dict[str, Any]] = Field(fail_fast=True)
    labels: list[Name] = Field(default=[])
    count: int | None = Field(default=None, alias="framesCount")
    duration: float | None = None


class _Meta(Lenient):
    attributes: Attributes = Field(default={})
    text: list[str] = Field(default=[])


class _Result(Lenient):
    id: Name | None = None
    type: str
    from_name: str = "box"
    to_name: str = "video"
    value: dict[str, Any] = Field(default={})
    meta: _Meta | None = None


class _Annotation(Lenient):
    result: list[_Result] = Field(fail_fast=True)
    was_cancelled: bool = False
    updated_at: str | None = None

    @property
    def regions(self) -> list[_Result]:
        return [] if self.was_cancelled else [item for item in self.result if item.type == "videorectangle"]


class _Task(Lenient):
    id: int | str | None = None
    data: dict[str, Any] = Field(default={})
    annotations: list[dict[str, Any]] = Field(default=[])
    predictions: list[dict[str, Any] | int] = Field(default=[])
    """An export may give only their ids."""


def is_export(document: object) -> bool:
    """Whether the JSON is Label Studio's: a list of tasks, one task, or one annotation."""
    items = document if isinstance(document, list) else [document]
    return any(
        isinstance(item, dict) and item.keys() & {"annotations", "predictions", "result"} for item in items
    )


def read(document: object, index: VideoIndex) -> JobRequest:
    """The keys of each region. As in Label Studio, an object is absent before its first key."""
    task, annotation = _choose(document if isinstance(document, list) else [document])
    drafts = Drafts(index)
    fields: dict[str | None, list[_Result]] = {}
    for result in annotation.result:
        if result.type in _FIELDS and result.id:
            fields.setdefault(result.id, []).append(result)
    kept = islice(((name, value) for name, value in task.data.items() if _fits_attribute(value)), _MAX_DATA)
    data = {f"data.{name}": value for name, value in kept}
    for position, region in enumerate(annotation.regions, 1):
        place = f"region {quote(region.id or position)}"
        value = parse(_Value, region.value, place)
        # An export with interpolated frames marks those that are not the user's.
        numbered = ((n, key) for n, key in enumerate(value.sequence) if not key.get("auto"))
        keys = sorted(
            (parse(_Key, key, f"{place}, sequence[{n}]") for n, key in numbered), key=lambda k: k.frame
        )
        if not keys:
            continue
        rate = _rate(place, value, keys[-1], index.fps)
        draft = drafts.new(place, region.id or str(position), value.labels[0] if value.labels else None)
        _add_keys(place, drafts, draft, keys, rate, index)

        meta = region.meta or _Meta()
        settings = {"rate": rate, "from_name": region.from_name, "to_name": region.to_name, **data}
        settings |= {"text": from_list(meta.text)} if meta.text else {}
        settings |= {"labels": from_list(value.labels)} if len(value.labels) > 1 else {}
        draft.attributes = dict(meta.attributes)
        for field in fields.get(region.id, []):
            content = field.value.get(_FIELDS[field.type])
            if isinstance(content, list):
                content = from_list([str(part) for part in content])
            draft.attributes[field.from_name] = content
            settings[f"type.{field.from_name}"] = field.type
        draft.attributes |= {LABEL_STUDIO + k: v for k, v in settings.items() if v != _DEFAULTS.get(k)}
    return drafts.request("Draw boxes with VideoRectangle, and submit the annotation before you export it.")


def _fits_attribute(value: object) -> bool:
    return isinstance(value, int | float) or (isinstance(value, str) and 0 < len(value) <= 2_000)


def _choose(items: list[Any]) -> tuple[_Task, _Annotation]:
    """The one task that has boxes, and its newest annotation. Predictions count where there is none."""
    tasks = [
        parse(
            _Task,
            {"annotations": [item]} if isinstance(item, dict) and "result" in item else item,
            f"task {n}",
        )
        for n, item in enumerate(items, 1)
    ]
    for kind in ("annotations", "predictions"):
        found = []
        for n, task in enumerate(tasks, 1):
            listed = (item for item in getattr(task, kind) if isinstance(item, dict))
            parsed = (parse(_Annotation, item, f"task {n}, {kind}") for item in listed)
            if drawn := [annotation for annotation in parsed if annotation.regions]:
                found.append((task, max(reversed(drawn), key=lambda annotation: annotation.updated_at or "")))
        if len(found) > 1:
            ids = quote([task.id for task, _ in found])
            fix = "Select only this video's task before you export, or fetch /api/tasks/ID."
            raise unreadable(f"the file has boxes for {len(found)} tasks, with the ids {ids}. {fix}")
        if found:
            return found[0]
    return _Task(), _Annotation(result=[])


def _rate(place: str, value: _Value, last: _Key, fps: float) -> float:
    """The project's rate. The editor stores each key's time as its frame over that rate."""
    if last.time and last.frame:
        rate = last.frame / last.time
    elif value.count and value.duration:
        # The count is rounded, so a likely rate that gives the same count is nearer the truth.
        ratio = value.count / value.duration
        likely = (_DEFAULT_RATE, fps, round(ratio, 0))
        rate = next((rate for rate in likely if abs(rate * value.duration - value.count) < 1), ratio)
    else:
        raise mistake(
            place, "the frame rate is unknown. Give the keys a time, or add framesCount and duration."
        )
    if not 1 <= round(rate, EXACT_DECIMALS) <= MAX_RATE:
        raise mistake(place, f"frame over time gives {rate:g} frames a second. Expected 1 to {MAX_RATE}.")
    return round(rate, EXACT_DECIMALS)


def _add_keys(
    place: str, drafts: Drafts, draft: Draft, keys: list[_Key], rate: float, index: VideoIndex
) -> None:
    steps = np.array([max(key.frame, 1) for key in keys])
    drafts.frame_at(f"{place}, frame {steps[-1]}", max((steps[-1].item() - 1) / rate - _SOUND_TAIL, 0))
    pictures, following = (_pictures(steps + n, rate, index.times).tolist() for n in (0, 1))
    scale = (index.width / 100, index.height / 100) * 2
    # At a rate above the video's, several steps show one picture. The last key on it counts.
    for picture, key in dict(zip(pictures, keys, strict=True)).items():
        sides = zip((key.x, key.y, key.width, key.height), scale, strict=True)
        x, y, width, height = (round(percent * pixels, 4) for percent, pixels in sides)
        box = upright((x, y, width, height), key.rotation or 0, pivot=(x, y))
        drafts.add(f"{place}, frame {key.frame}", draft, picture, box)
    if pictures[0] > 0:
        draft.mark_absent(0)
    # Where two keys on consecutive steps leave a picture between them, nobody saw the object vanish there.
    returns = [*pictures[1:], index.frames]
    for key, picture, after, back in zip(keys, pictures, following, returns, strict=True):
        if not key.enabled and (hidden := max(after, picture + 1)) < back:
            draft.mark_absent(hidden)
