"""Every kind of video gives the right count, times and pictures, however they are reached."""

import random

import numpy as np
import pytest

from engine.run import track
from engine.task import Target, Task
from engine.video import Video, VideoIndex, index_video
from tests.engine.video.kinds import KINDS
from tests.engine.video.painting import HEIGHT, SWATCH, WIDTH, painted_number, planes_of, target_box


@pytest.fixture(scope="module", params=KINDS)
def case(request, tmp_path_factory):
    kind = KINDS[request.param]
    path = tmp_path_factory.mktemp("kind") / "upload"
    kind.write(path)
    return kind, path, VideoIndex.from_bytes(index_video(path).to_bytes())


def test_facts(case):
    kind, _, index = case
    times = (np.array(kind.numbers) - kind.numbers[0]) / float(kind.rate)
    assert (index.frames, index.width, index.height) == (len(times), *kind.size)
    assert index.times == pytest.approx(times, abs=0.00051)
    assert [index.frame_at(time) for time in times] == list(range(len(times)))
    assert index.pixel_aspect == pytest.approx(kind.pixel_aspect)
    assert (
        [kind.warning in warning for warning in index.warnings] == [True]
        if kind.warning
        else not index.warnings
    )
    if isinstance(kind.numbers, range):
        assert index.fps == pytest.approx(float(kind.rate))
        assert index.duration == pytest.approx(len(times) / float(kind.rate))
    else:
        assert index.fps == pytest.approx((len(times) - 1) / times[-1])
        assert times[-1] < index.duration < times[-1] + 0.2


def test_pictures_are_the_same_forward_backward_and_at_random(case):
    kind, path, index = case
    last = index.frames - 1
    with Video(path, index) as video:
        frames = list(video.forward(0, last))
        assert [frame.number for frame in frames] == list(range(index.frames))
        assert [painted_number(frame.y) for frame in frames] == list(kind.numbers)
        assert not video.warnings
    width, height = kind.size
    assert {frame.y.shape for frame in frames} == {(height, width)}
    assert {frame.u.shape for frame in frames} == {((height + 1) // 2, (width + 1) // 2)}
    expected = [planes_of(frame) for frame in frames]
    with Video(path, index) as video:
        assert [planes_of(frame) for frame in video.backward(0, last)] == expected[::-1]
        assert not video.warnings
    with Video(path, index) as video:
        for number in random.Random(0).sample(range(index.frames), index.frames):
            assert planes_of(video.frame(number)) == expected[number], number
        assert not video.warnings


def test_colours(case):
    kind, path, index = case
    expected = [np.dot(SWATCH, (0.299, 0.587, 0.114))] * 3 if kind.grey else SWATCH
    with Video(path, index) as video:
        for frame in video.forward(max(index.frames - 6, 0), index.frames - 1):
            assert frame.rgb()[-12:-4, 4:24].mean((0, 1)) == pytest.approx(expected, abs=6)
        assert (frame.bgr() == frame.rgb()[..., ::-1]).all()


def test_the_target_is_followed_both_ways_from_the_middle(case):
    kind, path, index = case
    truth = np.array([target_box(number) for number in kind.numbers]) * np.tile(
        np.divide(kind.size, (WIDTH, HEIGHT)), 2
    )
    middle = index.frames // 2
    start, end = max(middle - 8, 0), min(middle + 8, index.frames - 1)
    with Video(path, index) as video:
        (trajectory,) = track(video, Task([Target("1", {middle: tuple(truth[middle])})], start, end))
    expected, found = (
        boxes[:, :2] + boxes[:, 2:] / 2 for boxes in (truth[start : end + 1], trajectory.boxes)
    )
    assert found == pytest.approx(expected, abs=4)
