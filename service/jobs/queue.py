"""The RQ queue, and what Redis knows of work in progress: leases, progress and live workers.

A ticket in the queue only names a task. The worker that runs a task holds a lease on it, so a second ticket
for the same task is harmless, and a job with neither a ticket nor a lease is known to need another.
"""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, cast

import rq
from redis import Redis, RedisError
from rq.job import Job as Ticket

from service.jobs.records import Failure, Progress

LEASE_SECONDS = 8
STRAY_SECONDS = 2
"""How long a job may have neither ticket nor lease, as it does for a moment when it changes hands."""
PREVIEW_RETRY_SECONDS = 20

_HOLD = """
local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'EX', ARGV[2])
return 1
"""
_RELEASE = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1], KEYS[2]) end"
_TAKE_STRAYS = """
local queue, suspects, lease_prefix, grace = KEYS[1], KEYS[2], ARGV[1], tonumber(ARGV[2])
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6
local ticketed, suspected_since, strays = {}, {}, {}
for _, ticket in ipairs(redis.call('LRANGE', queue, 0, -1)) do
    ticketed[string.match(ticket, '^track%-(%x+)') or ''] = true
end
local flat = redis.call('HGETALL', suspects)
for i = 1, #flat, 2 do suspected_since[flat[i]] = tonumber(flat[i + 1]) end
redis.call('DEL', suspects)
for index = 3, #KEYS do
    for _, id in ipairs(redis.call('ZRANGE', KEYS[index], 0, -1)) do
        if not ticketed[id] and redis.call('EXISTS', lease_prefix .. id) == 0 then
            local since = suspected_since[id] or now
            if now - since >= grace then strays[#strays + 1] = id
            else redis.call('HSET', suspects, id, since) end
        end
    end
end
redis.call('EXPIRE', suspects, 3 * grace)
return strays
"""


@dataclass(frozen=True)
class Task:
    kind: Literal["track", "preview"]
    job_id: str

    @classmethod
    def of(cls, ticket: Ticket) -> "Task":
        return cls(*ticket.args)

    def __str__(self) -> str:
        return f"{self.kind}-{self.job_id}"


class TaskQueue:
    def __init__(self, redis: Redis, namespace: str) -> None:
        self._redis = redis
        self._namespace = namespace
        # One queue only: a worker that listens on several can lose a ticket as it takes it.
        self.rq = rq.Queue(namespace, connection=redis, serializer="json")

    def push(self, task: Task, at_front: bool = False) -> None:
        self.rq.enqueue(
            "service.jobs.tasks.perform",
            args=(task.kind, task.job_id),
            job_id=f"{task}-{secrets.token_hex(4)}",
            at_front=at_front,
            job_timeout=-1,  # The worker ends a task that stops advancing, however long a healthy one takes.
            result_ttl=10,  # With 0, RQ raises when it finds the ticket gone after a wipe.
            failure_ttl=60,
        )

    def hold(self, task: Task, worker: str) -> bool:
        """Take or renew the lease on a task. False if another worker has it."""
        return bool(self._redis.eval(_HOLD, 1, self._key("lease", task), worker, LEASE_SECONDS))

    def release(self, task: Task, worker: str) -> None:
        self._redis.eval(_RELEASE, 2, self._key("lease", task), self._key("progress", task), worker)

    def take_strays(self, indexes: Sequence[str]) -> list[str]:
        """The jobs in `indexes` that no worker has or will get. Each is handed to one caller only."""
        keys = [self.rq.key, self._key("suspects"), *indexes]
        lease_prefix = self._key("lease", Task("track", ""))
        strays = self._redis.eval(_TAKE_STRAYS, len(keys), *keys, lease_prefix, STRAY_SECONDS)
        return [job_id.decode() for job_id in cast(list[bytes], strays)]

    def report(self, task: Task, progress: Progress) -> None:
        """A task carries on while Redis is down, unseen."""
        with suppress(RedisError):
            self._redis.set(self._key("progress", task), f"{progress.done} {progress.total}", ex=24 * 3600)

    def progress(self, task: Task) -> Progress | None:
        """None if there is no report, or Redis is down."""
        with suppress(RedisError):
            if report := self._redis.get(self._key("progress", task)):
                return Progress(*map(int, report.split()))
        return None

    def ask_for_preview(self, job_id: str) -> Failure | None:
        """See that a preview is on its way, or return why the last try failed.

        Clients ask until it is there, so a lost ticket or a failure is followed by another try.
        """
        task = Task("preview", job_id)
        if failure := self._redis.get(self._key("failure", task)):
            return Failure.model_validate_json(failure)
        if self._redis.set(self._key("asked", task), "", nx=True, ex=PREVIEW_RETRY_SECONDS):
            self.push(task, at_front=True)
        return None

    def fail_preview(self, job_id: str, failure: Failure) -> None:
        """The first reason given stands."""
        key = self._key("failure", Task("preview", job_id))
        self._redis.set(key, failure.model_dump_json(), nx=True, ex=PREVIEW_RETRY_SECONDS)

    def announce_worker(self, worker: str) -> None:
        self._redis.zadd(self._key("workers"), {worker: self._clock()})

    def retire_worker(self, worker: str) -> None:
        self._redis.zrem(self._key("workers"), worker)

    def live_workers(self) -> int:
        self._redis.zremrangebyscore(self._key("workers"), 0, self._clock() - LEASE_SECONDS)
        return self._redis.zcard(self._key("workers"))

    def _clock(self) -> int:
        """Redis's own, since the workers' machines may disagree."""
        return self._redis.time()[0]

    def _key(self, *parts: object) -> str:
        return ":".join([self._namespace, *map(str, parts)])
