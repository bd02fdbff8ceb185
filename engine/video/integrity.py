"""Telling a file that has lost pictures from one that is merely short.

FFmpeg's demuxers stop at a break, or skip a damaged stretch, without a word. So the file is held to what
its own index and length fields promise.
"""

from collections.abc import Callable
from typing import Literal
from uuid import UUID

import numpy as np

from engine.video.container import Bytes, Container
from engine.video.index import NONE
from engine.video.table import Table

Fault = Literal["cut", "gap"]

Step = Callable[[bytes], int | None]
"""From the bytes at a chunk's start to the distance to the next chunk, or None if no chunk starts there."""

_OPEN_ENDED = 0
"""The step over a chunk whose writer could not seek back to fill in its length."""

_LONGEST_HEADER = 282
_DURATION_SLACK = 0.5
_ASF_EMPTY_DATA = 50
_ASF_FILE_PROPERTIES = UUID("8cabdca1-a947-11cf-8ee4-00c00c205365").bytes_le
_EBML_PARENTS = (b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75")  # Segment and Cluster.
_TS_PACKET_SIZES = (188, 192, 204)


def find_fault(file: Bytes, container: Container, table: Table) -> Fault | None:
    """Whether the file breaks off or has a gap. `container` is the one that `table` was read from."""
    if table.broke_off or _ends_early(file, container, table):
        return "cut"
    if container.format in _CHUNKS and (fault := _walk(file, container, table)):
        return fault
    return "gap" if _skips_packets(file, container, table) else None


def _ends_early(file: Bytes, container: Container, table: Table) -> bool:
    match container.format:
        case "mov":
            entries = container.stream.index_entries
            return len(entries) > 0 and entries[-1].pos + entries[-1].size > file.size
        case "mpegts":
            start = int(table.positions.max())
            return all((file.size - start) % size for size in _TS_PACKET_SIZES)
        case "matroska":
            start = _ebml_step(file.read_at(0, _LONGEST_HEADER)) or 0
            _, length, content = _ebml_element(file.read_at(start, _LONGEST_HEADER)) or (b"", 0, 0)
            return start + length + (content or 0) > file.size
        case "flv":
            return _promises_more(container, table)
        case "gif":
            return not _ends_with(file, b";")
        case "mjpeg" | "jpeg_pipe":
            return not _ends_with(file, b"\xff\xd9")
        case "yuv4mpegpipe":
            return bool(table.positions[-1] + table.sizes[-1] < file.size)
        case "mxf":
            return bool(table.durations.sum() < (container.stream.duration or 0))
    return False


def _skips_packets(file: Bytes, container: Container, table: Table) -> bool:
    if container.format == "asf":
        return _asf_packets_broken(file, table)
    count = len(table.sizes)
    entries = container.stream.index_entries
    if container.format == "avi" and len(entries) > count:
        return sum(entry.size > 0 for entry in entries) > count
    for ordinal in np.flatnonzero(table.corrupt):
        # Where two recordings are joined the packet counters jump too, but no time is lost.
        around = slice(ordinal, ordinal + 4)
        steps = np.diff(table.dts[around][table.dts[around] != NONE])
        if not table.key[around][1:].any() or (steps > 1.5 * table.durations[ordinal]).any():
            return True
    return False


def _walk(file: Bytes, container: Container, table: Table) -> Fault | None:
    """Follows the length fields from chunk to chunk."""
    offset, step = _CHUNKS[container.format]
    # What follows the last picture may be padding or another program's notes.
    last_picture = int(table.positions.max())
    while offset < file.size:
        length = step(file.read_at(offset, _LONGEST_HEADER))
        if length == _OPEN_ENDED:
            return None
        if length is None:
            if offset < last_picture:
                return "gap"
            return "cut" if _promises_more(container, table) else None
        offset += length
    return "cut" if offset > file.size else None


def _promises_more(container: Container, table: Table) -> bool:
    return (container.input.duration or 0) / 1e6 > table.end + _DURATION_SLACK


def _ends_with(file: Bytes, trailer: bytes) -> bool:
    return file.read_at(max(file.size - 1024, 0), 1024).rstrip(b"\0\r\n").endswith(trailer)


def _asf_packets_broken(file: Bytes, table: Table) -> bool:
    """Whether one of the data packets, which are of one size, starts unlike the first."""
    start = _asf_step(file.read_at(0, 24)) or 0
    _, _, properties = file.read_at(0, min(start, 1 << 20)).partition(_ASF_FILE_PROPERTIES)
    size = int.from_bytes(properties[76:80], "little")
    offsets = (
        range(start + _ASF_EMPTY_DATA, int(table.positions.max()), size) if size > _ASF_EMPTY_DATA else ()
    )
    # With error correction, which every common writer uses, the first byte is constant.
    firsts = [file.read_at(offset, 1) for offset in offsets]
    return firsts[:1] == [b"\x82"] and len(set(firsts)) > 1


def _ebml_element(header: bytes) -> tuple[bytes, int, int | None] | None:
    """An element's name, the length of its header, and that of its content unless that is left open."""
    name_end = 9 - int.from_bytes(header[:1]).bit_length()
    if name_end > 4:
        return None
    if len(header) <= name_end:
        return header, name_end + 1, 0
    width = 9 - header[name_end].bit_length()
    if width > 8:
        return None
    unknown = (1 << 7 * width) - 1
    size = int.from_bytes(header[name_end : name_end + width]) & unknown
    return header[:name_end], name_end + width, None if size == unknown else size


def _ebml_step(header: bytes) -> int | None:
    if (element := _ebml_element(header)) is None:
        return None
    name, length, content = element
    return length if content is None or name in _EBML_PARENTS else length + content


def _riff_step(header: bytes) -> int | None:
    size = int.from_bytes(header[4:8], "little")
    if not header.startswith(b"RIFF"):
        return None
    return _OPEN_ENDED if size in (0, 0xFFFFFFFF) else 8 + size


def _asf_step(header: bytes) -> int | None:
    # The header and data objects share all of their GUID but the first byte.
    if header[1:8] != b"\x26\xb2\x75\x8e\x66\xcf\x11":
        return None
    size = int.from_bytes(header[16:24], "little")
    return size if size > _ASF_EMPTY_DATA else _OPEN_ENDED


def _flv_step(header: bytes) -> int | None:
    return 15 + int.from_bytes(header[1:4]) if header[0] & 0x1F in (8, 9, 18) else None


def _ogg_step(header: bytes) -> int | None:
    segments = int.from_bytes(header[26:27])
    return 27 + segments + sum(header[27 : 27 + segments]) if header.startswith(b"OggS") else None


def _program_stream_step(header: bytes) -> int | None:
    # Video CDs pad between packs with a few zeros.
    zeros = len(header) - len(header.lstrip(b"\0"))
    code = header[zeros : zeros + 12].ljust(12, b"\0")
    if not 2 <= zeros < 32 or code[0] != 1 or code[1] < 0xB9:
        return None
    if code[1] == 0xB9:  # The end of a programme.
        return zeros + 2
    if code[1] == 0xBA:  # A pack's header, of MPEG-2 or MPEG-1.
        return zeros + (12 + (code[11] & 7) if code[2] >> 6 == 1 else 10)
    return zeros + 4 + int.from_bytes(code[2:4])


_CHUNKS: dict[str, tuple[int, Step]] = {
    "matroska": (0, _ebml_step),
    "avi": (0, _riff_step),
    "asf": (0, _asf_step),
    "flv": (13, _flv_step),
    "mpeg": (0, _program_stream_step),
    "ogg": (0, _ogg_step),
}
"""Where a format's first chunk starts, and how to step to the next."""
