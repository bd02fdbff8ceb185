"""The order in which spans are tracked changes how much is decoded, and nothing else."""

import random

import numpy as np
import pytest

from engine.run import track
from engine.task import Target, Task
from tests.engine.scenes import Scene, wander


@pytest.mark.parametrize("seed", range(6))
def test_batches_and_held_frames_change_no_point(seed, monkeypatch):
    rng, scene, heard = random.Random(seed), Scene(wander(40), hidden=range(20, 23)), []
    targets = [
        Target(str(n), {rng.randrange(40): None} | scene.keys(*rng.sample(range(40), rng.randint(1, 6))))
        for n in range(rng.randint(1, 3))
    ]
    task = Task(targets, rng.randrange(5), rng.randrange(35, 40), "bitracking")
    scene.hold = lambda first, last: False
    plain = track(scene, task)
    scene.hold = lambda first, last: rng.random() < 0.7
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
