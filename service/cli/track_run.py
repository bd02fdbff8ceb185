"""The work of `keytrack track`: check all that can be checked, run the job here or on a server, and write."""

import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from engine.video import Video, VideoError, VideoIndex, index_video
from service.cli.outputs import check_outputs, replacing
from service.cli.track_order import Order, bad_usage
from service.errors import KeytrackError, quote
from service.formats import FORMATS, FormatName, export
from service.request import JobRequest, Plan, make_plan
from service.result import run_plan


def run(order: Order) -> None:
    """Raises `KeytrackError` for every failure that is not a bug."""
    # Being terminated unwinds like Ctrl-C: drafts are removed, and a job on a server is canceled.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        format = order.chosen_format()
        _check_files(order, format)
        index = index_video(order.video)
        request = order.request(index)
        plan = make_plan(request, index)
        order.check_export(plan)
        if order.server:
            warnings = _run_on_server(order, order.server, request, format)
        else:
            warnings = _run_here(order, plan, index, format)
    except VideoError as error:
        raise KeytrackError(error.code, error.detail) from None
    except BrokenPipeError:
        raise  # The reader has seen enough, as `head` does. Typer ends quietly.
    except OSError as error:
        place = f"{error.filename!r}: " if error.filename else ""
        raise KeytrackError("file_error", f"{place}{error.strerror}.") from None
    for warning in dict.fromkeys(index.warnings + warnings):
        print(f"Warning: {warning}", file=sys.stderr)


def _check_files(order: Order, format: FormatName) -> None:
    if order.video.exists() and not order.video.is_file():
        raise bad_usage(
            f"{quote(str(order.video))} is not a file. Give a video, or a ZIP of numbered images."
        )
    if FORMATS[format].needs_pictures and not order.output and sys.stdout.isatty():
        raise bad_usage(f"The {format} format is a ZIP file. Name it with --output.")
    if order.preview and order.preview.suffix.lower() != ".mp4":
        raise bad_usage(f"--preview writes an MP4, so {quote(order.preview.name)} should end in .mp4.")
    check_outputs(
        {"the video": order.video, "the file of key frames": order.keyframes},
        {"--output": order.output, "--preview": order.preview},
    )


def _run_here(order: Order, plan: Plan, index: VideoIndex, format: FormatName) -> list[str]:
    with Video(order.video, index) as video:
        with _stage("Tracking", waiting="Loading the engine (slow the first time)") as progress:
            result = run_plan(plan, video, progress=progress)
        _write(export(result, format, order.export, video), order.output)
        if order.preview:
            from service.preview import write_preview

            with _stage("Drawing the preview") as progress, replacing(order.preview) as draft:
                write_preview(video, result, draft, progress)
        return video.warnings


def _run_on_server(order: Order, address: str, request: JobRequest, format: FormatName) -> list[str]:
    from service.cli.client import Client

    with closing(Client(address, os.environ.get("KEYTRACK_API_KEY", "").strip())) as client:
        with _bar() as bar, bar.open(order.video, "rb", description="Uploading") as file:
            video_id = client.upload(file, order.video.name.encode(errors="replace").decode())
        with client.canceling_if_interrupted(video_id):
            job_id = client.submit(request.model_copy(update={"video_id": video_id}))
            if sys.stderr.isatty():
                print(f"See or correct the job at {client.address}/#job={job_id}", file=sys.stderr)
            with _stage("Tracking", waiting="Waiting for a worker") as progress:
                warnings = client.wait(job_id, progress)
        _write(client.trajectories(job_id, format, order.export), order.output)
        if order.preview:
            with _stage("Drawing the preview"), replacing(order.preview) as draft:
                client.save_preview(job_id, draft)
        return warnings


def _write(pieces: Iterable[bytes], path: Path | None) -> None:
    if path is None:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()
        return
    with _stage("Writing"), replacing(path) as draft, draft.open("ab") as file:
        file.writelines(pieces)


def _bar() -> Progress:
    """A bar on standard error that leaves nothing behind, and shows only on a terminal."""
    return Progress(
        TextColumn("{task.description}"),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
        disable=not sys.stderr.isatty(),
    )


@contextmanager
def _stage(name: str, waiting: str | None = None) -> Iterator[Callable[[int, int], None]]:
    """Show a bar, and give the `progress(done, total)` that moves it. Until it moves, it says `waiting`."""
    with _bar() as bar:
        task = bar.add_task(waiting or name, total=None)

        def progress(done: int, total: int) -> None:
            if done:
                bar.update(task, description=name, completed=done, total=total)

        yield progress
