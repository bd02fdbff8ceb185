from dataclasses import astuple, replace

import numpy as np
import pytest

from engine.geometry import corners_of, overlap, pose_of
from engine.presets import settings_for
from engine.run import track
from engine.task import Earlier, Motion, Params, Target, Task
from engine.trajectory import State
from tests.engine.scenes import HEIGHT, WIDTH, Scene, texture, wander

ENGINES = pytest.mark.parametrize("engine", ["omrndl", "bitracking"])
PRESETS = pytest.mark.parametrize("preset", ["tuned", "paper"])


def same(first, second, rows=slice(None)):
    fields = ("boxes", "confidence", "states", "polygons")
    return all(
        np.array_equal(getattr(first, f)[rows], getattr(second, f)[rows], equal_nan=True) for f in fields
    )


@ENGINES
@PRESETS
def test_a_known_path_is_followed_both_ways_and_key_frames_come_back_as_given(engine, preset):
    scene = Scene(wander(40))
    keys = scene.keys(10, 11, 30)
    result = scene.track(keys, engine=engine, preset=preset)
    assert scene.overlaps(result).min() > 0.75
    assert {n: tuple(result.boxes[n]) for n in np.flatnonzero(result.states == State.KEYFRAME)} == keys
    assert (result.states == State.TRACKED).sum() == 37
    assert result.confidence.min() > 0.7
    assert result.review == []


def test_size_and_shape_are_followed():
    boxes = wander(70)
    boxes[:, 2:] *= np.linspace((1, 1), (1.9, 1.4), 70)
    scene = Scene(boxes)
    assert scene.overlaps(scene.track(scene.keys(0))).min() > 0.8


def test_rotation_is_followed_and_gives_a_polygon():
    scene = Scene(wander(50), angles=np.linspace(0, 1, 50))
    pose = pose_of(scene.boxes[-1])
    pose[4] = 1
    result = scene.track(scene.keys(0))
    assert np.isnan(result.polygons[0]).all()
    np.testing.assert_allclose(result.polygons[-1], corners_of(pose), atol=8)


@pytest.mark.parametrize("loss", ["hidden", "cut"])
def test_a_target_that_vanishes_is_bridged_and_found_again(loss):
    scene = Scene(wander(70), **{loss: range(25, 45)})
    result = scene.track(scene.keys(0))
    assert (result.states[27:45] == State.INTERPOLATED).all()
    assert (result.states[50:] == State.TRACKED).all()
    assert scene.overlaps(result)[50:].min() > 0.7
    assert result.confidence[30:40].max() < 0.5 < result.confidence[52:].min()
    assert result.review[0].reason == "interpolated"
    assert 25 < result.review[0].frame < 45


def test_a_target_is_found_again_across_the_frame():
    boxes = np.array([(20.0, 20, 30, 30)] * 30 + [(260, 190, 30, 30)] * 25)
    scene = Scene(boxes, hidden=range(15, 30))
    assert scene.overlaps(scene.track(scene.keys(0)))[40:].min() > 0.7


def test_a_look_alike_that_was_followed_is_taken_back_when_the_target_returns():
    scene = Scene(np.array([(60.0, 100, 36, 48)] * 70), hidden=range(20, 40))
    decoy, frame = Scene(np.array([(60.0 + 6 * max(n - 20, 0), 100, 36, 48) for n in range(70)])), scene.frame
    decoy.target[:, :, 0] = texture(9, 64, 64, grain=11)[:, :, 0]

    def with_decoy(number):
        picture = replace(decoy.frame(min(number, 45)), number=number)
        if number < 20 or number >= 40:
            for plane, own in zip(
                (picture.y, picture.u, picture.v), astuple(frame(number))[1:4], strict=True
            ):
                plane[:, : plane.shape[1] * 2 // 5] = own[:, : plane.shape[1] * 2 // 5]
        return picture

    scene.frame = with_decoy
    result = scene.track(scene.keys(0))
    assert scene.overlaps(result)[50:].min() > 0.7
    assert (result.states[28:40] != State.TRACKED).all()


def test_a_target_that_never_returns_is_lost():
    scene = Scene(wander(50), hidden=range(20, 50))
    result = scene.track(scene.keys(0))
    assert (result.states[22:] == State.LOST).all()
    assert np.isnan(result.boxes[22:]).all()
    assert (result.review[0].reason, result.review[0].end) == ("lost", 49)


@ENGINES
def test_absent_spans_are_kept_and_frames_before_one_are_tracked_from_the_first_box(engine):
    scene = Scene(wander(50))
    result = scene.track({5: None, 10: tuple(scene.boxes[10]), 20: None, **scene.keys(35)}, engine=engine)
    absent = [*range(5, 10), *range(20, 35)]
    assert np.flatnonzero(result.states == State.ABSENT).tolist() == absent
    assert np.isnan(result.boxes[absent]).all()
    assert np.delete(scene.overlaps(result), absent).min() > 0.7


@ENGINES
@pytest.mark.parametrize("keys", [(3,), (25,), (45,), (3, 45), (3, 25, 45), (19, 31), (20, 30)])
def test_a_range_is_reported_alone_wherever_the_key_frames_lie(engine, keys):
    scene = Scene(wander(50))
    result = scene.track(scene.keys(*keys), start=20, end=30, engine=engine)
    assert (result.start, result.end) == (20, 30)
    assert scene.overlaps(result).min() > 0.75


@ENGINES
@PRESETS
def test_results_depend_on_the_seed_and_not_on_other_objects(engine, preset):
    scene, options = Scene(wander(12)), {"engine": engine, "preset": preset}
    keys = scene.keys(0, 11)
    both = track(scene, Task([Target("other", {3: (5, 5, 30, 30)}), Target("1", keys)], 0, 11, **options))
    assert same(scene.track(keys, **options), both[1])
    assert not same(scene.track(keys, seed=1, **options), both[1])


def test_objects_share_the_decoding_and_progress_counts_it():
    scene, heard = Scene(wander(20)), []
    targets = [Target(str(n), scene.keys(n)) for n in range(0, 20, 4)]
    track(scene, Task(targets, 0, 19), lambda done, total: heard.append((done, total)))
    assert max(scene.reads.values()) == 2
    assert heard == [(done, scene.reads.total()) for done in range(1, scene.reads.total() + 1)]


@ENGINES
@pytest.mark.parametrize("edit", ["add", "move", "remove"])
def test_refining_tracks_only_the_spans_that_touch_the_change(engine, edit):
    scene = Scene(wander(61), hidden=range(4, 11))
    keys = scene.keys(0, 15, 30, 38, 45, 60)
    parent = scene.track(keys, engine=engine)
    edited = {n: box for n, box in keys.items() if edit == "add" or n != 38}
    edited |= {} if edit == "remove" else scene.keys(34)
    scene.reads.clear()
    child = scene.track(edited, Earlier(keys, parent), engine=engine)
    assert same(parent, child, slice(0, 31))
    assert same(parent, child, slice(45, None))
    assert child.review == parent.review != []
    assert all(30 <= n <= 45 or n in keys for n in scene.reads)
    assert np.flatnonzero(child.states == State.KEYFRAME).tolist() == sorted(edited)
    assert scene.overlaps(child)[30:46].min() > 0.75


def test_hundreds_of_key_frames():
    scene = Scene(wander(330))
    result = scene.track(scene.keys(*(n for n in range(330) if n % 3)), engine="bitracking")
    assert scene.overlaps(result).min() > 0.8


ODD_BOXES = [
    (100, 50, 1, 150),
    (100.25, 100.75, 0.4, 0.6),
    (0, 0, WIDTH, HEIGHT),
    (-30, -20, 50, 40),
    (WIDTH - 1, HEIGHT - 1, 900, 900),
    (10, 100, 300, 2),
]


@ENGINES
@PRESETS
@pytest.mark.parametrize("box", ODD_BOXES)
def test_odd_boxes_give_sound_points(engine, preset, box):
    params = Params(particles=20)
    result = Scene(wander(8)).track({0: box, 7: box}, engine=engine, preset=preset, params=params)
    boxes = result.boxes[result.states != State.LOST]
    assert np.isfinite(boxes).all()
    assert (boxes[:, 2:] > 0).all()
    assert ((result.confidence >= 0) & (result.confidence <= 1)).all()


@ENGINES
@PRESETS
@pytest.mark.parametrize("level", [0, 128])
def test_a_blank_video_gives_sound_points(engine, preset, level, monkeypatch):
    scene = Scene(wander(12))
    frame = scene.frame

    def blank(number):
        picture = frame(number)
        picture.y[:], picture.u[:], picture.v[:] = level, 128, 128
        return picture

    monkeypatch.setattr(scene, "frame", blank)
    result = scene.track(scene.keys(0, 11), engine=engine, preset=preset, params=Params(particles=20))
    assert np.isfinite(result.boxes[result.states != State.LOST]).all()
    assert np.isfinite(result.confidence).all()


@ENGINES
@PRESETS
@pytest.mark.parametrize(
    "params",
    [
        {"modalities": {"lbp": 2, "hog": 0.5}},
        {"solver": "multiplicative"},
        {"sparsity": 0.1, "forgetting": 0.5},
        {"motion": Motion(x=3, y=3, skew=0.05)},
    ],
)
def test_each_param_changes_the_result_and_still_tracks(engine, preset, params):
    scene, options = Scene(wander(14)), {"engine": engine, "preset": preset}
    result = scene.track(scene.keys(0), params=Params(particles=150, **params), **options)
    assert scene.overlaps(result).mean() > 0.7
    assert not same(result, scene.track(scene.keys(0), params=Params(particles=150), **options))


@PRESETS
def test_a_deviation_of_zero_holds_that_parameter(preset):
    boxes = wander(20)
    boxes[:, 2:] *= np.linspace((1, 1), (1.2, 1.1), 20)
    scene, still = Scene(boxes), Params(motion=Motion(scale=0, aspect=0, rotation=0, skew=0))
    result = scene.track(scene.keys(0), preset=preset, params=still)
    np.testing.assert_allclose(result.boxes[:, 2:], np.tile(boxes[0, 2:], (20, 1)))
    assert np.isnan(result.polygons).all()


@PRESETS
def test_the_most_particles_allowed_work(preset):
    scene = Scene(wander(3))
    assert (
        scene.overlaps(scene.track(scene.keys(0), preset=preset, params=Params(particles=5000))).min() > 0.7
    )


def test_one_step_coding_and_the_plain_l1_dictionary_track_too():
    scene = Scene(wander(20))
    for change in ({"two_step": False}, {"model": "first_frame"}):
        settings = replace(settings_for("bitracking", "paper", Params()), **change)
        result = track(scene, Task([Target("1", scene.keys(0, 19))], 0, 19), settings=settings)[0]
        assert overlap(pose_of(result.boxes), pose_of(scene.boxes)).min() > 0.75
