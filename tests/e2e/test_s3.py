"""Two API processes and two workers that share nothing but Redis and a bucket."""

import json
from concurrent.futures import ThreadPoolExecutor

from tests.e2e.harness import child_of, eventually, expect, free_port, is_alive, refusal


def test_processes_that_share_only_redis_and_s3(launch, clip, long_clip):
    port = free_port()
    shared = launch.s3() | {"KEYTRACK_REDIS": f"redis://127.0.0.1:{port}"}
    redis = launch.redis(port)
    services = [launch.serve(workers=0, data=launch.folder / f"api-{name}", **shared) for name in "ab"]
    one, other = (service.client for service in services)

    def post(client):
        form = {"data": {"request": json.dumps(clip.request())}, "files": {"video": clip.path.read_bytes()}}
        return expect(202, client.post("/v1/jobs", headers={"Idempotency-Key": "once"}, **form))

    with ThreadPoolExecutor(4) as pool:
        jobs = list(pool.map(post, [one, other, one, other]))
    job = jobs[0]
    assert {(job["id"], job["video_id"]) for job in jobs} == {(job["id"], job["video_id"])}
    assert other.listed("videos") == [job["video_id"]]

    first = launch.worker(launch.folder / "worker-a", **shared)
    result = one.trajectories(job)
    assert clip.mean_overlap(result["objects"][0]["points"]) > 0.5
    assert other.trajectories(job) == result

    endless = other.running(one.submit(long_clip.endless_request(), long_clip.path))
    child = child_of(first.process)
    second = launch.worker(launch.folder / "worker-b", **shared)
    changes = {"objects": [{"id": "1", "keyframes": clip.keyframes(20)}]}
    refined = expect(202, other.post(f"/v1/jobs/{job['id']}/refine", json=changes))
    assert one.finished(refined)["status"] == "succeeded"
    assert refined["id"] in second.log
    eventually(lambda: one.get(job["links"]["preview"]).status_code == 200)
    assert other.get(endless["links"]["video"] + "/frames/3").status_code == 200

    first.process.kill()
    eventually(lambda: not is_alive(child) and one.job(endless)["attempts"] == 2, 30)
    child = child_of(second.process)
    one.post(f"/v1/jobs/{endless['id']}/cancel")
    eventually(lambda: not is_alive(child), 15)

    assert one.delete(refined["links"]["self"]).status_code == 204
    refusal(other.get(refined["links"]["self"]), 404, "job_not_found")
    redis.stop()
    launch.redis(port)
    assert other.listed() == [endless["id"], job["id"]]
    assert not list(launch.folder.glob("*/jobs"))
