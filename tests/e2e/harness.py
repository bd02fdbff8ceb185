"""Real `keytrack` processes, and a client for them. conftest.py offers these as fixtures."""

import json
import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import psutil
import pytest
from redis import Redis

from benchmarks.served import KEYTRACK, environment
from service.cli.private_redis import socket_path

PATIENCE = 120
"""Seconds. Nothing should take this long, even on a busy machine."""
COMPILING = 600
"""Seconds that a worker may take to get ready."""


def eventually(look, seconds=PATIENCE):
    """Poll until `look()` gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        assert time.monotonic() < deadline, f"Still not so after {seconds} s"
        time.sleep(0.03)
    return seen


def program(name):
    """The path of an outside program. The test is skipped without it."""
    return shutil.which(name) or pytest.skip(f"needs {name} on PATH")


def free_ports(count):
    with ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


def free_port():
    return free_ports(1)[0]


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def child_of(worker):
    """The process that runs a worker's current job."""
    return eventually(lambda: [child for child in worker.children() if child.name() == worker.name()])[0]


class Client(httpx.Client):
    def __init__(self, url, **options):
        super().__init__(base_url=url, timeout=PATIENCE, trust_env=False, **options)

    def upload(self, path):
        """The new video's id."""
        return expect(201, self.post("/v1/videos", files={"video": (path.name, path.read_bytes())}))["id"]

    def submit(self, request, video=None):
        """The new job. Without the path of a `video`, the request needs a `video_id`."""
        if video is None:
            return expect(202, self.post("/v1/jobs", json=request))
        files = {"video": (video.name, video.read_bytes())}
        return expect(202, self.post("/v1/jobs", data={"request": json.dumps(request)}, files=files))

    def job(self, job, **query):
        return expect(200, self.get(f"/v1/jobs/{job['id']}", params=query))

    def finished(self, job):
        return eventually(lambda: (now := self.job(job, wait=5))["finished_at"] and now)

    def running(self, job):
        """Wait until the job has read some frames."""
        job = eventually(lambda: ((now := self.job(job))["progress"]["done"] or now["finished_at"]) and now)
        assert job["status"] == "running", job
        return job

    def trajectories(self, job, **query):
        """Wait for the job to succeed, and fetch its result."""
        job = self.finished(job)
        assert job["status"] == "succeeded", job
        return expect(200, self.get(job["links"]["trajectories"], params=query))

    def listed(self, kind="jobs", **query):
        """The ids on the first page."""
        return [item["id"] for item in expect(200, self.get(f"/v1/{kind}", params=query))["items"]]


def expect(status, reply):
    assert reply.status_code == status, reply.text
    return reply.json()


def refusal(reply, status, code):
    """Check that a reply is this problem, and return its detail."""
    problem = expect(status, reply)
    assert reply.headers["content-type"] == "application/problem+json"
    assert (problem["status"], problem["code"]) == (status, code), problem
    return problem["detail"]


class Process:
    """A command whose output goes to a file."""

    seconds_to_stop = 20

    def __init__(self, command, log, variables):
        self._log = log
        with log.open("wb") as file:
            self.process = psutil.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                cwd=log.parent,
                env=environment(**variables),
            )

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    def wait_for_log(self, pattern, seconds=PATIENCE):
        def look():
            alive = self.process.poll() is None
            found = re.search(pattern, self.log)
            assert found or alive, self.log
            return found

        return eventually(look, seconds)

    def stop(self):
        """End it, and whatever it has started."""
        family = self.process.children(recursive=True) if self.process.poll() is None else []
        if self.process.poll() is None:
            self.process.terminate()
        with suppress(psutil.TimeoutExpired):
            self.process.wait(self.seconds_to_stop)
        for member in filter(is_alive, [self.process, *family]):
            with suppress(psutil.NoSuchProcess):
                member.kill()


class Service(Process):
    """`keytrack serve`, with its `url`, a `client` and its `data` folder."""

    def attach(self, data, key):
        self.data = data
        self.url = self.wait_for_log(r"Keytrack is at (\S+)/")[1]
        self.client = Client(self.url, headers={"Authorization": f"Bearer {key}"} if key else {})
        expect(200, self.client.get("/healthz"))

    def wait_until_ready(self, workers=1):
        eventually(lambda: self.client.get("/readyz").json().get("workers", 0) >= workers, COMPILING)

    def workers(self):
        return [child for child in self.process.children() if is_alive(child) and "worker" in child.cmdline()]

    def redis(self):
        """A connection to its private Redis."""
        return Redis(unix_socket_path=str(socket_path(self.data)))

    def files(self):
        """The paths of the stored and the half-written files, less those that every data folder has."""
        found = (Path(folder, name) for folder, _, names in os.walk(self.data) for name in names)
        return {str(path.relative_to(self.data)) for path in found} - {"keytrack.json", "redis.sock"}


class Launcher:
    """Starts processes in a folder, and stops them all at the end. Keyword arguments are their variables."""

    def __init__(self, folder):
        self.folder = folder
        self.processes = []

    def run(self, *command, kind=Process, **variables):
        self.processes.append(kind(command, self.folder / f"{len(self.processes)}.log", variables))
        return self.processes[-1]

    def serve(self, *options, workers=1, data=None, command=(KEYTRACK,), **variables):
        """Returns once the API answers and the workers are ready. `data` is shared by default."""
        data = data or self.folder / "data"
        arguments = ["serve", "--port", 0, "--data", data, "--workers", workers, *options]
        service = self.run(*command, *arguments, kind=Service, **variables)
        service.attach(data, variables.get("KEYTRACK_API_KEY"))
        if workers:
            service.wait_until_ready(workers)
        return service

    def worker(self, data=None, **variables):
        worker = self.run(KEYTRACK, "worker", "--data", data or self.folder / "data", **variables)
        worker.wait_for_log("Worker ready", COMPILING)
        return worker

    def redis(self, port):
        """A Redis of the test's own at `redis://127.0.0.1:<port>`. It loads any saved snapshot."""
        server = self.run(program("redis-server"), "--port", port, "--bind", "127.0.0.1", "--save", "")
        server.wait_for_log("Ready to accept")
        return server

    def s3(self):
        """An S3 server of the test's own, with a bucket. Returns the variables that point Keytrack at it."""
        folder = self.folder / "s3"
        folder.mkdir()
        account = {
            "name": "test",
            "credentials": [{"accessKey": "test", "secretKey": "test"}],
            "actions": ["Admin"],
        }
        (folder / "accounts.json").write_text(json.dumps({"identities": [account]}))
        roles = [
            f"{role}.port{kind}" for role in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        ]
        ports = dict(zip(roles, free_ports(len(roles)), strict=True))
        server = self.run(
            program("weed"),
            *(
                "server",
                "-s3",
                f"-dir={folder}",
                f"-s3.config={folder}/accounts.json",
                "-master.telemetry=false",
            ),
            *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0"),
            *(
                "-master.volumeSizeLimitMB=64",
                "-volume.max=20",
                "-volume.preStopSeconds=0",
                "-volume.minFreeSpace=0",
            ),
            *("-master.raftHashicorp", "-master.electionTimeout=1s"),
            *(f"-{role}={port}" for role, port in ports.items()),
        )
        server.seconds_to_stop = 0  # It takes long to leave its cluster of one.
        endpoint = f"http://127.0.0.1:{ports['s3.port']}"

        def has_bucket():
            with suppress(httpx.TransportError), Client(f"http://127.0.0.1:{ports['filer.port']}") as filer:
                stored = filer.put("/buckets/tracks/probe", content=b"x" * 2000).is_success
                return stored and filer.get(endpoint).status_code

        eventually(has_bucket)
        return {
            "KEYTRACK_STORAGE": "s3://tracks/some/prefix",
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
        }

    def close(self):
        for process in reversed(self.processes):
            process.stop()
            if hasattr(process, "client"):
                process.client.close()
            print(process.log[-5000:])  # Shown if the test failed.
