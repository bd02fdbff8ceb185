"""Times every feature through every interface, and says whether each required figure holds."""

import sys
import time
import traceback
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks import options
from benchmarks.tables import Row, print_table, save_json
from benchmarks.timings import commands, formats, jobs, page, videos
from benchmarks.timings.bench import Bench, Check, Group, Timing
from benchmarks.timings.inputs import HD

GROUPS: dict[str, Group] = {
    "first-start": commands.first_start,
    "start": commands.start,
    "upload": videos.upload,
    "short-job": jobs.short_job,
    "omrndl-length": jobs.omrndl_length,
    "bitracking-length": jobs.bitracking_length,
    "sizes": jobs.sizes,
    "objects": jobs.objects,
    "key-frames": jobs.key_frames,
    "refine": jobs.refine,
    "frames": videos.frames,
    "preview": videos.preview,
    "formats": formats.formats,
    "command-line": commands.command_line,
    "page": page.page,
}

_BLOCKED_MS = 250
"""A reply that takes longer than this counts as blocked."""


def main(
    groups: Annotated[
        list[str] | None, typer.Argument(help=f"Any of {', '.join(GROUPS)}. By default, all.")
    ] = None,
    inputs: Annotated[
        Path, typer.Option(file_okay=False, help="Where the generated videos, about 1 GB, are kept.")
    ] = options.RESULTS / "inputs",
    scale: Annotated[
        float, typer.Option(min=0.001, max=1, help="Shortens the long videos, for a quick trial.")
    ] = 1,
    output: options.Output = options.RESULTS,
) -> None:
    """Time what users wait for, on a service of its own with one worker. Exits with 1 on any miss."""
    if unknown := set(groups or ()) - set(GROUPS):
        raise typer.BadParameter(f"{min(unknown)!r} is not among {', '.join(GROUPS)}.")
    findings: list[Timing | Check] = []
    broken = []
    with TemporaryDirectory(prefix="keytrack-timings-") as scratch, ExitStack() as cleanup:
        bench = Bench(inputs, Path(scratch), scale, cleanup)
        for name in groups or GROUPS:
            began = time.perf_counter()
            try:
                findings.extend(GROUPS[name](bench))
            except Exception:  # The other groups' minutes are not thrown away.
                traceback.print_exc()
                broken.append(name)
            print(f"{name}: {time.perf_counter() - began:.0f} s", file=sys.stderr)

    timings = [finding for finding in findings if isinstance(finding, Timing)]
    checks = [finding for finding in findings if isinstance(finding, Check)] + _overall_checks(timings)
    print_table("Timings", [_timing_row(timing) for timing in timings])
    print_table("Required", [_check_row(check) for check in checks])
    save_json(
        output / "timings.json", {"scale": scale, "timings": timings, "checks": checks, "broken": broken}
    )
    if broken:
        raise SystemExit(f"These groups ended in an error: {', '.join(broken)}.")
    raise typer.Exit(0 if all(check.holds for check in checks) else 1)


def _overall_checks(timings: list[Timing]) -> list[Check]:
    checks = []
    if memory := max((timing.worker_bytes for timing in timings if HD.name in timing.what), default=0):
        checks.append(Check(f"A worker's memory in {HD.name}", memory / 1e6, 1000, "MB"))
    if wait := max((timing.slowest_reply for timing in timings), default=0):
        checks.append(Check("Another client's longest wait", 1000 * wait, _BLOCKED_MS, "ms"))
    return checks


def _timing_row(timing: Timing) -> Row:
    return {
        "What": timing.what,
        "Through": timing.through,
        "Time": _duration(timing.seconds),
        "Floor": _duration(timing.floor.seconds),
        "Ratio": f"{timing.ratio:.2f}",
        "The floor is": timing.floor.name,
        "Worker": _memory(timing.worker_bytes),
        "API": _memory(timing.api_bytes),
        "Others wait": _duration(timing.slowest_reply) if timing.slowest_reply else "",
        "Note": timing.note,
    }


def _check_row(check: Check) -> Row:
    return {
        "What": check.what,
        "Measured": f"{round(check.value, 2):.4g} {check.unit}",
        "At most": f"{check.limit:g} {check.unit}",
        "Holds": "yes" if check.holds else "NO",
    }


def _memory(size: int) -> str:
    return f"{size / 1e6:.0f} MB" if size else ""


def _duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


if __name__ == "__main__":
    options.run_command(main)
