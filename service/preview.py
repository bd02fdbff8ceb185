"""The preview: a job's frames as an MP4, with its boxes, labels and states drawn on them."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from engine.trajectory import State
from engine.video import Frame, Video
from engine.video.frame import plane_view
from engine.video.writer import write_h264
from service.overlay import Overlay, Planes, Rgb, font_for, printable
from service.result import Result, TrackedObject

# H.264 level 5.2, beyond which many browsers' decoders refuse a video.
_MOST_PIXELS = 4096 * 2304
_LONGEST_SIDE = 4096
# Seconds. An MP4 can't hold a picture for many hours, as a time lapse or a wrong clock would ask.
_LONGEST_FRAME = 3600

_COLOURS: tuple[Rgb, ...] = (
    (64, 230, 120),
    (255, 196, 40),
    (70, 200, 255),
    (255, 120, 200),
    (255, 140, 70),
    (190, 160, 255),
    (200, 240, 70),
    (70, 235, 220),
)
_WHITE: Rgb = (236, 236, 240)
_NOTES = {
    State.KEYFRAME: " · key frame",
    State.TRACKED: "",
    State.INTERPOLATED: " · interpolated",
    State.LOST: " · lost",
    State.ABSENT: " · absent",
}


def write_preview(
    video: Video,
    result: Result,
    path: str | os.PathLike[str],
    progress: Callable[[int, int], None] | None = None,
) -> None:
    """Writes the result's frames, each lasting as long as in the video, as an H.264 MP4 with no sound.

    `progress(done, total)` is called for every frame. An exception that it raises stops the writing, and
    no file is left.
    """
    index, trajectory = video.index, result.objects[0].trajectory
    start, end = trajectory.start, trajectory.end
    durations = np.diff(index.times, append=index.duration)[start : end + 1].clip(max=_LONGEST_FRAME)

    def pictures() -> Iterator[av.VideoFrame]:
        painter = None
        for done, frame in enumerate(video.forward(start, end), 1):
            painter = painter or _Painter(result, frame)
            yield painter.paint(frame)
            if progress:
                progress(done, end - start + 1)

    write_h264(Path(path), pictures(), [0, *durations.cumsum().tolist()], pixel_aspect=index.pixel_aspect)


class _Painter:
    def __init__(self, result: Result, first: Frame) -> None:
        height, width = first.y.shape
        self._scale = min(1, _LONGEST_SIDE / max(width, height), (_MOST_PIXELS / (width * height)) ** 0.5)
        self._size = tuple(max(int(side * self._scale) + 1 & ~1, 2) for side in (width, height))
        self._overlay = Overlay(self._size[0], self._size[1], result.video.pixel_aspect, first.colour)
        self._reformatter = VideoReformatter()
        self._objects = list(zip(result.objects, _names(result.objects), strict=True))

    def paint(self, frame: Frame) -> av.VideoFrame:
        picture = self._picture(frame)
        planes = [plane_view(plane) for plane in picture.planes]
        self._draw_number(planes, frame.number)
        overlay = self._overlay
        unseen = 0
        for position, (item, name) in enumerate(self._objects):
            colour = _COLOURS[position % len(_COLOURS)]
            row = frame.number - item.trajectory.start
            state = State(item.trajectory.states[row])
            tag = overlay.tag(name + _NOTES[state], colour)
            if state in (State.LOST, State.ABSENT):
                overlay.paste(planes, tag, 0, unseen * (overlay.tag_height + 2))
                unseen += 1
                continue
            corners = item.trajectory.polygons[row]
            if np.isnan(corners[0, 0]):
                x, y, width, height = item.trajectory.boxes[row].tolist()
                corners = np.array([(x, y), (x + width, y), (x + width, y + height), (x, y + height)])
            corners = corners * self._scale
            overlay.outline(
                planes, corners, colour, bold=state == State.KEYFRAME, dashed=state == State.INTERPOLATED
            )
            # Above the box, or below it where there is no room, so that the target stays in view.
            across, down = corners.T.tolist()
            above = min(down) - overlay.tag_height
            overlay.paste(planes, tag, min(across), above if above >= 0 else max(down))
        return picture

    def _picture(self, frame: Frame) -> av.VideoFrame:
        """A copy to draw on. H.264 needs even sides, so an odd one repeats its last row or column."""
        if self._scale < 1:
            return self._reformatter.reformat(frame.to_picture(), self._size[0], self._size[1], threads=1)
        height, width = frame.y.shape
        if width % 2 or height % 2:
            luma = np.pad(frame.y, ((0, height % 2), (0, width % 2)), "edge")
            frame = Frame(frame.number, luma, frame.u, frame.v, frame.colour)
        return frame.to_picture()

    def _draw_number(self, planes: Planes, number: int) -> None:
        """The frame's number in the bottom-left corner, which is what a correction has to quote."""
        x = 0
        for part in (" frame ", *str(number), " "):
            tag = self._overlay.tag(part, _WHITE, padded=False)
            self._overlay.paste(planes, tag, x, self._size[1])
            x += tag[0].shape[1]


def _names(objects: list[TrackedObject]) -> list[str]:
    """Each object's label, with its id where the label alone doesn't tell it from the others."""
    labels = [printable(item.label or "") for item in objects]
    return [
        label
        if label and labels.count(label) == 1 and font_for(label)
        else f"{label} {printable(item.id)}".strip()
        for item, label in zip(objects, labels, strict=True)
    ]
