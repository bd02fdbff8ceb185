"""The order in which spans are tracked changes how much is decoded, and nothing else."""

import random

import numpy as np
import pytest

from engine.run import track
from engine.task import Target, Task
from engine.video import Video
from tests.engine.scenes import Scene, wander
from tests.engine.video.painting import encode, target_box


@pytest.mark.parametrize("seed", range(6))
def test_batches_and_held_frames_change_no_point(seed, monkeypatch):
    rng, scene, heard = random.Random(seed), Scene(wander(40), hidden=range(20, 23)), []
    targets = [
        Target(str(n), {rng.randrange(40): None} | scene.keys(*rng.sample(range(40), rng.randint(1, 6))))
        for n in range(rng.randint(1, 3))
    ]
    task = Task(targets, rng.randrange(5), rng.randrange(35, 40), "bitracking")
    scene.can_hold = lambda count: False
    plain = track(scene, task)
    scene.can_hold = lambda count: rng.random() < 0.8
    monkeypatch.setattr("engine.run._BATCH", 3)
    shuffled = track(scene, task, lambda done, total: heard.append((done, total)))
    for one, other in zip(plain, shuffled, strict=True):
        np.testing.assert_array_equal(one.boxes, other.boxes)
        np.testing.assert_array_equal(one.confidence, other.confidence)
    assert heard == [(done, len(heard)) for done in range(1, len(heard) + 1)]


def test_a_held_span_goes_backward_at_once_and_a_long_one_last():
    scene, order = Scene(wander(100), hidden=[*range(8, 12), *range(88, 92)]), []
    for name in ("forward", "backward"):
        read = getattr(scene, name)
        setattr(scene, name, lambda *ends, name=name, read=read: order.append((name, *ends)) or read(*ends))
    scene.track(scene.keys(0, 20, 80, 99), engine="bitracking")
    assert order == [
        ("forward", 0, 20),
        ("backward", 0, 20),
        ("forward", 20, 80),
        ("forward", 80, 99),
        ("backward", 80, 99),
        ("backward", 20, 80),
    ]


@pytest.mark.parametrize("seed", range(4))
def test_objects_with_close_key_frames_of_their_own_decode_each_picture_once(seed, decoded, tmp_path):
    """Their spans overlap from end to end of a video that is too long to hold."""
    rng, count = random.Random(seed), 340
    path = encode(tmp_path / "upload", numbers=range(count), gop=100, options={"preset": "ultrafast"})
    targets = []
    for name in "abc":
        numbers = {0, count - 1, *(first + rng.randrange(12) for first in range(0, count - 12, 12))}
        targets.append(Target(name, {number: target_box(number) for number in numbers}))
    with Video(path, memory=100 * 64_000) as video:
        assert not video.can_hold(count)
        decoded.clear()
        track(video, Task(targets, 0, count - 1, "bitracking"))
    assert decoded["pictures"] == count
