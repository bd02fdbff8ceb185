"""The options of `keytrack track`. This module stays light, so that `--help` answers at once."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from service.formats import DEFAULT_TOLERANCE, ExportOptions, FormatName

_NUMBER = re.compile(r"\d+(?:\.\d*)?|\.\d+")
_BOX_PIECE = re.compile(r"[\d.,;()\[\]+-]+")


class TrackCommand(TyperCommand):
    """Takes `--box 70, 51, 107, 87` without quotes, which the shell hands over as four arguments."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        joined: list[str] = []
        for argument in args:
            in_box = joined[-2:-1] == ["--box"] or (joined and joined[-1].startswith("--box="))
            if in_box and _BOX_PIECE.fullmatch(argument) and _is_unfinished(joined[-1], argument):
                joined[-1] += f" {argument}"
            else:
                joined.append(argument)
        return super().parse_args(ctx, joined)


def _is_unfinished(box: str, piece: str) -> bool:
    return len(_NUMBER.findall(box)) < 4 or piece in ("]", ")")


def _option(metavar: str, description: str, *names: str, envvar: str | None = None) -> Any:
    return typer.Option(*names, metavar=metavar, help=description, envvar=envvar)


def track(
    video: Annotated[Path, typer.Argument(metavar="VIDEO", help="A video, or a ZIP of numbered images.")],
    box: Annotated[
        list[str] | None,
        _option("X,Y,W,H", "Left, top, width and height in pixels. Repeat it for more objects."),
    ] = None,
    label: Annotated[list[str] | None, _option("TEXT", "A label for each --box, or one for all.")] = None,
    frame: Annotated[int | None, _option("N", "The frame that --box is on. Default: --start.")] = None,
    keyframes: Annotated[
        Path | None,
        _option("FILE", "Key frames in place of --box: request JSON, CSV, CVAT, Label Studio or MOT."),
    ] = None,
    start: Annotated[int | None, _option("N", "The first frame to report. Frames count from 0.")] = None,
    end: Annotated[int | None, _option("N", "The last frame to report. Default: the video's last.")] = None,
    engine: Annotated[
        str | None,
        _option("NAME", "omrndl or bitracking. Default: bitracking if an object has two or more boxes."),
    ] = None,
    preset: Annotated[str | None, _option("NAME", "tuned (the default) or paper.")] = None,
    seed: Annotated[int | None, _option("N", "The same seed gives the same result. Default: 0.")] = None,
    server: Annotated[
        str | None,
        _option("URL", "Run on this server, with the key in KEYTRACK_API_KEY.", envvar="KEYTRACK_SERVER"),
    ] = None,
    output: Annotated[
        Path | None, _option("FILE", "Where the result goes. Default: standard output.", "--output", "-o")
    ] = None,
    format: Annotated[
        FormatName | None,
        _option(
            "NAME",
            "json, csv, cvat, label-studio, mot, otb, coco or yolo. Default: by the suffix of -o, or json.",
        ),
    ] = None,
    only: Annotated[str | None, _option("ID", "Write only this object.", "--object")] = None,
    tolerance: Annotated[
        float, _option("PIXELS", "For cvat and label-studio: the error allowed between key frames.")
    ] = DEFAULT_TOLERANCE,
    rate: Annotated[float | None, _option("FPS", "For label-studio: the project's frame rate.")] = None,
    preview: Annotated[Path | None, _option("FILE", "Also write an MP4 with the boxes drawn.")] = None,
) -> None:
    """Follow objects through a video, in this process or on a server.

    \b
    Examples:
      keytrack track race.mp4 --box 70,51,107,87 -o race.csv --preview boxes.mp4
      keytrack track race.mp4 --keyframes keys.csv --format cvat -o race.xml
    """
    from service.cli.track_order import Order
    from service.cli.track_run import run

    settings = {"start": start, "end": end, "engine": engine, "preset": preset, "seed": seed}
    order = Order(
        video=video,
        boxes=box or [],
        labels=label or [],
        frame=frame,
        keyframes=keyframes,
        settings={name: value for name, value in settings.items() if value is not None},
        server=server,
        output=None if output == Path("-") else output,
        format=format,
        export=ExportOptions(object=only, tolerance=tolerance, rate=rate),
        preview=preview,
    )
    run(order)
