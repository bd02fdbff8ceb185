"""Writing the videos that benchmarks make."""

from collections.abc import Iterable
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]
"""(height, width, 3), in blue, green and red."""

FPS = 30
NEAR_LOSSLESS = {"preset": "superfast", "crf": "18"}


def encode(path: Path, pictures: Iterable[Picture], options: dict[str, str] = NEAR_LOSSLESS) -> None:
    """Writes H.264 with x264's `options`. One thread makes the bytes repeatable."""
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=FPS, options=options)
        stream.codec_context.thread_count = 1
        for number, picture in enumerate(pictures):
            height, width = (side - side % 2 for side in picture.shape[:2])
            if number == 0:
                stream.height, stream.width = height, width
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture[:height, :width]), "bgr24")
            container.mux(stream.encode(frame.reformat(format="yuv420p", threads=1)))
        container.mux(stream.encode())
