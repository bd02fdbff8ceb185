"""`csv`: a row for each object and frame, with time, centre and velocity. Read by the names in its header."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.trajectory import Box
from engine.video import VideoIndex
from service.errors import quote
from service.formats import attributes
from service.formats.cells import Table, is_comment
from service.formats.drafts import Draft, Drafts, mistake
from service.formats.selection import (
    EXACT_DECIMALS,
    PIXEL_DECIMALS,
    STATE_NAMES,
    Floats,
    Integers,
    Selection,
    Track,
)
from service.formats.text import number_rows
from service.request import JobRequest
from service.result import TrackedObject

_HEADER = "frame,time,object,label,x,y,width,height,cx,cy,vx,vy,speed,confidence,state"
_ATTRIBUTE = "attribute:"
_FORMULA = re.compile(r"'*[\s]*[=+\-@]|'*[\t\r]")
"""Text that a spreadsheet would run gets an apostrophe in front, and so does text that already looks so."""

_SPELLINGS = {
    "frame": "frame frames frameno framenumber frameid frameindex frameidx",
    "time": "time t seconds timestamp",
    "object": "object objectid objid id track trackid trackerid target targetid",
    "label": "label class classname category",
    "x": "x left x1 xmin xtl",
    "y": "y top y1 ymin ytl",
    "width": "width w",
    "height": "height h",
    "right": "right x2 xmax xbr",
    "bottom": "bottom y2 ymax ybr",
    "cx": "cx centerx centrex xcenter xcentre",
    "cy": "cy centery centrey ycenter ycentre",
    "state": "state",
}
_COLUMNS = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_BOXES = (("x", "y", "width", "height"), ("x", "y", "right", "bottom"), ("cx", "cy", "width", "height"))
_MAY_NAME_OBJECTS = re.compile(r"(?i:(?!file|frame|image|img)(.*[\W_])?(id|name))|.*[a-z]I[Dd]")
"""Headers such as `fish id` or `cellID`. To ignore such a column could make one object of several."""
_UNITS = {"", "-", "s", "sec", "seconds", "px", "pixels"}
"""What a row of units under the header may say, if its units are ours."""
_NO_VALUE = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_EDIT_PIXELS = 1.25
"""A spreadsheet that rounds to whole pixels can move a box from its centre by this much."""
_CLOCK = re.compile(r"(?:([0-9]{1,4}):)?([0-5]?[0-9]):([0-5][0-9](?:[.,][0-9]+)?)")


def write(selection: Selection) -> Iterator[bytes]:
    names = list(
        dict.fromkeys(name for item in selection.objects for name in attributes.own(item.attributes))
    )
    yield f"{_HEADER}{_cells([_ATTRIBUTE + name for name in names])}\n".encode()
    for item in selection.objects:
        identity = _cells([item.id, item.label])
        tail = _cells([item.attributes.get(name) for name in names])
        for frames in selection.batches():
            track = Track.of(item, frames)
            times = selection.result.times[frames].round(EXACT_DECIMALS)
            velocity = _velocity(item, frames, selection.result.times)
            motion = np.column_stack([velocity, np.hypot(*velocity.T)]).round(PIXEL_DECIMALS)
            moments = number_rows(np.column_stack([frames, times]))
            numbers = number_rows(np.column_stack([track.boxes, _centres(track), motion, track.confidence]))
            yield "".join(
                f"{moment}{identity},{row},{STATE_NAMES[state]}{tail}\n"
                for moment, row, state in zip(moments, numbers, track.states.tolist(), strict=True)
            ).encode()


def _cells(values: list[attributes.Value]) -> str:
    """Users' values as cells, each after a comma."""
    safe = (f"'{v}" if isinstance(v, str) and _FORMULA.match(v) else attributes.as_text(v) for v in values)
    line = io.StringIO()
    csv.writer(line).writerow(["", *safe])
    return line.getvalue().removesuffix("\r\n") if values else ""


def _centres(track: Track) -> Floats:
    return (track.boxes[:, :2] + track.boxes[:, 2:] / 2).round(EXACT_DECIMALS)


def _velocity(item: TrackedObject, frames: Integers, times: Floats) -> Floats:
    """The centre's pixels a second between the frames on either side, or on one side beside a gap."""
    here = Track.of(item, frames)
    ends = []
    for step in (-1, 1):
        beside = Track.of(item, (frames + step).clip(item.trajectory.start, item.trajectory.end))
        ends.append(Track.of(item, np.where(beside.visible & here.visible, beside.frames, frames)))
    before, after = ends
    seconds = times[after.frames] - times[before.frames]
    return (_centres(after) - _centres(before)) / np.where(seconds > 0, seconds, np.nan)[:, None]


@dataclass(frozen=True)
class Header:
    line: int
    cells: list[str]
    columns: dict[str, int]
    """The position of each column that we know, by our name for it."""

    @classmethod
    def of(cls, line: int, cells: list[str]) -> "Header":
        return cls(line, cells, {name: column for column, name in enumerate(map(_column, cells)) if name})

    @property
    def box(self) -> tuple[str, ...] | None:
        return next((names for names in _BOXES if all(name in self.columns for name in names)), None)


def _column(cell: str) -> str | None:
    """Our name for a column, whatever its case and punctuation, with or without its unit if that is ours."""
    name = re.sub(r"[(\[_ ](s|sec|seconds|px|pixels)[)\]]?$", "", cell.lower())
    return _COLUMNS.get(re.sub(r"[^\w%]|_", "", name))


def read(table: Table, header: Header, index: VideoIndex) -> JobRequest:
    """Every row is a key frame, but for those that our own export marks as the tracker's."""
    reader = _Reader(table, header, index)
    for line, cells in table.rows():
        if line > header.line and cells != header.cells and not is_comment(cells):
            reader.read_row(f"line {line}", cells)
    hint = "Where there is a state column, only a row whose state is 'keyframe' or empty counts as one."
    if reader.has_tracked_rows:
        return reader.drafts.request(hint, start=min(reader.frames), end=max(reader.frames))
    return reader.drafts.request(hint if "state" in header.columns else "Put them under the header.")


class _Reader:
    def __init__(self, table: Table, header: Header, index: VideoIndex) -> None:
        place, found = f"line {header.line}", quote(",".join(header.cells))
        if header.box is None or not {"frame", "time"} & header.columns.keys():
            raise mistake(place, f"the header needs frame (or time), x, y, width and height, but is {found}.")
        for column, name in enumerate(map(_column, header.cells)):
            if name and header.columns[name] != column:
                both = f"{quote(header.cells[column])} and {quote(header.cells[header.columns[name]])}"
                raise mistake(place, f"the columns {both} both give the {name}. Remove or rename one.")
        self._table, self._header, self._box_names = table, header, header.box
        self._last_box_column = max(header.columns[name] for name in header.box)
        self._doubtful_columns = [
            column
            for column, cell in enumerate(header.cells)
            if "object" not in header.columns
            and _MAY_NAME_OBJECTS.fullmatch(cell)
            and not (_column(cell) or cell.lower().startswith(_ATTRIBUTE))
        ]
        self._doubtful_cells: dict[tuple[str | None, int], str] = {}
        self._attributes = {
            cell[len(_ATTRIBUTE) :]: column
            for column, cell in enumerate(header.cells)
            if cell.lower().startswith(_ATTRIBUTE)
        }
        words = ("object", "label", "state")
        table.number_columns = [column for name, column in header.columns.items() if name not in words]
        self._texts: dict[str, str] = {}
        self.drafts = Drafts(index)
        self.frames: list[int] = []
        self.has_tracked_rows = False

    def read_row(self, place: str, cells: list[str]) -> None:
        width = len(self._header.cells)
        if any(cells[width:]) or len(cells) <= self._last_box_column:
            fix = "Give every column a cell, and quote a number or a label that has the separator in it."
            raise mistake(place, f"the row has {len(cells)} cells, but the header has {width}. {fix}")
        cells = cells + [""] * (width - len(cells))
        row = {name: cells[column] for name, column in self._header.columns.items()}
        if not self.frames and all(cell.strip("()[]").lower() in _UNITS for cell in row.values()):
            return
        state = row.get("state", "").lower()
        if state and state not in STATE_NAMES:
            raise mistake(
                place, f"state must be one of {', '.join(STATE_NAMES)}, but is {quote(row['state'])}."
            )
        frame = self._frame(place, row)
        self.frames.append(frame)
        draft = self._draft(place, row, cells)
        self.has_tracked_rows |= state in ("tracked", "interpolated", "lost")
        if state in ("tracked", "interpolated") and not self._is_edited(place, row):
            return
        box = self._box(place, row)
        if box is None and state == "keyframe":
            raise mistake(place, "a key frame needs a box. Give it one, or the state 'absent'.")
        if box is not None or state != "lost":
            self.drafts.add(place, draft, frame, box)

    def _is_edited(self, place: str, row: dict[str, str]) -> bool:
        """Whether someone corrected a box of ours: its centre is no longer the one written beside it."""
        if self._box_names != _BOXES[0] or not (row.get("cx") and row.get("cy")):
            return False
        if row["x"].lower() in _NO_VALUE:
            return True
        names = (*_BOXES[0], "cx", "cy")
        x, y, w, h, cx, cy = self._table.numbers(place, names, [row[name] for name in names])
        return max(abs(x + w / 2 - cx), abs(y + h / 2 - cy)) > _EDIT_PIXELS

    def _frame(self, place: str, row: dict[str, str]) -> int:
        if row.get("frame") or "time" not in row:
            return self._table.whole_number(place, "frame", row["frame"], lowest=0)
        if clock := _CLOCK.fullmatch(row["time"]):
            time = int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
        else:
            time = self._table.number(place, "time", row["time"])
        return self.drafts.frame_at(place, time)

    def _draft(self, place: str, row: dict[str, str], cells: list[str]) -> Draft:
        if row.get("object") == "":
            raise mistake(place, "the object's id is empty. Repeat it on every row.")
        draft = self.drafts.object(place, self._text(row.get("object", "")), self._text(row.get("label", "")))
        for column in self._doubtful_columns:
            if self._doubtful_cells.setdefault((draft.label, column), cells[column]) != cells[column]:
                fix = "If it tells objects apart, rename it to object. If not, remove it."
                raise mistake(place, f"the column {quote(self._header.cells[column])} changes here. {fix}")
        for name, column in self._attributes.items():
            value = self._text(cells[column])
            if value is not None and draft.attributes.setdefault(name, value) != value:
                values = f"{quote(value)} here and {quote(draft.attributes[name])} earlier"
                raise mistake(
                    place, f"the attribute {quote(name)} is {values}. An object has one value of it."
                )
        return draft

    def _box(self, place: str, row: dict[str, str]) -> Box | None:
        cells = [row[name] for name in self._box_names]
        if _NO_VALUE.issuperset(map(str.lower, cells)):
            return None
        x, y, width, height = self._table.numbers(place, self._box_names, cells)
        if "right" in self._box_names:
            return x, y, round(width - x, EXACT_DECIMALS), round(height - y, EXACT_DECIMALS)
        if "cx" in self._box_names:
            return round(x - width / 2, EXACT_DECIMALS), round(y - height / 2, EXACT_DECIMALS), width, height
        return x, y, width, height

    def _text(self, cell: str) -> str | None:
        """A cell's text without the apostrophe that `write` may have put in front. None if it is empty.

        Texts that look the same, but for how an accent or a space is encoded, all give the first one's.
        """
        if not cell:
            return None
        text = cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
        return self._texts.setdefault(unicodedata.normalize("NFC", text).replace("\xa0", " "), text)
