"""The stage after tracking, on sightings made up for the purpose."""

from itertools import pairwise, product

import numpy as np
import pytest

from engine.review import reviews
from engine.settle import LONGEST_BRIDGE, best_path, settle, visible
from engine.trajectory import State
from tests.engine.scenes import line, sightings


@pytest.mark.parametrize("seed", range(10))
def test_the_best_path_is_the_best_of_all_paths(seed):
    rng = np.random.default_rng(seed)
    gains, costs = rng.normal(size=(5, 3)), rng.random((5, 3, 3))

    def total(path):
        return gains[range(5), path].sum() - sum(costs[n, a, b] for n, (a, b) in enumerate(pairwise(path), 1))

    assert tuple(best_path(gains, costs)) == max(product(range(3), repeat=5), key=total)


def test_one_weak_frame_does_not_lose_the_target_and_one_strong_frame_does_not_find_it():
    seen = sightings(line(30), 0)
    seen.odds[5], seen.odds[15:], seen.odds[22] = -1.5, -3, 1
    assert visible(seen).tolist() == [True] * 15 + [False] * 15


def test_short_gaps_are_bridged_and_long_or_open_ones_are_lost():
    truth = line(LONGEST_BRIDGE + 60)
    seen = sightings(truth, 0)
    known = np.ones(len(truth), bool)
    known[10:20] = known[30 : LONGEST_BRIDGE + 31] = known[-5:] = False
    seen.poses[~known, 1] += 500
    poses, states = settle(seen, known)
    assert (states[known] == State.TRACKED).all()
    assert np.flatnonzero(states == State.INTERPOLATED).tolist() == list(range(10, 20))
    assert (states == State.LOST).sum() == LONGEST_BRIDGE + 1 + 5
    np.testing.assert_allclose(poses[:30], truth[:30], atol=0.01)


def test_a_bridge_moves_with_the_camera():
    truth, known = line(40), np.ones(40, bool)
    seen = sightings(truth, 0)
    seen.scene[:, 1] = 40 * np.sin(np.arange(40) / 5)
    truth[:, 1] += seen.scene[:, 1]
    seen.poses[:, 1], known[10:30] = truth[:, 1], False
    seen.poses[~known, 1] = 0
    np.testing.assert_allclose(settle(seen, known)[0], truth, atol=0.2)


def test_smoothing_takes_out_jitter_and_keeps_a_jolt():
    truth = line(40)
    truth[30, 1] += 12
    seen = sightings(truth, 0)
    seen.poses[5:20, 1] += 0.4 * (-1) ** np.arange(15)
    errors = np.abs(settle(seen, seen.followed)[0] - truth)[:, 1]
    assert errors[7:18].max() < 0.3
    assert errors[25:].max() < 0.4


def test_reviews_name_the_span_its_cause_and_its_middle():
    states, confidence, agreement = np.full(100, State.TRACKED, np.uint8), np.ones(100), np.ones(100)
    states[10:31], confidence[10:31] = State.LOST, 0
    agreement[45:66], confidence[50:61] = 0, 0.6
    confidence[80:87], confidence[95] = 0.4, 0.7
    found = reviews(1000, states, confidence, agreement)
    assert [(each.start, each.end, each.reason) for each in found] == [
        (1010, 1030, "lost"),
        (1049, 1060, "passes_disagree"),
        (1080, 1086, "low_confidence"),
    ]
    assert all(each.start <= each.frame <= each.end for each in found)
    assert [each.frame for each in reviews(1000, states, confidence, np.ones(100))] == [1020, 1055, 1083]
    assert found[0].severity > found[1].severity > found[2].severity


def test_a_review_points_towards_the_side_where_the_passes_are_looser():
    states, confidence, agreement = np.full(100, State.TRACKED, np.uint8), np.ones(100), np.ones(100)
    confidence[10:31], agreement[31:] = 0.4, 0.85
    [found] = reviews(0, states, confidence, agreement)
    assert (found.start, found.end) == (10, 30)
    assert 23 < found.frame < 30
