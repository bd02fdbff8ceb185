"""Watching a service from the side while it works: its memory, and whether it still answers."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from threading import Event

import psutil

from benchmarks.served import Client, Service

_PAUSE_SECONDS = 0.1


@dataclass
class Watch:
    """Complete once its `with` block has ended."""

    seconds: float = 0
    worker_bytes: int = 0
    """The largest resident size that one of the service's child processes was seen to have."""
    api_bytes: int = 0
    slowest_reply: float = 0
    """The longest that another client waited for a list of videos, in seconds."""


@contextmanager
def watching(service: Service) -> Iterator[Watch]:
    watch, stop = Watch(), Event()
    with Client(service.url) as client, ThreadPoolExecutor() as threads:
        probes = [threads.submit(_weigh, service, watch, stop), threads.submit(_knock, client, watch, stop)]
        began = time.perf_counter()
        try:
            yield watch
        finally:
            watch.seconds = time.perf_counter() - began
            stop.set()
        for probe in probes:
            probe.result()


def _weigh(service: Service, watch: Watch, stop: Event) -> None:
    api = psutil.Process(service.pid)
    while not stop.wait(_PAUSE_SECONDS):
        watch.api_bytes = max(watch.api_bytes, api.memory_info().rss)
        for child in api.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                watch.worker_bytes = max(watch.worker_bytes, child.memory_info().rss)


def _knock(client: Client, watch: Watch, stop: Event) -> None:
    while not stop.wait(_PAUSE_SECONDS):
        reply = client.get("/v1/videos", params={"limit": 1})
        watch.slowest_reply = max(watch.slowest_reply, reply.elapsed.total_seconds())
