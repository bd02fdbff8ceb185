"""H.264 with each field in a packet of its own, as camcorders write it. No encoder at hand makes this."""

import re

import cv2
import numpy as np

from tests.engine.video.painting import paint

WIDTH, HEIGHT = 160, 128


def _golomb(value):
    code = f"{value + 1:b}"
    return "0" * (len(code) - 1) + code


def _pack(bits):
    bits += "0" * (-len(bits) % 8)
    return int(bits, 2).to_bytes(len(bits) // 8)


def _unit(header, payload):
    return b"\0\0\0\1" + bytes([header]) + re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", payload)


def _parameters():
    size = _golomb(WIDTH // 16 - 1) + _golomb(HEIGHT // 32 - 1)
    timing = f"1{1:032b}{50:032b}1"
    sequence = f"{77:08b}{0:08b}{30:08b}11" + _golomb(2) * 2 + "0" + size + "0010" + "10000" + timing + "0000"
    return _unit(0x67, _pack(sequence + "1")) + _unit(0x68, _pack("1100111000111000" + "1"))


def _field(luma, frame_in_group, bottom):
    """A slice of uncompressed grey macroblocks."""
    first = not frame_in_group and not bottom
    bits = "1" + _golomb(7) + "1" + f"{frame_in_group:04b}1{bottom}" + ("100" if first else "0") + "1"
    payload = b""
    for block in luma.reshape(-1, 16, WIDTH // 16, 16).swapaxes(1, 2).reshape(-1, 256):
        payload += _pack(bits + _golomb(25)) + block.tobytes() + b"\x80" * 128
        bits = ""
    return _unit(0x65 if first else 0x61, payload + b"\x80")


def write_fields(path, count):
    """A bare stream at 25 frames/s."""
    with path.open("wb") as file:
        for number in range(count):
            grey = cv2.cvtColor(paint(number, (WIDTH, HEIGHT)), cv2.COLOR_RGB2GRAY)
            luma = (16 + grey * (219 / 255)).astype(np.uint8)
            if not number % 12:
                file.write(_parameters())
            for bottom in (0, 1):
                file.write(_field(luma[bottom::2], number % 12, bottom))
    return path
