# /// script
# requires-python = ">=3.11"
# dependencies = ["opencv-contrib-python-headless>=5.1,<5.2"]
# ///
"""Runs OpenCV's trackers for benchmarks.peers: one JSON request a line in, one JSON reply a line out.

It has an environment of its own, because opencv-contrib can't be installed beside Keytrack's OpenCV.
"""

import json
import sys
import time
from collections.abc import Iterator
from itertools import islice
from zipfile import ZipFile

import cv2
import numpy as np


def pictures(path: str) -> Iterator[object]:
    if path.endswith(".zip"):
        with ZipFile(path) as archive:
            for name in archive.namelist():
                yield cv2.imdecode(np.frombuffer(archive.read(name), np.uint8), cv2.IMREAD_COLOR)
        return
    capture = cv2.VideoCapture(path, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    while capture.grab():
        yield capture.retrieve()[1]


def follow(name: str, video: str, frame: int, box: list[float]) -> dict[str, object]:
    """Tracks forward from `frame` with OpenCV's defaults, and keeps the last box on failure."""
    opened = time.perf_counter()
    tracker = getattr(cv2, f"Tracker{name}").create()
    boxes: list[list[float]] = []
    found: list[bool] = []
    seconds = 0.0
    for picture in islice(pictures(video), frame, None):
        began = time.process_time()
        if boxes:
            success, result = tracker.update(picture)
        else:
            tracker.init(picture, [round(value) for value in box])
            success, result = True, box
        seconds += time.process_time() - began
        boxes.append(list(result) if success else boxes[-1])
        found.append(bool(success))
    return {"boxes": boxes, "found": found, "tracking": seconds, "total": time.perf_counter() - opened}


if __name__ == "__main__":
    cv2.setNumThreads(1)
    for line in sys.stdin:
        print(json.dumps(follow(**json.loads(line))), flush=True)
