"""What the tuned engine makes of a span's two ends, on generated footage."""

import numpy as np
import pytest

from engine.geometry import box_of, corners_of, overlap, pose_of
from engine.run import track
from engine.search.hypothesis import Hypothesis
from engine.search.response import ResponseMap, example_of
from engine.task import Target, Task
from engine.trajectory import State
from tests.engine.scenes import Scene, texture, wander


@pytest.fixture
def looks(monkeypatch):
    """The number of each frame in which a tracker searched a window."""
    numbers, look = [], Hypothesis.look

    def counted(self, frame, *args, **options):
        numbers.append(frame.number)
        return look(self, frame, *args, **options)

    monkeypatch.setattr(Hypothesis, "look", counted)
    return numbers


def test_the_second_pass_skips_frames_only_where_the_first_is_sure(looks):
    scene = Scene(wander(90), hidden=range(40, 50))
    result = scene.track(scene.keys(0, 89), engine="bitracking")
    counts = np.bincount(looks)
    assert counts.min() >= 1
    assert counts[5:35].mean() < 1.5
    assert counts[40:50].min() >= 2
    assert (result.states[41:49] == State.INTERPOLATED).all()
    assert np.delete(scene.overlaps(result), range(39, 51)).min() > 0.85


def test_a_turning_target_keeps_the_polygon_of_the_earlier_box():
    scene = Scene(wander(61, size=(30, 56)), angles=np.linspace(0, np.pi / 2, 61))
    poses = pose_of(scene.boxes)
    poses[:, 4] = np.linspace(0, np.pi / 2, 61)
    result = scene.track({n: tuple(box_of(poses[n])) for n in (0, 60)}, engine="bitracking")
    assert overlap(pose_of(result.boxes), pose_of(box_of(poses))).min() > 0.75
    assert np.abs(result.polygons - corners_of(poses))[10:55].mean() < 4


def test_the_response_map_knows_the_target_as_it_looks_in_another_key_frame():
    first, later = Scene(wander(40)), Scene(wander(40))
    later.target[:, :, 0] = texture(9, 64, 64, grain=11)[:, :, 0]
    poses = pose_of(first.boxes)

    def strongest(examples):
        window = ResponseMap(first.frame(0), poses[0], examples).look(later.frame(20), poses[17], 1)
        return window.poses[0], window.strengths[0]

    pose, strength = strongest([example_of(later.frame(39), poses[39])])
    np.testing.assert_allclose(pose, poses[20], atol=1.5)
    assert strength > 1.3 * strongest([])[1]


def test_a_short_span_that_the_forward_pass_verifies_is_not_read_backward():
    scene, heard = Scene(wander(121), hidden=range(28, 34)), []
    task = Task([Target("1", scene.keys(0, 20, 40, 120))], 0, 120, "bitracking")
    [result] = track(scene, task, lambda done, total: heard.append((done, total)))
    assert [scene.reads[n] for n in (10, 30, 80)] == [1, 2, 2]
    assert scene.overlaps(result)[:21].min() > 0.9
    assert result.confidence[:21].min() > 0.9
    assert heard == [(done, len(heard)) for done in range(1, len(heard) + 1)]


def test_a_pass_that_is_sure_but_misses_the_far_box_is_checked_backward():
    scene = Scene(wander(21))
    result = scene.track({**scene.keys(0), 20: (20, 170, 36, 48)}, engine="bitracking")
    assert scene.reads[10] == 2
    assert result.review != []
