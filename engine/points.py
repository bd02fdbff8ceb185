"""Turning the passes over a span into its points."""

import numpy as np
from scipy.special import expit

from engine.arrays import Doubles
from engine.bitracking.fusion import best_of_both, closest
from engine.geometry import agreement_of, box_of, corners_of, pose_of
from engine.presets import Settings
from engine.review import reviews
from engine.settle import Sightings, calibrated, settle, visible
from engine.spans import Span
from engine.trajectory import State, Trajectory

AGREEMENT, ALONE = 5.0, 1.3
"""What two passes' full overlap adds to the log odds behind `confidence`, and what no overlap takes."""
_SLIGHT_TURN = 0.035
"""Rotation and skew under two degrees are within the trackers' noise, and give no polygon."""


def fill(
    trajectory: Trajectory,
    span: Span,
    forward: Sightings | None,
    backward: Sightings | None,
    settings: Settings,
) -> None:
    """Write a span's points and reviews. Each pass's sightings include the key frame that it started from."""
    sightings, agreement = _joined(span, forward, backward, settings)
    if settings.guided:
        poses, states = settle(sightings, visible(sightings))
        confidence = calibrated(
            sightings.odds + (AGREEMENT * agreement - ALONE if forward and backward else 0), states
        )
    else:
        poses, states = sightings.poses, np.full(len(agreement), State.TRACKED, np.uint8)
        confidence = expit(sightings.odds)
    origin = span.before.frame if span.before else span.first
    own = slice(span.first - origin, span.last + 1 - origin)
    poses = np.where((states[own] == State.LOST)[:, None], np.nan, poses[own])
    turned = np.abs(poses[:, 4:]).max(axis=1) > _SLIGHT_TURN
    rows = slice(span.first - trajectory.start, span.last + 1 - trajectory.start)
    trajectory.boxes[rows] = box_of(poses)
    trajectory.polygons[rows] = np.where(turned[:, None, None], corners_of(poses), np.nan)
    trajectory.states[rows], trajectory.confidence[rows] = states[own], confidence[own]
    trajectory.review += reviews(span.first, states[own], confidence[own], agreement[own])


def _joined(
    span: Span, forward: Sightings | None, backward: Sightings | None, settings: Settings
) -> tuple[Sightings, Doubles]:
    """One sighting a frame, and how far the passes overlap there."""
    if forward and backward:
        join = closest if settings.fusion == "closest" else best_of_both
        return join(forward, backward), agreement_of(forward.poses, backward.poses)
    only = forward or backward
    assert only
    if forward and span.after and span.after.frame == span.last + 1:
        only = only.ending_at(pose_of(span.after.box))
    return only, np.ones(len(only.odds))
