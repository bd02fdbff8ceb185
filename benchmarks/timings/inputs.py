"""Generated videos with known paths. A long one repeats the packets of a seamless loop."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.clips import Boxes
from benchmarks.encoding import FPS, Picture, encode
from engine.task import EngineName, Target, Task

LOOP = 100
"""Frames in a loop, which is also one group of pictures."""
MINUTE = 60 * FPS

SPECK, WHOLE = -1, -2
"""Beside the objects numbered from 0: one of 8 px, and the scene itself, which fills the picture."""

_CELL = (160, 180)
_SIDE, _SPECK_SIDE, _SWING, _PAN = 80, 8, 32, 12
_GRAIN = 6


@dataclass(frozen=True)
class Size:
    name: str
    width: int
    height: int
    bit_rate: int


TINY = Size("180p", 320, 180, 100_000)
SMALL = Size("360p", 640, 360, 1_000_000)
HD = Size("1080p", 1920, 1080, 8_000_000)
UHD = Size("4K", 3840, 2160, 25_000_000)


@dataclass(frozen=True)
class Footage:
    """A panning, grainy scene. Each cell of a grid holds an object that swings along a path of its own."""

    path: Path
    size: Size
    frames: int

    def __str__(self) -> str:
        return f"{self.frames:,} frames of {self.size.name}"

    def truth(self, number: int) -> Boxes:
        return np.tile(_path(self.size, number), (self.frames // LOOP, 1))

    def target(self, number: int, frames: Iterable[int]) -> Target:
        truth = self.truth(number).tolist()
        return Target(str(number), {frame: tuple(truth[frame]) for frame in frames})

    def task(self, engine: EngineName, objects: Iterable[int] = (0,), keys: int | None = None) -> Task:
        """Key frames are evenly spaced: by default one for omrndl, and one at each end for bitracking."""
        count = keys or (1 if engine == "omrndl" else 2)
        frames = np.linspace(0, self.frames - 1, count).round().astype(int).tolist()
        return Task([self.target(number, frames) for number in objects], 0, self.frames - 1, engine)


def make_footage(folder: Path, size: Size, frames: int) -> Footage:
    """At least `frames` frames, in whole loops. A file that is already in `folder` is used again."""
    loops = -(-frames // LOOP)
    path = folder / f"{size.name}-{loops * LOOP}.mp4"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part.mp4")
        if loops == 1:
            rate = str(size.bit_rate)
            options = {"preset": "superfast", "b": rate, "maxrate": rate, "bufsize": rate, "g": str(LOOP)}
            encode(unfinished, _pictures(size), options)
        else:
            _repeat(make_footage(folder, size, LOOP).path, loops, unfinished)
        unfinished.rename(path)
    return Footage(path, size, loops * LOOP)


def _path(size: Size, number: int) -> Boxes:
    """An object's box in each frame of the loop."""
    turn = np.arange(LOOP)[:, None] * 2 * np.pi / LOOP
    if number == WHOLE:
        corners = np.round(_PAN * np.sin(turn * (1, 1)))
        return np.hstack([corners, np.full((LOOP, 2), (size.width, size.height))])
    row, column = divmod(number - SPECK, size.width // _CELL[0])
    side = _SPECK_SIDE if number == SPECK else _SIDE
    centres = np.multiply((column + 0.5, row + 0.5), _CELL) + _SWING * np.sin(turn * (2, 1) + number)
    return np.hstack([np.round(centres - side / 2), np.full((LOOP, 2), side)])


def _pictures(size: Size) -> Iterator[Picture]:
    random = np.random.default_rng(0)
    ground = _texture(random, size.width + 2 * _PAN, size.height + 2 * _PAN, 24) // 2 + 64
    cells = (size.width // _CELL[0]) * (size.height // _CELL[1])
    paths = [_path(size, number).astype(int) for number in range(SPECK, SPECK + cells)]
    sprites = [_texture(random, side, side, max(side // 8, 3)) for side in (path[0, 2] for path in paths)]
    grain = random.integers(0, _GRAIN, (size.height + LOOP, size.width + LOOP, 1), np.uint8).repeat(3, axis=2)
    for frame, (left, top) in enumerate(_PAN - _path(size, WHOLE)[:, :2].astype(int)):
        picture = ground[top : top + size.height, left : left + size.width].copy()
        for path, sprite in zip(paths, sprites, strict=True):
            x, y, width, height = path[frame]
            picture[y : y + height, x : x + width] = sprite
        x, y = random.integers(LOOP, size=2)
        yield np.asarray(cv2.add(picture, grain[y : y + size.height, x : x + size.width]), np.uint8)


def _texture(random: np.random.Generator, width: int, height: int, blob: int) -> Picture:
    coarse = random.integers(0, 256, (height // blob + 1, width // blob + 1, 3), np.uint8)
    return np.asarray(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC), np.uint8)


def _repeat(loop: Path, times: int, path: Path) -> None:
    with av.open(loop) as source, av.open(path, "w") as copy:
        stream = source.streams.video[0]
        assert stream.time_base
        ticks = round(LOOP / FPS / stream.time_base)
        written = copy.add_stream_from_template(stream)
        packets = [packet for packet in source.demux(stream) if packet.size]
        for shift in range(0, times * ticks, ticks):
            for packet in packets:
                assert packet.pts is not None and packet.dts is not None
                again = av.Packet(bytes(packet))
                again.pts, again.dts, again.duration = packet.pts + shift, packet.dts + shift, packet.duration
                again.time_base, again.is_keyframe, again.stream = (
                    packet.time_base,
                    packet.is_keyframe,
                    written,
                )
                copy.mux(again)
