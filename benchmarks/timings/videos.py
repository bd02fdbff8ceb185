"""Getting videos in, and pictures out."""

import time

import numpy as np

from benchmarks.served import PATIENCE_SECONDS, ServiceError
from benchmarks.timings import floors
from benchmarks.timings.bench import Bench, Findings, Timing
from benchmarks.timings.inputs import HD, LOOP, MINUTE, SMALL, UHD
from benchmarks.timings.watch import watching


def upload(bench: Bench) -> Findings:
    client = bench.client
    for footage in (bench.footage(SMALL), bench.footage(HD, 10 * MINUTE)):
        floor, note = (
            floors.copying(footage) + bench.round_trip,
            f"{footage.path.stat().st_size / 1e6:.1f} MB",
        )
        for how in ("raw", "multipart"):
            with footage.path.open("rb") as file, watching(bench.service) as watch:
                reply = (
                    client.post("/v1/videos", content=file)
                    if how == "raw"
                    else client.post("/v1/videos", files={"video": file})
                )
            client.delete(f"/v1/videos/{reply.json()['id']}")
            yield Timing.watched(f"Upload and indexing, {how}, {footage}", watch, floor, note)


def frames(bench: Bench) -> Findings:
    long, uhd = bench.footage(HD, 10 * MINUTE), bench.footage(UHD)
    scattered = np.random.default_rng(0).choice(long.frames, 10, replace=False).tolist()
    for footage, order, numbers in (
        (long, "at random", scattered),
        (long, "in sequence", range(60)),
        (uhd, "in sequence", range(20)),
    ):
        video_id = bench.video_id(footage)
        with watching(bench.service) as watch:
            for number in numbers:
                bench.client.get(f"/v1/videos/{video_id}/frames/{number}")
        what = f"`frames/{{n}}`, {len(numbers)} {order}, {footage}"
        yield Timing.watched(what, watch, floors.pictures(footage, numbers))


def preview(bench: Bench) -> Findings:
    path = bench.scratch / "preview.mp4"
    for footage in (bench.footage(SMALL), bench.footage(HD, 2 * LOOP)):
        job_id = bench.finish(footage, footage.task("omrndl"))
        deadline = time.monotonic() + PATIENCE_SECONDS
        with watching(bench.service) as watch:
            while (reply := bench.client.get(f"/v1/jobs/{job_id}/preview")).status_code == 202:
                if time.monotonic() > deadline:
                    raise ServiceError(f"Job {job_id} got no preview.")
                time.sleep(0.05)
        path.write_bytes(reply.content)
        yield Timing.watched(f"Preview, {footage}", watch, floors.transcoding(footage, path))
