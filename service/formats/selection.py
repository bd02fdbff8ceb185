"""The part of a result that an export covers, with its numbers rounded once for every format."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.trajectory import State
from service.errors import KeytrackError, quote
from service.formats import ExportOptions
from service.result import Result, TrackedObject

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

PIXEL_DECIMALS = 2
EXACT_DECIMALS = 6
"""For times, and for sums of pixels, where rounding only removes the noise of binary fractions."""
BATCH = 5_000
"""Rows in one piece of a stream: few enough to keep memory flat and let other threads run."""
DEFAULT_LABEL = "object"
"""For an object without a label, in the formats that need one."""
STATE_NAMES = [state.name.lower() for state in State]


@dataclass(frozen=True)
class Track:
    """One object's points on some frames. Row `i` of each array belongs to `frames[i]`."""

    frames: Integers
    boxes: Floats
    """NaN where there is no box. The user's own are not rounded."""
    confidence: Floats
    states: NDArray[np.uint8]

    @classmethod
    def of(cls, item: TrackedObject, frames: Integers) -> "Track":
        """The points of `item` on `frames`, which lie within its trajectory."""
        trajectory = item.trajectory
        rows = frames - trajectory.start
        boxes, states = trajectory.boxes[rows], trajectory.states[rows]
        boxes = np.where((states == State.KEYFRAME)[:, None], boxes, boxes.round(PIXEL_DECIMALS))
        return cls(frames, boxes, trajectory.confidence[rows].round(3), states)

    @property
    def visible(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.boxes[:, 0])


@dataclass(frozen=True)
class Selection:
    result: Result
    options: ExportOptions
    objects: list[TrackedObject]
    start: int
    end: int

    def batches(self, size: int = BATCH) -> Iterator[Integers]:
        """The selected frames in order, `size` at a time."""
        for first in range(self.start, self.end + 1, size):
            yield np.arange(first, min(first + size, self.end + 1))

    def by_frame(self) -> Iterator[tuple[Integers, Track]]:
        """Batches of the points that have a box, in frame order, with each one's position in `objects`."""
        for frames in self.batches(max(BATCH // len(self.objects), 100)):
            tracks = [Track.of(item, frames) for item in self.objects]
            rows, positions = np.nonzero(np.stack([track.visible for track in tracks], axis=1))
            boxes = np.stack([track.boxes for track in tracks])[positions, rows]
            confidence = np.stack([track.confidence for track in tracks])[positions, rows]
            states = np.stack([track.states for track in tracks])[positions, rows]
            yield positions, Track(frames[rows], boxes, confidence, states)

    def classes(self) -> tuple[list[str], list[int]]:
        """The whole result's labels in sorted order, and the position of each object's among them."""
        labels = sorted({item.label or DEFAULT_LABEL for item in self.result.objects})
        return labels, [labels.index(item.label or DEFAULT_LABEL) for item in self.objects]

    def numbers(self, lowest: int) -> list[int]:
        """A number for each object, for formats whose ids are numbers from `lowest`.

        An id that is such a number is kept. The others get the lowest free ones, counted over the whole
        result, so that an object exported alone has the same number as it has among the rest.
        """
        ids = [item.id for item in self.result.objects]
        numbers = {name: int(name) for name in ids if _is_number(name) and int(name) >= lowest}
        free = sorted(set(range(lowest, lowest + len(ids))) - set(numbers.values()))
        numbers.update(zip([name for name in ids if name not in numbers], free, strict=False))
        return [numbers[item.id] for item in self.objects]


def select(result: Result, options: ExportOptions) -> Selection:
    """Apply the options. A range is cut to the tracked frames, and must hold at least one of them."""
    objects = [item for item in result.objects if options.object in (None, item.id)]
    if not objects:
        ids = quote([item.id for item in result.objects])
        detail = f"object: there is no object {quote(options.object)}. The ids are {ids}."
        raise KeytrackError("unknown_object", detail)
    first, last = objects[0].trajectory.start, objects[0].trajectory.end
    start = first if options.start is None else options.start
    end = last if options.end is None else options.end
    if max(start, first) > min(end, last):
        detail = f"start, end: {start} to {end} holds none of the tracked frames, {first} to {last}."
        raise KeytrackError("invalid_range", detail)
    return Selection(result, options, objects, max(start, first), min(end, last))


def corners(boxes: Floats) -> Floats:
    """(n, 4) boxes as left, top, right and bottom."""
    return np.hstack([boxes[:, :2], (boxes[:, :2] + boxes[:, 2:]).round(EXACT_DECIMALS)])


def clipped(boxes: Floats, width: int, height: int) -> Floats:
    """The part of each box that is inside the picture. NaN where there is none."""
    edges = corners(boxes).clip(0, [width, height, width, height])
    sizes = (edges[:, 2:] - edges[:, :2]).round(EXACT_DECIMALS)
    return np.where((sizes > 0).all(axis=1, keepdims=True), np.hstack([edges[:, :2], sizes]), np.nan)


def _is_number(name: str) -> bool:
    """Whether the id comes back unchanged from a 32-bit integer."""
    return name.isascii() and name.isdigit() and len(name) < 10 and str(int(name)) == name
