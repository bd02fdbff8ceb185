"""Cutting a target's frames into spans: runs of frames that depend on the same key frames."""

from dataclasses import dataclass
from itertools import pairwise

from engine.trajectory import Box, KeyFrames


@dataclass(frozen=True)
class Key:
    frame: int
    box: Box


@dataclass(frozen=True)
class Span:
    """Frames `first` to `last` that need tracking, and the boxes to track from. At least one is set."""

    first: int
    last: int
    before: Key | None
    after: Key | None
    lead: int = -1
    """With no box before: the frame before the first key frame, from which a backward pass sets out."""


def spans_of(keyframes: KeyFrames, start: int, end: int) -> list[Span]:
    """The spans that lie between `start` and `end`, cut to fit. Their keys may lie outside."""
    frames = sorted(keyframes)
    keys = {frame: Key(frame, box) for frame in frames if (box := keyframes[frame]) is not None}
    spans = [Span(start, min(frames[0] - 1, end), None, next(iter(keys.values())), frames[0] - 1)]
    for left, right in pairwise([*frames, max(frames[-1], end) + 1]):
        if left in keys:
            spans.append(Span(max(left + 1, start), min(right - 1, end), keys[left], keys.get(right)))
    return [span for span in spans if span.first <= span.last]


def absences_of(keyframes: KeyFrames, start: int, end: int) -> list[range]:
    """The frames between `start` and `end` in which the user says the target is absent."""
    edges = pairwise([*sorted(keyframes), end + 1])
    return [range(max(left, start), min(right, end + 1)) for left, right in edges if keyframes[left] is None]
