"""Generated footage with known paths, handed to the engine without a codec."""

from collections import Counter

import cv2
import numpy as np

from engine.geometry import overlap, pose_of
from engine.run import track
from engine.settle import Sightings
from engine.task import Target, Task
from engine.video import Frame

WIDTH, HEIGHT = 320, 240


def texture(seed, width, height, grain, tint=(0, 0, 0)):
    """Smooth random Y, U and V."""
    rng = np.random.default_rng(seed)
    coarse = rng.normal((128, 128, 128), (45, 8, 8), (height // grain + 2, width // grain + 2, 3)) + tint
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC).clip(0, 255).astype(np.uint8)


def frame_of(picture, number=0):
    y, u, v = cv2.split(picture)
    return Frame(number, y, u[::2, ::2].copy(), v[::2, ::2].copy())


def wander(frames, size=(36, 48)):
    steps = np.arange(frames)
    corners = np.stack([140 + 90 * np.sin(steps / 30), 90 + 40 * np.sin(steps / 19)], axis=1)
    return np.hstack([corners, np.tile(size, (frames, 1))])


def line(count):
    return pose_of([(3.0 * n, 50, 20, 30) for n in range(count)])


def sightings(poses, key, odds=4.0):
    odds = np.full(len(poses), odds, float)
    odds[key] = np.inf
    return Sightings(poses.copy(), odds, np.ones(len(poses), bool), np.zeros((len(poses), 2)))


class Scene:
    """A textured target on `boxes`, turned by `angles`. `hidden` frames lack it; `cut` ones are elsewhere."""

    frames_in_memory = 30

    def __init__(self, boxes, hidden=(), cut=(), angles=None):
        self.boxes, self._hidden, self._cut = boxes, {*hidden, *cut}, cut
        self._angles = np.zeros(len(boxes)) if angles is None else angles
        self._places = [texture(seed, WIDTH, HEIGHT, grain=14) for seed in (1, 2)]
        self.target = texture(3, 64, 64, grain=11, tint=(0, -25, 30))
        self.reads = Counter()

    def frame(self, number):
        self.reads[number] += 1
        picture = self._places[number in self._cut].copy()
        if number not in self._hidden:
            x, y, width, height = self.boxes[number]
            cos, sin = np.cos(self._angles[number]), np.sin(self._angles[number])
            linear = np.array([[cos, -sin], [sin, cos]]) * (width, height) / 64
            shift = np.array([x + width / 2, y + height / 2]) - 0.5 - linear @ (31.5, 31.5)
            matrix = np.column_stack([linear, shift])
            cv2.warpAffine(self.target, matrix, (WIDTH, HEIGHT), picture, borderMode=cv2.BORDER_TRANSPARENT)
        return frame_of(picture, number)

    def forward(self, first, last):
        return map(self.frame, range(first, last + 1))

    def backward(self, first, last):
        return map(self.frame, range(last, first - 1, -1))

    def can_hold(self, count):
        return count <= 40

    def hold(self, first, last):
        return self.can_hold(last + 1 - first)

    def keys(self, *numbers):
        return {number: tuple(self.boxes[number]) for number in numbers}

    def track(self, keyframes, earlier=None, start=0, end=None, **options):
        end = len(self.boxes) - 1 if end is None else end
        return track(self, Task([Target("1", keyframes, earlier)], start, end, **options))[0]

    def overlaps(self, trajectory):
        return overlap(pose_of(trajectory.boxes), pose_of(self.boxes[trajectory.start : trajectory.end + 1]))
