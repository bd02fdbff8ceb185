"""Measures of a track against the truth, frame by frame, as the Object Tracking Benchmark defines them."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from benchmarks.clips import Boxes

Values = NDArray[np.float64]

OVERLAP_THRESHOLDS = np.linspace(0, 1, 21)
ERROR_THRESHOLDS = np.arange(51)
PRECISION_PIXELS = 20
RIGHT_OVERLAP = 0.5
"""A box with at least this IoU is right."""
OFF_TARGET_OVERLAP = 0.1
"""A box with less than this IoU is on something else."""


def intersection(first: Boxes, second: Boxes) -> Values:
    """The area that each pair of boxes shares."""
    low = np.maximum(first[:, :2], second[:, :2])
    high = np.minimum(first[:, :2] + first[:, 2:], second[:, :2] + second[:, 2:])
    return np.asarray(np.maximum(high - low, 0).prod(axis=1))


def overlap(first: Boxes, second: Boxes) -> Values:
    """Intersection over union, which is 0 where either box is null."""
    shared = intersection(first, second)
    union = first[:, 2:].prod(axis=1) + second[:, 2:].prod(axis=1) - shared
    return np.asarray(np.nan_to_num(shared / union).clip(0, 1))


def centre_error(first: Boxes, second: Boxes) -> Values:
    """The distance between centres in pixels, which is NaN where either box is null."""
    offset = first[:, :2] - second[:, :2] + (first[:, 2:] - second[:, 2:]) / 2
    return np.hypot(offset[:, 0], offset[:, 1])


def success_curve(overlaps: Values) -> Values:
    """The share of frames above each of `OVERLAP_THRESHOLDS`. Its mean is the success AUC."""
    return np.asarray((overlaps[:, None] > OVERLAP_THRESHOLDS).mean(axis=0))


def precision_curve(errors: Values) -> Values:
    """The share of frames within each of `ERROR_THRESHOLDS`. A null box is within none."""
    return np.asarray((errors[:, None] <= ERROR_THRESHOLDS).mean(axis=0))


def auroc(scores: Values, positive: NDArray[np.bool_]) -> float:
    """The chance that a positive outscores a negative, with ties as halves. NaN unless there are both."""
    positives, negatives = int(positive.sum()), int((~positive).sum())
    if not positives or not negatives:
        return np.nan
    wins = rankdata(scores)[positive].sum() - positives * (positives + 1) / 2
    return float(wins / (positives * negatives))


def runs(mask: NDArray[np.bool_]) -> list[range]:
    """The stretches of consecutive true values."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return [range(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]
