"""Many clients submit jobs while workers are killed and Redis is wiped. None may be lost or wrong.

python -m benchmarks.load
"""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Annotated

import orjson
import psutil
import typer

from benchmarks.load_jobs import backend_of, sample_request, upload_sample
from benchmarks.options import RESULTS, Output, run_command
from benchmarks.served import Client, Document, Service, serve
from benchmarks.tables import print_table, save_json

KINDS = 10
FRAMES = 10


def main(
    jobs: Annotated[int, typer.Option(min=1, max=5000)] = 500,
    clients: Annotated[int, typer.Option(min=1, max=100)] = 20,
    kills: Annotated[int, typer.Option(min=0, max=100)] = 20,
    seconds: Annotated[float, typer.Option(max=900, help="A job that hasn't ended by then is lost.")] = 160,
    output: Output = RESULTS,
) -> None:
    with serve(workers=2) as service, Client(service.url) as client:
        video_id = upload_sample(client)
        requests = [sample_request(video_id, start, FRAMES) for start in range(KINDS)]
        expected = [_objects(client, client.submit(request)) for request in requests]

        began = time.monotonic()
        ended: list[tuple[int, Document]] = []

        def act_as_client(numbers: range) -> None:
            with Client(service.url) as own:
                for kind in (number % KINDS for number in numbers):
                    if job := _run(own, requests[kind], began + seconds):
                        ended.append((kind, job))

        faults: Counter[str] = Counter()
        chance = random.Random(0)
        # Faults are paced by jobs, not seconds, so that a slow machine doesn't only ever restart workers.
        kill_after = sorted(chance.uniform(0, 0.9 * jobs) for _ in range(kills))
        with ThreadPoolExecutor(clients) as pool:
            running = [pool.submit(act_as_client, range(first, jobs, clients)) for first in range(clients)]
            while wait(running, chance.uniform(0, 0.2)).not_done:
                if len(ended) >= jobs / 2 and not faults["Redis wipes"]:
                    backend_of(service).redis.flushall()
                    faults["Redis wipes"] += 1
                if kill_after and len(ended) >= kill_after[0] and (victim := _kill_one(service, chance)):
                    faults[victim] += 1
                    del kill_after[0]
            for future in running:
                future.result()
        elapsed = time.monotonic() - began

        listed = _all_listed(client)
        succeeded = [(kind, job) for kind, job in ended if job["status"] == "succeeded"]
        figures = {
            "Jobs": jobs,
            "Clients": clients,
            **{name: faults[name] for name in ("Workers killed", "Children killed", "Redis wipes")},
            "Retried": sum(job["attempts"] > 1 for _, job in ended),
            "Failed": len(ended) - len(succeeded),
            "Lost": jobs - sum(job["id"] in listed for _, job in ended),
            "Wrong": sum(_objects(client, job["id"]) != expected[kind] for kind, job in succeeded),
            "Seconds": round(elapsed),
        }
    print_table("Jobs under faults", [{name: str(value) for name, value in figures.items()}])
    save_json(output / "load.json", figures)
    if figures["Failed"] or figures["Lost"] or figures["Wrong"]:
        raise SystemExit("Some jobs did not end well.")


def _run(client: Client, request: Document, deadline: float) -> Document | None:
    """Submit a job and return it once it has ended, or None at the deadline."""
    job_id = client.submit(request) if time.monotonic() < deadline else None
    while time.monotonic() < deadline:
        job: Document = client.get(f"/v1/jobs/{job_id}", params={"wait": 5}).json()
        if job["finished_at"]:
            return job
    return None


def _kill_one(service: Service, chance: random.Random) -> str | None:
    """SIGKILL a busy worker of this service, or the child that runs its job. Names what was killed."""
    with suppress(psutil.Error, IndexError):
        workers = [child for child in psutil.Process(service.pid).children() if "worker" in child.cmdline()]
        worker = chance.choice(workers)
        child = chance.choice([child for child in worker.children() if child.name() == worker.name()])
        victim = chance.choice([worker, child])
        victim.kill()
        return "Workers killed" if victim is worker else "Children killed"
    return None


def _objects(client: Client, job_id: str) -> object:
    return orjson.loads(client.trajectories(job_id))["objects"]


def _all_listed(client: Client) -> set[str]:
    pages = [client.get("/v1/jobs").json()]
    while pages[-1]["next"]:
        pages.append(client.get("/v1/jobs", params={"cursor": pages[-1]["next"]}).json())
    return {job["id"] for page in pages for job in page["items"]}


if __name__ == "__main__":
    run_command(main)
