"""From packets' timestamps to the order and times of frames. `tick` is the time base in seconds."""

import numpy as np
from numpy.typing import NDArray

from engine.video.index import NONE, Integers

Times = NDArray[np.float64]


def restarts(dts: Integers) -> NDArray[np.bool_]:
    """The packets at which the clock starts again, because two recordings were joined."""
    return np.concatenate([[False], (dts[1:] < dts[:-1]) & (dts[1:] != NONE)])


def times_of(stamps: Integers, tick: float, rate: float) -> Times:
    """Rising times from 0, for timestamps in the order shown.

    Frames whose stamp is missing or repeated are spread evenly between their neighbours. Where the clock
    goes back, and beyond the first and last stamp, a frame lasts 1 / `rate`.
    """
    frames = np.arange(len(stamps))
    known = np.flatnonzero(stamps != NONE)
    if not len(known):
        return np.round(frames / rate, 9)
    known = known[np.concatenate([[True], np.diff(stamps[known]) != 0])]
    steps = np.diff(stamps[known].astype(np.float64))
    ticks = np.where(steps > 0, steps, np.diff(known) / (rate * tick)).cumsum()
    times: Times = np.interp(frames, known, np.concatenate([[0], ticks]) * tick)
    times += (frames - frames.clip(known[0], known[-1]) + known[0]) / rate
    return np.round(times, 9)


def rate_and_duration(times: Times, tick: float, rate: float, last_ticks: int) -> tuple[float, float]:
    """The stated `rate` if the times agree with it to within their rounding, or else the mean rate."""
    steps, span = len(times) - 1, float(times[-1])
    if abs(steps / rate - span) <= min(tick, 0.25 / rate) + 1e-9:
        return rate, len(times) / rate
    return steps / span, round(span + (last_ticks * tick if last_ticks > 0 else span / steps), 9)
