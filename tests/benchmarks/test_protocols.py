import numpy as np

from benchmarks.corrections import compare
from benchmarks.protocols import effort, key_frames
from benchmarks.trackers import Linear
from engine.trajectory import Review

NAN = np.nan


def test_key_frames_move_to_a_visible_frame_and_are_not_scored(clip_of, scripted):
    trial = key_frames(scripted(), clip_of([0] * 98 + [NAN] * 4 + [0] * 148 + [NAN]), 0)
    assert list(trial.target.keyframes) == [0, 102, 200, 249]
    assert np.flatnonzero(~trial.scored).tolist() == [0, 98, 99, 100, 101, 102, 200, 249, 250]


def test_effort_adds_a_box_at_each_turn_of_a_zigzag(clip_of):
    assert list(effort(Linear(), clip_of(range(41)), 0).target.keyframes) == [0, 40]
    there_and_back = [*range(0, 200, 10), *range(200, -1, -10)]
    assert list(effort(Linear(), clip_of(there_and_back), 0).target.keyframes) == [0, 20, 40]


def test_effort_refines_and_ends_even_if_the_tracker_never_helps(clip_of, scripted):
    tracker = scripted(lambda trajectory: trajectory.boxes.fill(NAN))
    assert len(effort(tracker, clip_of([0] * 20), 0).target.keyframes) == 19
    first, second = tracker.targets[:2]
    assert first.earlier is None
    assert (second.earlier.keyframes, list(second.keyframes)) == (first.keyframes, [0, 9, 19])


def test_both_advisers_add_as_many_boxes_and_are_scored_on_the_same_frames(clip_of, scripted):
    def doubt(trajectory):
        trajectory.review = [Review(5, 9, 7, "lost", 5), Review(110, 120, 115, "low_confidence", 3)]

    trials = compare(3, scripted(doubt), clip_of([0] * 7 + [NAN] + [0] * 142), 0)
    assert [list(trial.target.keyframes) for trial in trials.values()] == [
        [0, 100, 149],
        [0, 100, 115, 149],
        [0, 50, 100, 149],
    ]
    for trial in trials.values():
        assert np.flatnonzero(~trial.scored).tolist() == [0, 7, 50, 100, 115, 149]
