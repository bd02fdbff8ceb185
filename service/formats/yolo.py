"""`yolo`: a ZIP in Ultralytics' layout, with each box as its class, centre and size, from 0 to 1."""

from collections.abc import Iterator

import numpy as np

from engine.video import Video
from service.formats.dataset import Entry, with_pictures, zipped
from service.formats.selection import Selection


def write(selection: Selection, video: Video) -> Iterator[bytes]:
    return zipped(_entries(selection, video))


def _entries(selection: Selection, video: Video) -> Iterator[Entry]:
    labels, classes = selection.classes()
    names = "".join(f"  {n}: {_yaml_string(label)}\n" for n, label in enumerate(labels))
    # Ultralytics requires both subsets. Frames of one video are too alike to split into two.
    yield "data.yaml", [f"train: images/train\nval: images/train\nnames:\n{names}".encode()]
    size = np.tile([selection.result.video.width, selection.result.video.height], 2)
    for sample, picture in with_pictures(selection, video):
        centred = np.hstack([sample.boxes[:, :2] + sample.boxes[:, 2:] / 2, sample.boxes[:, 2:]]) / size
        lines = (
            f"{classes[position]} {x:.6f} {y:.6f} {width:.6f} {height:.6f}\n".encode()
            for position, (x, y, width, height) in zip(
                sample.positions.tolist(), centred.tolist(), strict=True
            )
        )
        yield f"images/train/{sample.name}.jpg", [picture]
        yield f"labels/train/{sample.name}.txt", lines


def _yaml_string(text: str) -> str:
    """Quoted, so that no label reads as a number or as markup."""
    return '"' + "".join(c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in text) + '"'
