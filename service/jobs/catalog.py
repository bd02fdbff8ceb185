"""Indexes in Redis that put stored jobs and videos in order. They hold ids only, and can be rebuilt."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import cast, get_args

from redis import Redis

from service.jobs.records import Job, Status
from service.videos import VideoRecord

CURSOR_PATTERN = r"^[0-9]{1,17}-[0-9a-f]{24}$"


@dataclass(frozen=True)
class Page:
    ids: list[str]
    next: str | None


class Catalog:
    """Each index is a sorted set of ids, scored by the microsecond of their creation."""

    def __init__(self, redis: Redis, namespace: str) -> None:
        self._redis = redis
        self._namespace = namespace
        self.videos = f"{namespace}:videos"
        self.endings = f"{namespace}:endings"
        """The channel that announces the id of each job that ends or is deleted."""

    def jobs(self, status: Status | None = None, video_id: str | None = None) -> str:
        """The name of the index of the jobs that match."""
        return f"{self._namespace}:jobs:{status or 'any'}:{video_id or 'any'}"

    def put_jobs(self, jobs: Iterable[Job]) -> None:
        with self._redis.pipeline() as pipeline:
            for job in jobs:
                entry = {job.id: _score(job.submission.created_at)}
                for status, index in self._indexes(job.submission.video_id):
                    if status in (None, job.status):
                        pipeline.zadd(index, entry)
                    else:
                        pipeline.zrem(index, job.id)
                pipeline.hset(f"{self._namespace}:video-of", job.id, job.submission.video_id)
                if job.outcome:
                    pipeline.publish(self.endings, job.id)
            pipeline.execute()

    def remove_job(self, job_id: str) -> None:
        video_id = cast(bytes | None, self._redis.hget(f"{self._namespace}:video-of", job_id))
        with self._redis.pipeline() as pipeline:
            for _, index in self._indexes(video_id.decode() if video_id else None):
                pipeline.zrem(index, job_id)
            pipeline.hdel(f"{self._namespace}:video-of", job_id)
            pipeline.publish(self.endings, job_id)
            pipeline.execute()

    def put_videos(self, videos: Iterable[VideoRecord]) -> None:
        if entries := {video.id: _score(video.created_at) for video in videos}:
            self._redis.zadd(self.videos, entries)

    def remove_video(self, video_id: str) -> None:
        self._redis.zrem(self.videos, video_id)

    def count(self, index: str) -> int:
        return self._redis.zcard(index)

    def ids(self, index: str, before: datetime | None = None) -> list[str]:
        """Oldest first."""
        members = self._redis.zrangebyscore(index, "-inf", _score(before) if before else "+inf")
        return [member.decode() for member in cast(list[bytes], members)]

    def unfinished(self, video_id: str) -> list[str]:
        return self.ids(self.jobs("queued", video_id)) + self.ids(self.jobs("running", video_id))

    def page(self, index: str, limit: int, cursor: str | None) -> Page:
        """Newest first. A cursor names the last item seen, and still works once that item is deleted."""
        entries: list[tuple[bytes, float]] = []
        newest = "+inf"
        if cursor:
            score, last_id = cursor.split("-")
            entries = [entry for entry in self._range(index, score, score, -1) if entry[0].decode() < last_id]
            newest = f"({score}"
        entries += self._range(index, newest, "-inf", limit + 1)
        ids = [member.decode() for member, _ in entries[:limit]]
        return Page(ids, f"{entries[limit - 1][1]:.0f}-{ids[-1]}" if len(entries) > limit else None)

    def _range(self, index: str, newest: str, oldest: str, limit: int) -> list[tuple[bytes, float]]:
        entries = self._redis.zrevrangebyscore(index, newest, oldest, start=0, num=limit, withscores=True)
        return cast(list[tuple[bytes, float]], entries)

    def _indexes(self, video_id: str | None) -> list[tuple[Status | None, str]]:
        statuses = (None, *get_args(Status))
        return [(status, self.jobs(status, video)) for status in statuses for video in (None, video_id)]


def _score(moment: datetime) -> int:
    return round(moment.timestamp() * 1e6)
