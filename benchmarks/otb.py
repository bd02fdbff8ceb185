"""The Object Tracking Benchmark's layout: NAME/img/0001.jpg beside NAME/groundtruth_rect.txt."""

from pathlib import Path
from zipfile import ZipFile

ORIGIN = (1, 1, 0, 0)
"""OTB counts pixels from 1."""

_UNANNOTATED_LEAD = {"David": 299}
"""Images before the first box. Other sequences with spare images have them at the end."""


def find_sequences(folder: Path) -> dict[str, Path]:
    """Ground-truth files by sequence name.

    A folder with two targets gives NAME-1 and NAME-2. Human4 ships two files, but one is empty.
    """
    sequences = {}
    for images in sorted(folder.glob("*/img")):
        home = images.parent
        paths = [path for path in sorted(home.glob("groundtruth_rect*.txt")) if path.read_bytes().strip()]
        for number, path in enumerate(paths, 1):
            sequences[home.name if len(paths) == 1 else f"{home.name}-{number}"] = path
    return sequences


def annotated_images(home: Path, boxes: int) -> list[Path]:
    """The images that a ground truth of `boxes` lines describes. Their numbers need not start at 1."""
    numbered = (path for path in (home / "img").glob("*.jpg") if path.stem.isdecimal())
    images = sorted(numbered, key=lambda path: int(path.stem))
    lead = _UNANNOTATED_LEAD.get(home.name, 0) if len(images) > boxes else 0
    return images[lead : lead + boxes]


def pack(images: list[Path], path: Path) -> None:
    """Stores the images unchanged in a ZIP, which is how Keytrack takes an image sequence."""
    with ZipFile(path, "w", strict_timestamps=False) as archive:
        for number, image in enumerate(images):
            archive.write(image, f"{number:06}.jpg")
