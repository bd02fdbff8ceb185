"""The colour of each cell, as non-negative opponent channels."""

import numpy as np

from engine.arrays import Floats, kernel
from engine.features.patches import Patches


@kernel("f4[:, :, ::1](f4[:, :, ::1])")
def _opponents(colours: Floats) -> Floats:
    _, count, cells = colours.shape
    out = np.empty((count, 6, cells), np.float32)
    for n in range(count):
        for channel in range(3):
            # Brightness is relative to the patch, so that a change of light leaves it alone.
            neutral = colours[0, n].mean() if channel == 0 else np.float32(128)
            knee = np.float32(40 if channel == 0 else 10)
            for i in range(cells):
                level = colours[channel, n, i] - neutral
                level /= abs(level) + knee
                out[n, 2 * channel, i] = max(level, np.float32(0))
                out[n, 2 * channel + 1, i] = max(-level, np.float32(0))
    return out


def colour(patches: Patches) -> Floats:
    """(poses, 6, cells): light, dark, blue, yellow, red and green."""
    colours = patches.colours()
    return _opponents(colours.reshape(3, colours.shape[1], -1))
