import numpy as np

from benchmarks.stopwatch import TimedVideo
from benchmarks.timings.__main__ import _duration
from benchmarks.timings.inputs import LOOP, SMALL, make_footage
from engine.video import Video


def test_a_long_input_repeats_its_loop_and_the_truth_follows_its_objects(tmp_path):
    footage = make_footage(tmp_path, SMALL, 2 * LOOP)
    with Video(footage.path) as video:
        assert (video.index.frames, video.index.warnings) == (2 * LOOP, [])
        np.testing.assert_allclose(video.index.times, np.arange(2 * LOOP) / 30, atol=1e-6)
        pictures = {frame: video.frame(frame).y.astype(int) for frame in (0, 17, LOOP + 17)}
    np.testing.assert_array_equal(pictures[17], pictures[LOOP + 17])

    def patch(frame, box):
        x, y, width, height = box.astype(int)
        return pictures[frame][y : y + height, x : x + width]

    for truth in map(footage.truth, (0, 6)):
        assert np.abs(patch(0, truth[0]) - patch(17, truth[17])).mean() < 5
        assert np.abs(patch(0, truth[0]) - patch(17, truth[0])).mean() > 20


def test_every_way_of_reading_is_counted_once(footage):
    with TimedVideo(footage.path) as video:
        frames = [*video.forward(0, 2), *video.backward(5, 6), video.frame(9)]
    assert [frame.number for frame in frames] == [0, 1, 2, 6, 5, 9]
    assert video.frames_read == 6


def test_a_time_that_rounds_to_a_second_is_printed_as_one():
    assert list(map(_duration, (0.0123, 0.9994, 0.9996, 12.5))) == ["12.3 ms", "999 ms", "1.00 s", "12.50 s"]
