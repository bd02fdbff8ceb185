"""What an object's flat map of attributes carries from a labelling tool, through a job, and back.

`parked@120` is the value of `parked` from frame 120 on. A name that begins with `cvat:` or `label-studio:`
is a setting of that tool, which its own export needs and the others leave out.
"""

import json
import re

from service.request import Attributes

Value = str | bool | int | float | None

CVAT = "cvat:"
LABEL_STUDIO = "label-studio:"

_CHANGE = re.compile(r"(.+)@([0-9]{1,9})", re.DOTALL)


def own(attributes: Attributes) -> Attributes:
    """The attributes that describe the object, without the tools' settings."""
    return {name: value for name, value in attributes.items() if not name.startswith((CVAT, LABEL_STUDIO))}


def under(prefix: str, attributes: Attributes) -> Attributes:
    """The attributes whose names begin with `prefix`, named without it."""
    return {name.removeprefix(prefix): value for name, value in attributes.items() if name.startswith(prefix)}


def timeline(attributes: Attributes) -> tuple[list[int], list[Attributes]]:
    """The frames where a value changes, in order from 0, and all the values from each one on."""
    changes: dict[int, Attributes] = {0: {}}
    for name, value in attributes.items():
        change = _CHANGE.fullmatch(name)
        if change and change[1] in attributes:
            changes.setdefault(int(change[2]), {})[change[1]] = value
        else:
            changes[0][name] = value
    frames = sorted(changes)
    values = [changes[0]]
    for frame in frames[1:]:
        values.append(values[-1] | changes[frame])
    return frames, values


def flatten(by_frame: dict[int, Attributes]) -> Attributes:
    """The inverse of `timeline`: each name's first value, and its later changes as `name@frame`."""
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
