"""Writes the cases that benchmarks.lost scores."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import options
from benchmarks.lost_cases import kind_of, write_cases
from benchmarks.tables import with_progress


def main(
    folder: options.Folder,
    cases: Annotated[Path, typer.Argument(file_okay=False, help="Where KIND_CLIP.mp4 and .txt go.")],
    subset: options.Subset = "all",
    seed: int = 0,
) -> None:
    """Hide the targets of real clips: behind an occluder, outside the picture, or by another scene."""
    with options.open_clips(folder, subset) as clips:
        kinds = Counter(map(kind_of, with_progress(write_cases(clips, cases, seed), "Writing")))
    print(f"Wrote to {cases}:", ", ".join(f"{count} {kind}" for kind, count in kinds.items()))


if __name__ == "__main__":
    options.run_command(main)
