"""Writing an MP4 that browsers play."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import av

_TICKS_A_SECOND = 90_000
# Players seek to key pictures, and people scrub through a preview.
_KEY_INTERVAL = 60


def write_h264(
    path: Path,
    pictures: Iterable[av.VideoFrame],
    edges: Iterable[float],
    *,
    pixel_aspect: float = 1.0,
) -> None:
    """Encodes 4:2:0 pictures of one even size, on one thread. A failure leaves no file.

    `edges` has each picture's start in seconds, from 0, and then the last one's end.
    """
    tick = Fraction(1, _TICKS_A_SECOND)
    durations: dict[int | None, int] = {}
    # A relative path with a colon in it would be taken for a URL.
    path = path.absolute()
    path.touch()
    try:
        with av.open(str(path), "w", format="mp4", options={"movflags": "+faststart"}) as output:
            stream = output.add_stream("libx264", options={"preset": "superfast", "crf": "23"})
            codec = stream.codec_context

            def encode(picture: av.VideoFrame | None) -> None:
                for packet in stream.encode(picture):
                    packet.duration = durations.pop(packet.pts)
                    output.mux(packet)

            pts = -1
            for picture, (start, end) in zip(pictures, pairwise(edges), strict=True):
                if pts < 0:
                    codec.width, codec.height, codec.pix_fmt = picture.width, picture.height, "yuv420p"
                    codec.colorspace, codec.color_range = picture.colorspace, picture.color_range
                    codec.sample_aspect_ratio = Fraction(pixel_aspect).limit_denominator(1000)
                    codec.framerate = Fraction(min(max(1 / (end - start), 1), 120)).limit_denominator(1001)
                    codec.time_base = stream.time_base = tick
                    # With no B-frames, durations come out right however uneven the times are.
                    codec.thread_count, codec.gop_size, codec.max_b_frames = 1, _KEY_INTERVAL, 0
                pts = max(round(start * _TICKS_A_SECOND), pts + 1)
                durations[pts] = max(round(end * _TICKS_A_SECOND) - pts, 1)
                picture.pts, picture.time_base = pts, tick
                encode(picture)
            encode(None)
    except BaseException:
        path.unlink(missing_ok=True)
        raise
