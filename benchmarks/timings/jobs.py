"""Jobs: how their time grows with length, picture size, target size, objects and key frames."""

import statistics
from functools import partial

from benchmarks.over_http import object_request, task_request
from benchmarks.stopwatch import timed_track
from benchmarks.timings import floors
from benchmarks.timings.bench import Bench, Check, Findings, Timing
from benchmarks.timings.floors import Floor, seconds_for
from benchmarks.timings.inputs import HD, LOOP, MINUTE, SMALL, SPECK, UHD, WHOLE
from benchmarks.timings.watch import watching
from engine.task import EngineName, Task

_NOISE = 1.25
"""Two times that ought to be equal count as such up to this ratio."""


def short_job(bench: Bench) -> Findings:
    """Upload, job and reply, taking turns with the same work in this process."""
    footage, client = bench.footage(SMALL), bench.client
    task = footage.task("omrndl")
    served, direct = [], []
    for _ in range(9):
        served.append(
            seconds_for(lambda: client.trajectories(client.submit(task_request(task), footage.path)))
        )
        direct.append(timed_track(footage.path, task).total_seconds)
    seconds, floor = statistics.median(served), Floor("the engine alone", statistics.median(direct))
    yield Timing(f"Upload to trajectory, {footage}", "HTTP", seconds, floor)
    yield Check("A warm service adds to a job", 1000 * (seconds - floor.seconds), 150, "ms")


def omrndl_length(bench: Bench) -> Findings:
    return _length(bench, "omrndl", MINUTE, times_decoding=1.5)


def bitracking_length(bench: Bench) -> Findings:
    """Each video is a single span. The shortest is held for both passes, and the others are decoded twice."""
    for frames in (2 * LOOP, 4 * LOOP):
        yield from _length(bench, "bitracking", frames, times_decoding=5)


def _length(bench: Bench, engine: EngineName, frames: int, times_decoding: float) -> Findings:
    footage = bench.footage(HD, frames)
    short, long = (
        bench.job("1 object", each, each.task(engine)) for each in (footage, bench.ten_times(footage))
    )
    yield from (short, long)
    yield Check(f"One object in 1080p against decoding, {engine}", long.ratio, times_decoding, "times")
    yield Check(f"Ten times {footage} take, {engine}", long.seconds / short.seconds, 12, "times")


def sizes(bench: Bench) -> Findings:
    small, hd, uhd = map(bench.footage, (SMALL, HD, UHD))
    yield bench.job("1 object", uhd, uhd.task("omrndl"))
    yield bench.job("1 object", uhd, uhd.task("bitracking"))
    yield bench.job("A target of 8 px", hd, hd.task("omrndl", [SPECK]))
    yield bench.job("A target that fills the picture", hd, hd.task("omrndl", [WHOLE]))

    in_small, in_uhd = (
        min(timed_track(each.path, each.task("omrndl")).tracking_seconds for _ in range(5))
        for each in (small, uhd)
    )
    yield Timing(
        f"Tracking less decoding, {uhd}", "engine", in_uhd, Floor(f"the same in {SMALL.name}", in_small)
    )
    yield Check(f"Tracking a frame of {UHD.name} against {SMALL.name}", in_uhd / in_small, _NOISE, "times")


def objects(bench: Bench) -> Findings:
    footage = bench.footage(HD)
    for count in (1, 10, 50):
        yield bench.job(f"{count} object{'s' * (count > 1)}", footage, footage.task("omrndl", range(count)))
    for engine in ("omrndl", "bitracking"):
        one, ten = (timed_track(footage.path, footage.task(engine, range(count))) for count in (1, 10))
        floor = Floor("the same for 1 object", one.decoding_seconds)
        yield Timing(f"Decoding for 10 objects, {footage}, {engine}", "engine", ten.decoding_seconds, floor)
        yield Check(
            f"Frames read for ten objects against one, {engine}",
            ten.frames_read / one.frames_read,
            1,
            "times",
        )


def key_frames(bench: Bench) -> Findings:
    footage = bench.footage(SMALL, MINUTE)
    for count in (2, min(500, footage.frames // 3)):
        yield bench.job(f"{count} key frames", footage, footage.task("bitracking", keys=count))

    footage = bench.footage(HD, 6 * LOOP)
    last = footage.frames - 1
    yield bench.job("A box every 20 frames", footage, footage.task("bitracking", keys=last // 20 + 2))
    targets = [footage.target(n, [0, *range(30 * n + 10, last, 90), last]) for n in range(3)]
    yield bench.job(
        "3 objects, unaligned boxes every 90 frames", footage, Task(targets, 0, last, "bitracking")
    )


def refine(bench: Bench) -> Findings:
    """One more box in the middle one of spans of 100 frames."""
    footage = bench.footage(HD, 5 * LOOP)
    spans = footage.frames // LOOP
    parent = bench.finish(footage, footage.task("bitracking", keys=spans + 1))
    change = {"objects": [object_request(footage.target(0, [spans // 2 * LOOP + LOOP // 2]))]}
    post = partial(bench.client.post, f"/v1/jobs/{parent}/refine", json=change)
    with watching(bench.service) as watch:
        bench.client.trajectories(post().json()["id"])
    floor = Floor("decoding the span", floors.decoding(footage, LOOP).seconds)
    yield Timing.watched(f"Refining 1 span of {spans}, {footage}", watch, floor)
