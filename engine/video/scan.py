"""Indexing a container: one pass over its packets, and a look at its first picture."""

from array import array
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

import av
import numpy as np
from numpy.typing import NDArray

from engine.video.container import Bytes, Container
from engine.video.decoder import REORDER_DEPTH
from engine.video.errors import Limits, VideoError
from engine.video.index import NONE, Packets, VideoIndex
from engine.video.picture import Orientation
from engine.video.timeline import mean_rate, presentation, stored_order_times
from engine.video.truncation import is_cut_short

Integers = NDArray[np.int64]

# A file may begin in the middle of a group, but one with no picture in this many packets has none.
_FIRST_PICTURE_WITHIN = 2000


@dataclass
class _Table:
    """One row a packet, in the file's order."""

    positions: Integers
    sizes: Integers
    pts: Integers
    dts: Integers
    durations: Integers
    key: NDArray[np.bool_]
    shown: NDArray[np.bool_]
    corrupt: NDArray[np.bool_]
    end: float
    """When the last packet of any stream ends, in seconds."""


def scan_container(file: Bytes, limits: Limits) -> VideoIndex:
    with closing(Container(file, limits.max_pixels)) as container:
        limits.check_pixels(container.stream.width, container.stream.height)
        table = _read_table(container, limits)
        cut_short = is_cut_short(file, container, table.end)
    if len(table.sizes) > 1 and table.corrupt[-1]:
        table.shown[-1] = table.corrupt[-1] = False
        cut_short = True
    with closing(Container(file, limits.max_pixels)) as container:
        return _index(container, table, limits, cut_short)


def _read_table(container: Container, limits: Limits) -> _Table:
    rows = array("q")
    count = 0
    ends: dict[int, int] = {}
    video = container.stream.index
    vp8 = container.codec.name == "vp8"
    try:
        for packet in container.input.demux():
            if not (size := packet.size):
                continue
            pts, dts, position, duration = packet.pts, packet.dts, packet.pos, packet.duration or 0
            stream = packet.stream_index
            if (stamp := dts if pts is None else pts) is not None:
                ends[stream] = max(ends.get(stream, NONE), stamp + duration)
            if stream != video:
                continue
            # VP8 stores its hidden reference pictures as packets of their own.
            hidden = packet.is_discard or (vp8 and not memoryview(packet)[0] & 0x10)
            rows.extend(
                (
                    NONE if position is None else position,
                    size,
                    NONE if pts is None else pts,
                    NONE if dts is None else dts,
                    duration,
                    packet.is_keyframe,
                    not hidden,
                    packet.is_corrupt,
                )
            )
            count += 1
            # Up to two packets make a frame; the exact count is checked later.
            limits.check_frames(count // 2)
    except av.FFmpegError:
        if rows:
            rows.extend((NONE, 0, NONE, NONE, 0, False, False, True))
    streams = container.input.streams
    end = max((float(stamp * (streams[i].time_base or 0)) for i, stamp in ends.items()), default=0.0)
    positions, sizes, all_pts, all_dts, durations, *flags = np.array(rows, np.int64).reshape(-1, 8).T.copy()
    key, shown, corrupt = (flag.astype(bool) for flag in flags)
    return _Table(positions, sizes, all_pts, all_dts, durations, key, shown, corrupt, end)


def _index(container: Container, table: _Table, limits: Limits, cut_short: bool) -> VideoIndex:
    stream = container.stream
    pictures = container.decode(
        islice(
            container.packets(), _FIRST_PICTURE_WITHIN + int(table.shown.argmax() if len(table.shown) else 0)
        ),
        0,
    )
    first = next(pictures, None)
    if first is None:
        cause = "is cut short" if cut_short else f"is damaged, encrypted or over {limits.max_pixels:,} pixels"
        raise VideoError("invalid_video", f"No picture of the video can be decoded: it {cause}.")
    limits.check_pixels(first.width, first.height)
    start = first.pts or 0
    stored = int(table.shown.sum())
    counted = container.codec.has_b_frames and not _order_is_known(container, table)
    table.shown[:start] = False
    if counted:
        table.shown[start + 1 : _next_shown(pictures, start, len(table.shown))] = False
    elif (table.pts[table.shown] != NONE).all():
        following = slice(start, start + 2 * REORDER_DEPTH)
        table.shown[following] &= (table.pts[following] >= table.pts[start]) | table.key[
            following
        ].cumsum().astype(int).__gt__(1)
    shown = np.flatnonzero(table.shown)
    limits.check_frames(len(shown))
    if container.format == "jpeg_pipe" and len(shown) == 1:
        raise VideoError("invalid_video", "The file is a single image. Send a video or a ZIP of images.")

    tick = float(stream.time_base or 1)
    rate = float(stream.guessed_rate or stream.average_rate or 25)
    if counted or container.format == "avi" or (table.pts[shown] == NONE).any():
        ranks = np.arange(len(shown))
        times = stored_order_times(table.dts[shown], tick, rate)
    else:
        ranks, times = presentation(table.pts[shown], table.key[shown], tick, rate)
    numbers = np.full(len(table.sizes), -1)
    numbers[shown] = ranks
    keys = np.concatenate([[0], np.flatnonzero(table.key & (numbers > 0))])
    fps = mean_rate(times, tick, rate)

    warnings = []
    if cut_short:
        warnings.append(
            f"The file is cut short: it breaks off after {len(shown)} frames, at {times[-1]:.2f} s."
        )
    if len(damaged := numbers[table.corrupt & table.shown]):
        warnings.append(f"The file is damaged: data is missing near frame {damaged.min()}.")
    if stored > len(shown):
        warnings.append(
            f"The first {stored - len(shown)} pictures can't be decoded, and frame 0 is the next."
        )
    orientation = Orientation.of(first)
    width, height = orientation.size(first.width, first.height)
    aspect = float(stream.sample_aspect_ratio or 1)
    stamps = np.where(table.dts == NONE, table.pts, table.dts)
    return VideoIndex(
        width=width,
        height=height,
        fps=fps,
        duration=float(times[-1]) + 1 / fps,
        pixel_aspect=1 / aspect if orientation.transpose else aspect,
        warnings=warnings,
        times=times,
        max_pixels=limits.max_pixels,
        orientation=orientation,
        packets=Packets(table.positions, table.sizes, stamps, numbers, keys),
        counted=bool(counted),
    )


def _order_is_known(container: Container, table: _Table) -> bool:
    """Whether the timestamps of a stream that reorders its pictures tell that order."""
    pts = table.pts[table.shown]
    if container.format in ("avi", "asf", "mpeg") or (pts == NONE).any():
        return False
    return bool(((np.diff(pts) < 0) & ~table.key[table.shown][1:]).any())


def _next_shown(pictures, start: int, count: int) -> int:
    """The first packet after the first picture's that yields a picture."""
    lowest = count
    for picture in islice(pictures, REORDER_DEPTH):
        if picture.pts is not None and start < picture.pts < lowest:
            lowest = picture.pts
        if lowest == start + 1:
            break
    return lowest
