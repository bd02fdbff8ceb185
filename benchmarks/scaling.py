"""How much sooner two workers finish a batch of jobs than one.

python -m benchmarks.scaling
"""

import time
from typing import Annotated

import typer

from benchmarks.load_jobs import sample_request, upload_sample
from benchmarks.options import RESULTS, Output, run_command
from benchmarks.served import Client, serve
from benchmarks.tables import print_table, save_json
from service.sample import FRAMES


def main(jobs: Annotated[int, typer.Option(min=2, max=200)] = 40, output: Output = RESULTS) -> None:
    seconds = {workers: _time_batch(workers, jobs) for workers in (1, 2)}
    rows = [
        {"Workers": str(workers), "Seconds": f"{taken:.1f}", "Speed": f"{seconds[1] / taken:.2f}x"}
        for workers, taken in seconds.items()
    ]
    print_table(f"{jobs} jobs of {FRAMES} frames with two objects each", rows)
    save_json(output / "scaling.json", {"jobs": jobs, "one_worker": seconds[1], "two_workers": seconds[2]})


def _time_batch(workers: int, jobs: int) -> float:
    with serve(workers=workers) as service, Client(service.url) as client:
        request = sample_request(upload_sample(client), 0, FRAMES, objects=2)
        began = time.perf_counter()
        for job_id in [client.submit(request) for _ in range(jobs)]:
            client.wait(job_id)
        return time.perf_counter() - began


if __name__ == "__main__":
    run_command(main)
