"""Starting up, and the command line."""

import subprocess
import sys
from functools import cache
from pathlib import Path

import orjson

from benchmarks.over_http import task_request
from benchmarks.served import KEYTRACK, ServiceError, environment, serve
from benchmarks.timings import floors
from benchmarks.timings.bench import Bench, Check, Findings, Timing
from benchmarks.timings.floors import Floor, seconds_for
from benchmarks.timings.inputs import HD, MINUTE, SMALL

_LIBRARIES = "av, cv2, numba, scipy"


def first_start(bench: Bench) -> Findings:
    with serve({"NUMBA_CACHE_DIR": str(bench.scratch / "empty-cache")}) as service:
        seconds = service.seconds_to_ready
    yield Timing("First `serve`, which compiles", "command line", seconds, _importing(_LIBRARIES))


def start(bench: Bench) -> Findings:
    bench.client.get("/readyz")  # That service has compiled whatever was missing.
    with serve() as service:
        seconds = service.seconds_to_ready
    yield Timing("Later `serve`", "command line", seconds, _importing(_LIBRARIES))
    yield Check("A later `keytrack serve` is ready in", seconds, 5, "s")

    seconds = _seconds(KEYTRACK, "--help", repeats=5)
    yield Timing("`--help`", "command line", seconds, _importing("typer"))
    yield Check("`keytrack --help` answers in", seconds, 0.5, "s")


def command_line(bench: Bench) -> Findings:
    url, imports = bench.service.url, _importing(_LIBRARIES)
    keys, result, preview = (bench.scratch / name for name in ("keys.json", "result.json", "preview.mp4"))
    for footage in (bench.footage(SMALL), bench.footage(HD, MINUTE // 3)):
        keys.write_bytes(orjson.dumps(task_request(footage.task("omrndl"))))
        track = (KEYTRACK, "track", footage.path, "--keyframes", keys, "-o", result)
        decoding = bench.decoding(footage)
        yield Timing(f"`track`, {footage}", "command line", _seconds(*track), imports + decoding)
        seconds = _seconds(*track, "--server", url)
        yield Timing(f"`track --server`, {footage}", "command line", seconds, _importing("httpx") + decoding)
        if footage.size is SMALL:
            seconds = _seconds(*track, "--preview", preview)
            floor = imports + decoding + floors.transcoding(footage, preview)
            yield Timing(f"`track --preview`, {footage}", "command line", seconds, floor)


@cache
def _importing(modules: str) -> Floor:
    return Floor(f"importing {modules}", _seconds(sys.executable, "-c", f"import {modules}", repeats=3))


def _seconds(*command: str | Path, repeats: int = 1) -> float:
    def run() -> None:
        ended = subprocess.run(command, capture_output=True, text=True, env=environment())
        if ended.returncode:
            raise ServiceError(f"{' '.join(map(str, command))} failed: {ended.stderr}")

    return seconds_for(run, repeats)
