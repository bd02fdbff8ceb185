"""Joining two passes, on sightings made up for the purpose."""

import numpy as np
import pytest

from engine.bitracking.fusion import best_of_both, closest
from engine.bitracking.second_pass import retraced, verified
from engine.geometry import box_of, overlap, resized
from engine.settle import Sightings
from tests.engine.scenes import line, sightings


def passes(count, forward_odds=4.0, backward_odds=4.0):
    truth = line(count)
    return truth, sightings(truth, 0, forward_odds), sightings(truth, -1, backward_odds)


@pytest.mark.parametrize("join", [closest, best_of_both])
def test_passes_that_each_stray_late_are_joined_where_they_meet(join):
    truth, forward, backward = passes(60)
    forward.poses[40:, 1] += 80
    backward.poses[:25, 1] -= 80
    np.testing.assert_allclose(join(forward, backward).poses, truth, atol=0.01)


def test_a_pass_that_arrives_beats_a_surer_one_that_does_not():
    truth, forward, backward = passes(60, forward_odds=1.5, backward_odds=6)
    backward.poses[:-1, 1] += 80
    np.testing.assert_allclose(best_of_both(forward, backward).poses, truth, atol=0.01)


def test_passes_that_never_meet_are_each_given_up_where_they_faltered():
    truth, forward, backward = passes(60, forward_odds=3, backward_odds=7)
    forward.poses[30:, 1] += 80
    backward.poses[:30, 1] -= 80
    forward.odds[30], backward.odds[29] = -1, -1
    joined = best_of_both(forward, backward)
    assert joined.followed.sum() > 55
    assert overlap(joined.poses, truth)[joined.followed].min() > 0.95


def test_frames_that_neither_pass_followed_are_unseen():
    _, forward, backward = passes(60)
    forward.followed[20:], backward.followed[:35] = False, False
    joined = best_of_both(forward, backward)
    assert np.flatnonzero(~joined.followed).tolist() == list(range(20, 35))
    assert joined.odds[20:35].max() < 0


def test_drift_that_shows_at_the_far_key_frame_is_mostly_taken_out():
    truth, forward, backward = passes(61)
    forward.poses[:, 1] += np.linspace(0, 8, 61)
    backward.poses[:, 1] += np.linspace(8, 0, 61)
    assert overlap(closest(forward, backward).poses, truth).min() < 0.8
    assert overlap(best_of_both(forward, backward).poses, truth).min() > 0.9


def test_drift_is_taken_out_where_the_passes_were_least_sure():
    truth, forward, backward = passes(61, forward_odds=8, backward_odds=8)
    forward.poses[10:, 2:4] *= 0.75
    forward.odds[10] = -1
    errors = np.abs(best_of_both(forward, backward).poses[:, 2] / truth[:, 2] - 1)
    assert errors.max() < 0.03


@pytest.mark.parametrize("seed", range(25))
def test_any_two_passes_give_a_finite_path_between_the_key_frames(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.choice([3, 4, 30, 2000]))

    def wild(key):
        poses = rng.normal((100, 100, 0, 0, 0, 0), (rng.choice([1, 60]), 5, 0.4, 0.4, 1, 0.1), (count, 6))
        poses[:, 2:4], poses[key, 4:] = 30 * np.exp(poses[:, 2:4]), 0
        odds = rng.normal(rng.normal(0, 6), 4, count)
        odds[key] = np.inf
        return Sightings(poses, odds, odds > -1.6, rng.normal(0, 3, (count, 2)).cumsum(axis=0))

    forward, backward = wild(0), wild(-1)
    joined = best_of_both(forward, backward)
    assert np.isfinite(joined.poses).all()
    assert np.isfinite(joined.odds[1:-1]).all()
    assert (joined.followed <= forward.followed | backward.followed).all()
    np.testing.assert_allclose(
        joined.poses[[0, -1], :2], [forward.poses[0, :2], backward.poses[-1, :2]], atol=0.01
    )


@pytest.mark.parametrize("turn", [0, np.pi / 2, -np.pi])
def test_a_resized_pose_has_the_box_asked_for_and_keeps_its_turn(turn):
    pose = resized(np.array([5.0, 6, 20, 40, turn, 0]), np.array([33.0, 27]))
    np.testing.assert_allclose(box_of(pose)[2:], (33, 27))
    assert pose[[0, 1, 4, 5]].tolist() == [5, 6, turn, 0]


def test_the_end_error_of_a_verified_pass_is_spread_over_the_span():
    truth = line(21)
    forward = sightings(truth + np.linspace(0, (1, -1, 0.5, 1, 0, 0), 21), 0)
    assert verified(forward, truth[-1])
    np.testing.assert_allclose(best_of_both(forward, retraced(forward, truth[-1])).poses, truth, atol=0.08)
