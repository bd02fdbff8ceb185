"""Opening an untrusted file with FFmpeg, and decoding its packets."""

import contextlib
import io
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import av
from av.stream import Disposition
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from engine.video.errors import VideoError

Packet: TypeAlias = "av.Packet[Any]"

BYTE_STREAMS = frozenset({"mpegts", "mpeg", "h264", "hevc", "vvc", "mpegvideo", "m4v", "vc1"})
"""Formats with no index, whose timestamps may be missing or start again: sought by byte offset."""

# Only formats that hold their own pictures. Playlists (concat, hls, dash) name other files.
_FORMATS = BYTE_STREAMS | {
    *("mov", "matroska", "avi", "asf", "flv", "live_flv", "ogg", "mxf", "nut", "rm", "wtv", "gxf", "swf"),
    *("ivf", "obu", "av1", "h261", "h263", "dirac", "dnxhd", "apv", "dv", "yuv4mpegpipe"),
    *("gif", "apng", "mjpeg", "mpjpeg", "jpeg_pipe", "dhav", "cine", "ser"),
}


class Bytes(io.RawIOBase):
    """A file with no name for FFmpeg to guess a format from, and no offset for a forked child to share."""

    def __init__(self, path: Path) -> None:
        self._descriptor = -1
        self._descriptor = os.open(path, os.O_RDONLY)
        self._offset = 0
        self.size = os.fstat(self._descriptor).st_size

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def read_at(self, offset: int, count: int) -> bytes:
        return os.pread(self._descriptor, count, offset) if 0 <= offset < self.size else b""

    def read(self, size: int = -1) -> bytes:
        data = self.read_at(self._offset, self.size if size < 0 else min(size, self.size))
        self._offset += len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._offset = offset + (0, self._offset, self.size)[whence]
        return self._offset

    def close(self) -> None:
        if not self.closed and self._descriptor >= 0:
            os.close(self._descriptor)
        super().close()


def decoder_options(max_pixels: int) -> dict[str, str]:
    """One thread, as there is a worker a core and a pool doesn't survive a fork, and a cap on memory."""
    # FFmpeg counts the padding too, so the exact limit is checked apart.
    return {"threads": "1", "max_pixels": str(min(2 * max_pixels + (1 << 16), 2**31 - 1))}


class Container:
    """A file's main video stream. FFmpeg is given the bytes alone, and may open nothing else."""

    def __init__(self, file: Bytes, max_pixels: int) -> None:
        file.seek(0)
        try:
            self.input = av.open(
                file,
                "r",
                options=decoder_options(max_pixels),
                container_options={"format_whitelist": ",".join(_FORMATS), "protocol_whitelist": "none"},
                metadata_errors="replace",
            )
        except av.FFmpegError:
            raise VideoError("invalid_video", _why_unreadable(file)) from None
        self.format = self.input.format.name.split(",")[0]
        try:
            self.stream = self._main_stream()
        except VideoError:
            self.close()
            raise
        self.codec: VideoCodecContext = self.stream.codec_context
        self.codec.thread_count = 1
        self.codec.options = decoder_options(max_pixels)

    def _main_stream(self) -> VideoStream:
        extras = Disposition.attached_pic | Disposition.timed_thumbnails
        streams = [stream for stream in self.input.streams.video if not stream.disposition & extras]
        if not streams:
            raise VideoError("invalid_video", "The file has no video track.")
        streams = [stream for stream in streams if stream.codec_context is not None]
        if not streams:
            raise VideoError("invalid_video", "The video's codec is unknown. Convert it to H.264.")
        return max(
            streams,
            key=lambda stream: (bool(stream.disposition & Disposition.default), stream.width * stream.height),
        )

    def demux(self, *streams: VideoStream) -> Iterator[Packet]:
        """The packets that hold data, of the given streams or else of all."""
        # At the end, PyAV may trip over a stream that began after the file was opened.
        with contextlib.suppress(IndexError):
            for packet in self.input.demux(*streams):
                if packet.size:
                    yield packet

    def packets(self) -> Iterator[Packet]:
        """The stream's packets from where the file stands, up to its end or to what can't be read."""
        try:
            yield from self.demux(self.stream)
        except av.FFmpegError:
            return

    def decode(self, packets: Iterable[Packet], ordinal: int) -> Iterator[av.VideoFrame]:
        """Pictures in the order shown, each with its packet's ordinal as `pts`. Bad packets yield none."""
        decode = self.codec.decode
        for packet in packets:
            packet.pts = packet.dts = ordinal
            ordinal += 1
            try:
                yield from decode(packet)
            except av.FFmpegError:
                continue
        try:
            yield from decode(None)
        except av.FFmpegError:
            return

    def close(self) -> None:
        self.input.close()


def _why_unreadable(file: Bytes) -> str:
    if not file.size:
        return "The file is empty."
    if file.read_at(4, 4) == b"ftyp":
        return "The MP4 or MOV file is cut short or damaged: its index can't be read."
    return (
        "The file is not a video, or its header is damaged. "
        "Send a video such as MP4, MOV, MKV, WebM or AVI, or a ZIP of numbered images."
    )
