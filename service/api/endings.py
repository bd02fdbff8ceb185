"""Wakes the requests that wait on a job the moment it ends, over one Redis subscription."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from redis import RedisError
from redis.asyncio import Redis


class Endings:
    """An announcement can be missed, so a waiting request also looks for itself now and then."""

    def __init__(self) -> None:
        self._waiting: dict[str, set[asyncio.Event]] = {}

    async def listen(self, url: str, channel: str) -> None:
        """Runs until it is canceled."""
        while True:
            with suppress(RedisError, OSError):
                async with Redis.from_url(url) as redis, redis.pubsub() as subscription:
                    await subscription.subscribe(channel)
                    while True:
                        message = await subscription.get_message(ignore_subscribe_messages=True, timeout=60)
                        for event in self._waiting.get(message["data"].decode(), ()) if message else ():
                            event.set()
            await asyncio.sleep(0.25)

    @contextmanager
    def watch(self, job_id: str) -> Iterator[asyncio.Event]:
        event = asyncio.Event()
        events = self._waiting.setdefault(job_id, set())
        events.add(event)
        try:
            yield event
        finally:
            events.remove(event)
            if not events:
                del self._waiting[job_id]
