"""A ZIP of numbered images as a video. Nothing is unpacked to disk."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import pairwise
from typing import cast

import av
import numpy as np
from av.video.codeccontext import VideoCodecContext

from engine.video.container import Bytes, decoder_options
from engine.video.decoder import Numbered
from engine.video.errors import Limits, VideoError
from engine.video.frame import Frame
from engine.video.index import VideoIndex
from engine.video.picture import Converter, Orientation, is_full_range

RATE = 30.0
"""Images have no timestamps, so this many are taken to be shown a second."""

_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
# Suffixes often lie, so the content picks the decoder.
_CODECS = {
    b"\xff\xd8": "mjpeg",
    b"\x89P": "png",
    b"BM": "bmp",
    b"II": "tiff",
    b"MM": "tiff",
    b"RI": "webp",
    b"P5": "pgm",
    b"P6": "ppm",
}
# Uncompressed 16-bit RGBA, and room for metadata.
_MOST_BYTES_A_PIXEL = 8
_METADATA_BYTES = 1 << 20
# Python holds the whole list of files in memory, at up to ten times this size. About 300,000 names fit.
_LONGEST_LIST_BYTES = 32 << 20
_ENCRYPTED = 1
_UNPACKING_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)


def is_zip(file: Bytes) -> bool:
    return file.read_at(0, 4) in (b"PK\x03\x04", b"PK\x05\x06")


def scan_images(file: Bytes, limits: Limits) -> VideoIndex:
    with _open(file) as archive:
        members = _members(archive)
        _check(members, limits)
        first = _decode(archive, members[0], limits)
    if first is None:
        raise VideoError("invalid_video", f"The ZIP's first image, {members[0].filename!r}, is damaged.")
    width, height = Orientation.of(first).size(first.width, first.height)
    return VideoIndex(
        width=width,
        height=height,
        fps=RATE,
        duration=len(members) / RATE,
        pixel_aspect=1.0,
        warnings=_numbering_warnings(members),
        times=np.round(np.arange(len(members)) / RATE, 9),
        max_pixels=limits.max_pixels,
        full_range=is_full_range(first),
    )


class Images:
    """Reads a ZIP, as `Decoder` reads a container. Every image is a key picture."""

    def __init__(self, file: Bytes, index: VideoIndex) -> None:
        self.wanted = 0
        self._index = index
        self._archive = _open(file)
        self._members = _members(self._archive)
        self._converter = Converter(index.full_range)
        self._limits = Limits(max_pixels=index.max_pixels)

    def key_before(self, number: int) -> int:
        return number

    def pictures(self, number: int) -> Iterator[Numbered]:
        """Pictures from the last sound one at or before frame `number`."""
        for earlier in range(number, -1, -1):
            if picture := self._picture(earlier):
                yield earlier, picture
                break
        for later in range(number + 1, len(self._members)):
            if picture := self._picture(later):
                yield later, picture

    def frame(self, number: int, picture: av.VideoFrame) -> Frame:
        """Each image is turned by its own EXIF orientation."""
        orientation = Orientation.of(picture)
        size = orientation.size(self._index.width, self._index.height)
        return orientation.apply(self._converter.frame(number, picture, size))

    def close(self) -> None:
        self._archive.close()

    def _picture(self, number: int) -> av.VideoFrame | None:
        try:
            return _decode(self._archive, self._members[number], self._limits)
        except VideoError:
            return None


def _list_bytes(file: Bytes) -> int:
    """The size of the list of files, as the end record gives it, or the 64-bit one if there is one."""
    tail = file.read_at(max(file.size - (1 << 17), 0), 1 << 17)
    end = tail.rfind(b"PK\x05\x06")
    if end >= 76 and tail.startswith(b"PK\x06\x06", end - 76):
        return int.from_bytes(tail[end - 36 : end - 28], "little")
    return int.from_bytes(tail[end + 12 : end + 16], "little") if end >= 0 else 0


def _open(file: Bytes) -> zipfile.ZipFile:
    if _LONGEST_LIST_BYTES < _list_bytes(file) < file.size:
        raise VideoError(
            "video_too_large",
            f"The ZIP's list of files is over the limit of {_LONGEST_LIST_BYTES:,} bytes. Split it.",
        )
    try:
        return zipfile.ZipFile(file)
    except _UNPACKING_ERRORS:
        raise VideoError(
            "invalid_video", "The ZIP is cut short or damaged: its list of files is lost."
        ) from None


def _members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """The images in the order of the numbers in their names, less the hidden files that desktops add."""
    images = [
        member
        for member in archive.infolist()
        if (name := _path(member).lower()).endswith(_SUFFIXES)
        and not re.search(r"/(\.[^./]|__macosx/)", name)
    ]
    return sorted(images, key=lambda member: _natural(_path(member).lower().rpartition(".")[0]))


def _path(member: zipfile.ZipInfo) -> str:
    return "/" + member.filename.replace("\\", "/")


def _natural(name: str) -> list[str | float]:
    """Text and numbers by turns. Names that are just a decimal number, such as a time, count as one."""
    parts = re.split(r"((?<=/)[0-9]{1,30}\.[0-9]+$|[0-9]{1,30})", name)
    return [(float(part) if "." in part else int(part)) if i % 2 else part for i, part in enumerate(parts)]


def _check(members: list[zipfile.ZipInfo], limits: Limits) -> None:
    if not members:
        raise VideoError("invalid_video", f"The ZIP holds no images ({', '.join(_SUFFIXES)}).")
    limits.check_frames(len(members))
    if (total := sum(member.file_size for member in members)) > limits.max_unpacked_bytes:
        raise VideoError(
            "video_too_large",
            f"The ZIP's images unpack to {total:,} bytes; the limit is {limits.max_unpacked_bytes:,}.",
        )
    for member in members:
        if member.flag_bits & _ENCRYPTED:
            raise VideoError("invalid_video", "The ZIP is encrypted. Pack it without a password.")
        # Python's other unpackers can't be told to stop at a size.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise VideoError("invalid_video", "The ZIP uses an unusual compression. Pack it with Deflate.")
        if member.file_size > limits.max_pixels * _MOST_BYTES_A_PIXEL + _METADATA_BYTES:
            raise VideoError(
                "video_too_large",
                f"The image {member.filename!r} unpacks to {member.file_size:,} bytes, "
                f"more than the limit of {limits.max_pixels:,} pixels can take.",
            )
    for before, after in pairwise(members):
        one, other = (_path(member).rpartition(".")[0] for member in (before, after))
        if one == other or one.rpartition("/")[0] != other.rpartition("/")[0]:
            raise VideoError(
                "invalid_video",
                f"The ZIP holds more than one sequence of images: {before.filename!r} and "
                f"{after.filename!r}. Send one folder, with one image for each number.",
            )


def _numbering_warnings(members: list[zipfile.ZipInfo]) -> list[str]:
    """Names an image that seems to be missing or not to belong, as it shifts the frames after it."""
    names = [_natural(_path(member).lower().rpartition(".")[0]) for member in members]
    steps = [
        cast(float, after[-2]) - cast(float, before[-2])
        if len(before) == len(after) > 1 and before[:-2] == after[:-2]
        else np.nan
        for before, after in pairwise(names)
    ]
    # Names that are timestamps have no regular step to break.
    if steps.count(1) < len(steps) / 2:
        return []
    return [
        f"The images' numbering breaks between {members[i].filename!r} and {members[i + 1].filename!r}, "
        f"which are frames {i} and {i + 1}."
        for i in np.flatnonzero(np.array(steps) != 1)[:1]
    ]


def _decode(archive: zipfile.ZipFile, member: zipfile.ZipInfo, limits: Limits) -> av.VideoFrame | None:
    """None for a damaged image. One past the limit raises `VideoError`."""
    try:
        with archive.open(member) as packed:
            data = packed.read(member.file_size)
        if (name := _CODECS.get(data[:2])) is None:
            return None
        codec = cast(VideoCodecContext, av.CodecContext.create(name, "r"))
        codec.thread_count = 1
        # Left to itself, the JPEG decoder passes off part of a picture as the whole.
        strictness = {"err_detect": "explode"} if name == "mjpeg" else {}
        codec.options = decoder_options(limits.max_pixels) | strictness
        # A packet of FFmpeg's own has the padding that its decoders read into.
        packet = av.Packet(len(data))
        packet.update(data)
        pictures = codec.decode(packet) or codec.decode(None)
    except av.error.ArgumentError:
        raise VideoError(
            "video_too_large",
            f"The image {member.filename!r} is over the limit of {limits.max_pixels:,} pixels.",
        ) from None
    except (av.FFmpegError, *_UNPACKING_ERRORS):
        return None
    if not pictures:
        return None
    limits.check_pixels(pictures[0].width, pictures[0].height)
    return pictures[0]
