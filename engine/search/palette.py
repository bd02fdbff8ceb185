"""Which colours belong to the target and which to its surroundings. Unlike a template, it survives any pose."""

import math

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Doubles, Floats, kernel
from engine.features.patches import Levels

Bins = NDArray[np.uint16]

TARGET_RATE, SURROUND_RATE = 0.016, 0.06
FIRST_SHARE = 0.11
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
    out = np.empty(colours.shape[1:], np.uint16)
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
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


@kernel("f8[::1](f4[:, ::1], f8[::1], f8[::1])")
def blob(likelihood: Floats, centre: Doubles, radii: Doubles) -> Doubles:
    """The target-coloured blob around a box: x and y in radii, log size, and how well it stands out (0 to 1)."""
    reach = 1.5
    mass = inside = around = inside_count = around_count = 1e-6
    sum_u = sum_v = sum_uu = sum_vv = 0.0
    low, high = centre - reach * radii, centre + reach * radii + 2
    for y in range(max(0, int(low[1])), min(likelihood.shape[0], int(high[1]))):
        v = (y - centre[1]) / radii[1]
        for x in range(max(0, int(low[0])), min(likelihood.shape[1], int(high[0]))):
            u = (x - centre[0]) / radii[0]
            outward, weight = max(abs(u), abs(v)), max(2.0 * likelihood[y, x] - 1, 0.0)
            if outward > 1.15:
                around, around_count = around + weight, around_count + 1
            elif outward < 0.8:
                inside, inside_count = inside + weight, inside_count + 1
            weight *= min(1.0, max(0.0, (reach - outward) / 0.3))
            mass, sum_u, sum_v = mass + weight, sum_u + weight * u, sum_v + weight * v
            sum_uu, sum_vv = sum_uu + weight * u * u, sum_vv + weight * v * v
    u, v = sum_u / mass, sum_v / mass
    spread = max(sum_uu / mass - u * u, 1e-3) * max(sum_vv / mass - v * v, 1e-3)
    inside, around = inside / inside_count, around / around_count
    return np.array([u, v, math.log(spread) / 4, max(0.0, (inside - 2 * around) / (inside + 0.05))])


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
