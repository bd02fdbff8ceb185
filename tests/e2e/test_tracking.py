"""From upload to trajectories, and correcting the result."""

import json

import av
import cv2
import numpy as np
import pytest

from engine.video import Video
from tests.e2e.clips import FPS
from tests.e2e.harness import eventually, expect, refusal


def test_a_video_posted_with_a_box_comes_back_tracked(client, clip, service):
    box = ",".join(map(str, clip.box(0)))
    reply = client.post(
        "/v1/jobs", data={"box": box}, files={"video": ("square.mp4", clip.path.read_bytes())}
    )
    job = expect(202, reply)
    assert reply.headers["location"] == f"/v1/jobs/{job['id']}"
    assert (job["status"], job["engine"], job["preset"]) == ("queued", "omrndl", "tuned")
    assert (job["request"]["start"], job["request"]["end"]) == (0, clip.frames - 1)

    job = client.job(job, wait=60)
    assert (job["status"], job["attempts"], job["error"]) == ("succeeded", 1, None)
    assert job["progress"]["done"] == job["progress"]["total"] > 0
    assert job["created_at"] < job["started_at"] < job["finished_at"]
    result = client.trajectories(job)
    assert (result["job_id"], result["video"]["id"]) == (job["id"], job["video_id"])
    [tracked] = result["objects"]
    points = tracked["points"]
    assert tracked["id"] == "1"
    assert [point["frame"] for point in points] == list(range(clip.frames))
    assert [point["time"] for point in points] == pytest.approx(np.arange(clip.frames) / FPS)
    assert (points[0]["box"], points[0]["state"]) == (clip.box(0), "keyframe")
    assert clip.mean_overlap(points) > 0.5
    service.wait_for_log(f"job {job['id']}: succeeded")


def test_several_objects_a_range_times_and_absence(client, clip):
    absent = [*clip.keyframes(5), {"frame": 20, "box": None}, *clip.keyframes(25)]
    objects = [
        {
            "id": "late",
            "label": "<b>é</b>",
            "attributes": {"n": 10**30},
            "keyframes": [{"time": 0.8, "box": clip.box(20)}],
        },
        {"keyframes": absent},
    ]
    job = client.submit({"video_id": client.upload(clip.path), "start": 3, "end": 30, "objects": objects})
    assert job["engine"] == "bitracking"
    assert job["request"]["objects"][0]["attributes"] == {"n": 10**30}
    assert job["request"]["objects"][0]["keyframes"] == clip.keyframes(20)

    late, gap = client.trajectories(job)["objects"]
    assert (late["id"], late["label"], late["attributes"], gap["id"]) == (
        "late",
        "<b>é</b>",
        {"n": 10**30},
        "2",
    )
    assert [point["frame"] for point in late["points"]] == list(range(3, 31))
    assert clip.mean_overlap(late["points"]) > 0.5
    assert [point["frame"] for point in gap["points"] if point["state"] == "absent"] == [20, 21, 22, 23, 24]
    [only] = client.trajectories(job, object="2", start=10, end=11)["objects"]
    assert only["points"] == gap["points"][7:9]


def test_a_jobs_own_request_gives_the_same_result_again(client, clip):
    job = client.submit(clip.request(preset="paper", seed=7, end=12, params={"particles": 50}), clip.path)
    again = client.submit(job["request"])
    assert client.trajectories(again)["objects"] == client.trajectories(job)["objects"]


def test_refining_tracks_only_the_spans_that_changed(client, clip):
    parent = client.submit(clip.request(0, 15, 39), clip.path)
    [before] = client.trajectories(parent)["objects"]
    change = {"id": "1", "keyframes": clip.keyframes(30), "remove": [39]}
    child = expect(202, client.post(f"/v1/jobs/{parent['id']}/refine", json={"objects": [change]}))
    assert (child["parent_id"], child["video_id"]) == (parent["id"], parent["video_id"])

    [after] = client.trajectories(child)["objects"]
    assert after["points"][:16] == before["points"][:16]
    assert [point["frame"] for point in after["points"] if point["state"] == "keyframe"] == [0, 15, 30]
    assert client.trajectories(parent)["objects"] == [before]
    fresh = client.finished(client.submit(child["request"]))
    assert client.job(child)["progress"]["total"] < fresh["progress"]["total"]


def test_refining_chooses_the_engine_anew_unless_it_was_named(client, clip):
    def refined(parent, **more):
        client.finished(parent)
        body = {"objects": [{"id": "1", "keyframes": clip.keyframes(8)}], **more}
        return expect(202, client.post(f"/v1/jobs/{parent['id']}/refine", json=body))

    unnamed = client.submit(clip.request(end=9), clip.path)
    assert refined(unnamed)["engine"] == "bitracking"
    named = refined(unnamed, engine="omrndl")
    assert refined(named)["engine"] == "omrndl"


def test_events_give_progress_and_then_the_end(client, long_clip):
    job = client.submit(long_clip.slow_request(), long_clip.path)
    with client.stream("GET", job["links"]["events"]) as reply:
        lines = list(reply.iter_lines())
    names = [line.removeprefix("event: ") for line in lines if line.startswith("event: ")]
    states = [json.loads(line.removeprefix("data: ")) for line in lines if line.startswith("data: ")]
    assert (set(names[:-1]), names[-1], states[-1]["status"]) == ({"progress"}, "end", "succeeded")
    done = [state["progress"]["done"] for state in states]
    assert done == sorted(done)
    assert any(state["progress"]["eta_seconds"] is not None for state in states)


def test_frames_are_the_engines_pictures_in_any_order(client, clip):
    video_id = client.upload(clip.path)

    def fetch(number, **query):
        reply = client.get(f"/v1/videos/{video_id}/frames/{number}", params=query)
        assert float(reply.headers["keytrack-time"]) == pytest.approx(number / FPS)
        return cv2.imdecode(np.frombuffer(reply.content, np.uint8), cv2.IMREAD_COLOR)

    with Video(clip.path) as video:
        for number in (20, 22, 21, 19, 18, 39, 0, 1):
            assert np.array_equal(fetch(number, format="png"), video.frame(number).bgr())
        assert cv2.absdiff(fetch(7), video.frame(7).bgr()).mean() < 3
    assert [fetch(3, width=width).shape[:2] for width in (1, 60, 100, 500)] == [
        (1, 1),
        (45, 60),
        (75, 100),
        (120, 160),
    ]
    assert "0 to 39" in refusal(client.get(f"/v1/videos/{video_id}/frames/40"), 404, "frame_out_of_range")


def test_the_preview_is_made_once_and_served_in_ranges(client, clip, service, tmp_path):
    job = client.finished(client.submit(clip.request(), clip.path))
    first, second = (client.get(job["links"]["preview"]) for _ in range(2))
    assert (first.status_code, first.headers["retry-after"]) == (202, "1")
    assert second.is_success

    whole = eventually(lambda: (reply := client.get(job["links"]["preview"])).status_code != 202 and reply)
    assert whole.headers["content-type"] == "video/mp4"
    (tmp_path / "preview.mp4").write_bytes(whole.content)
    with av.open(tmp_path / "preview.mp4") as preview:
        assert preview.streams.video[0].codec_context.name == "h264"
        assert len(list(preview.decode(video=0))) == clip.frames
    part = client.get(job["links"]["preview"], headers={"Range": "bytes=10-19"})
    assert (part.status_code, part.content) == (206, whole.content[10:20])
    client.finished(client.submit(job["request"]))
    assert service.log.count(f"job {job['id']}: preview made") == 1
    client.delete(job["links"]["video"])
    assert not [path for path in service.files() if job["id"] in path and "preview" in path]
