"""Which colours are the target's and which its surroundings'. Unlike a template, this survives any pose."""

import math

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Doubles, Floats, kernel
from engine.features.patches import Levels

Bins = NDArray[np.uint16]

TARGET_RATE, SURROUND_RATE = 0.019, 0.09
"""The weight of a new frame in either histogram."""
FIRST_SHARE = 0.1
"""The lasting share of the first frame in the target's."""
SURROUND_ODDS = 1.6
"""How much likelier a pixel is to be surroundings, before its colour is known."""

_LUMA_BINS, _CHROMA_BINS = 12, 16
_CHROMA_KNEE = 19
"""Most real colours are nearly grey, so the bins are finest within this many levels of it."""


def _bin_offsets() -> Bins:
    """(3, 256): what each level of Y, U and V adds to a colour's bin number."""
    levels = np.arange(256)
    chroma = (levels - 127.5) / (np.abs(levels - 127.5) + _CHROMA_KNEE) * (127.5 + _CHROMA_KNEE) / 128
    chroma = ((chroma + 1) / 2 * _CHROMA_BINS).astype(int)
    return np.array([levels * _LUMA_BINS // 256 * _CHROMA_BINS**2, chroma * _CHROMA_BINS, chroma], np.uint16)


_OFFSETS = _bin_offsets()


@kernel("u2[:, ::1](u1[:, :, ::1])")
def colour_bins(colours: Levels) -> Bins:
    """The bin of each pixel of Y, U and V planes."""
    _, rows, columns = colours.shape
    out = np.empty((rows, columns), np.uint16)
    for y in range(rows):
        for x in range(columns):
            out[y, x] = (
                _OFFSETS[0, colours[0, y, x]] + _OFFSETS[1, colours[1, y, x]] + _OFFSETS[2, colours[2, y, x]]
            )
    return out


@kernel("f4[:, ::1](u2[:, ::1], f8[::1], f8[::1])")
def _count(bins: Bins, centre: Doubles, radii: Doubles) -> Floats:
    """Histograms of a box, weighted towards its middle, and of a band around it. Each sums to one."""
    counts = np.zeros((2, _LUMA_BINS * _CHROMA_BINS**2), np.float32)
    reach_x, reach_y = radii + 1.5 * math.sqrt(radii[0] * radii[1])
    for y in range(max(0, int(centre[1] - reach_y)), min(bins.shape[0], int(centre[1] + reach_y) + 1)):
        v = (y - centre[1]) / radii[1]
        for x in range(max(0, int(centre[0] - reach_x)), min(bins.shape[1], int(centre[0] + reach_x) + 1)):
            u = (x - centre[0]) / radii[0]
            if max(abs(u), abs(v)) > 1:
                counts[1, bins[y, x]] += 1
            else:
                counts[0, bins[y, x]] += max(0.0, 1 - u * u - v * v)
    for histogram in counts:
        total = np.float32(1e-6)
        for k in range(len(histogram)):
            total += histogram[k]
        for k in range(len(histogram)):
            # The floor keeps a fading bin out of the denormal numbers, which are slow.
            histogram[k] = histogram[k] / total + np.float32(1e-9)
    return counts


class Palette:
    """A box in a picture of bins is given by its centre and radii, in that picture's pixels."""

    def __init__(self, bins: Bins, centre: Doubles, radii: Doubles) -> None:
        self._target, self._surround = _count(bins, centre, radii)
        self._first = self._target * np.float32(FIRST_SHARE)
        self._tabulate()

    def likelihood(self, bins: Bins) -> Floats:
        """For each pixel, the chance that it is the target's."""
        return self._table.take(bins)

    def learn(self, bins: Bins, centre: Doubles, radii: Doubles, weight: float) -> None:
        target, surround = _count(bins, centre, radii)
        self._target += weight * TARGET_RATE * ((1 - FIRST_SHARE) * target + self._first - self._target)
        self._surround += weight * SURROUND_RATE * (surround - self._surround)
        self._tabulate()

    def _tabulate(self) -> None:
        # A colour that neither has shown comes out at one in five.
        self._table: Floats = (self._target + 2e-5) / (self._target + SURROUND_ODDS * self._surround + 1e-4)
