import numpy as np

from engine.video import Video
from service.sample import FRAMES, sample_box, write_sample


def red_pixels(video, number):
    red, green, _ = video.frame(number).rgb().astype(int).transpose(2, 0, 1)
    return np.argwhere(red > green + 60)


def test_the_balloon_is_where_its_box_says_and_passes_behind_the_tree(tmp_path):
    assert write_sample(tmp_path / "sample") == sample_box(0)
    with Video(tmp_path / "sample") as video:
        index = video.index
        assert (index.width, index.height, index.frames, index.fps, index.warnings) == (
            640,
            360,
            FRAMES,
            30,
            [],
        )
        for number in (0, 60, FRAMES - 1):
            x, y, width, _ = sample_box(number)
            down, across = red_pixels(video, number).T
            assert np.allclose((across.min(), down.min(), across.max() + 1), (x, y, x + width), atol=2.5)
        assert len(red_pixels(video, 93)) < 0.8 * len(red_pixels(video, 60))
