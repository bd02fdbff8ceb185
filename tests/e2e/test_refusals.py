"""Bad input and input past a limit: a clear error, and nothing left behind."""

import json
import resource
import socket
from contextlib import closing

import httpx
import pytest

from tests.e2e.harness import PATIENCE, Launcher, eventually, expect, refusal

MEGABYTE = 2**20


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    """A service with low limits and no worker, whose API may grow by little."""
    with closing(Launcher(tmp_path_factory.mktemp("strict"))) as launcher:
        service = launcher.serve(
            workers=0,
            KEYTRACK_MAX_UPLOAD="600MiB",
            KEYTRACK_MAX_QUEUE=2,
            KEYTRACK_UPLOAD_STALL_SECONDS=3,
            MALLOC_ARENA_MAX=1,
        )
        if hasattr(service.process, "rlimit"):
            cap = service.process.memory_info().vms + 400 * MEGABYTE
            service.process.rlimit(resource.RLIMIT_AS, (cap, cap))
        yield service


@pytest.fixture
def client(strict):
    before = strict.files()
    yield strict.client
    eventually(lambda: strict.files() == before, 30)


def begin_upload(service, length, sent=0):
    address = httpx.URL(service.url)
    connection = socket.create_connection((address.host, address.port), PATIENCE)
    head = f"POST /v1/videos HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"
    connection.sendall(head.encode() + bytes(sent))
    return connection


def one_key(**key):
    return json.dumps({"objects": [{"keyframes": [key]}]})


@pytest.mark.parametrize(
    ("fields", "code", "words"),
    [
        ({"box": "1,2,3"}, "invalid_box", "four numbers"),
        ({"box": "10,10,0,5"}, "invalid_box", "[10, 10, 0, 5] has no area"),
        ({"box": "500,10,20,20"}, "invalid_box", "outside the 160 x 120 picture"),
        ({"box": "0.1,0.2,0.3,0.4"}, "invalid_box", "fractions"),
        ({"box": "nan,1,5,5"}, "invalid_request", "finite"),
        ({"box": "1,1,9,9", "frame": "40"}, "frame_out_of_range", "frames 0 to 39"),
        ({"box": "1,1,9,9", "engine": "kcf"}, "invalid_request", "'omrndl' or 'bitracking', but got 'kcf'"),
        ({"box": "1,1,9,9", "colour": "red"}, "invalid_request", "'colour' is not a known part"),
        ({"box": "1,1,9,9", "request": "{}"}, "invalid_request", "has request and box"),
        ({"box": "1,1,9,9", "video_id": "abc"}, "invalid_request", "not both"),
        ({}, "invalid_request", "exactly one of request, box, annotations"),
        ({"request": "{"}, "invalid_request", "invalid JSON"),
        (
            {"request": one_key(frame=0, bbox=[1, 1, 9, 9])},
            "invalid_request",
            "keyframes[0].bbox is not a known",
        ),
        ({"request": one_key(time=9, box=[1, 1, 9, 9])}, "frame_out_of_range", "past the video's end"),
        ({"request": one_key(frame=0, box=None)}, "invalid_box", "at least one box"),
    ],
)
def test_a_request_that_does_not_fit(client, clip, fields, code, words):
    reply = client.post("/v1/jobs", data=fields, files={"video": clip.path.read_bytes()})
    assert words in refusal(reply, 422, code)


def test_files_that_are_no_video(client, clip):
    playlists = [
        f"ffconcat version 1.0\nfile '{clip.path}'\n",
        f"#EXTM3U\n#EXTINF:1,\n{clip.path}\n#EXT-X-ENDLIST\n",
    ]
    for content in (b"", b"hello", *map(str.encode, playlists)):
        reply = client.post("/v1/jobs", data={"box": "1,1,9,9"}, files={"video": ("list.m3u8", content)})
        refusal(reply, 422, "invalid_video")


def test_errors_of_the_framework_are_problems_too(client):
    refusal(client.get("/v1/nothing"), 404, "not_found")
    refusal(client.put("/v1/jobs"), 405, "method_not_allowed")
    refusal(client.get("/v1/jobs/%2E%2E"), 404, "job_not_found")
    refusal(client.post("/v1/jobs", data={"box": "1,1,9,9"}), 415, "unsupported_media_type")
    assert "limit: " in refusal(client.get("/v1/jobs?limit=0"), 422, "invalid_request")
    assert "state is not a known" in refusal(client.get("/v1/jobs?state=failed"), 422, "invalid_request")


def test_a_multipart_body_that_is_cut_short_or_malformed(client, clip):
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    start = b'--b\r\nContent-Disposition: form-data; name="video"\r\n\r\n' + clip.path.read_bytes()
    refusal(client.post("/v1/videos", content=start, headers=headers), 400, "incomplete_body")
    refusal(client.post("/v1/videos", content=b"--b\r\n(nonsense)\r\n", headers=headers), 400, "invalid_body")


def test_a_file_name_is_only_ever_shown(client, clip, strict):
    name = "../../é <b>.mp4"
    video = expect(201, client.post("/v1/videos", files={"video": (name, clip.path.read_bytes())}))
    assert video["name"] == name
    assert not list(strict.data.parent.rglob("*.mp4"))
    client.delete(f"/v1/videos/{video['id']}")


def test_an_upload_past_the_limit_is_refused_unread_or_cut_off(client, strict):
    with begin_upload(strict, length=601 * MEGABYTE) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"
    endless = (bytes(MEGABYTE) for _ in range(601))  # More than the API's memory could hold.
    assert "600.0MiB" in refusal(client.post("/v1/videos", content=endless), 413, "too_large")


def test_requests_past_the_limits(client, clip):
    def post(request):
        return client.post(
            "/v1/jobs", data={"request": json.dumps(request)}, files={"video": clip.path.read_bytes()}
        )

    item = clip.request()["objects"][0]
    assert "2000" in refusal(post({"objects": [item] * 2001}), 422, "invalid_request")
    assert "5000" in refusal(post(clip.request(params={"particles": 10**9})), 422, "invalid_request")
    refusal(post({"objects": [{"keyframes": item["keyframes"] * 100_001}] * 2}), 422, "too_many_keyframes")
    refusal(post({"objects": [item], "padding": "x" * 17 * MEGABYTE}), 413, "too_large")
    for swarm in ({"objects": [{}] * 3_000_000}, {f"{number:x}": 0 for number in range(1_000_000)}):
        refusal(post(swarm), 422, "invalid_request")
    nested = client.post("/v1/jobs", content="[" * 100_000, headers={"Content-Type": "application/json"})
    refusal(nested, 422, "invalid_request")


def test_a_full_queue(client, clip):
    request = clip.request(video_id=client.upload(clip.path))
    keyed = {"json": request, "headers": {"Idempotency-Key": "first"}}
    jobs = [expect(202, client.post("/v1/jobs", **keyed)), client.submit(request)]
    reply = client.post("/v1/jobs", json=request)
    refusal(reply, 429, "queue_full")
    assert reply.headers["retry-after"]
    assert expect(202, client.post("/v1/jobs", **keyed))["id"] == jobs[0]["id"]
    for path in [*(job["links"]["self"] for job in jobs), jobs[0]["links"]["video"]]:
        assert client.delete(path).status_code == 204


def test_a_client_that_stalls_or_hangs_up(client, strict):
    with begin_upload(strict, length=1000, sent=10) as stalled:
        with begin_upload(strict, length=9 * MEGABYTE, sent=3 * MEGABYTE):
            assert client.listed("videos") == []
        assert stalled.recv(12) == b"HTTP/1.1 408"
    assert "Traceback" not in strict.log


def test_an_api_killed_in_mid_upload_leaves_nothing(launch):
    service = launch.serve(workers=0)
    with begin_upload(service, length=9 * MEGABYTE, sent=3 * MEGABYTE):
        eventually(service.files)
        service.process.kill()
        service.process.wait()
    service = launch.serve(workers=0)
    assert service.client.listed("videos") == []
    eventually(lambda: not service.files())


def test_a_file_name_in_place_of_the_file(client):
    reply = client.post("/v1/jobs", files={"video": (None, "clip.mp4"), "box": (None, "1,2,30,40")})
    assert "video=@FILE" in refusal(reply, 422, "invalid_video")
