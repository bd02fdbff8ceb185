"""Videos with the frame number painted in, and a textured target on a known path."""

import functools
import zlib
from fractions import Fraction

import av
import cv2
import numpy as np

WIDTH, HEIGHT = 160, 120
COUNT = 50
BITS = 10
SWATCH = (200, 60, 40)
"""The colour of the bottom-left corner."""


@functools.cache
def _texture(seed, width, height, low, high):
    coarse = np.random.default_rng(seed).integers(low, high, (height // 4, width // 4, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def target_box(number):
    return (20 + abs((number + 90) % 180 - 90), 50 + round(12 * np.sin(number / 12)), 32, 32)


def paint(number, size=(WIDTH, HEIGHT)):
    """An RGB picture. The number runs along the top in binary, so a wrong turn or flip misreads."""
    image = _texture(1, WIDTH, HEIGHT, 90, 140).copy()
    x, y, width, height = target_box(number)
    image[y : y + height, x : x + width] = _texture(2, width, height, 0, 256)
    image[:16] = np.repeat([255 * (number >> bit & 1) for bit in range(BITS)], WIDTH // BITS)[:, None]
    image[-16:, :32] = SWATCH
    return image if size == (WIDTH, HEIGHT) else cv2.resize(image, size)


def painted_number(luma):
    height, width = luma.shape
    return sum(int(luma[height // 15, int((bit + 0.5) * width / BITS)] > 128) << bit for bit in range(BITS))


def encode(
    path,
    format="mp4",
    codec="libx264",
    *,
    numbers=range(COUNT),
    rate=25,
    offset=0,
    size=(WIDTH, HEIGHT),
    layout="yuv420p",
    gop=12,
    options=None,
    muxer=None,
    prepare=None,
    turn=None,
    **settings,
):
    """Writes picture `n` at `(n + offset) / rate` seconds. `prepare(output)` may add streams before it."""
    target = path if hasattr(path, "write") else str(path)
    with av.open(target, "w", format=format, container_options=muxer or {}) as output:
        finish = prepare(output) if prepare else None
        stream = output.add_stream(codec, rate=rate, options=options or {})
        images = [paint(number, size) for number in numbers]
        if turn:
            images = [turn(stream, image) for image in images]
        stream.height, stream.width = images[0].shape[:2]
        stream.pix_fmt = layout
        context = stream.codec_context
        context.thread_count, context.gop_size = 1, gop
        if not codec.startswith(("libx", "libsvt")):
            context.bit_rate = 1_000_000
        for name, value in settings.items():
            setattr(context, name, value)
        if finish:
            finish()
        for number, image in zip(numbers, images, strict=True):
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24").reformat(
                format=layout,
                dst_colorspace="itu709" if settings.get("colorspace") == 1 else None,
                dst_color_range=settings.get("color_range", 1 if layout.startswith("yuv4") else 2),
                threads=1,
            )
            picture.pts, picture.time_base = number + offset, 1 / Fraction(rate)
            output.mux(stream.encode(picture))
        output.mux(stream.encode(None))
    return path


def remux(source, path, format, change=lambda packets: packets):
    """Copies a video's packets, as `change` returns them, without decoding."""
    with av.open(str(source)) as original, av.open(str(path), "w", format=format) as output:
        stream = output.add_stream_from_template(original.streams.video[0])
        for packet in change([packet for packet in original.demux(video=0) if packet.size]):
            packet.stream = stream
            output.mux(packet)
    return path


def planes_of(frame):
    """A digest that tells frames apart by number and by every value."""
    return frame.number, *(zlib.crc32(plane.tobytes()) for plane in (frame.y, frame.u, frame.v))
