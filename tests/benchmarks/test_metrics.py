from types import SimpleNamespace

import numpy as np
import pytest
from got10k.experiments import ExperimentOTB
from got10k.utils.metrics import center_error, rect_iou

from benchmarks import metrics
from benchmarks.protocols import one_box
from benchmarks.scores import score
from engine.trajectory import State

NAN = np.nan


def test_metrics_equal_got10ks():
    random = np.random.default_rng(0)
    truth = random.uniform([-20, -20, 5, 5], [100, 100, 80, 80], (2000, 4))
    boxes = truth * random.uniform(0.4, 1.6, truth.shape)
    overlaps, errors = metrics.overlap(boxes, truth), metrics.centre_error(boxes, truth)
    assert overlaps.min() == 0 and overlaps.max() > 0.8
    assert overlaps == pytest.approx(rect_iou(boxes, truth))
    assert errors == pytest.approx(center_error(boxes, truth))

    # The experiment's constructor downloads the data set, so only its two settings are supplied.
    settings = SimpleNamespace(nbins_iou=21, nbins_ce=51)
    success, precision = ExperimentOTB._calc_curves(settings, overlaps, errors)
    assert metrics.success_curve(overlaps) == pytest.approx(success)
    assert metrics.precision_curve(errors) == pytest.approx(precision)


def test_auroc_counts_the_pairs_in_the_right_order():
    random = np.random.default_rng(1)
    positive = random.random(200) < 0.3
    scores = np.round(random.random(200) + 0.3 * positive, 1)
    gaps = scores[positive][:, None] - scores[~positive]
    assert metrics.auroc(scores, positive) == pytest.approx((gaps > 0).mean() + (gaps == 0).mean() / 2)
    assert np.isnan(metrics.auroc(scores, np.ones(200, bool)))


def test_runs_include_both_ends():
    assert metrics.runs(np.array([1, 1, 0, 0, 1, 0, 1], bool)) == [range(2), range(4, 5), range(6, 7)]
    assert metrics.runs(np.zeros(3, bool)) == []


def test_null_boxes_score_nothing_and_hidden_frames_are_not_scored(clip_of, scripted):
    def lose_frame_2(trajectory):
        trajectory.boxes[2], trajectory.states[2] = NAN, State.LOST

    scores = score([one_box(scripted(lose_frame_2), clip_of([0, 6, 18, NAN, 30]), 0)])
    assert scores.auc == pytest.approx(3 / 4 * 20 / 21)
    assert scores.precision_at_20 == 3 / 4
    assert scores.centre_error == 12 / 4
    assert scores.off_target == pytest.approx(1 / 3)


def test_accuracy_is_a_mean_over_clips_and_speed_pools_frames(clip_of, scripted):
    def miss(trajectory):
        trajectory.boxes[:, 1] = 100

    short, long = clip_of([0] * 10, "short"), clip_of([0] * 90, "long")
    scores = score([one_box(scripted(), short, 0), one_box(scripted(miss), long, 0)] * 3)
    assert scores.auc == pytest.approx(20 / 21 / 2)
    assert (scores.tracking_fps, scores.total_fps, scores.boxes) == (100, 25, 2)


def test_auroc_leaves_out_key_frames_and_null_boxes(clip_of, scripted):
    def doubt(trajectory):
        trajectory.confidence[:] = [0, 0.9, 0.4, 0.5, 1]
        trajectory.boxes[3, 1] = 100
        trajectory.boxes[4], trajectory.states[4] = NAN, State.LOST

    assert score([one_box(scripted(doubt), clip_of([0] * 5), 0)]).auroc == 0.5
