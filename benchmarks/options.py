"""The command-line options that the accuracy benchmarks share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from pydantic import ValidationError

from benchmarks.clips import Clip, ClipError, load_clips
from engine.task import Params, PresetName
from engine.video import VideoError

RESULTS = Path("benchmark-results")

Folder = Annotated[
    Path,
    typer.Argument(exists=True, file_okay=False, help="NAME.mp4 with NAME.txt, or OTB's own layout."),
]
Subset = Annotated[str, typer.Option(help="all, paper, tune, check or clips' names, separated by commas.")]
Preset = Annotated[PresetName, typer.Option()]
ParamsJson = Annotated[str, typer.Option("--params", help="A request's params, as JSON.")]
Seeds = Annotated[int, typer.Option(min=1, help="Figures are means over this many seeds, from 0.")]
Workers = Annotated[int, typer.Option(min=1, help="Processes. Speeds are reported only with one.")]
Output = Annotated[Path, typer.Option(file_okay=False, help="The folder for figures and pictures.")]


def parse_params(text: str) -> Params:
    try:
        return Params.model_validate_json(text)
    except ValidationError as error:
        raise typer.BadParameter(str(error), param_hint="--params") from None


@contextmanager
def open_clips(folder: Path, subset: str) -> Iterator[list[Clip]]:
    """The chosen clips. A fault in one, found at once or later, ends the command with a short message."""
    with TemporaryDirectory(prefix="keytrack-clips-") as scratch:
        try:
            yield load_clips(folder, subset, Path(scratch))
        except (ClipError, VideoError) as error:
            raise SystemExit(str(error)) from None


def run_command(command: Callable[..., None]) -> None:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(command)
    app()
