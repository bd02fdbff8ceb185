"""The least that a task could take: the bare library calls, on one thread, with none of Keytrack's code."""

import os
import shutil
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
from av.container import InputContainer

from benchmarks.encoding import FPS
from benchmarks.timings.inputs import MINUTE, Footage


@dataclass(frozen=True)
class Floor:
    name: str
    seconds: float

    def __add__(self, other: "Floor") -> "Floor":
        return Floor(f"{self.name} + {other.name}", self.seconds + other.seconds)


def seconds_for(action: Callable[[], object], repeats: int = 1) -> float:
    """The median time on the clock."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def decoding(footage: Footage, frames: int | None = None) -> Floor:
    """Of all the frames, or the first `frames`. Packets repeat, so beyond a minute the time is scaled up."""
    frames = frames or footage.frames
    sample = min(frames, MINUTE)

    def decode() -> None:
        with _opened(footage.path) as container:
            for _ in islice(container.decode(video=0), sample):
                pass

    seconds = seconds_for(decode, repeats=3 if sample < MINUTE // 10 else 1)
    return Floor("decoding" if sample == frames else "decoding, from one minute", seconds * frames / sample)


def copying(footage: Footage) -> Floor:
    """To the disk that the service's data is on, and flushed, as an upload has to be."""
    with TemporaryDirectory() as folder:
        copy = Path(folder, "copy")

        def flush_a_copy() -> None:
            with shutil.copyfile(footage.path, copy).open("rb") as file:
                os.fsync(file.fileno())

        return Floor("copying", seconds_for(flush_a_copy))


def pictures(footage: Footage, numbers: Iterable[int]) -> Floor:
    """Decoding these frames, with a seek wherever they jump, and compressing each."""

    def compress() -> None:
        with _opened(footage.path) as container:
            for frame in _frames_at(container, numbers):
                cv2.imencode(".jpg", frame.to_ndarray(format="bgr24", threads=1))

    return Floor("decoding and JPEG", seconds_for(compress))


def transcoding(footage: Footage, preview: Path) -> Floor:
    """Decoding, and encoding at the size of `preview` with x264's fastest preset."""
    with av.open(preview) as made:
        width, height = made.streams.video[0].width, made.streams.video[0].height

    def transcode() -> None:
        with _opened(footage.path) as source, av.open(os.devnull, "w", "h264") as copy:
            stream = copy.add_stream("libx264", rate=FPS, options={"preset": "ultrafast"})
            stream.width, stream.height, stream.codec_context.thread_count = width, height, 1
            for frame in source.decode(video=0):
                copy.mux(stream.encode(frame.reformat(width, height, threads=1)))
            copy.mux(stream.encode())

    return Floor("decoding and encoding", seconds_for(transcode))


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    with av.open(path) as container:
        container.streams.video[0].codec_context.thread_count = 1
        yield container


def _frames_at(container: InputContainer, numbers: Iterable[int]) -> Iterator[av.VideoFrame]:
    stream = container.streams.video[0]
    assert stream.time_base
    step = round(1 / FPS / stream.time_base)
    frames, following = container.decode(stream), 0
    for number in numbers:
        if number != following:
            container.seek(number * step, stream=stream)
            frames = container.decode(stream)
        yield next(frame for frame in frames if frame.pts == number * step)
        following = number + 1
