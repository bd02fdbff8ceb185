"""Listing, canceling, deleting and repeating requests."""

import json
from concurrent.futures import ThreadPoolExecutor

from prometheus_client.parser import text_string_to_metric_families

from tests.e2e.clips import FPS, HEIGHT, WIDTH
from tests.e2e.harness import child_of, eventually, expect, refusal


def test_a_video_sent_as_the_raw_body_reports_its_facts(client, clip):
    reply = client.post("/v1/videos", content=clip.path.read_bytes())
    video = expect(201, reply)
    facts = {
        "width": WIDTH,
        "height": HEIGHT,
        "frames": clip.frames,
        "fps": FPS,
        "warnings": [],
        "name": None,
    }
    assert {name: video[name] for name in facts} == facts
    assert client.get(reply.headers["location"]).json() == video
    assert client.listed("videos", limit=1) == [video["id"]]


def test_lists_come_in_pages_newest_first(client, clip):
    video_id = client.upload(clip.path)
    jobs = [client.finished(client.submit(clip.request(video_id=video_id, end=1)))["id"] for _ in range(5)]
    first = client.get("/v1/jobs", params={"video_id": video_id, "limit": 2}).json()
    assert [item["id"] for item in first["items"]] == [jobs[4], jobs[3]]
    assert "request" not in first["items"][0]

    client.delete(f"/v1/jobs/{jobs[3]}")
    rest = client.get("/v1/jobs", params={"video_id": video_id, "limit": 3, "cursor": first["next"]}).json()
    assert ([item["id"] for item in rest["items"]], rest["next"]) == (jobs[2::-1], None)
    assert client.listed(video_id=video_id, status="failed") == []
    assert client.listed(status="succeeded", limit=1) == [jobs[4]]


def test_cancel_stops_a_running_and_a_queued_job(client, long_clip, service):
    running = client.running(client.submit(long_clip.endless_request(), long_clip.path))
    queued = client.submit(running["request"])
    assert client.job(queued, wait=0.1)["status"] == "queued"
    refusal(client.get(running["links"]["trajectories"]), 409, "job_not_finished")
    refusal(client.delete(running["links"]["video"]), 409, "video_in_use")
    child = child_of(service.workers()[0])

    for job in (queued, running, running):
        assert expect(200, client.post(f"/v1/jobs/{job['id']}/cancel"))["status"] == "canceled"
    eventually(lambda: not child.is_running(), 15)
    after = client.finished(client.submit(long_clip.request(video_id=running["video_id"], end=1)))
    assert [client.job(job)["attempts"] for job in (queued, running)] == [0, 1]
    refusal(client.get(running["links"]["trajectories"]), 409, "job_canceled")
    refusal(client.post(f"/v1/jobs/{after['id']}/cancel"), 409, "job_finished")


def test_deleting_a_running_job_frees_the_worker_and_the_disk(client, long_clip, service):
    job = client.running(client.submit(long_clip.endless_request(), long_clip.path))
    assert client.delete(job["links"]["self"]).status_code == 204
    refusal(client.get(job["links"]["self"]), 404, "job_not_found")
    client.trajectories(client.submit(long_clip.request(video_id=job["video_id"], end=1)))
    assert job["id"] not in client.listed()
    assert not [path for path in service.files() if job["id"] in path]


def test_trajectories_outlive_their_video(client, clip, service):
    job = client.submit(clip.request(end=5), clip.path)
    result = client.trajectories(job)
    assert client.get(job["links"]["video"] + "/frames/0").status_code == 200
    assert client.delete(job["links"]["video"]).status_code == 204

    assert client.trajectories(job) == result
    refusal(client.get(job["links"]["video"]), 404, "video_not_found")
    refusal(client.get(job["links"]["preview"]), 410, "video_deleted")
    refusal(client.get(job["links"]["trajectories"], params={"format": "coco"}), 410, "video_deleted")
    refusal(client.post(f"/v1/jobs/{job['id']}/refine", json={"engine": "bitracking"}), 410, "video_deleted")
    assert not [path for path in service.files() if job["video_id"] in path]


def test_an_idempotency_key_makes_one_job_even_in_a_race(client, clip, long_clip):
    def post(request, video=clip):
        files = {"video": video.path.read_bytes()}
        headers = {"Idempotency-Key": "order 66"}
        return client.post("/v1/jobs", data={"request": json.dumps(request)}, files=files, headers=headers)

    videos = set(client.listed("videos", limit=1000))
    with ThreadPoolExecutor(6) as pool:
        jobs = [expect(202, reply) for reply in pool.map(post, [clip.request(end=5)] * 6)]
    [(job_id, video_id)] = {(job["id"], job["video_id"]) for job in jobs}
    assert set(client.listed("videos", limit=1000)) - videos == {video_id}
    assert client.finished(jobs[0])["attempts"] == 1
    assert expect(202, post(clip.request(end=5)))["status"] == "succeeded"
    assert job_id in refusal(post(clip.request(end=6)), 422, "idempotency_key_reused")
    refusal(post(clip.request(end=5), long_clip), 422, "idempotency_key_reused")

    client.delete(f"/v1/jobs/{job_id}")
    assert len(client.trajectories(expect(202, post(clip.request(end=6))))["objects"][0]["points"]) == 7


def test_metrics_count_jobs(client, clip):
    def read():
        families = text_string_to_metric_families(client.get("/metrics").text)
        return {
            (sample.name, *sample.labels.values()): sample.value for one in families for sample in one.samples
        }

    def counted():
        client.finished(client.submit(clip.request(end=9), clip.path))
        client.finished(client.submit(clip.request(end=0), clip.path))
        return eventually(lambda: (now := read())["keytrack_jobs_running",] == 0 and now)

    before, after = counted(), counted()
    growth = {name: after[name] - before.get(name, 0) for name in after}
    assert growth["keytrack_jobs_finished_total", "succeeded"] == 2
    assert growth["keytrack_frames_total",] == 11
    for histogram in ("wait_seconds", "run_seconds", "frames_per_second"):
        assert growth[f"keytrack_job_{histogram}_bucket", "+Inf"] == 2
    assert (after["keytrack_queue_depth",], after["keytrack_workers",]) == (0, 1)


def test_the_page_and_the_reference_need_no_outside_host(client):
    page, reference = client.get("/"), client.get("/docs")
    assert page.headers["content-security-policy"].startswith("default-src 'self'")
    assert "swagger-ui-bundle.js" in reference.text
    assert "://" not in reference.text
    assert client.get("/static-offline-docs/swagger-ui-bundle.js").status_code == 200


def test_jobs_and_videos_expire_when_a_retention_time_is_set(launch, clip):
    service = launch.serve(workers=0, KEYTRACK_RETENTION_DAYS=2 / 86400)
    client = service.client
    waiting = client.submit(clip.request(), clip.path)
    ended = client.submit(clip.request(), clip.path)
    client.post(f"/v1/jobs/{ended['id']}/cancel")
    eventually(lambda: client.listed("videos") == [waiting["video_id"]])
    assert client.listed() == [waiting["id"]]
    assert not [path for path in service.files() if ended["id"] in path or ended["video_id"] in path]
