"""From packets' timestamps to the order and times of frames. `tick` is the time base in seconds."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from engine.video.index import NONE

Integers = NDArray[np.int64]
Times = NDArray[np.float64]


def presentation(pts: Integers, key: NDArray[np.bool_], tick: float, rate: float) -> tuple[Integers, Times]:
    """Each packet's frame number, and each frame's time.

    A key picture is shown after all that is stored before it. Where its timestamp says otherwise, two
    recordings were joined, and the second one's clock is moved to follow the first.
    """
    joins = np.flatnonzero(key[1:] & (pts[1:] <= pts[:-1])) + 1
    order = np.concatenate(
        [start + pts[start:stop].argsort(kind="stable") for start, stop in pairwise([0, *joins, len(pts)])]
    )
    numbers = np.empty_like(order)
    numbers[order] = np.arange(len(order))
    return numbers, stored_order_times(pts[order], tick, rate)


def stored_order_times(stamps: Integers, tick: float, rate: float) -> Times:
    """Times from 0 for stamps in order. Where one is missing or doesn't rise, a frame lasts 1 / `rate`."""
    steps = np.diff(stamps.astype(np.float64))
    usable = (stamps[1:] != NONE) & (stamps[:-1] != NONE) & (steps > 0)
    ticks = np.concatenate([[0], np.where(usable, steps, 1 / (rate * tick)).cumsum()])
    return np.round(ticks * tick, 9)


def mean_rate(times: Times, tick: float, rate: float) -> float:
    """Frames a second: the stated `rate` if the times agree with it to within their rounding."""
    steps, span = len(times) - 1, float(times[-1])
    if not span or abs(steps / rate - span) <= min(tick, 0.5 / rate) + 1e-9:
        return rate
    return steps / span
