"""Telling a file that breaks off from one that is merely short."""

from engine.video.container import Bytes, Container


def is_cut_short(file: Bytes, container: Container, end: float) -> bool:
    """Whether the container promises more than it holds. Its last packet ends at `end` seconds."""
    entries = container.stream.index_entries
    if len(entries) and entries[-1].pos + entries[-1].size > file.size:
        return True
    return container.format == "matroska" and (container.input.duration or 0) / 1e6 > end + 0.5
