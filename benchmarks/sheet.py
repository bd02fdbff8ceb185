"""A contact sheet: a clip's frames with the true box in green and the tracker's by its state."""

from pathlib import Path

import cv2
import numpy as np

from benchmarks.clips import Boxes
from benchmarks.encoding import Picture
from benchmarks.metrics import overlap
from benchmarks.protocols import Trial
from engine.trajectory import State
from engine.video import Video

_COLUMNS, _ROWS, _TILE_WIDTH = 6, 5, 320
_GREEN, _WHITE = (0, 220, 0), (255, 255, 255)
_COLOURS = {State.TRACKED: (0, 0, 255), State.INTERPOLATED: (0, 200, 255)}


def draw_sheet(trial: Trial, path: Path) -> None:
    """Evenly spaced frames, each captioned with its number, state, confidence and IoU."""
    clip, trajectory = trial.clip, trial.run.trajectory
    overlaps = overlap(trajectory.boxes, clip.truth)
    tiles = []
    with Video(clip.video) as video:
        scale = _TILE_WIDTH / video.index.width
        size = (_TILE_WIDTH, round(video.index.height * scale))
        for frame in np.linspace(0, clip.frames - 1, _COLUMNS * _ROWS).round().astype(int).tolist():
            tile = np.asarray(
                cv2.resize(video.frame(frame).bgr(), size, interpolation=cv2.INTER_AREA), np.uint8
            )
            state = State(trajectory.states[frame])
            _draw_box(tile, clip.truth[frame] * scale, _GREEN)
            _draw_box(tile, trajectory.boxes[frame] * scale, _COLOURS.get(state, _WHITE))
            text = (
                f"{frame} {state.name.lower()} {trajectory.confidence[frame]:.2f}  IoU {overlaps[frame]:.2f}"
            )
            tile = np.pad(tile, ((20, 0), (0, 2), (0, 0)))
            cv2.putText(tile, text, (4, 15), cv2.FONT_HERSHEY_SIMPLEX, 0.45, _WHITE, 1, cv2.LINE_AA)
            tiles.append(tile)
    rows = [np.hstack(tiles[start : start + _COLUMNS]) for start in range(0, len(tiles), _COLUMNS)]
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), np.vstack(rows))


def _draw_box(tile: Picture, box: Boxes, colour: tuple[int, int, int]) -> None:
    if np.isfinite(box).all():
        cv2.rectangle(tile, box.round().astype(int).tolist(), colour)
