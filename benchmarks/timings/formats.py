"""Each export and each import, of a short trajectory and of 100,000 points."""

import csv
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from xml.etree import ElementTree

import orjson

from benchmarks.timings import floors
from benchmarks.timings.bench import Bench, Findings, Timing
from benchmarks.timings.floors import Floor, seconds_for
from benchmarks.timings.inputs import HD, TINY, Footage
from benchmarks.timings.watch import watching
from service.formats import FORMATS, FormatName

POINTS = 100_000
_TRACKED_SHARE = 0.1


def _rows(data: bytes) -> list[list[str]]:
    return list(csv.reader(data.decode().splitlines()))


_PARSERS: dict[FormatName, Callable[[bytes], object]] = {
    "json": orjson.loads,
    "csv": _rows,
    "cvat": ElementTree.fromstring,
    "label-studio": orjson.loads,
    "mot": _rows,
}
"""The formats that can be imported, each with the bare parser of its syntax."""


def long_job(bench: Bench) -> tuple[Footage, str]:
    """A job of 100,000 points. To save time only the last tenth is tracked: the others are key frames."""
    footage = bench.footage(TINY, POINTS)
    given = footage.target(0, range(round(footage.frames * (1 - _TRACKED_SHARE))))
    return footage, bench.finish(footage, replace(footage.task("omrndl"), targets=[given]))


def formats(bench: Bench) -> Findings:
    short = bench.footage(HD)
    short_id = bench.finish(short, short.task("omrndl"))
    yield from _export_and_import(bench, short, short_id)
    floor = floors.pictures(short, range(short.frames))
    for name in (name for name in FORMATS if FORMATS[name].needs_pictures):
        yield _export(bench, short_id, name, str(short), floor)[0]
    yield from _export_and_import(bench, *long_job(bench))


def _export_and_import(bench: Bench, footage: Footage, job_id: str) -> Findings:
    points = orjson.loads(bench.client.trajectories(job_id))
    writing = (
        Floor("orjson writing the points", seconds_for(partial(orjson.dumps, points), 3)) + bench.round_trip
    )
    for name in (name for name in FORMATS if not FORMATS[name].needs_pictures):
        timing, data = _export(bench, job_id, name, f"{footage.frames:,} points", writing)
        yield timing
        if name in _PARSERS:
            yield _import(bench, footage, name, data)


def _export(bench: Bench, job_id: str, name: FormatName, subject: str, floor: Floor) -> tuple[Timing, bytes]:
    with watching(bench.service) as watch:
        data = bench.client.get(f"/v1/jobs/{job_id}/trajectories", params={"format": name}).content
    return Timing.watched(f"Export as {name}, {subject}", watch, floor, f"{len(data) / 1e6:.2f} MB"), data


def _import(bench: Bench, footage: Footage, name: FormatName, data: bytes) -> Timing:
    """Until the job is accepted."""
    form = {"video_id": bench.video_id(footage)}
    with watching(bench.service) as watch:
        reply = bench.client.post("/v1/jobs", data=form, files={"annotations": data})
    job = reply.json()
    bench.client.delete(f"/v1/jobs/{job['id']}")
    floor = Floor("parsing its syntax", seconds_for(partial(_PARSERS[name], data))) + bench.round_trip
    keys = sum(len(item["keyframes"]) for item in job["request"]["objects"])
    return Timing.watched(
        f"Import of {name}, {footage.frames:,} points", watch, floor, f"key frames: {keys:,}"
    )
