"""Running one job on a server, through the public API."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

import httpx

from service.errors import KeytrackError, quote
from service.formats import ExportOptions, FormatName
from service.request import JobRequest

OUTAGE_SECONDS = 120
"""How long a job is waited for while the server is away. The job itself outlives a restart."""
_POLL_SECONDS = 1
_AWAY = (502, 503, 504)
# The reply to an upload waits for the whole file to be indexed and stored.
_TIMEOUT = httpx.Timeout(600, connect=10)


def _base_address(typed: str) -> str:
    """The scheme may be left out, and the address of a job on the web page will do."""
    with suppress(httpx.InvalidURL):
        url = httpx.URL(typed if "://" in typed else f"http://{typed}")
        if url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 2**16:
            return str(url.copy_with(query=None, fragment=None)).rstrip("/")
    detail = f"--server: expected an address such as http://127.0.0.1:8000, but got {quote(typed)}."
    raise KeytrackError("invalid_request", detail)


class Client:
    """Every failure is a `KeytrackError`."""

    def __init__(self, address: str, key: str | None) -> None:
        self.address = _base_address(address)
        headers = {b"Authorization": f"Bearer {key}".encode()} if key else {}
        self._http = httpx.Client(base_url=f"{self.address}/v1", headers=headers, timeout=_TIMEOUT)

    def close(self) -> None:
        self._http.close()

    def upload(self, video: BinaryIO, name: str) -> str:
        """Returns the video's id."""
        self._json("GET", "videos", params={"limit": 1})  # A wrong key or address shows before the bytes go.
        return str(self._json("POST", "videos", files={"video": (name, video)})["id"])

    def submit(self, request: JobRequest) -> str:
        """Returns the job's id."""
        return str(self._json("POST", "jobs", json=request.model_dump(mode="json"))["id"])

    @contextmanager
    def canceling_if_interrupted(self, video_id: str) -> Iterator[None]:
        """It goes by the video, because an interruption can come before the job's id does."""
        try:
            yield
        except (KeyboardInterrupt, SystemExit):
            with suppress(KeytrackError):
                for job in self._json("GET", "jobs", params={"video_id": video_id}, timeout=5)["items"]:
                    self._json("POST", f"jobs/{job['id']}/cancel", timeout=5)
            raise

    def wait(self, job_id: str, progress: Callable[[int, int], None]) -> list[str]:
        """Returns the job's warnings once it has succeeded."""
        while (job := self._poll(job_id))["status"] in ("queued", "running"):
            progress(job["progress"]["done"], job["progress"]["total"])
        if job["status"] == "canceled":
            raise KeytrackError("canceled", "The job was canceled on the server.")
        if job["status"] == "failed":
            raise KeytrackError(job["error"]["code"], job["error"]["detail"])
        return list(job["warnings"])

    def trajectories(self, job_id: str, format: FormatName, options: ExportOptions) -> Iterator[bytes]:
        query = {name: value for name, value in asdict(options).items() if value is not None}
        with self._reply("GET", f"jobs/{job_id}/trajectories", params=query | {"format": format}) as reply:
            yield from reply.iter_bytes()

    def save_preview(self, job_id: str, path: Path) -> None:
        while True:
            with self._reply("GET", f"jobs/{job_id}/preview") as reply:
                if reply.status_code != httpx.codes.ACCEPTED:
                    with path.open("wb") as file:
                        file.writelines(reply.iter_bytes())
                    return
            time.sleep(float(reply.headers["Retry-After"]))

    def _poll(self, job_id: str) -> Any:
        deadline = time.monotonic() + OUTAGE_SECONDS
        while True:
            try:
                return self._json("GET", f"jobs/{job_id}", params={"wait": _POLL_SECONDS}, timeout=30)
            except KeytrackError as error:
                if error.status not in _AWAY:
                    raise
                if time.monotonic() > deadline:
                    raise KeytrackError(error.code, f"{error.detail} The job's id is {job_id}.") from None
                time.sleep(_POLL_SECONDS)

    def _json(self, method: str, path: str, **options: Any) -> Any:
        with self._reply(method, path, **options) as reply:
            if reply.headers.get("Content-Type") != "application/json":
                raise self._refusal(reply)
            reply.read()
            return reply.json()

    @contextmanager
    def _reply(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, path, **options) as reply:
                if not reply.is_success:
                    raise self._refusal(reply)
                yield reply
        except httpx.LocalProtocolError:
            # Its message would quote the header, and with it the key.
            raise KeytrackError("unauthorized", "KEYTRACK_API_KEY has characters that no key has.") from None
        except httpx.RequestError as error:
            detail = f"No answer from {self.address}: {str(error).rstrip('.') or type(error).__name__}."
            raise KeytrackError("unreachable", detail, status=503) from None

    def _refusal(self, reply: httpx.Response) -> KeytrackError:
        status = reply.status_code
        if status == httpx.codes.UNAUTHORIZED:
            return KeytrackError(
                "unauthorized", f"Set KEYTRACK_API_KEY to the key of {self.address}.", status
            )
        if reply.headers.get("Content-Type", "").startswith("application/problem+json"):
            reply.read()
            problem = reply.json()
            return KeytrackError(problem.get("code", "refused"), problem.get("detail", ""), status)
        hint = (
            f"It points to {reply.headers['Location']}." if reply.has_redirect_location else "Is it Keytrack?"
        )
        return KeytrackError(
            "refused", f"{self.address} answered {status} {reply.reason_phrase}. {hint}", status
        )
