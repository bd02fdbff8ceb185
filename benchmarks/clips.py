"""Annotated clips: finding them in a folder, and choosing among them."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks import otb
from engine.trajectory import Box

Boxes = NDArray[np.float64]
"""(frames, 4): left, top, width and height in pixels from 0, NaN where there is no box."""

GROUPS = ("all", "paper", "tune", "check")
FACTS_FILE = "peers.tsv"


class ClipError(Exception):
    """The folder or the choice of clips can't be used."""


@dataclass(frozen=True, eq=False)
class Clip:
    name: str
    video: Path
    truth: Boxes
    facts: dict[str, str] = field(default_factory=dict)
    """The clip's row of peers.tsv: `split`, `in_paper`, `attributes` and other trackers' recorded figures."""

    @property
    def frames(self) -> int:
        return len(self.truth)

    @property
    def visible(self) -> NDArray[np.bool_]:
        return has_box(self.truth)

    @property
    def attributes(self) -> list[str]:
        return [tag for tag in self.facts.get("attributes", "").split(",") if tag]

    def box(self, frame: int) -> Box:
        x, y, width, height = self.truth[frame].tolist()
        return x, y, width, height

    def belongs_to(self, group: str) -> bool:
        """Whether `group` is the clip's name or one of the `GROUPS` that it is in."""
        if group == "paper":
            return self.facts.get("in_paper") == "1"
        return group in ("all", self.name, self.facts.get("split", "").lower())


def has_box(boxes: Boxes) -> NDArray[np.bool_]:
    return np.asarray(np.isfinite(boxes).all(axis=1))


def read_boxes(path: Path) -> Boxes:
    """One box a line. Separators may be mixed, and a box without area means no target."""
    rows = []
    for number, line in enumerate(path.read_text("utf-8-sig", errors="replace").splitlines(), 1):
        if cells := re.findall(r'[^\s,;"]+', line):
            try:
                rows.append(np.array(cells, np.float64).reshape(4))
            except ValueError:
                detail = f"expected x,y,width,height in UTF-8, but got {line[:60]!r}"
                raise ClipError(f"{path}, line {number}: {detail}.") from None
    boxes = np.reshape(rows, (-1, 4))
    boxes[~(has_box(boxes) & (boxes[:, 2:] > 0).all(axis=1))] = np.nan
    if not has_box(boxes).any():
        raise ClipError(f"{path} holds no box.")
    return boxes


def write_clip_facts(folder: Path, clips: Iterable[Clip]) -> None:
    """Writes the clips' splits, so that the folder divides as the one they were made from does."""
    rows = ["clip\tsplit", *(f"{clip.name}\t{clip.facts.get('split', '')}" for clip in clips)]
    (folder / FACTS_FILE).write_text("\n".join(rows) + "\n", encoding="utf-8")


def load_clips(folder: Path, subset: str, scratch: Path) -> list[Clip]:
    """The clips of `folder` that `subset` names: groups and clip names, separated by commas.

    A clip is NAME.mp4 with NAME.txt, or a sequence in OTB's layout, whose images are packed under `scratch`.
    """
    facts = _read_facts(folder / FACTS_FILE)
    sequences = otb.find_sequences(folder)
    clips = [
        Clip(video.stem, video, read_boxes(video.with_suffix(".txt")), facts.get(video.stem, {}))
        for video in sorted(folder.glob("*.mp4"))
        if video.with_suffix(".txt").exists()
    ] + [
        Clip(name, scratch / f"{name}.zip", read_boxes(path) - otb.ORIGIN, facts.get(name, {}))
        for name, path in sequences.items()
    ]
    if not clips:
        raise ClipError(f"{folder} holds no NAME.mp4 with NAME.txt, and no NAME/img with its ground truth.")
    chosen = _choose(clips, [part.strip() for part in subset.split(",")])
    for clip in chosen:
        if clip.name in sequences:
            images = otb.annotated_images(sequences[clip.name].parent, clip.frames)
            if len(images) < clip.frames:
                raise ClipError(f"{clip.name} has {clip.frames} boxes but only {len(images)} images.")
            otb.pack(images, clip.video)
    return chosen


def _choose(clips: list[Clip], groups: list[str]) -> list[Clip]:
    for group in groups:
        if not any(clip.belongs_to(group) for clip in clips):
            raise ClipError(
                f"No clip matches {group!r}. Give names, or groups of {FACTS_FILE}: {', '.join(GROUPS)}."
            )
    return [clip for clip in clips if any(map(clip.belongs_to, groups))]


def _read_facts(path: Path) -> dict[str, dict[str, str]]:
    if not path.exists():
        return {}
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t", restval="")
        rows.fieldnames = [name.strip().lower().replace(" ", "_") for name in rows.fieldnames or []]
        if "clip" not in rows.fieldnames:
            raise ClipError(f"{path} must be separated by tabs, with a column `clip` in its first line.")
        facts = [{name: row[name].strip() for name in rows.fieldnames} for row in rows]
    return {row["clip"]: row for row in facts}
