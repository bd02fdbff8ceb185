"""Makes clips that lose their target out of clips that don't.

A case is the opening of a real clip, in which the target is fully hidden once, for 10 to 30 frames.
"""

import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from benchmarks.clips import Boxes, Clip, ClipError, has_box, write_clip_facts
from benchmarks.encoding import Picture, encode
from benchmarks.metrics import intersection, runs
from engine.video import Video

LENGTH = 100
FEWEST_HIDDEN, MOST_HIDDEN = 10, 30
_FIRST_HIDDEN = (25, 45)
_SLIDE_FRAMES, _PAN_FRAMES = 6, 8
_ATTEMPTS = 20


@dataclass(frozen=True)
class Scene:
    """What a case is made from."""

    truth: Boxes
    size: NDArray[np.int64]
    """Width and height."""
    other: list[Picture]
    """The opening of an unrelated clip."""
    other_target: Picture
    """That clip's target and its surroundings: an occluder with texture."""


@dataclass(frozen=True)
class Edit:
    truth: Boxes
    paint: Callable[[int, Picture], Picture]
    """Turns the original's frame into the case's."""


def occlude(scene: Scene, hidden: range, random: np.random.Generator) -> Edit | None:
    """Something slides in from one side, stands in front of the target's path, and slides on."""
    low, high = _bounds(scene.truth[hidden])
    margin = scene.truth[hidden.start, 2:] * random.uniform(0.1, 0.3, 2)
    size = np.ceil(high - low + 2 * margin)
    direction = np.roll([random.choice([-1, 1]), 0], random.integers(2))
    away = _distance_from(hidden) / _SLIDE_FRAMES
    corners = np.floor(low - margin + away[:, None] * direction * size * 1.3)
    covered = intersection(scene.truth, np.hstack([corners, np.broadcast_to(size, corners.shape)]))
    present = np.abs(away) <= 1
    truth = scene.truth.copy()
    truth[present & np.isclose(covered, truth[:, 2] * truth[:, 3])] = np.nan
    patch = cv2.resize(scene.other_target, size.astype(int).tolist())

    def paint(frame: int, picture: Picture) -> Picture:
        if not present[frame]:
            return picture
        shift = np.column_stack([np.eye(2), corners[frame]])
        painted = picture.copy()
        cv2.warpAffine(patch, shift, scene.size.tolist(), painted, cv2.INTER_NEAREST, cv2.BORDER_TRANSPARENT)
        return painted

    return Edit(truth, paint)


def leave(scene: Scene, hidden: range, random: np.random.Generator) -> Edit | None:
    """A narrower view pans off the target and back. `None` if the picture has no room for one."""
    axis, target_leaves_at_far_side = int(random.integers(2)), bool(random.integers(2))
    low, high = (int(corner[axis]) for corner in _bounds(scene.truth[hidden]))
    full = int(scene.size[axis])
    room = low if target_leaves_at_far_side else full - high - 1
    view = min(room, full * 2 // 3) // 2 * 2
    extents = scene.truth[:, 2 + axis]
    if view < max(2.5 * extents.max(), full / 4):
        return None
    hiding = low - view if target_leaves_at_far_side else high + 1
    centres = uniform_filter1d(scene.truth[:, axis] + extents / 2, 9)
    margin = 1.25 * extents.max()
    showing = np.clip(hiding, centres + margin - view, centres - margin)
    shown = np.minimum(np.abs(_distance_from(hidden)) / _PAN_FRAMES, 1)
    offsets = np.clip(hiding + shown * (showing - hiding), 0, full - view).round().astype(int)
    truth = scene.truth.copy()
    truth[:, axis] -= offsets
    starts_in_view = 0 <= truth[0, axis] <= view - extents[0]
    truth[(truth[:, axis] >= view) | (truth[:, axis] + extents <= 0)] = np.nan

    def paint(frame: int, picture: Picture) -> Picture:
        return picture.take(range(offsets[frame], offsets[frame] + view), axis=1 - axis)

    return Edit(truth, paint) if starts_in_view else None


def cut(scene: Scene, hidden: range, random: np.random.Generator) -> Edit | None:
    """Another scene replaces this one, which goes on meanwhile."""
    truth = scene.truth.copy()
    truth[hidden] = np.nan

    def paint(frame: int, picture: Picture) -> Picture:
        if frame not in hidden:
            return picture
        return np.asarray(cv2.resize(scene.other[frame - hidden.start], scene.size.tolist()), np.uint8)

    return Edit(truth, paint)


Maker = Callable[[Scene, range, np.random.Generator], Edit | None]
KINDS: dict[str, Maker] = {"occluder": occlude, "leave": leave, "cut": cut}


def kind_of(case: Clip) -> str:
    return case.name.partition("_")[0]


def write_cases(clips: list[Clip], folder: Path, seed: int) -> Iterator[Clip]:
    """Writes KIND_CLIP.mp4 and .txt for each kind that a clip allows, and yields each case as it is done."""
    folder.mkdir(parents=True, exist_ok=True)
    usable = [clip for clip in clips if clip.frames >= LENGTH and clip.visible[:LENGTH].all()]
    if len({_family(clip) for clip in usable}) < 2:
        raise ClipError(
            f"Cases need two unrelated clips that show their target for the first {LENGTH} frames."
        )
    cases = []
    for clip in usable:
        random = np.random.default_rng([seed, zlib.crc32(clip.name.encode())])
        others = [other for other in usable if _family(other) != _family(clip)]
        pictures = _opening(clip, LENGTH)
        scene = _scene(clip, pictures[0], others[random.integers(len(others))])
        for kind, maker in KINDS.items():
            if edit := draw_edit(maker, scene, random):
                name = f"{kind}_{clip.name}"
                cases.append(Clip(name, folder / f"{name}.mp4", edit.truth, clip.facts))
                encode(cases[-1].video, map(edit.paint, range(LENGTH), pictures))
                np.savetxt(folder / f"{name}.txt", edit.truth, "%g", ",")
                yield cases[-1]
    write_clip_facts(folder, cases)


def draw_edit(maker: Maker, scene: Scene, random: np.random.Generator) -> Edit | None:
    """The first random edit that hides the target exactly once, for a length within the bounds."""
    for _ in range(_ATTEMPTS):
        start = int(random.integers(*_FIRST_HIDDEN))
        length = int(random.integers(FEWEST_HIDDEN, MOST_HIDDEN + 1))
        if edit := maker(scene, range(start, start + length), random):
            gaps = runs(~has_box(edit.truth))
            if len(gaps) == 1 and FEWEST_HIDDEN <= len(gaps[0]) <= MOST_HIDDEN:
                return edit
    return None


def _scene(clip: Clip, picture: Picture, other: Clip) -> Scene:
    pictures = _opening(other, MOST_HIDDEN)
    x, y, width, height = other.box(0)
    patch = cv2.getRectSubPix(pictures[0], (int(2 * width), int(2 * height)), (x + width / 2, y + height / 2))
    return Scene(clip.truth[:LENGTH], np.array(picture.shape[1::-1]), pictures, np.asarray(patch, np.uint8))


def _opening(clip: Clip, frames: int) -> list[Picture]:
    with Video(clip.video) as video:
        return [frame.bgr() for frame in video.forward(0, frames - 1)]


def _family(clip: Clip) -> str:
    """Clips whose names differ only in a number, such as Jogging-1 and Jogging-2, may share a scene."""
    return re.sub(r"[-_\d]+$", "", clip.name)


def _bounds(boxes: Boxes) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    return boxes[:, :2].min(axis=0), (boxes[:, :2] + boxes[:, 2:]).max(axis=0)


def _distance_from(span: range) -> NDArray[np.int64]:
    """For each frame of a case: negative before `span`, zero inside it and positive after it."""
    frames = np.arange(LENGTH)
    return np.asarray(frames - frames.clip(span[0], span[-1]))
