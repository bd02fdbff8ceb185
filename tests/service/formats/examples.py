"""Results and annotation files to test with, and the tools' own rules for showing a file."""

import io
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest

from engine.trajectory import State, Trajectory
from engine.video import VideoIndex
from service.errors import KeytrackError
from service.formats import ExportOptions, export, read_annotations
from service.request import make_plan
from service.result import Result, TrackedObject, VideoFacts

STEADY = np.arange(90) / 30
VARIABLE = np.array([n for n in range(90) if n < 30 or n % 3 == 0]) / 30


def index_of(times=STEADY, width=1600, height=900):
    duration = times[-1] + 1 / 30
    return VideoIndex(
        width, height, len(times) / duration, duration, 1.0, [], times, max_pixels=10**8, full_range=False
    )


INDEX = index_of()


def tracked(boxes, *, id="1", label=None, attributes=None, start=0, keys=(0,), absent=()):
    """An object that is lost wherever `boxes` has NaN, except in the rows `absent`."""
    trajectory = Trajectory.blank(start, start + len(boxes) - 1)
    trajectory.boxes[:] = boxes
    trajectory.states[~np.isnan(trajectory.boxes[:, 0])] = State.TRACKED
    trajectory.states[list(keys)] = State.KEYFRAME
    trajectory.states[list(absent)] = State.ABSENT
    trajectory.confidence[trajectory.states == State.TRACKED] = 0.75
    trajectory.confidence[list(keys)] = 1
    return TrackedObject(id, label, attributes or {}, trajectory)


def result_of(*objects, index=INDEX):
    facts = VideoFacts("v", index.width, index.height, index.frames, index.fps, index.duration, 1.0)
    return Result("j", "bitracking", "tuned", facts, index.times, list(objects))


def curve(times, gap=slice(0), scale=1.0):
    """Boxes along a bend, in hundredths of a pixel."""
    boxes = np.column_stack([100 + 90 * times, 300 + 80 * np.sin(2 * times), 60 + 5 * times, 40 + 0 * times])
    boxes[gap] = np.nan
    return (boxes * scale).round(2)


def interpolated(request, index=INDEX):
    """A result for `request`, as a tracker would give if its targets moved in straight lines."""
    plan, objects = make_plan(request, index), []
    frames = np.arange(plan.start, plan.end + 1)
    for item in plan.objects:
        keys = item.boxes()
        drawn = [frame for frame, box in keys.items() if box]
        boxes = np.column_stack([np.interp(frames, drawn, [keys[f][n] for f in drawn]) for n in range(4)])
        absent = [
            f - plan.start
            for f in frames
            if keys.get(max((k for k in keys if k <= f), default=-1), 1) is None
        ]
        boxes[absent] = np.nan
        rows = [frame - plan.start for frame in drawn]
        objects.append(
            tracked(
                boxes,
                id=item.id,
                label=item.label,
                attributes=item.attributes,
                start=plan.start,
                keys=rows,
                absent=absent,
            )
        )
    return result_of(*objects, index=index)


def exported(result, format, video=None, **options):
    return b"".join(export(result, format, ExportOptions(**options), video))


def read(content, index=INDEX):
    return read_annotations(content.encode() if isinstance(content, str) else content, index)


def keys_of(request):
    """Each object's key frames by its id."""
    return {item.id: {key.frame: key.box for key in item.keyframes} for item in request.objects}


def refusal(content, index=INDEX):
    with pytest.raises(KeytrackError) as caught:
        read(content, index)
    return caught.value.detail


def zip_of(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def shown_between(keys, count):
    """(count, 4) boxes from keys of (row, box or None, goes on): straight lines, then the last box."""
    boxes = np.full((count, 4), np.nan)
    for (row, box, goes_on), (until, target, _) in zip(keys, [*keys[1:], (count, None, False)], strict=True):
        if box is not None:
            line = np.linspace(box, box if target is None else target, until - row, endpoint=False)
            boxes[row : until if goes_on else row + 1] = line if goes_on else box
    return boxes


def cvat_keys(xml, position=0):
    keys = []
    for box in ElementTree.fromstring(xml).findall("track")[position]:
        left, top, right, bottom = (float(box.get(name)) for name in ("xtl", "ytl", "xbr", "ybr"))
        visible = box.get("outside") == "0"
        keys.append(
            (int(box.get("frame")), (left, top, right - left, bottom - top) if visible else None, True)
        )
    return keys


def label_studio_shows(region, index):
    """For each of the editor's frames, the picture on screen and the box over it."""
    value = region["value"]
    rate = value["sequence"][0]["frame"] / value["sequence"][0]["time"]
    scale = np.array([index.width, index.height] * 2) / 100
    keys = [
        (key["frame"] - 1, scale * [key["x"], key["y"], key["width"], key["height"]], key["enabled"])
        for key in value["sequence"]
    ]
    pictures = [np.flatnonzero(index.times <= n / rate + 0.002)[-1] for n in range(value["framesCount"])]
    return np.array(pictures), shown_between(keys, value["framesCount"])


def cvat_file(tracks, meta="", size=(1600, 900)):
    return f"""<?xml version="1.0" encoding="utf-8"?>
<annotations><version>1.1</version>
<meta><job>{meta}</job><original_size><width>{size[0]}</width><height>{size[1]}</height></original_size></meta>
{tracks}
</annotations>"""


def cvat_box(frame, box=(10, 20, 30, 40), inside="", **tag):
    x, y, width, height = box
    tag = {"frame": frame, "keyframe": 1, "outside": 0, "occluded": 0, "z_order": 0, **tag}
    tag |= {"xtl": f"{x:.2f}", "ytl": f"{y:.2f}", "xbr": f"{x + width:.2f}", "ybr": f"{y + height:.2f}"}
    return "<box " + " ".join(f'{name}="{value}"' for name, value in tag.items()) + f">{inside}</box>\n"


def label_studio_region(keys, index=INDEX, rate=24, id="Ab3", labels=("car",), **rest):
    """`keys` holds (the editor's frame, a box in pixels, enabled)."""
    scale = [100 / index.width, 100 / index.height] * 2
    sequence = [
        {"frame": frame, "enabled": enabled, "rotation": 0, "time": frame / rate}
        | {
            name: value * by
            for name, value, by in zip(("x", "y", "width", "height"), box, scale, strict=True)
        }
        for frame, box, enabled in keys
    ]
    value = {"framesCount": round(index.duration * rate), "duration": index.duration, "sequence": sequence}
    names = {"id": id, "from_name": "box", "to_name": "video", "type": "videorectangle", "origin": "manual"}
    return {**names, "value": {**value, "labels": list(labels)}, **rest}


def label_studio_task(*results, id=1):
    annotation = {
        "id": 7,
        "result": list(results),
        "was_cancelled": False,
        "updated_at": "2026-01-02T10:00:00Z",
    }
    return {
        "id": id,
        "data": {"video": "/data/upload/1/clip.mp4"},
        "annotations": [annotation],
        "predictions": [],
    }
