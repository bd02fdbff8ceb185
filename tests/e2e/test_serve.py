"""`keytrack serve` and the processes that it looks after."""

import os
import signal
import subprocess
import sys

import httpx

from service.request import parse_box
from service.sample import sample_box
from tests.e2e.harness import KEYTRACK, PATIENCE, child_of, environment, eventually, is_alive, refusal


def run(*arguments, **variables):
    command = [KEYTRACK, *map(str, arguments)]
    return subprocess.run(
        command, env=environment(**variables), capture_output=True, text=True, timeout=PATIENCE
    )


def test_no_process_outlives_it_and_no_job_dies_with_it(launch, long_clip):
    job = None
    for ending in (signal.SIGKILL, signal.SIGINT):
        service = launch.serve()
        job = service.client.running(
            job or service.client.submit(long_clip.endless_request(), long_clip.path)
        )
        assert job["attempts"] == 1
        family = [service.process, *service.process.children(recursive=True)]
        service.process.send_signal(ending)
        eventually(lambda family=family: not any(map(is_alive, family)), 30)
    assert "Traceback" not in service.log


def test_its_redis_is_restarted_and_a_worker_can_join(launch, clip):
    service = launch.serve(workers=0, data=launch.folder / ("deep" * 30))
    refusal(service.client.get("/readyz"), 503, "no_worker")
    job = service.client.submit(clip.request(end=5), clip.path)
    [redis] = set(service.process.children()) - set(service.workers())
    redis.kill()
    launch.worker(service.data)
    assert service.client.finished(job)["status"] == "succeeded"


def test_a_job_yields_to_the_api_and_its_files_are_private(service, client, long_clip):
    job = client.running(client.submit(long_clip.request(preset="paper"), long_clip.path))
    child = child_of(service.workers()[0])
    assert child.nice() > service.process.nice()
    assert os.getsid(child.pid) == os.getsid(service.process.pid)
    assert {(service.data / name).stat().st_mode & 0o777 for name in ("videos", "jobs")} == {0o700}
    client.delete(job["links"]["self"])


def test_mistakes_are_one_line(service, tmp_path):
    for words, ran in [
        ("Another `keytrack serve` is using", run("serve", "--port", 0, "--data", service.data)),
        ("already in use", run("serve", "--port", httpx.URL(service.url).port, "--data", tmp_path)),
        ("KEYTRACK_MAX_QUEUE", run("serve", "--data", tmp_path, KEYTRACK_MAX_QUEUE="many")),
        ("--prot", run("serve", "--prot", 1)),
    ]:
        [line] = ran.stderr.splitlines()
        assert words in line
        assert ran.returncode


def test_the_sample_can_be_written_twice_but_replaces_no_other_file(tmp_path):
    first, second = (run("sample", tmp_path / "sample.mp4") for _ in range(2))
    assert parse_box(first.stdout) == parse_box(second.stdout) == sample_box(0)
    (mine := tmp_path / "mine.mp4").write_text("mine")
    assert "exists" in run("sample", mine).stderr
    assert mine.read_text() == "mine"


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "service.cli", "--help"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "serve" in ran.stdout
    assert "typer" in imported
    assert not imported & {"numpy", "pydantic", "fastapi", "av", "cv2", "numba", "redis", "httpx"}
