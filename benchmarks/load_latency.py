"""How fast status and list replies are with many jobs stored and every core tracking.

python -m benchmarks.load_latency
"""

import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import numpy as np
import typer

from benchmarks.load_jobs import backend_of, sample_request, upload_sample
from benchmarks.options import RESULTS, Output, run_command
from benchmarks.served import Client, ServiceError, serve
from benchmarks.tables import print_table, save_json
from service.backend import Backend
from service.jobs.records import Job
from service.sample import FRAMES
from service.storage.record import new_id, now


def main(
    stored: Annotated[int, typer.Option(min=1, max=100_000)] = 10_000,
    requests: Annotated[int, typer.Option(min=1, max=10_000, help="Of each kind.")] = 1000,
    output: Output = RESULTS,
) -> None:
    workers = os.cpu_count() or 1
    with serve(workers=workers) as service, Client(service.url) as client:
        video_id = upload_sample(client)
        client.wait(model := client.submit(sample_request(video_id, 0, 2)))
        backend = backend_of(service)
        ids = _store_copies(backend, model, stored)

        backend.redis.flushall()
        began = time.perf_counter()
        _wait_for_lists(client)
        rebuild_seconds = time.perf_counter() - began

        busy = [client.submit(sample_request(video_id, 0, FRAMES, objects=200)) for _ in range(4 * workers)]
        while len(client.get("/v1/jobs?status=running").json()["items"]) < workers:
            time.sleep(0.1)
        deep = client.get("/v1/jobs", params={"limit": min(stored, 1000)}).json()["next"]
        kinds = {
            "Status of a finished job": [f"/v1/jobs/{job_id}" for job_id in ids],
            "Status of a running job": [f"/v1/jobs/{job_id}" for job_id in busy[:workers]],
            "List": ["/v1/jobs"],
            "List, a later page": [f"/v1/jobs?cursor={deep}"],
            "List by status": ["/v1/jobs?status=running", "/v1/jobs?status=succeeded"],
        }
        milliseconds: dict[str, list[float]] = {kind: [] for kind in kinds}
        chance = random.Random(0)
        for _ in range(requests):
            for kind, paths in kinds.items():
                began = time.perf_counter()
                client.get(chance.choice(paths))
                milliseconds[kind].append(1000 * (time.perf_counter() - began))
        if not client.get("/v1/jobs?status=queued").json()["items"]:
            raise SystemExit(
                "The workers ran out of jobs, so the figures would flatter. Use fewer --requests."
            )

    figures = {kind: np.percentile(times, [50, 99]).round(1) for kind, times in milliseconds.items()}
    rows = [
        {"Request": kind, "Median, ms": str(median), "99th percentile, ms": str(tail)}
        for kind, (median, tail) in figures.items()
    ]
    print_table(f"Replies with {stored:,} jobs stored and {workers} workers busy", rows)
    print(f"Rebuilding Redis from storage took {rebuild_seconds:.1f} s.")
    save_json(output / "load-latency.json", {"stored": stored, "rebuild_seconds": rebuild_seconds, **figures})


def _store_copies(backend: Backend, job_id: str, count: int) -> list[str]:
    """Finished jobs like this one. They get no result file, which no status or list reads."""
    model = backend.jobs.get(job_id)
    plan = backend.jobs.plan(model)

    def store(_: int) -> str:
        submission = model.submission.model_copy(update={"id": new_id(), "created_at": now()})
        backend.jobs.create(submission, plan)
        backend.jobs.finish(Job(submission), "succeeded")
        return submission.id

    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(store, range(count)))


def _wait_for_lists(client: Client) -> None:
    """A list waits a few seconds for the rebuild, and then answers 503."""
    for tries_left in reversed(range(12)):
        try:
            client.get("/v1/jobs")
            return
        except ServiceError:
            if not tries_left:
                raise


if __name__ == "__main__":
    run_command(main)
