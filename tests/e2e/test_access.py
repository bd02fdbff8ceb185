"""Who gets in, with an API key and without one."""

import socket
import subprocess

import httpx
import pytest

from tests.e2e.harness import KEYTRACK, PATIENCE, Client, environment, refusal

KEY = "correct horse"
ELSEWHERE = "http://elsewhere.invalid"


def test_with_a_key(launch, clip):
    service = launch.serve(workers=0, KEYTRACK_API_KEY=KEY)
    job = service.client.submit(clip.request(), clip.path)
    routes = service.client.get("/openapi.json").json()["paths"]
    with Client(service.url) as stranger:
        for path in routes.keys() - {"/healthz", "/readyz"}:
            for method in routes[path]:
                url = path.format(job_id=job["id"], video_id=job["video_id"], number=0)
                refusal(stranger.request(method, url), 401, "unauthorized")
        for value in ("Bearer wrong", f"Basic {KEY}", "Bearer é".encode()):
            refusal(stranger.get("/v1/jobs", headers={"Authorization": value}), 401, "unauthorized")
        refusal(
            stranger.get("/v1/jobs", headers={"Cookie": "keytrack_session=9999999999.0"}), 401, "unauthorized"
        )
        assert [stranger.get(path).status_code for path in ("/", "/docs", "/healthz")] == [200] * 3

        session = stranger.post("/v1/session", headers={"Authorization": f"Bearer {KEY}"})
        cookie = session.headers["set-cookie"]
        assert ("HttpOnly" in cookie, "SameSite=strict" in cookie, KEY in cookie) == (True, True, False)
        assert stranger.listed() == [job["id"]]
        refusal(stranger.delete(job["links"]["self"], headers={"Origin": ELSEWHERE}), 403, "forbidden_origin")

    assert service.client.get("/v1/jobs", headers={"Host": "tracker.invalid"}).status_code == 200
    address = httpx.URL(service.url)
    with socket.create_connection((address.host, address.port), PATIENCE) as connection:
        connection.sendall(b"POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000000\r\n\r\n")
        assert connection.recv(12) == b"HTTP/1.1 401"  # Before any of the body was sent.
    assert KEY not in service.log


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Host": "elsewhere.invalid"}, "forbidden_host"),
        ({"Host": "localhost.elsewhere.invalid:8000"}, "forbidden_host"),
        ({"Origin": ELSEWHERE}, "forbidden_origin"),
        ({"Origin": "null"}, "forbidden_origin"),
        ({"Origin": "http://127.0.0.1:1"}, "forbidden_origin"),
        ({"Sec-Fetch-Site": "cross-site"}, "forbidden_origin"),
    ],
)
def test_without_a_key_other_sites_are_kept_out(client, headers, code):
    refusal(client.post("/v1/videos", headers=headers), 403, code)


def test_without_a_key_the_services_own_page_gets_in(client, service):
    for headers in ({"Origin": service.url}, {"Host": "localhost:8000"}, {"Host": "[::1]:8000"}):
        assert client.get("/v1/jobs", headers=headers).status_code == 200


def test_without_a_key_it_listens_on_loopback_only(tmp_path):
    command = [KEYTRACK, "serve", "--host", "0.0.0.0", "--port", "0"]
    run = subprocess.run(
        command, cwd=tmp_path, env=environment(), capture_output=True, text=True, timeout=PATIENCE
    )
    [line] = run.stderr.splitlines()
    assert (run.returncode, "KEYTRACK_API_KEY" in line, list(tmp_path.iterdir())) == (1, True, [])
