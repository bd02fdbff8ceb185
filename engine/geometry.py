"""Boxes and poses.

A pose is an affine state of six numbers: the centre's x and y, width, height, rotation and skew.
Every function takes one box or pose, or any stack of them.
"""

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Doubles

_LOG_SIZES = np.array([[0, 0], [0, 0], [1, 1], [0.5, -0.5], [0, 0], [0, 0]])
_UNIT_CORNERS = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])


def pose_of(box: ArrayLike) -> Doubles:
    """The upright pose that fills a box."""
    boxes = np.asarray(box, np.float64)
    size = boxes[..., 2:]
    return np.concatenate([boxes[..., :2] + size / 2, size, np.zeros_like(size)], axis=-1)


def _axes(poses: Doubles) -> Doubles:
    """(..., 2, 2): the pose's own across and down vectors, as rows."""
    width, height, rotation, skew = (poses[..., i] for i in range(2, 6))
    cos, sin = np.cos(rotation), np.sin(rotation)
    across = np.stack([width * cos, width * sin], axis=-1)
    down = np.stack([height * (skew * cos - sin), height * (skew * sin + cos)], axis=-1)
    return np.stack([across, down], axis=-2)


def box_of(poses: Doubles) -> Doubles:
    """The upright box around the ellipse inside a pose: few objects reach into a turned box's corners."""
    size = np.linalg.norm(_axes(poses), axis=-2)
    return np.concatenate([poses[..., :2] - size / 2, size], axis=-1)


def corners_of(poses: Doubles) -> Doubles:
    """(..., 4, 2), clockwise from the pose's own top left."""
    return np.asarray(poses[..., None, :2] + _UNIT_CORNERS @ _axes(poses))


def moved(poses: Doubles, steps: Doubles) -> Doubles:
    """Poses after steps in x, y, log scale, log aspect ratio, rotation and skew."""
    result: Doubles = poses + steps
    result[..., 2:4] = poses[..., 2:4] * np.exp(steps @ _LOG_SIZES)
    return result


def resized(poses: Doubles, sizes: Doubles) -> Doubles:
    """Poses whose boxes have about these sizes: exactly, if they are upright or turned by a right angle."""
    growth = np.log(sizes / box_of(poses)[..., 2:])
    upright, result = np.cos(poses[..., 4:5]) ** 2, poses.copy()
    result[..., 2:4] *= np.exp(upright * growth + (1 - upright) * growth[..., ::-1])
    return result


def shifted(pose: Doubles, offsets: Doubles) -> Doubles:
    """One copy of a pose for each (x, y) row of `offsets`."""
    poses = np.empty((len(offsets), 6))
    poses[:] = pose
    poses[:, :2] += offsets
    return poses


def overlap(first: Doubles, second: Doubles) -> Doubles:
    """Intersection over union of poses, taken as upright. 0 where either is NaN."""
    low = np.maximum(first[..., :2] - first[..., 2:4] / 2, second[..., :2] - second[..., 2:4] / 2)
    high = np.minimum(first[..., :2] + first[..., 2:4] / 2, second[..., :2] + second[..., 2:4] / 2)
    shared = np.maximum(high - low, 0).prod(axis=-1)
    union = first[..., 2:4].prod(axis=-1) + second[..., 2:4].prod(axis=-1) - shared
    return np.asarray(np.fmax(shared / union, 0))


def agreement_of(first: Doubles, second: Doubles) -> Doubles:
    """Intersection over union of the poses' boxes, which compares poses that have turned differently."""
    return overlap(pose_of(box_of(first)), pose_of(box_of(second)))
