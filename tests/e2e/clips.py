"""A small generated video whose target's path is known."""

from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np

from engine.video.writer import write_h264

WIDTH, HEIGHT, FPS = 160, 120, 25
SIZE = 32


@dataclass(frozen=True)
class Clip:
    path: Path
    frames: int

    def box(self, frame):
        return [round(64 + 40 * np.sin(frame / 30)), round(44 + 25 * np.sin(frame / 19)), SIZE, SIZE]

    def keyframes(self, *frames):
        return [{"frame": frame, "box": self.box(frame)} for frame in frames]

    def request(self, *frames, **more):
        """One object, with a key frame at each of `frames`, or at the first."""
        return {"objects": [{"keyframes": self.keyframes(*frames or [0])}], **more}

    def slow_request(self, **more):
        """On a long clip it takes a second or more."""
        return self.request(preset="paper", end=120, **more)

    def endless_request(self, **more):
        """On a long clip it outlasts any test."""
        return {"objects": self.request()["objects"] * 25, "preset": "paper", **more}

    def mean_overlap(self, points):
        return np.mean([overlap(point["box"], self.box(point["frame"])) for point in points])


def make_clip(path, frames):
    clip = Clip(path, frames)
    random = np.random.default_rng(0)
    ground = cv2.resize(random.integers(90, 130, (6, 8, 3), np.uint8), (WIDTH, HEIGHT))
    target = random.integers(0, 256, (4, 4, 3), np.uint8).repeat(SIZE // 4, 0).repeat(SIZE // 4, 1)

    def picture(frame):
        x, y, _, _ = clip.box(frame)
        pixels = ground.copy()
        pixels[y : y + SIZE, x : x + SIZE] = target
        return av.VideoFrame.from_ndarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2YUV_I420), "yuv420p")

    write_h264(path, map(picture, range(frames)), np.arange(frames + 1) / FPS)
    return clip


def overlap(one, other):
    """Intersection over union; 0 for a missing box."""
    if one is None:
        return 0.0
    one, other = np.array(one), np.array(other)
    sides = np.minimum(one[:2] + one[2:], other[:2] + other[2:]) - np.maximum(one[:2], other[:2])
    shared = sides.clip(0).prod()
    return shared / (one[2:].prod() + other[2:].prod() - shared)
