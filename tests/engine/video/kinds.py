"""Videos as people bring them. Each kind says how it is made and what reading it must give."""

import io
import zipfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import av
import cv2
import numpy as np
from av.stream import Disposition

from tests.engine.video.fields import write_fields
from tests.engine.video.painting import COUNT, HEIGHT, WIDTH, encode, paint, remux


@dataclass(frozen=True)
class Kind:
    write: Callable
    numbers: Sequence[int] = range(COUNT)
    """What is painted on each frame. Divided by `rate`, it is the time too."""
    rate: float = 25
    size: tuple[int, int] = (WIDTH, HEIGHT)
    pixel_aspect: float = 1
    grey: bool = False
    warning: str | None = None


def plain(format, codec="libx264", *, grey=False, pixel_aspect=1, **arguments):
    expected = {name: arguments[name] for name in ("numbers", "rate", "size") if name in arguments}
    write = partial(encode, format=format, codec=codec, **arguments)
    return Kind(write, grey=grey, pixel_aspect=pixel_aspect, **expected)


def x264(settings):
    return {"x264-params": settings}


OPEN_GOP = x264("open-gop=1:bframes=3:b-adapt=0:scenecut=0:keyint=10")
X265 = {"x265-params": "log-level=none:pools=none:frame-threads=1:keyint=12", "preset": "ultrafast"}
VARIABLE = [n for n in range(90) if n < 30 or n % 3 == 0]


def write_av1(path):
    """Run as root, SVT-AV1 gives the thread that opens it real-time priority for good. So it gets its own."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(
            encode, path, "mp4", "libsvtav1", options={"preset": "12", "svtav1-params": "lp=1"}
        ).result()


class Pipe(io.RawIOBase):
    """A file that its writer can't seek in."""

    def __init__(self, file):
        self.write = file.write

    def writable(self):
        return True


def piped(format, codec, **arguments):
    def write(path):
        with path.open("wb") as file:
            encode(Pipe(file), format, codec, **arguments)

    return Kind(write)


def copied(format, change, source="mp4", options=None, **expected):
    def write(path):
        remux(encode(path.with_name("source"), source, options=options), path, format, change)

    return Kind(write, **expected)


def start_at(number):
    """What trimming without re-encoding does: earlier packets stay, and an edit list hides them."""

    def change(packets):
        for packet in packets:
            shift = int(number / (25 * packet.time_base))
            packet.pts, packet.dts = packet.pts - shift, packet.dts - shift
        return packets

    return change


def stamp_in_order(packets_a_second):
    def change(packets):
        for ordinal, packet in enumerate(packets):
            packet.time_base = Fraction(1, packets_a_second)
            packet.pts = packet.dts = ordinal
            packet.duration = 1
        return packets

    return change


def mark_all_as_keys(packets):
    for packet in packets:
        packet.is_keyframe = True
    return packets


def hidden_vp8(path):
    def hide_every_seventh(packets):
        for packet in packets[6::7]:
            data = bytes(packet)
            packet.update(bytes([data[0] & ~0x10]) + data[1:])
        return packets

    remux(encode(path.with_name("source"), "webm", "libvpx"), path, "webm", hide_every_seventh)


def from_second_key(packets):
    return packets[[i for i, packet in enumerate(packets) if packet.is_keyframe][1] :]


def turned(degrees, hflip=False, vflip=False, **arguments):
    def turn(stream, image):
        stream.set_display_rotation(degrees, hflip=hflip, vflip=vflip)
        return np.rot90(image[:: -1 if vflip else 1, :: -1 if hflip else 1], -degrees // 90)

    return plain("mp4", turn=turn, **arguments)


def longer_audio(output, codec="aac"):
    stream = output.add_stream(codec, rate=48000, layout="mono")

    def finish():
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 3 * 48000), np.float32), "fltp", "mono")
        sound.sample_rate, sound.pts = 48000, 0
        output.mux(stream.encode(sound) + stream.encode(None))

    return finish


def cover_art(output):
    stream = output.add_stream("mjpeg", width=320, height=320, pix_fmt="yuvj420p")
    stream.disposition = Disposition.attached_pic
    return lambda: output.mux(stream.encode(av.VideoFrame(320, 320, "yuvj420p")) + stream.encode(None))


def joined(second_size, second_offset):
    def write(path):
        first = encode(path, "mpegts", numbers=range(25), offset=25).read_bytes()
        second = encode(path, "mpegts", numbers=range(25, COUNT), offset=second_offset, size=second_size)
        path.write_bytes(first + second.read_bytes())

    return Kind(write)


def fields_in(format):
    def write(path):
        remux(write_fields(path.with_name("source"), COUNT), path, format, stamp_in_order(50))

    return Kind(write, size=(160, 128), grey=True)


def image_bytes(number, suffix=".jpg", size=(WIDTH, HEIGHT)):
    return cv2.imencode(suffix, paint(number, size)[..., ::-1])[1].tobytes()


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in sorted(files.items()):
            archive.writestr(name, data)
    return path


def jpeg_folder(path):
    extras = {"__MACOSX/clip/._1.jpg": b"x", "clip/._2.jpg": b"x", "clip/groundtruth.txt": b"1,2,3,4"}
    write_zip(path, {f"clip/{n + 1}.jpg": image_bytes(n) for n in range(COUNT)} | extras)


def mixed_images(path):
    suffixes = [".png", ".jpg", ".bmp", ".tiff", ".webp", ".ppm"]
    sizes = [(WIDTH, HEIGHT)] * 4 + [(241, 181)]
    write_zip(path, {f"Shot {n:03}.JPG": image_bytes(n, suffixes[n % 6], sizes[n % 5]) for n in range(COUNT)})


def portrait_photos(path):
    exif = b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"
    header = b"\xff\xd8\xff\xe1" + (len(exif) + 2).to_bytes(2) + exif
    photos = [cv2.imencode(".jpg", np.rot90(paint(n))[..., ::-1])[1].tobytes() for n in range(COUNT)]
    write_zip(path, {f"{n / 4}.jpeg": header + photo[2:] for n, photo in enumerate(photos)})


KINDS = {
    "mp4": plain("mp4"),
    "one frame": plain("mp4", numbers=range(1)),
    "one key picture": plain("mp4", options=x264("keyint=infinite:scenecut=0")),
    "fragmented mp4": plain("mp4", muxer={"movflags": "frag_keyframe+empty_moov"}),
    "ntsc rate": plain("mov", rate=Fraction(30000, 1001)),
    "variable rate": plain("mp4", numbers=VARIABLE),
    "variable rate in mkv": plain("matroska", numbers=VARIABLE),
    "variable rate in avi": plain("avi", "mpeg4", numbers=VARIABLE),
    "variable rate with b-frames in avi": plain("avi", numbers=[*VARIABLE, 88, 89], options=OPEN_GOP),
    "trimmed at a b-frame": copied("mp4", start_at(15), options=OPEN_GOP, numbers=range(15, COUNT)),
    "trimmed at a p-frame": copied("mp4", start_at(14), options=OPEN_GOP, numbers=range(14, COUNT)),
    "late start": plain("mp4", offset=13),
    "transport stream": plain("mpegts", offset=37),
    "blu-ray transport stream": plain("mpegts", muxer={"mpegts_m2ts_mode": "1"}),
    "clock wraps": plain("mpegts", offset=2**33 // 3600 - 20),
    "starts mid-group": copied(
        "mpegts", lambda packets: packets[5:], "mpegts", numbers=range(12, COUNT), warning="start"
    ),
    "starts at an open group": copied(
        "matroska", from_second_key, options=OPEN_GOP, numbers=range(10, COUNT), warning="start"
    ),
    "bare stream that starts at an open group": copied(
        "h264", from_second_key, "mpegts", OPEN_GOP, numbers=range(10, COUNT), warning="start"
    ),
    **{f"turned {degrees}": turned(degrees) for degrees in (90, 180, 270)},
    **{f"turned {degrees} and mirrored": turned(degrees, hflip=True) for degrees in (0, 90, 180, 270)},
    "turned, with non-square pixels": turned(90, sample_aspect_ratio=Fraction(2), pixel_aspect=0.5),
    "piped webm": piped("webm", "libvpx"),
    "piped avi": piped("avi", "mpeg4"),
    "piped flv": piped("flv", "libx264"),
    "piped wmv": piped("asf", "wmv2"),
    "vp8 with hidden pictures": Kind(hidden_vp8, numbers=[n for n in range(COUNT) if n % 7 != 6]),
    "bare h264": plain("h264", rate=30),
    "bare h264 with open groups": plain("h264", options=OPEN_GOP),
    "bare hevc": plain("hevc", "libx265", options=X265),
    "bare mpeg-2": plain("mpeg2video", "mpeg2video", max_b_frames=2),
    "bare mjpeg": plain("mjpeg", "mjpeg", layout="yuvj420p"),
    "a camera's multipart mjpeg": plain("mpjpeg", "mjpeg", layout="yuvj420p"),
    "bare stream copied to mp4": copied("mp4", stamp_in_order(25), "h264"),
    "open groups": plain("mp4", options=OPEN_GOP),
    "open groups in mkv": plain("matroska", options=OPEN_GOP),
    "open groups in ts": plain("mpegts", options=OPEN_GOP),
    "open groups in avi": plain("avi", options=OPEN_GOP),
    "h264 in avi": plain("avi"),
    "gradual refresh": plain("mp4", options=x264("intra-refresh=1:keyint=12:bframes=0")),
    "false key marks": copied("matroska", mark_all_as_keys),
    "mpeg-4 with b-frames in avi": plain("avi", "mpeg4", max_b_frames=2),
    "audio first and longer": plain("mp4", prepare=longer_audio),
    "audio first and longer in mkv": plain("matroska", prepare=longer_audio),
    "audio first and longer in ts": plain("mpegts", prepare=longer_audio),
    "cover art": plain("mp4", prepare=cover_art),
    "millisecond time base": plain("matroska", rate=60),
    "non-square pixels": plain("mp4", sample_aspect_ratio=Fraction(4, 3), pixel_aspect=4 / 3),
    "size and clock change midway": joined((240, 136), 0),
    "size changes midway": joined((96, 72), 25),
    "10-bit hevc": plain("mp4", "libx265", layout="yuv420p10le", options=X265),
    "interlaced": plain("mpegts", options=x264("interlaced=1:tff=1")),
    "bare fields": Kind(partial(write_fields, count=COUNT), size=(160, 128), grey=True),
    "fields in ts": fields_in("mpegts"),
    "fields in mp4": fields_in("mp4"),
    "grey and odd": plain("matroska", "ffv1", layout="gray", size=(161, 121), grey=True),
    "16-bit grey": plain("avi", "ffv1", layout="gray16le", grey=True),
    "odd 4:2:0": plain("webm", "libvpx-vp9", size=(161, 121), options={"cpu-used": "8"}),
    "odd 4:4:4": plain("mp4", layout="yuv444p", size=(161, 121)),
    "bt.709 in full range": plain("mp4", colorspace=1, color_range=2),
    "rgb h264": plain("mp4", "libx264rgb", layout="rgb24"),
    "uncompressed avi": plain("avi", "rawvideo", layout="bgr24"),
    "wmv": plain("asf", "wmv2"),
    "flv": plain("flv", "flv"),
    "h264 in flv": plain("flv"),
    "mpeg-ps": plain("vob", "mpeg2video", max_b_frames=2),
    "mpeg-1": plain("mpeg", "mpeg1video"),
    "h264 in mpeg-ps": plain("mpeg"),
    "mxf": plain("mxf", "mpeg2video", max_b_frames=2),
    "ogg": plain("ogg", "libvpx"),
    "y4m": plain("yuv4mpegpipe", "rawvideo"),
    "mjpeg": plain("avi", "mjpeg", layout="yuvj422p"),
    "prores": plain("mov", "prores", layout="yuv422p10le"),
    "av1": Kind(write_av1),
    "gif": plain("gif", "gif", layout="rgb8"),
    "apng": plain("apng", "apng", layout="rgb24"),
    "zip of jpegs": Kind(jpeg_folder, rate=30),
    "zip of mixed images": Kind(mixed_images, rate=30),
    "zip of portrait photos": Kind(portrait_photos, rate=30),
}
