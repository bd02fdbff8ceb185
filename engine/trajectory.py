"""What tracking returns: one point a frame for each object, and the spans worth a second look."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Box = tuple[float, float, float, float]
"""Left, top, width and height in pixels."""

KeyFrames = dict[int, Box | None]
"""The user's boxes by frame number. `None` means absent from that frame until the next box."""

Reason = Literal["lost", "interpolated", "passes_disagree", "low_confidence"]


class State(IntEnum):
    """How a point came about. The numbers are stored, so they never change."""

    KEYFRAME = 0
    TRACKED = 1
    INTERPOLATED = 2
    LOST = 3
    ABSENT = 4


@dataclass(frozen=True)
class Review:
    """A doubtful span, ends included, and the frame where one more box helps most."""

    start: int
    end: int
    frame: int
    reason: Reason
    severity: float
    """About how many frames of the span are wrong. It orders the list."""


@dataclass
class Trajectory:
    """One object's points. Row `i` of each array belongs to frame `start + i`."""

    start: int
    boxes: NDArray[np.float64]
    """(n, 4), NaN where the state is lost or absent."""
    confidence: NDArray[np.float64]
    """(n,), from 0 to 1."""
    states: NDArray[np.uint8]
    """(n,) values of `State`."""
    polygons: NDArray[np.float64]
    """(n, 4, 2) corners, NaN unless the target is rotated or skewed."""
    review: list[Review] = field(default_factory=list)
    """Worst first."""

    @classmethod
    def blank(cls, start: int, end: int) -> "Trajectory":
        """A trajectory that is lost from `start` to `end`, inclusive."""
        count = end - start + 1
        return cls(
            start=start,
            boxes=np.full((count, 4), np.nan),
            confidence=np.zeros(count),
            states=np.full(count, State.LOST, np.uint8),
            polygons=np.full((count, 4, 2), np.nan),
        )

    @property
    def end(self) -> int:
        return self.start + len(self.states) - 1

    def copy_from(self, other: "Trajectory", rows: NDArray[np.bool_]) -> None:
        """Take over the marked rows of a trajectory of the same frames, with the reviews that start there."""
        self.boxes[rows], self.polygons[rows] = other.boxes[rows], other.polygons[rows]
        self.states[rows], self.confidence[rows] = other.states[rows], other.confidence[rows]
        self.review += [review for review in other.review if rows[review.start - self.start]]
