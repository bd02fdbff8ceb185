"""The colour of each cell, as non-negative opponent channels."""

import numpy as np

from engine.arrays import Floats, kernel
from engine.features.patches import Levels, Patches


@kernel("f4[:, :, :, ::1](u1[:, :, :, ::1])")
def _opponents(colours: Levels) -> Floats:
    _, count, height, width = colours.shape
    out = np.empty((count, 6, height // 2, width // 2), np.float32)
    for n in range(count):
        for channel in range(3):
            plane = colours[channel, n]
            # Brightness is relative to the patch, so that a change of light leaves it alone.
            neutral = np.float32(plane.mean() if channel == 0 else 128)
            knee = np.float32(40 if channel == 0 else 10)
            for y in range(0, height, 2):
                for x in range(0, width, 2):
                    total = plane[y, x] + plane[y, x + 1] + plane[y + 1, x] + plane[y + 1, x + 1]
                    level = np.float32(total) * np.float32(0.25) - neutral
                    level /= abs(level) + knee
                    out[n, 2 * channel, y // 2, x // 2] = max(level, np.float32(0))
                    out[n, 2 * channel + 1, y // 2, x // 2] = max(-level, np.float32(0))
    return out


def colour(patches: Patches) -> Floats:
    """(poses, 6, rows, columns): light, dark, blue, yellow, red and green."""
    return _opponents(patches.colours())
