"""What the routes of one API process share."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import Annotated, TypeVar, TypeVarTuple

import anyio
from fastapi import Depends, FastAPI, Request
from fastapi.concurrency import contextmanager_in_threadpool

from service.api.endings import Endings
from service.api.frames import Frames
from service.backend import Backend
from service.jobs.janitor import ROUND_SECONDS, Janitor

HEAVY_THREADS = 8

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
log = logging.getLogger(__name__)


class Context:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.settings = backend.settings
        self.janitor = Janitor(backend)
        self.frames = Frames(backend.videos)
        self.endings = Endings()
        self._heavy = anyio.CapacityLimiter(HEAVY_THREADS)

    async def heavy(self, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """Run work that grows with a video or a result. It can't use up the quick requests' threads."""
        return await anyio.to_thread.run_sync(work, *arguments, limiter=self._heavy)

    def scratch_folder(self) -> AbstractAsyncContextManager[Path]:
        """Removing a large upload takes a while, so it is done in a thread."""
        return contextmanager_in_threadpool(self.backend.scratch.folder())

    @asynccontextmanager
    async def lifespan(self, _: FastAPI) -> AsyncIterator[None]:
        assert self.settings.redis
        listener = asyncio.create_task(self.endings.listen(self.settings.redis, self.backend.catalog.endings))
        stopping = threading.Event()
        threading.Thread(target=self._keep_house, args=[stopping], daemon=True).start()
        yield
        stopping.set()
        listener.cancel()
        self.frames.close_spare(keep=0)

    def _keep_house(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            try:
                self.janitor.do_round()
                self.frames.close_spare()
            except Exception:
                log.exception("Upkeep failed")
            stopping.wait(ROUND_SECONDS)


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Shared = Annotated[Context, Depends(_context)]
