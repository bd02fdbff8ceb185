"""The container files, as far as they can be checked without a container engine."""

import json
import re
import subprocess
from pathlib import Path

from tests.e2e.harness import (
    COMPILING,
    KEYTRACK,
    PATIENCE,
    Service,
    environment,
    eventually,
    free_ports,
    program,
    refusal,
)

ROOT = Path(__file__).parents[2]


def services(*files, **variables):
    command = [program("docker-compose"), *(f"--file={name}" for name in files), "config", "--format=json"]
    ran = subprocess.run(
        command, cwd=ROOT, env=environment(**variables), capture_output=True, timeout=PATIENCE
    )
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)["services"]


def test_the_dockerfile_passes_hadolint():
    ran = subprocess.run([program("hadolint"), ROOT / "Dockerfile"], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (0, "")


def test_the_s3_override_shares_no_folder():
    given = {"KEYTRACK_STORAGE": "s3://bucket", "AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret"}
    described = services("docker-compose.yml", "docker-compose.s3.yml", **given)
    for name in ("api", "worker"):
        assert described[name]["environment"].items() >= given.items()
        assert "volumes" not in described[name]


def test_the_compose_commands_work_as_plain_processes(launch, clip):
    described = services("docker-compose.yml")
    published = [
        (name, port["host_ip"]) for name, service in described.items() for port in service.get("ports", [])
    ]
    assert published == [("api", "127.0.0.1")]

    api_port, redis_port = free_ports(2)
    stand_ins = {
        "redis:6379": f"127.0.0.1:{redis_port}",
        "8000": str(api_port),
        "/tmp/heartbeat": f"{launch.folder}/heartbeat",
        "/data": f"{launch.folder}/data",
    }

    def here(text):
        """What is inside a container, moved to this machine."""
        return re.sub("|".join(stand_ins), lambda found: stand_ins[found[0]], text)

    def start(name, **options):
        variables = {key: here(value) for key, value in described[name]["environment"].items()}
        return launch.run(KEYTRACK, *map(here, described[name]["command"]), **options, **variables)

    def is_healthy(name):
        kind, *words = map(here, described[name]["healthcheck"]["test"])
        command = ["sh", "-c", *words] if kind == "CMD-SHELL" else words
        return subprocess.run(command, capture_output=True).returncode == 0

    server, *options = described["redis"]["command"]
    launch.run(program(server), *options, "--port", redis_port, "--bind", "127.0.0.1")
    api = start("api", kind=Service)
    api.attach(launch.folder / "data", key=None)
    assert (is_healthy("api"), is_healthy("worker")) == (True, False)
    worker = start("worker")
    eventually(lambda: is_healthy("worker"), COMPILING)

    points = api.client.trajectories(api.client.submit(clip.request(), clip.path))["objects"][0]["points"]
    assert clip.mean_overlap(points) > 0.5
    refusal(api.client.get("/v1/jobs", headers={"Host": "elsewhere.invalid"}), 403, "forbidden_host")
    for process in (worker.process, api.process):
        process.terminate()
        assert process.wait(PATIENCE) == 0
