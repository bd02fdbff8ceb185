"""Indexing a container: which packet yields which frame, and when it is shown."""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice

import av
import numpy as np

from engine.video.container import BYTE_STREAMS, Bytes, Container
from engine.video.decoder import REORDER_DEPTH
from engine.video.errors import Limits, VideoError
from engine.video.index import NONE, Integers, Packets, VideoIndex
from engine.video.integrity import Fault, find_fault
from engine.video.picture import Orientation, is_full_range
from engine.video.table import Table, read_table
from engine.video.timeline import Times, rate_and_duration, restarts, times_of

# A file may begin in the middle of a group, but one with no picture in this many packets has none.
_FIRST_PICTURE_WITHIN = 2000
_DEFAULT_RATE = 25
# These store no presentation timestamp for some or all packets, and FFmpeg makes them up.
_GUESSED_PTS = ("avi", "asf", "mpeg")


def scan_container(file: Bytes, limits: Limits) -> VideoIndex:
    with closing(Container(file, limits.max_pixels)) as container:
        limits.check_pixels(container.codec.width, container.codec.height)
        table = read_table(container, limits)
        if not table.shown.any():
            raise VideoError("invalid_video", "The video has no pictures, or is cut short before the first.")
        fault = find_fault(file, container, table)
    with closing(Container(file, limits.max_pixels)) as container:
        return _index(container, table, limits, fault)


def _index(container: Container, table: Table, limits: Limits, fault: Fault | None) -> VideoIndex:
    stream = container.stream
    packets = islice(container.packets(), int(table.shown.argmax()) + _FIRST_PICTURE_WITHIN)
    pictures = container.decode(packets, 0)
    first = next(pictures, None)
    if first is None:
        limits.check_pixels(container.codec.width, container.codec.height)
        raise VideoError(
            "invalid_video",
            "No picture of the video can be decoded: it is cut short, damaged or encrypted, "
            f"or its pictures are over the limit of {limits.max_pixels:,} pixels.",
        )
    limits.check_pixels(first.width, first.height)
    counted, skipped = _hide_pictureless(container, table, first, pictures)
    shown = np.flatnonzero(table.shown)
    limits.check_frames(len(shown))
    if len(shown) == 1 and container.format == "jpeg_pipe":
        raise VideoError("invalid_video", "The file is a single image. Send a video or a ZIP of images.")

    pts, dts = table.pts[shown], table.dts[shown]
    stamped = container.format not in _GUESSED_PTS and (pts != NONE).all()
    order = np.lexsort((pts, restarts(dts).cumsum())) if stamped else np.arange(len(shown))
    numbers = np.full(len(table.sizes), -1)
    numbers[shown if counted else shown[order]] = np.arange(len(shown))
    tick = float(stream.time_base or 1)
    rate = float(stream.guessed_rate or stream.average_rate or _DEFAULT_RATE)
    # With no timestamp of its own, a picture is shown when the decoder lets it go.
    delay = container.codec.reorder_depth
    times = times_of(
        pts[order] if stamped else np.pad(dts, (0, delay), constant_values=NONE)[delay:], tick, rate
    )
    fps, duration = rate_and_duration(times, tick, rate, int(table.durations[shown[order[-1]]]))

    orientation = Orientation.of(first)
    width, height = orientation.size(first.width, first.height)
    aspect = float(stream.sample_aspect_ratio or container.codec.sample_aspect_ratio or 1)
    stamps = np.where(table.dts == NONE, table.pts, table.dts)
    return VideoIndex(
        width=width,
        height=height,
        fps=fps,
        duration=duration,
        pixel_aspect=1 / aspect if orientation.transpose else aspect,
        warnings=_warnings(fault, skipped, times),
        times=times,
        max_pixels=limits.max_pixels,
        full_range=is_full_range(first),
        orientation=orientation,
        packets=Packets(table.positions, table.sizes, stamps, numbers, _keys(table, numbers)),
        counted=counted,
    )


def _hide_pictureless(
    container: Container, table: Table, first: av.VideoFrame, later: Iterator[av.VideoFrame]
) -> tuple[bool, int]:
    """Clears `table.shown` for second fields, and for pictures whose references precede the file's start.

    Returns whether frames have to be counted, and how many pictures were lost at the start.
    """
    start = min(first.pts or 0, len(table.shown) - 1)
    barren = None
    if len(fields := _field_packets(container, table, first)):
        barren = _barren_packets(table, start, later)
        # Outside byte streams, a short duration alone may mean a variable rate.
        if container.format in BYTE_STREAMS or start + 1 in barren:
            table.shown[fields[(np.arange(len(fields)) - fields.searchsorted(start)) % 2 == 1]] = False
            table.durations[fields] *= 2
    stored = table.shown.sum()
    counted = bool(container.codec.has_b_frames) and not _order_is_known(container, table)
    if counted:
        table.shown[_barren_packets(table, start, later) if barren is None else barren] = False
    elif container.codec.has_b_frames:
        part = restarts(table.dts).cumsum()
        table.shown &= (part > part[start]) | ((part == part[start]) & (table.pts >= table.pts[start]))
        table.shown[: np.flatnonzero(table.key[: start + 1]).max(initial=0)] = False
    else:
        table.shown[:start] = False
    table.shown[start] = True
    return counted, int(stored - table.shown.sum())


def _field_packets(container: Container, table: Table, first: av.VideoFrame) -> Integers:
    """The packets that last half a frame. Camcorders and broadcasters store H.264 fields apart."""
    frame_rate, tick = container.codec.framerate, container.stream.time_base
    if container.codec.name != "h264" or not (first.interlaced_frame and frame_rate and tick):
        return np.empty(0, np.int64)
    return np.flatnonzero((table.durations > 0) & (table.durations < 0.75 / float(frame_rate * tick)))


def _order_is_known(container: Container, table: Table) -> bool:
    """Whether the timestamps of a stream that may reorder its pictures tell that order."""
    pts, dts = table.pts[table.shown], table.dts[table.shown]
    if container.format in _GUESSED_PTS or (pts == NONE).any():
        return False
    # A bare stream copied into a container gets timestamps that just rise.
    return bool(((pts[1:] < pts[:-1]) & ~restarts(dts)[1:]).any())


def _barren_packets(table: Table, start: int, later: Iterator[av.VideoFrame]) -> list[int]:
    """The packets around the first picture's, `start`, that none of the next pictures comes from."""
    seen = {start}
    shown = np.flatnonzero(table.shown)
    expected = set(shown[: shown.searchsorted(start, "right") + 1].tolist())
    for picture in islice(later, REORDER_DEPTH):
        seen.add(picture.pts or 0)
        if expected <= seen:
            break
    end = min((ordinal for ordinal in seen if ordinal > start), default=len(table.shown))
    return [ordinal for ordinal in range(min(end, len(table.shown))) if ordinal not in seen]


def _keys(table: Table, numbers: Integers) -> Integers:
    """The file's start, and the later key packets that are shown after all that precedes them."""
    latest = (numbers == np.maximum.accumulate(numbers)) & (numbers > 0)
    return np.concatenate([[0], np.flatnonzero(table.key & latest)])


def _warnings(fault: Fault | None, skipped: int, times: Times) -> list[str]:
    warnings = []
    if fault == "cut":
        warnings.append(
            f"The file is cut short: it breaks off at frame {len(times) - 1} ({times[-1]:.2f} s)."
        )
    if fault == "gap":
        warnings.append("The file is damaged: part of it can't be read, so pictures may be missing.")
    if skipped > 0:
        warnings.append(
            f"The file's start is cut off or damaged: frame 0 comes after {skipped} that can't be decoded."
        )
    return warnings
