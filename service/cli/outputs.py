"""Files that a command writes: whole or not at all, and never over one of its inputs."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from service.errors import KeytrackError, quote


def check_outputs(inputs: Mapping[str, Path | None], outputs: Mapping[str, Path | None]) -> None:
    """Refuse, before any work, an output that can't be written or is another of the files. Keys name them."""
    taken = {name: path for name, path in inputs.items() if path}
    for name, path in outputs.items():
        if path is None:
            continue
        for other_name, other in taken.items():
            if _same_file(path, other):
                detail = f"{name}: {quote(str(path))} is also {other_name}. Choose another name."
                raise KeytrackError("invalid_request", detail)
        taken[name] = path
        if failure := _why_unwritable(path):
            raise OSError(failure, os.strerror(failure), str(path))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which becomes `path` if the block succeeds and vanishes if it doesn't."""
    if _is_stream(path):
        yield path
        return
    target = path.resolve()  # A link stays a link.
    draft = target.with_name(f".keytrack-{secrets.token_hex(6)}.part")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    """Whether it is a pipe or a device, which can be written but must not be replaced."""
    return path.exists() and (
        not path.is_file() or path.parent == Path("/dev/fd") or path == Path("/dev/stdout")
    )


def _same_file(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()


def _why_unwritable(path: Path) -> int | None:
    if path.is_dir():
        return errno.EISDIR
    if path.exists() and not os.access(path, os.W_OK):
        return errno.EACCES
    if _is_stream(path):
        return None
    folder = path.resolve().parent
    if not folder.is_dir():
        return errno.ENOENT
    return None if os.access(folder, os.W_OK) else errno.EACCES
