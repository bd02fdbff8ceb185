"""Local binary patterns: the texture of a patch."""

import numpy as np

from engine.arrays import Floats, kernel
from engine.features.patches import CELL, Levels, Patches


@kernel("f4[:, :, :, ::1](u1[:, :, ::1])")
def _histograms(luma: Levels) -> Floats:
    count, height, width = luma.shape
    out = np.zeros((count, height // CELL, width // CELL, 16), np.float32)
    for n in range(count):
        for y in range(height):
            up, down = max(y - 1, 0), min(y + 1, height - 1)
            for x in range(width):
                centre = luma[n, y, x]
                code = (
                    (luma[n, up, x] > centre)
                    + 2 * (luma[n, y, min(x + 1, width - 1)] > centre)
                    + 4 * (luma[n, down, x] > centre)
                    + 8 * (luma[n, y, max(x - 1, 0)] > centre)
                )
                out[n, y // CELL, x // CELL, code] += 1
    return np.sqrt(out)


def lbp(patches: Patches) -> Floats:
    """(poses, rows, columns, 16): in each cell, the root of how often each four-neighbour pattern occurs."""
    return _histograms(patches.luma)
