"""Processes that `serve` starts, keeps alive and never leaves behind."""

import logging
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

RESTART_SECONDS = 1
STOP_SECONDS = 10

# A watcher in the child's process group waits for the end of a pipe that only this process can write to,
# and then sends SIGTERM to the group. The system closes the pipe however this process ends, SIGKILL included.
# The child stays in our session, because Linux weighs priorities only within one. Ignoring SIGTTOU lets it
# log to the terminal from the background.
_WITH_LIFELINE = [
    "/bin/sh",
    "-c",
    'trap "" TTOU; exec 3<&0; (read -r _ <&3; kill 0) >/dev/null 2>&1 & exec "$@" 3<&-',
    "sh",
]

log = logging.getLogger(__name__)


@contextmanager
def kept_alive(name: str, command: Sequence[str], count: int = 1) -> Iterator[None]:
    """Run `count` copies of a command for the length of the block, and restart any that exits."""
    children = [_start(command) for _ in range(count)]
    stopping = threading.Event()

    def restart_the_dead() -> None:
        while not stopping.wait(RESTART_SECONDS):
            for place, child in enumerate(children):
                if child.poll() is not None:
                    log.warning(
                        "%s %d ended with status %d, and is started again", name, child.pid, child.returncode
                    )
                    _cut_lifeline(child)
                    with suppress(OSError):  # Out of memory or processes: the next round tries again.
                        children[place] = _start(command)

    keeper = threading.Thread(target=restart_the_dead, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stopping.set()
        keeper.join()
        _stop(children)


def _start(command: Sequence[str]) -> subprocess.Popen[bytes]:
    return subprocess.Popen([*_WITH_LIFELINE, *command], stdin=subprocess.PIPE, process_group=0)


def _cut_lifeline(child: subprocess.Popen[bytes]) -> None:
    assert child.stdin
    child.stdin.close()


def _stop(children: Sequence[subprocess.Popen[bytes]]) -> None:
    for child in children:
        _cut_lifeline(child)
    deadline = time.monotonic() + STOP_SECONDS
    for child in children:
        try:
            child.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
