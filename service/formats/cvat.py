"""`cvat`: "CVAT for video 1.1" XML. CVAT keeps only key boxes, and interpolates between them linearly."""

import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler
from xml.sax.saxutils import escape
from xml.sax.xmlreader import AttributesImpl

import defusedxml.sax
import numpy as np
from defusedxml import DefusedXmlException

from engine.trajectory import Box, State
from engine.video import VideoIndex
from service.errors import quote
from service.formats.attributes import CVAT, Timeline, as_text, flatten, own
from service.formats.drafts import Drafts, mistake, unreadable, upright
from service.formats.selection import BATCH, DEFAULT_LABEL, EXACT_DECIMALS, Selection, Track, corners
from service.formats.text import number_rows
from service.formats.thinning import thin
from service.request import Attributes, JobRequest
from service.result import Result, TrackedObject

_ID = "keytrack_id"
"""The attribute that holds an id which isn't a number, as CVAT's own are."""
_BOX_SETTINGS = ("occluded", "z_order")
_CORNERS = ("xtl", "ytl", "xbr", "ybr")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_TASK_FRAMES = re.compile(r"([0-9]{1,9}):([0-9]{1,9}):([1-9][0-9]{0,8})")
_MAX_DEPTH = 32


def write(selection: Selection) -> Iterator[bytes]:
    numbers = selection.numbers(lowest=0)
    described = [
        own(item.attributes) | ({} if item.id == str(number) else {_ID: item.id})
        for item, number in zip(selection.objects, numbers, strict=True)
    ]
    yield _head(selection, described).encode()
    for item, number, attributes in zip(selection.objects, numbers, described, strict=True):
        yield from (text.encode() for text in _track(selection, item, number, attributes))
    yield b"</annotations>\n"


def _xml(text: str) -> str:
    """Text that is safe in an element and between quotation marks. XML has no way to write control codes."""
    return escape(_NOT_XML.sub("\ufffd", text), {'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"})


def _task_frames(result: Result) -> range:
    """The frames that the CVAT task has. CVAT refuses a file with a key on any other.

    The first object speaks for all, as one that is added later has no settings of CVAT's.
    """
    count = result.video.frames
    if stated := _TASK_FRAMES.fullmatch(as_text(result.objects[0].attributes.get(CVAT + "frames"))):
        return range(int(stated[1]), min(int(stated[2]) + 1, count), int(stated[3]))
    return range(count)


def _head(selection: Selection, described: list[Attributes]) -> str:
    mutable: dict[str, dict[str, bool]] = {}
    for item, attributes in zip(selection.objects, described, strict=True):
        names = mutable.setdefault(item.label or DEFAULT_LABEL, {})
        timeline = Timeline(attributes)
        for name in timeline.first:
            names[name] = names.get(name, False) or name in timeline.changes
    labels = "".join(
        f"        <label><name>{_xml(label)}</name><type>rectangle</type><attributes>"
        + "".join(
            f"<attribute><name>{_xml(name)}</name><mutable>{changes}</mutable><input_type>text</input_type>"
            "<default_value></default_value><values></values></attribute>"
            for name, changes in names.items()
        )
        + "</attributes></label>\n"
        for label, names in mutable.items()
    )
    video, frames = selection.result.video, _task_frames(selection.result)
    return f"""<?xml version="1.0" encoding="utf-8"?>
<annotations>
  <version>1.1</version>
  <meta>
    <task>
      <size>{len(frames)}</size>
      <mode>interpolation</mode>
      <start_frame>{frames.start}</start_frame>
      <stop_frame>{frames.stop - 1}</stop_frame>
      <frame_filter>{f"step={frames.step}" if frames.step > 1 else ""}</frame_filter>
      <labels>
{labels}      </labels>
      <original_size><width>{video.width}</width><height>{video.height}</height></original_size>
    </task>
  </meta>
"""


def _track(selection: Selection, item: TrackedObject, number: int, attributes: Attributes) -> Iterator[str]:
    task = _task_frames(selection.result)
    frames = np.arange(task.start, task.stop, task.step)
    track = Track.of(item, frames[(frames >= selection.start) & (frames <= selection.end)])
    timeline = Timeline(item.attributes | attributes)
    periods = np.searchsorted(timeline.change_frames(), track.frames, side="right")
    wanted = (track.states == State.KEYFRAME) | (np.diff(periods, prepend=0) > 0)
    keys = thin(track.boxes, wanted, selection.options.tolerance)
    if not len(keys.rows):
        return  # CVAT can't load a track without a box.

    group = _whole(timeline.first.get(CVAT + "group_id"))
    label = _xml(item.label or DEFAULT_LABEL)
    yield f'  <track id="{number}" label="{label}"' + (f' group_id="{group}">\n' if group else ">\n")
    period, ending = -1, ""
    for first in range(0, len(keys.rows), BATCH):
        rows, before_gap = keys.rows[first : first + BATCH], keys.before_gap[first : first + BATCH]
        lines = []
        for row, edges, gap in zip(rows, number_rows(corners(track.boxes[rows])), before_gap, strict=True):
            frame = track.frames.item(row)
            if periods[row] != period:
                period, ending = periods[row], _box_ending(timeline.at(frame))
            rest = 'xtl="{}" ytl="{}" xbr="{}" ybr="{}" '.format(*edges.split(",")) + ending
            lines.append(f'    <box frame="{frame}" keyframe="1" outside="0" {rest}')
            if gap and frame + task.step in task:
                lines.append(f'    <box frame="{frame + task.step}" keyframe="1" outside="1" {rest}')
        yield "".join(lines)
    yield "  </track>\n"


def _box_ending(values: Attributes) -> str:
    """A box from after its corners: CVAT's own settings, and the attributes, which every key repeats."""
    settings = " ".join(f'{name}="{_whole(values.get(CVAT + name))}"' for name in _BOX_SETTINGS)
    children = "".join(
        f'<attribute name="{_xml(name)}">{_xml(as_text(value))}</attribute>'
        for name, value in own(values).items()
    )
    return f"{settings}>{children}</box>\n"


def _whole(value: object) -> int:
    return int(value) if isinstance(value, int) else 0


def read(data: bytes, index: VideoIndex) -> JobRequest:
    """The key boxes of each track of rectangles. As in CVAT, an object is absent before its first key."""
    reader = _Reader(index)
    try:
        defusedxml.sax.parse(io.BytesIO(data), reader, forbid_dtd=True)
    except SAXParseException as error:
        fix = "Post the file as CVAT exported it, whole and in UTF-8."
        raise mistake(f"line {error.getLineNumber()}", f"bad XML: {error.getMessage()}. {fix}") from None
    except DefusedXmlException:
        raise unreadable("the XML has a DOCTYPE, which CVAT never writes. Remove it.") from None
    except (LookupError, ValueError) as error:
        raise unreadable(f"the XML's encoding can't be read: {error}. Save it as UTF-8.") from None
    return reader.request()


@dataclass
class _OpenTrack:
    place: str
    tag: dict[str, str]
    keys: list[tuple[str, int, Box | None]] = field(default_factory=list)
    values: dict[int, Attributes] = field(default_factory=dict)
    """The attributes and settings on each key."""


class _Reader(ContentHandler):
    """Keeps only the keys as the elements go by: CVAT's export has a box for every frame."""

    def __init__(self, index: VideoIndex) -> None:
        super().__init__()
        self._index = index
        self._drafts = Drafts(index)
        self._path: list[str] = []
        self._text: list[str] = []
        self._meta: dict[str, str] = {}
        self._task_count = 0
        self._track: _OpenTrack | None = None
        self._key_values: Attributes | None = None
        self._attribute_name = ""

    @property
    def _place(self) -> str:
        return f"line {self._locator.getLineNumber()}"  # type: ignore[attr-defined]

    def startElement(self, name: str, attrs: AttributesImpl) -> None:  # noqa: N802
        self._path.append(name)
        self._text = []
        match self._path:
            case [_, "track", "box"]:
                if attrs.get("keyframe", "1").strip() != "0":
                    self._open_key(dict(attrs.items()))
            case [_, "track", "box", "attribute"]:
                self._attribute_name = attrs.get("name", "")
            case [_, "track"]:
                self._track = _OpenTrack(self._place, dict(attrs.items()))
            case [_, "meta", "project", "tasks", "task"]:
                self._task_count += 1
                if self._task_count > 1:
                    raise unreadable("the file is of a project with several tasks. Export only this video's.")
            case [_, "image"]:
                raise unreadable('the file has no tracks. Export it as "CVAT for video 1.1", not for images.')
            case [root] if root != "annotations":
                raise unreadable(f"the XML isn't CVAT's: it begins with {quote(root)}, not 'annotations'.")
            case _ if len(self._path) > _MAX_DEPTH:
                raise mistake(
                    self._place, f"the XML is nested over {_MAX_DEPTH} deep, which CVAT's never is."
                )

    def characters(self, content: str) -> None:
        self._text.append(content)

    def endElement(self, name: str) -> None:  # noqa: N802
        match self._path:
            case [_, "track", "box"]:
                self._key_values = None
            case [_, "track", "box", "attribute"] if self._key_values is not None:
                self._key_values[self._attribute_name] = "".join(self._text)
            case [_, "track"] if self._track and any(box for _, _, box in self._track.keys):
                self._close_track(self._track)
            case [_, "meta", *_]:
                self._meta.setdefault(name, "".join(self._text).strip())
        self._path.pop()

    def _open_key(self, tag: dict[str, str]) -> None:
        assert self._track is not None
        place = self._place
        frame = _whole_number(place, tag, "frame")
        if _whole_number(place, tag, "outside", default="0"):
            if frame < self._index.frames:
                self._track.keys.append((place, frame, None))
            return
        left, top, right, bottom = (_number(place, tag, name) for name in _CORNERS)
        box = (left, top, round(right - left, EXACT_DECIMALS), round(bottom - top, EXACT_DECIMALS))
        centre = ((left + right) / 2, (top + bottom) / 2)
        self._track.keys.append((place, frame, upright(box, _number(place, tag, "rotation", "0"), centre)))
        self._key_values = self._track.values[frame] = {
            CVAT + name: _whole_number(place, tag, name, default="0") for name in _BOX_SETTINGS
        }

    def _close_track(self, track: _OpenTrack) -> None:
        self._check_video()
        attributes = flatten(track.values)
        attributes[CVAT + "group_id"] = _whole_number(track.place, track.tag, "group_id", default="0")
        changing = {name.partition("@")[0] for name in attributes if "@" in name}
        for name in (CVAT + setting for setting in (*_BOX_SETTINGS, "group_id")):
            if attributes[name] == 0 and name not in changing:
                del attributes[name]
        # A track that is copied in CVAT takes the attribute along, and then only its number tells it apart.
        name = as_text(attributes.pop(_ID, None))
        if not name or name in self._drafts:
            name = track.tag.get("id", "")
        draft = self._drafts.new(track.place, name, track.tag.get("label") or None)
        draft.attributes = attributes
        for place, frame, box in track.keys:
            self._drafts.add(place, draft, frame, box)

    def _check_video(self) -> None:
        ours = f"{self._index.width} x {self._index.height}"
        if self._meta.get("width") and self._meta.get("height"):
            theirs = " x ".join(str(_whole_number("meta", self._meta, side)) for side in ("width", "height"))
            if theirs != ours:
                fix = "Post the video that the CVAT task was made from."
                raise unreadable(
                    f"the boxes were drawn on {theirs} pictures, but the video's are {ours}. {fix}"
                )

    def request(self) -> JobRequest:
        last = self._index.frames - 1
        start = _whole_number("meta", self._meta, "start_frame", default="0")
        end = min(_whole_number("meta", self._meta, "stop_frame", default=str(last)), last)
        stated = re.search(r"step\s*=\s*([1-9][0-9]*)", self._meta.get("frame_filter", ""))
        step = int(stated[1]) if stated else 1
        for draft in self._drafts:
            if min(draft.keyframes) > start:
                draft.mark_absent(start)
            if (start, end, step) != (0, last, 1):
                draft.attributes[CVAT + "frames"] = f"{start}:{end}:{step}"
        hint = 'Draw rectangles in Track mode: only a track\'s boxes with keyframe="1" count.'
        return self._drafts.request(hint, start=start, end=end)


def _number(place: str, tag: dict[str, str], name: str, default: str = "") -> float:
    text = tag.get(name) or default
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise mistake(place, f"{name} must be a number, but is {quote(text) if text else 'missing'}.")
    return value


def _whole_number(place: str, tag: dict[str, str], name: str, default: str = "") -> int:
    value = _number(place, tag, name, default)
    if not value.is_integer():
        raise mistake(place, f"{name} must be a whole number, but is {quote(tag[name])}.")
    return int(value)
