"""The commands and their options."""

import filecmp
import logging
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from service.cli.track import TrackCommand, track
from service.errors import KeytrackError

if TYPE_CHECKING:
    from service.settings import Settings

_THREAD_POOLS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")

app = typer.Typer(
    help="Follow objects through video, on a CPU.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Loading Rich would more than double the time that help takes.
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

Data = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where videos and results are kept. Default: keytrack-data."),
]


def main() -> None:
    """Every failure that is not a bug ends with one line on standard error."""
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="keytrack", standalone_mode=False))
    except typer.TyperException as error:
        message, status = f"{error.format_message()} See --help.", error.exit_code
    except (KeytrackError, OSError) as error:
        message, status = str(error), 1
    print("Error:", *message.splitlines(), file=sys.stderr)
    sys.exit(status)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"keytrack {version('keytrack')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def serve(
    host: Annotated[
        str | None, typer.Option(metavar="H", help="The address to listen on. Default: 127.0.0.1.")
    ] = None,
    port: Annotated[int | None, typer.Option(metavar="P", help="Default: 8000. 0 takes a free one.")] = None,
    data: Data = None,
    workers: Annotated[int | None, typer.Option(metavar="N", help="Default: one a core. 0 for none.")] = None,
    redis: Annotated[str | None, typer.Option(metavar="URL", help="Default: start a private Redis.")] = None,
) -> None:
    """Run the API, the web page and the workers. Ctrl-C stops all of it.

    Every option is also a variable, such as KEYTRACK_PORT. An address beyond loopback needs KEYTRACK_API_KEY.
    """
    settings = _prepare(host=host, port=port, data=data, workers=workers, redis=redis)
    from service.cli.serve import run_service

    run_service(settings)


@app.command()
def worker(
    data: Data = None,
    redis: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Default: the private Redis of `serve` on the same data."),
    ] = None,
) -> None:
    """Run one more worker. It uses one core."""
    settings = _prepare(data=data, redis=redis)
    from service.backend import Backend
    from service.cli.private_redis import with_private_redis
    from service.jobs.worker import work

    work(Backend(settings if settings.redis else with_private_redis(settings)))


app.command(cls=TrackCommand)(track)


@app.command()
def sample(file: Annotated[Path, typer.Argument(metavar="FILE", help="The MP4 to write.")]) -> None:
    """Write a short generated video, and print the box to start from."""
    from service.request import box_text
    from service.sample import write_sample

    with TemporaryDirectory() as folder:
        box = write_sample(draft := Path(folder, "sample.mp4"))
        if file.exists() and not filecmp.cmp(file, draft, shallow=False):
            raise KeytrackError("file_exists", f"{file} exists, and is not the sample. Give another name.")
        shutil.copyfile(draft, file)
    typer.echo(f"Wrote {file}. The box on frame 0, as x,y,width,height:", err=True)
    typer.echo(box_text(box))


def _prepare(**options: object) -> "Settings":
    """Set up a long-running process. It comes before NumPy is imported, which sizes its thread pool then."""
    from service.settings import load_settings

    os.environ.update(dict.fromkeys(_THREAD_POOLS, "1"))
    os.umask(0o077)  # The data folder may be one that other users can enter.
    settings = load_settings(**options)
    logging.basicConfig(format="%(asctime)s %(levelname)s [%(process)d] %(message)s")
    logging.getLogger("service").setLevel(settings.log_level)
    return settings
