"""A private `keytrack serve` for a benchmark, and the calls that benchmarks make to it."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import orjson

KEYTRACK = str(Path(sys.executable).with_name("keytrack"))
PATIENCE_SECONDS = 900

Document = dict[str, Any]


class ServiceError(Exception):
    """The service did not start, refused a request or failed a job."""


def environment(**variables: object) -> dict[str, str]:
    """This process's with `variables`, less any setting that could point at somebody's real service."""
    left_out = ("KEYTRACK_", "AWS_", "PYTHONDONTWRITEBYTECODE")  # The last would double each start's time.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(left_out)}
    return inherited | {name: str(value) for name, value in variables.items()}


class Client(httpx.Client):
    """Raises `ServiceError` for any reply that is an error."""

    def __init__(self, url: str) -> None:
        hooks = {"response": [_refuse_errors]}
        super().__init__(base_url=url, timeout=PATIENCE_SECONDS, trust_env=False, event_hooks=hooks)

    def upload(self, video: Path) -> str:
        with video.open("rb") as file:
            return str(self.post("/v1/videos", content=file).json()["id"])

    def submit(self, request: Document, video: Path | None = None) -> str:
        if video is None:
            return str(self.post("/v1/jobs", json=request).json()["id"])
        with video.open("rb") as file:
            reply = self.post("/v1/jobs", data={"request": orjson.dumps(request)}, files={"video": file})
        return str(reply.json()["id"])

    def wait(self, job_id: str) -> None:
        """Returns once the job has succeeded."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (job := self.get(f"/v1/jobs/{job_id}", params={"wait": 60}).json())["status"] != "succeeded":
            if job["status"] not in ("queued", "running") or time.monotonic() > deadline:
                raise ServiceError(f"Job {job_id} is {job['status']}: {job['error']}")

    def trajectories(self, job_id: str) -> bytes:
        self.wait(job_id)
        return self.get(f"/v1/jobs/{job_id}/trajectories").content


def _refuse_errors(reply: httpx.Response) -> None:
    if reply.is_error:
        raise ServiceError(f"{reply.request.method} {reply.url.path}: {reply.status_code} {reply.read()!r}")


@dataclass(frozen=True)
class Service:
    url: str
    pid: int
    data: Path
    seconds_to_ready: float


@contextmanager
def serve(variables: Mapping[str, str] | None = None, workers: int = 1) -> Iterator[Service]:
    """On loopback, with a data folder that goes when the service does."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    with TemporaryDirectory(prefix="keytrack-") as folder, Client(url) as client:
        log, data = Path(folder, "log"), Path(folder, "data")
        command = [KEYTRACK, "serve", "--port", str(port), "--data", str(data), "--workers", str(workers)]
        began = time.perf_counter()
        with log.open("wb") as file:
            process = subprocess.Popen(command, stdout=file, stderr=file, env=environment(**variables or {}))
        try:
            while not _is_ready(client, workers):
                if process.poll() is not None or time.perf_counter() - began > PATIENCE_SECONDS:
                    raise ServiceError(f"keytrack serve did not get ready:\n{log.read_text()}")
                time.sleep(0.05)
            yield Service(url, process.pid, data, time.perf_counter() - began)
        finally:
            process.terminate()
            process.wait()


def _is_ready(client: Client, workers: int) -> bool:
    with suppress(httpx.TransportError, ServiceError):
        return bool(client.get("/readyz").json()["workers"] >= workers)
    return False
