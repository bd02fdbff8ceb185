"""The videos that the API keeps open for single frames."""

import shutil

import pytest

from engine.video import Video, index_video
from service.api import frames
from service.storage.disk import DiskStorage
from service.storage.scratch import Scratch
from service.videos import VideoStore
from tests.e2e.clips import HEIGHT, WIDTH, make_clip


@pytest.fixture
def clip(tmp_path):
    return make_clip(tmp_path / "clip.mp4", frames=30).path


@pytest.fixture
def videos(tmp_path):
    scratch = Scratch(tmp_path / "scratch")
    return VideoStore(DiskStorage(tmp_path, scratch), scratch)


def add(videos, clip):
    shutil.copy(clip, copy := clip.with_name("copy"))
    return videos.create(copy, None, index_video(clip)).id


@pytest.mark.parametrize(("room", "still_open"), [(0, 1), (2, 2), (99, frames.OPEN_VIDEOS)])
def test_only_as_many_videos_stay_open_as_fit(videos, clip, room, still_open, monkeypatch, tmp_path):
    monkeypatch.setattr(frames, "OPEN_PIXELS", room * WIDTH * HEIGHT)
    readers = frames.Frames(videos)
    for _ in range(frames.OPEN_VIDEOS + 1):
        readers.read(add(videos, clip), 0)
    assert len(list((tmp_path / "scratch").iterdir())) == still_open
    readers.close_spare(keep=0)
    assert not list((tmp_path / "scratch").iterdir())


def test_stepping_backward_with_little_memory_gives_the_right_pictures(videos, clip, monkeypatch):
    monkeypatch.setattr(frames, "BACKWARD_BYTES", 1)
    readers, video_id = frames.Frames(videos), add(videos, clip)
    with Video(clip) as video:
        for expected in video.backward(0, 29):
            assert (readers.read(video_id, expected.number)[0].y == expected.y).all()
    readers.close_spare(keep=0)
