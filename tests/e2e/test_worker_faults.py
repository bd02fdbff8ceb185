"""An accepted job ends, whatever happens to its worker."""

import resource
from contextlib import closing

import pytest

from tests.e2e.harness import Launcher, child_of, eventually, is_alive, refusal

STALL_SECONDS = 5


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with closing(Launcher(tmp_path_factory.mktemp("faults"))) as launcher:
        yield launcher.serve(KEYTRACK_JOB_STALL_SECONDS=STALL_SECONDS)


@pytest.fixture(scope="module")
def undisturbed(service, long_clip):
    return service.client.trajectories(service.client.submit(long_clip.slow_request(), long_clip.path))[
        "objects"
    ]


def busy_child(service, job, attempt=1):
    eventually(lambda: service.client.job(job)["attempts"] == attempt)
    service.client.running(job)
    return child_of(service.workers()[0])


def test_a_killed_child_is_replaced_with_the_same_result(service, client, long_clip, undisturbed):
    job = client.submit(long_clip.slow_request(), long_clip.path)
    busy_child(service, job).kill()
    assert client.trajectories(job)["objects"] == undisturbed
    assert client.job(job)["attempts"] == 2


def test_a_killed_worker_is_restarted_and_its_job_taken_up(service, client, long_clip, undisturbed):
    job = client.submit(long_clip.slow_request(), long_clip.path)
    child = busy_child(service, job)
    child.parent().kill()
    eventually(lambda: not is_alive(child), 15)
    eventually(lambda: client.job(job)["attempts"] == 2, 30)
    assert client.trajectories(job)["objects"] == undisturbed
    eventually(lambda: not [path for path in service.files() if path.startswith("scratch")])


def test_a_job_that_kills_its_worker_three_times_fails(service, client, long_clip):
    job = client.submit(long_clip.endless_request(), long_clip.path)
    for attempt in (1, 2, 3):
        busy_child(service, job, attempt).kill()
    job = client.finished(job)
    assert (job["status"], job["attempts"], job["error"]["code"]) == ("failed", 3, "worker_died")
    assert "3 attempts" in refusal(client.get(job["links"]["trajectories"]), 409, "job_failed")
    assert 'keytrack_job_failures_total{code="worker_died"} 1' in client.get("/metrics").text


def test_a_stopping_worker_hands_its_job_back_without_using_an_attempt(service, client, long_clip):
    job = client.submit(long_clip.endless_request(), long_clip.path)
    worker = busy_child(service, job).parent()
    worker.terminate()
    eventually(lambda: not is_alive(worker), 15)
    assert f"job {job['id']}: attempt handed back" in service.log
    assert client.running(job)["attempts"] == 1
    client.delete(job["links"]["self"])


def test_a_job_may_run_for_long_but_not_hang(service, client, long_clip):
    job = client.submit(long_clip.endless_request(), long_clip.path)
    child = busy_child(service, job)
    assert client.job(job, wait=STALL_SECONDS + 2)["status"] == "running"
    child.suspend()
    assert client.finished(job)["error"]["code"] == "stalled"
    eventually(lambda: not is_alive(child))


def test_a_disk_that_is_full(service, client, clip):
    """A limit on the size of files makes writes fail just as a full disk does."""
    request = clip.request(video_id=client.upload(clip.path))
    preview = client.finished(client.submit(request))["links"]["preview"]
    before = service.files()
    processes = [service.process, *service.workers()]
    if not hasattr(service.process, "rlimit"):
        pytest.skip("needs Linux, to limit another process")
    for process in processes:
        process.rlimit(resource.RLIMIT_FSIZE, (2000, resource.RLIM_INFINITY))
    try:
        refusal(client.post("/v1/videos", content=clip.path.read_bytes()), 507, "disk_full")
        reply = client.post("/v1/jobs", data={"box": "1,1,9,9"}, files={"video": clip.path.read_bytes()})
        refusal(reply, 507, "disk_full")
        refusal(
            client.post("/v1/jobs", json=request | {"objects": request["objects"] * 50}), 507, "disk_full"
        )
        assert service.files() <= before
        assert client.listed(status="queued") == []
        job = client.finished(client.submit(request))
        assert job["error"]["code"] == "disk_full"
        assert not [path for path in service.files() - before if path.endswith(".npz")]
        reply = eventually(lambda: (reply := client.get(preview)).status_code != 202 and reply)
        refusal(reply, 500, "disk_full")
    finally:
        for process in processes:
            process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert client.finished(client.submit(request))["status"] == "succeeded"
