"""One pass over a container's packets, with no decoding."""

from array import array
from dataclasses import dataclass

import av
import numpy as np
from numpy.typing import NDArray

from engine.video.container import Container, Packet
from engine.video.errors import Limits
from engine.video.index import NONE, Integers

_VP8_SHOW_FRAME = 0x10


@dataclass
class Table:
    """The video stream's packets, one row each in the file's order. Times are in the stream's ticks."""

    positions: Integers
    sizes: Integers
    pts: Integers
    dts: Integers
    durations: Integers
    key: NDArray[np.bool_]
    shown: NDArray[np.bool_]
    """False for a packet that yields no picture of its own."""
    corrupt: NDArray[np.bool_]
    broke_off: bool
    """The file's last packet, of whichever stream, is incomplete."""
    end: float
    """About when the last stream ends, in seconds."""


def read_table(container: Container, limits: Limits) -> Table:
    rows = array("q")
    count = 0
    broke_off = False
    last: dict[int, Packet] = {}
    video = container.stream.index
    vp8 = container.codec.name == "vp8"
    try:
        for packet in container.demux():
            broke_off = packet.is_corrupt
            last[stream := packet.stream_index] = packet
            if stream != video:
                continue
            position, pts, dts = packet.pos, packet.pts, packet.dts
            # An edit list discards packets, and VP8 gives its hidden reference pictures their own.
            hidden = packet.is_discard or (vp8 and not memoryview(packet)[0] & _VP8_SHOW_FRAME)
            rows.extend(
                (
                    NONE if position is None else position,
                    packet.size,
                    NONE if pts is None else pts,
                    NONE if dts is None else dts,
                    packet.duration or 0,
                    packet.is_keyframe,
                    not hidden,
                    broke_off,
                )
            )
            count += 1
            if not count % 1024:
                # An interlaced frame may take two packets. The exact count is checked later.
                limits.check_frames(count // 2)
    except av.FFmpegError:
        # This demuxer takes the closing boundary for a broken picture.
        broke_off = broke_off or container.format != "mpjpeg"
    columns = np.frombuffer(rows, np.int64).reshape(-1, 8).T
    positions, sizes, all_pts, all_dts, durations = columns[:5].copy()
    key, shown, corrupt = columns[5:].astype(bool)
    if count > 1 and corrupt[-1] and broke_off:
        shown[-1] = corrupt[-1] = False
    ends = [((packet.pts or 0) + (packet.duration or 0)) * packet.time_base for packet in last.values()]
    end = max([int(all_pts.max(initial=0)) * float(container.stream.time_base or 0), *map(float, ends)])
    return Table(positions, sizes, all_pts, all_dts, durations, key, shown, corrupt, broke_off, end)
