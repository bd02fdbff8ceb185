"""Prometheus metrics. They are kept in Redis, so every API process reports the whole service."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from typing import cast, get_args

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from redis import Redis, RedisError

from service.jobs.catalog import Catalog
from service.jobs.queue import TaskQueue
from service.jobs.records import Ending, Job

_SECONDS = (0.05, 0.25, 1, 5, 15, 60, 300, 1800, 7200)
_HISTOGRAMS: dict[str, tuple[str, tuple[float, ...]]] = {
    "job_wait_seconds": ("Time from submission to the start of the last attempt.", _SECONDS),
    "job_run_seconds": ("Time that the last attempt ran.", _SECONDS),
    "job_frames_per_second": ("Speed of the jobs that succeeded.", (1, 5, 15, 30, 60, 120, 250, 500, 1000)),
}


class Metrics:
    def __init__(self, redis: Redis, namespace: str, catalog: Catalog, queue: TaskQueue) -> None:
        self._redis = redis
        self._key = f"{namespace}:metrics"
        self._catalog = catalog
        self._queue = queue

    def count_ending(self, job: Job) -> None:
        assert job.outcome
        amounts: dict[str, float] = {f"finished:{job.status}": 1}
        if job.outcome.error:
            amounts[f"failure:{job.outcome.error.code}"] = 1
        if job.started_at:
            seconds = (job.outcome.finished_at - job.started_at).total_seconds()
            amounts |= _observation(
                "job_wait_seconds", (job.started_at - job.submission.created_at).total_seconds()
            )
            amounts |= _observation("job_run_seconds", seconds)
            if job.status == "succeeded" and seconds > 0:
                amounts |= _observation("job_frames_per_second", job.submission.frames / seconds)
                amounts["frames"] = job.submission.frames
        self._add(amounts)

    def count_death(self) -> None:
        self._add({"deaths": 1})

    def collect(self) -> Iterator[Metric]:
        stored = cast(dict[bytes, bytes], self._redis.hgetall(self._key))
        totals = {name.decode(): float(value) for name, value in stored.items()}
        queued, running = (
            self._catalog.count(self._catalog.jobs(status)) for status in ("queued", "running")
        )
        yield GaugeMetricFamily("keytrack_queue_depth", "Jobs that wait for a worker.", queued)
        yield GaugeMetricFamily("keytrack_jobs_running", "Jobs that a worker has.", running)
        yield GaugeMetricFamily("keytrack_workers", "Live workers.", self._queue.live_workers())
        yield CounterMetricFamily(
            "keytrack_frames", "Frames of jobs that succeeded.", totals.get("frames", 0)
        )
        yield CounterMetricFamily("keytrack_attempts_died", "Attempts that died.", totals.get("deaths", 0))

        finished = CounterMetricFamily("keytrack_jobs_finished", "Jobs that ended.", labels=["status"])
        for status in get_args(Ending):
            finished.add_metric([status], totals.get(f"finished:{status}", 0))
        yield finished
        failures = CounterMetricFamily("keytrack_job_failures", "Jobs that failed.", labels=["code"])
        for name, value in totals.items():
            if name.startswith("failure:"):
                failures.add_metric([name.removeprefix("failure:")], value)
        yield failures

        for name, (description, bounds) in _HISTOGRAMS.items():
            counts = accumulate(totals.get(f"{name}:{bucket}", 0) for bucket in range(len(bounds) + 1))
            buckets = list(zip([*map(str, bounds), "+Inf"], counts, strict=True))
            yield HistogramMetricFamily(
                f"keytrack_{name}", description, buckets, totals.get(f"{name}:sum", 0)
            )

    def _add(self, amounts: dict[str, float]) -> None:
        with suppress(RedisError), self._redis.pipeline() as pipeline:
            for name, amount in amounts.items():
                pipeline.hincrbyfloat(self._key, name, amount)
            pipeline.execute()


def _observation(name: str, value: float) -> dict[str, float]:
    return {f"{name}:{bisect_left(_HISTOGRAMS[name][1], value)}": 1, f"{name}:sum": value}
