"""The RQ worker. It warms the engine up once, forks a child for each task, and watches over that child.

All that must happen even if the child hangs is done by the parent: it renews the lease, and kills the child
when the job is canceled or deleted, when it stops advancing, or when the worker is told to stop.
"""

import gc
import logging
import os
import signal
import threading
import time
from contextlib import suppress

import rq
from redis import RedisError
from rq.executions import Execution
from rq.job import Job as Ticket

from service.backend import Backend
from service.errors import KeytrackError
from service.jobs import tasks
from service.jobs.janitor import ROUND_SECONDS, Janitor
from service.jobs.queue import Task
from service.jobs.records import Failure, Interruption, Progress

NICENESS = 5
"""Of a task's process. With every core tracking, the API still answers at once."""

log = logging.getLogger(__name__)


class Worker(rq.Worker):
    max_connection_wait_time = 2

    def __init__(self, backend: Backend) -> None:
        super().__init__(
            backend.queue.rq,
            connection=backend.redis,
            serializer="json",
            job_monitoring_interval=1,
            maintenance_interval=ROUND_SECONDS,
            worker_ttl=15 + ROUND_SECONDS,  # RQ waits for a ticket 15 s less than this at a time.
        )
        self._backend = backend
        self._janitor = Janitor(backend)
        self._progress: Progress | None = None
        self._advanced_at = 0.0
        self.told_to_stop = False

    def subscribe(self) -> None:
        """RQ's remote commands are not used, and their listener would be a thread alive at every fork."""

    def run_maintenance_tasks(self) -> None:
        self._show_signs_of_life()
        self._janitor.do_round()
        super().run_maintenance_tasks()  # type: ignore[no-untyped-call]

    def execute_job(self, job: Ticket, queue: rq.Queue) -> None:
        task = Task.of(job)
        if not self._backend.queue.hold(task, self.name):
            queue.intermediate_queue.remove(job.id)
            job.delete()
            return
        self._progress, self._advanced_at = None, time.monotonic()
        try:
            super().execute_job(job, queue)
        finally:
            if self.horse_pid:  # RQ gave up watching it.
                self.kill_horse()
                self.wait_for_horse()
            self._settle(task)

    def fork_work_horse(self, job: Ticket, queue: rq.Queue) -> None:
        super().fork_work_horse(job, queue)
        if self.told_to_stop:
            self.kill_horse()

    def maintain_heartbeats(self, job: Ticket, execution: Execution) -> None:
        """Called every second while the child runs. The child outlives an outage of Redis or storage."""
        backend, task = self._backend, Task.of(job)
        try:
            backend.queue.hold(task, self.name)
            self._show_signs_of_life()
            super().maintain_heartbeats(job, execution)
            progress = backend.queue.progress(task)
            if progress != self._progress:
                self._progress, self._advanced_at = progress, time.monotonic()
        except RedisError:
            self._advanced_at = time.monotonic()
        with suppress(OSError, RedisError, KeytrackError):
            stored = backend.jobs.find(task.job_id)
            if not stored or not tasks.is_wanted(backend, task, stored):
                self.kill_horse()
            elif time.monotonic() - self._advanced_at > (limit := backend.settings.job_stall_seconds):
                self.kill_horse()
                detail = f"The work made no progress for {limit:g} s, and was stopped."
                tasks.fail(backend, task, Failure(code="stalled", detail=detail))

    def handle_warm_shutdown_request(self) -> None:
        self.told_to_stop = True
        self.kill_horse()

    def kill_horse(self, sig: signal.Signals = signal.SIGKILL) -> None:
        # RQ would signal the child's process group, which just after the fork is still the worker's own.
        if self.horse_pid:
            with suppress(ProcessLookupError):
                os.kill(self.horse_pid, sig)

    def setup_work_horse_signals(self) -> None:
        """RQ calls this first thing in the child."""
        os.nice(NICENESS)
        # A signal for the whole service reaches the parent too, which hands the job back.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        threading.Thread(target=self._exit_with_parent, daemon=True).start()

    def _show_signs_of_life(self) -> None:
        self._backend.queue.announce_worker(self.name)
        if path := self._backend.settings.heartbeat_file:
            with suppress(OSError):
                path.touch()

    def _exit_with_parent(self) -> None:
        while os.getppid() == self.pid:
            time.sleep(0.25)
        os._exit(1)

    def _settle(self, task: Task) -> None:
        """The child has gone. See to what it left unfinished; failing that, a janitor will."""
        backend = self._backend
        with suppress(RedisError):
            backend.queue.release(task, self.name)
        with suppress(OSError, RedisError, KeytrackError):
            job = backend.jobs.get(task.job_id)
            if task.kind == "preview":
                if tasks.is_wanted(backend, task, job) and not self.told_to_stop:
                    backend.queue.fail_preview(job.id, Failure(code="worker_died", detail="Its worker died."))
            # If even the attempt could not be stored, trying again at once would be a busy loop.
            elif job.status != "queued" or self.told_to_stop:
                backend.recover(job.id, Interruption(cause="handed_back" if self.told_to_stop else "died"))


def work(backend: Backend) -> None:
    """Take tasks until SIGTERM or SIGINT. RQ's loop gives up on some Redis errors, and is started again."""
    log.info("Loading the engine. The first time, it is compiled, which takes a minute or two.")
    from engine.run import warm_up

    warm_up()
    gc.freeze()  # A child's collector would otherwise touch, and so copy, all of the parent's memory.
    while True:
        worker = None
        try:
            worker = Worker(backend)
            log.info("Worker ready")
            worker.work(logging_level="ERROR")
            backend.queue.retire_worker(worker.name)
        except RedisError as error:
            log.warning("Waiting for Redis: %s", error)
        if worker and worker.told_to_stop:
            return
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        time.sleep(1)
