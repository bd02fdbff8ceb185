"""`keytrack serve`: Redis, then the workers, then the API. They stop in the opposite order."""

import gc
import signal
import socket
import sys
from contextlib import ExitStack
from ipaddress import ip_address

from service.cli.children import kept_alive
from service.cli.private_redis import private_redis, with_private_redis
from service.errors import KeytrackError
from service.settings import Settings

_WELCOME = """
Keytrack is at {url}/ with {workers} worker(s). Open that page, or try:

  curl -s {key}-o sample.mp4 {url}/v1/sample
  curl -s {key}-F video=@sample.mp4 -F box={box} {url}/v1/jobs
  curl -s {key}'{url}/v1/jobs/ID?wait=60'
  curl -s {key}{url}/v1/jobs/ID/trajectories

The API reference is at {url}/docs. Ctrl-C stops everything.
"""


def run_service(settings: Settings) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(settings))
        if not settings.redis:
            settings = with_private_redis(settings)
            stack.enter_context(private_redis(settings.data))
        # -P keeps a folder named `service` in the working directory from being imported in place of ours.
        worker = [sys.executable, "-P", "-m", "service.cli", "worker"]
        stack.enter_context(kept_alive("Worker", worker, settings.workers))
        _run_api(settings, listener)


def _listen(settings: Settings) -> socket.socket:
    try:
        choices = socket.getaddrinfo(settings.host, settings.port, type=socket.SOCK_STREAM)
        family, *_, address = min(choices)  # IPv4 first.
        if not (ip_address(address[0]).is_loopback or settings.api_key or settings.allow_no_key):
            detail = (
                f"On {settings.host}, anyone on the network could use the service and see its videos. "
                "Set KEYTRACK_API_KEY, or KEYTRACK_ALLOW_NO_KEY=true if something else guards it."
            )
            raise KeytrackError("invalid_settings", detail)
        listener = socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        reason = str(error.strerror).partition(" (while")[0]
        detail = f"{settings.host}:{settings.port}: {reason}. Give another --port or --host."
        raise KeytrackError("invalid_settings", detail) from None
    # Connections inherit it. Without it, each reply on a kept-alive connection waits for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _run_api(settings: Settings, listener: socket.socket) -> None:
    # These are slow to import, so the workers are started first.
    import uvicorn

    from service.api.app import create_app
    from service.backend import Backend
    from service.request import box_text
    from service.sample import sample_box

    config = uvicorn.Config(
        create_app(Backend(settings)),
        log_config=None,
        access_log=settings.log_level == "DEBUG",
        log_level="info" if settings.log_level == "DEBUG" else "warning",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=2,
        ws="none",
    )
    # A quick request waits this long for a thread that is busy exporting, each time it needs the interpreter.
    sys.setswitchinterval(0.0005)
    gc.freeze()  # A full collection over all that was imported would stall every request.
    gc.set_threshold(50_000)  # Reading a large request would otherwise set off many of them.

    host, port = listener.getsockname()[:2]
    host = "localhost" if ip_address(host).is_unspecified else f"[{host}]" if ":" in host else host
    welcome = _WELCOME.format(
        url=f"http://{host}:{port}",
        workers=settings.workers,
        key='-H "Authorization: Bearer $KEYTRACK_API_KEY" ' if settings.api_key else "",
        box=box_text(sample_box(0)),
    )
    print(welcome, flush=True)
    uvicorn.Server(config).run([listener])
