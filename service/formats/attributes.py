"""What an object's flat map of attributes carries from a labelling tool, through a job, and back.

`parked@120` is the value of `parked` from frame 120 on. A name that begins with `cvat:` or `label-studio:`
is a setting of that tool, which its own export needs and the others leave out.
"""

import json
import re
from bisect import bisect_right, insort
from operator import itemgetter

from pydantic import TypeAdapter, ValidationError

from service.request import Attributes

Value = str | bool | int | float | None

CVAT = "cvat:"
LABEL_STUDIO = "label-studio:"

_CHANGE = re.compile(r"(.+)@([0-9]{1,9})", re.DOTALL)
_STRINGS = TypeAdapter(list[str])
_frame = itemgetter(0)


def own(attributes: Attributes) -> Attributes:
    """The attributes that describe the object, without the tools' settings."""
    return {name: value for name, value in attributes.items() if not name.startswith((CVAT, LABEL_STUDIO))}


def under(prefix: str, attributes: Attributes) -> Attributes:
    """The attributes whose names begin with `prefix`, named without it."""
    return {name.removeprefix(prefix): value for name, value in attributes.items() if name.startswith(prefix)}


class Timeline:
    """The values that attributes have from frame to frame."""

    def __init__(self, attributes: Attributes) -> None:
        self.first: Attributes = {}
        self.changes: dict[str, list[tuple[int, Value]]] = {}
        """For each name whose value changes, the frames and the new values, in order."""
        for name, value in attributes.items():
            change = _CHANGE.fullmatch(name)
            if change and change[1] in attributes:
                insort(self.changes.setdefault(change[1], []), (int(change[2]), value), key=_frame)
            else:
                self.first[name] = value

    def at(self, frame: int) -> Attributes:
        values = dict(self.first)
        for name, changes in self.changes.items():
            if passed := bisect_right(changes, frame, key=_frame):
                values[name] = changes[passed - 1][1]
        return values

    def change_frames(self) -> list[int]:
        return sorted({frame for changes in self.changes.values() for frame, _ in changes})


def flatten(by_frame: dict[int, Attributes]) -> Attributes:
    """The inverse of `Timeline`: each name's first value, and its later changes as `name@frame`."""
    attributes: Attributes = {}
    current: Attributes = {}
    for frame in sorted(by_frame):
        for name, value in by_frame[frame].items():
            if name not in current:
                attributes[name] = value
            elif current[name] != value:
                attributes[f"{name}@{frame}"] = value
            current[name] = value
    return attributes


def as_text(value: Value) -> str:
    """A value for a format that has only text."""
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def from_list(items: list[str]) -> str:
    """A list as one attribute's value: its only item, or else JSON."""
    return (
        items[0]
        if len(items) == 1 and not items[0].startswith("[")
        else json.dumps(items, ensure_ascii=False)
    )


def as_list(value: object) -> list[str]:
    """The inverse of `from_list`."""
    if value is None:
        return []
    try:
        return _STRINGS.validate_json(str(value))
    except ValidationError:
        return [str(value)]
