"""Choosing few keys from a dense track, for tools that draw straight lines between keys."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from service.formats.selection import Floats, Integers, corners

_LOOK_AHEAD = 16
"""Rows searched for a farther key past the last possible one, on top of the length of the line so far."""


@dataclass(frozen=True)
class Keys:
    rows: Integers
    before_gap: NDArray[np.bool_]
    """For each key, whether the row after it has no box. The last row has none after it."""


def thin(boxes: Floats, wanted: NDArray[np.bool_], tolerance: float) -> Keys:
    """The keys for (n, 4) evenly spaced boxes, which are NaN in gaps.

    Between two keys, interpolation puts no edge, width or height more than `tolerance` off. Both ends of
    every unbroken run are keys, and so is every `wanted` row that has a box. Tolerance 0 keeps all rows.
    """
    visible = np.pad(~np.isnan(boxes[:, 0]), 1)
    here, previous, following = visible[1:-1], visible[:-2], visible[2:]
    is_key = here & (wanted | ~previous | ~following | (tolerance == 0))
    values = np.hstack([corners(boxes), boxes[:, 2:]])
    for first, last in pairwise(np.flatnonzero(is_key).tolist()):
        if last > first + 1 and following[first]:
            is_key[first:last][_bends(values[first : last + 1].T.tolist(), tolerance)] = True
    rows = np.flatnonzero(is_key)
    return Keys(rows, ~following[rows])


def _bends(series: list[list[float]], tolerance: float) -> list[int]:
    """The keys strictly between the first and last rows: from each key, the farthest row a line can reach."""
    last = len(series[0]) - 1
    keys: list[int] = []
    key = 0
    while (key := _reach(series, key, last, tolerance)) < last:
        keys.append(key)
    return keys


def _reach(series: list[list[float]], key: int, last: int, tolerance: float) -> int:
    """The farthest row whose line from `key` passes within `tolerance` of every row between, in each series.

    Each row passed narrows the slopes that such a line may have, so a row costs the same however long the
    line is. Rows past the answer are read again from the next key. They are limited to about as many as
    the line covers, which keeps the whole linear in time.
    """
    cones: list[list[Any]] = [[values, values[key], -math.inf, math.inf] for values in series]
    best = row = key + 1
    while row <= last and row - best <= best - key + _LOOK_AHEAD:
        steps, fits = row - key, True
        margin = tolerance / steps
        for cone in cones:
            values, origin, low, high = cone
            slope = (values[row] - origin) / steps
            if not low <= slope <= high:
                if not low - margin <= slope <= high + margin:
                    return best
                fits = False
            if slope - margin > low:
                cone[2] = slope - margin
            if slope + margin < high:
                cone[3] = slope + margin
        if fits:
            best = row
        row += 1
    return best
