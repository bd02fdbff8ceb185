"""Redis holds nothing that storage can't give back."""

import pytest
from redis import Redis

from tests.e2e.harness import eventually, expect, free_port, refusal


@pytest.fixture
def port():
    return free_port()


def test_a_wipe_loses_and_revives_nothing(launch, long_clip):
    service = launch.serve()
    client = service.client
    quick = long_clip.request(video_id=client.upload(long_clip.path), end=5)
    done = client.submit(quick)
    result = client.trajectories(done)
    running = client.running(client.submit(long_clip.endless_request(video_id=quick["video_id"])))
    canceled, deleted, *queued = (client.submit(quick) for _ in range(4))
    client.post(f"/v1/jobs/{canceled['id']}/cancel")
    client.delete(deleted["links"]["self"])

    with service.redis() as redis:
        redis.flushall()
    assert client.listed() == [job["id"] for job in (*queued[::-1], canceled, running, done)]
    assert client.listed("videos") == [quick["video_id"]]
    assert client.trajectories(done) == result
    assert client.running(running)["attempts"] == 1

    client.post(f"/v1/jobs/{running['id']}/cancel")
    for job in queued:
        assert client.trajectories(job)["objects"] == result["objects"]
    assert client.job(queued[0])["started_at"] < client.job(queued[1])["started_at"]
    assert (client.job(canceled)["status"], client.job(canceled)["attempts"]) == ("canceled", 0)
    refusal(client.get(deleted["links"]["self"]), 404, "job_not_found")
    assert "Traceback" not in service.log


def test_an_outage_and_a_restart_from_an_old_snapshot(launch, long_clip, port):
    server = launch.redis(port)
    service = launch.serve("--redis", f"redis://127.0.0.1:{port}")
    client = service.client
    quick = long_clip.request(video_id=client.upload(long_clip.path), end=5)
    deleted = client.finished(client.submit(quick))
    with Redis("127.0.0.1", port) as redis:
        redis.save()
    client.delete(deleted["links"]["self"])
    running = client.running(client.submit(long_clip.slow_request(video_id=quick["video_id"])))
    queued, canceled = client.submit(quick), client.submit(quick)

    server.process.kill()
    server.process.wait()
    refusal(client.post("/v1/jobs", json=quick), 503, "unavailable")
    refusal(client.get("/readyz"), 503, "unavailable")
    assert expect(200, client.post(f"/v1/jobs/{canceled['id']}/cancel"))["status"] == "canceled"
    assert len(client.trajectories(running)["objects"][0]["points"]) == 121

    launch.redis(port)
    assert client.finished(queued)["status"] == "succeeded"
    assert client.listed() == [job["id"] for job in (canceled, queued, running)]
    eventually(lambda: client.listed(status="succeeded") == [queued["id"], running["id"]])
    assert [client.job(job)["attempts"] for job in (running, queued, canceled)] == [1, 1, 0]
    service.wait_until_ready()
