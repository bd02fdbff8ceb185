"""Any order of reading gives the same frames, and the orders that jobs use decode each picture once."""

import io
import multiprocessing
import random
import shutil
import tempfile
import weakref

import numpy as np
import pytest

from engine.video import Frame, Video, VideoIndex, index_video
from engine.video.decoder import Decoder
from tests.engine.video.kinds import OPEN_GOP, longer_audio, x264
from tests.engine.video.painting import encode, painted_number, planes_of

COUNT = 480
LAST = COUNT - 1
LITTLE_MEMORY = 300_000
FILES = {
    "long groups": ("mp4", x264("keyint=120:scenecut=0")),
    "one key picture": ("mp4", x264("keyint=infinite:scenecut=0")),
    "bare stream": ("h264", x264("keyint=120:scenecut=0")),
    "open groups in avi": ("avi", x264(OPEN_GOP["x264-params"].replace("keyint=10", "keyint=122"))),
}


@pytest.fixture(scope="module", params=FILES)
def clip(request, tmp_path_factory):
    format, options = FILES[request.param]
    path = tmp_path_factory.mktemp("clip") / "upload"
    encode(path, format, numbers=range(COUNT), size=(80, 60), options=options | {"preset": "superfast"})
    with Video(path) as video:
        frames = list(video.forward(0, LAST))
    assert [painted_number(frame.y) for frame in frames] == list(range(COUNT))
    return path, video.index, [planes_of(frame) for frame in frames]


def test_rising_ranges_decode_each_picture_once(clip, decoded):
    path, index, expected = clip
    with Video(path, index) as video:
        frames = [
            frame for first in range(0, COUNT, 5) for frame in video.forward(first, min(first + 5, LAST))
        ]
    assert all(planes_of(frame) == expected[frame.number] for frame in frames)
    assert decoded["pictures"] == COUNT


@pytest.mark.parametrize("length", [3, 100, COUNT])
def test_falling_ranges_share_their_decoding(clip, length, decoded, tmp_path):
    path, index, expected = clip
    with Video(path, index, tmp_path, memory=LITTLE_MEMORY) as video:
        seen = [
            planes_of(frame)
            for last in range(LAST, -1, -length)
            for frame in video.backward(max(last - length + 1, 0), last)
        ]
        assert not list(tmp_path.iterdir())
    assert seen == expected[::-1]
    assert decoded["pictures"] < 1.45 * COUNT


@pytest.mark.parametrize("length", [3, 100])
def test_held_ranges_are_decoded_once_for_both_ways(clip, length, decoded, tmp_path):
    path, index, expected = clip
    with Video(path, index, tmp_path, memory=LITTLE_MEMORY) as video:
        for first in range(0, LAST, length):
            last = min(first + length, LAST)
            assert video.hold(first, last)
            seen = list(map(planes_of, [*video.forward(first, last), *video.backward(first, last)]))
            assert seen == expected[first : last + 1] + expected[first : last + 1][::-1]
    assert decoded["pictures"] == COUNT


def test_a_sliding_range_decodes_each_picture_once_and_reuses_its_scratch_space(clip, decoded, monkeypatch):
    path, index, expected = clip
    rng, files, make = random.Random(2), [], tempfile.TemporaryFile
    monkeypatch.setattr(
        tempfile, "TemporaryFile", lambda **options: files.append(make(**options)) or files[-1]
    )
    first, last, seen = 0, 0, []
    with Video(path, index, memory=LITTLE_MEMORY) as video:
        while last < LAST:
            last = min(max(last, first + rng.randrange(60)), LAST)
            assert video.hold(first, last)
            seen += [*video.forward(first, last), *video.backward(first, last)]
            first = rng.randint(first, last)
        (file,) = files
        assert file.seek(0, io.SEEK_END) <= (60 - video.frames_in_memory) * 80 * 60 * 3 // 2
    assert all(planes_of(frame) == expected[frame.number] for frame in seen)
    assert decoded["pictures"] == COUNT


def test_a_range_is_not_held_if_it_is_long_or_the_disk_is_full(clip, decoded, monkeypatch):
    path, index, _ = clip
    with Video(path, index, memory=LITTLE_MEMORY) as video:
        assert not video.hold(0, LAST)
        usage = shutil.disk_usage(path)._replace(free=1_000_000)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
        assert not video.hold(0, 200)
    assert decoded["pictures"] == 0


def test_reading_backward_lets_go_of_a_group_before_it_seeks_the_next(clip, monkeypatch):
    path, index, _ = clip
    planes, alive, seek = [], [], Decoder.pictures

    def counting(self, number):
        alive.append(sum(plane() is not None for plane in planes))
        return seek(self, number)

    monkeypatch.setattr(Decoder, "pictures", counting)
    with Video(path, index, memory=LITTLE_MEMORY) as video:
        for first in (400, 0):
            planes += [weakref.ref(frame.y) for frame in video.backward(first, first + 50)]
    assert set(alive) == {0}


def test_a_late_frame_is_decoded_from_its_own_group(clip, decoded):
    path, index, expected = clip
    with Video(path, index) as video:
        assert planes_of(video.frame(400)) == expected[400]
    assert decoded["pictures"] < (50 if len(index.packets.keys) > 1 else 405)


def test_a_full_scratch_disk_only_slows_reading_backward(clip, monkeypatch):
    path, index, expected = clip
    usage = shutil.disk_usage(path)._replace(free=1_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with Video(path, index, memory=LITTLE_MEMORY) as video:
        assert [planes_of(frame) for frame in video.backward(0, 200)] == expected[200::-1]


def test_interleaved_and_abandoned_iterators_give_the_same_frames(clip):
    path, index, expected = clip
    rng = random.Random(1)
    seen = []
    with Video(path, index, memory=LITTLE_MEMORY) as video:
        iterators = []
        for _ in range(25):
            first = rng.randrange(COUNT - 40)
            iterators.append(rng.choice([video.forward, video.backward])(first, first + rng.randrange(40)))
            if rng.random() < 0.3:
                video.hold(first + 10, first + 40)
            iterator = rng.choice(iterators[-3:])
            seen += [frame for _, frame in zip(range(rng.randrange(30)), iterator, strict=False)]
    assert len(seen) > 100
    assert all(planes_of(frame) == expected[frame.number] for frame in seen)


def test_a_forked_child_and_its_parent_both_carry_on(clip):
    path, index, expected = clip

    def read_on():
        assert [planes_of(frame) for frame in video.forward(11, LAST)] == expected[11:]
        assert video.frame(3).rgb().shape == (60, 80, 3)

    with Video(path, index) as video:
        video.frame(10).rgb()
        child = multiprocessing.get_context("fork").Process(target=read_on, daemon=True)
        child.start()
        child.join(60)
        assert child.exitcode == 0
        read_on()


@pytest.mark.parametrize(("first", "last"), [(-1, 2), (3, 2), (0, 5)])
def test_a_range_outside_the_video_is_an_error(first, last, tmp_path):
    with Video(encode(tmp_path / "upload", numbers=range(5))) as video:
        for read in (video.forward, video.backward):
            with pytest.raises(IndexError):
                next(read(first, last))


def test_a_sound_track_that_begins_late_does_no_harm(tmp_path):
    path = tmp_path / "upload"
    silent = encode(path, "mpegts", numbers=range(60), rate=2).read_bytes()
    same_video_id = {"mpegts_start_pid": "255"}
    encode(path, "mpegts", numbers=range(60, 70), prepare=longer_audio, muxer=same_video_id)
    path.write_bytes(silent + path.read_bytes())
    with Video(path) as video:
        assert [painted_number(frame.y) for frame in video.backward(0, 69)] == list(range(69, -1, -1))


def test_a_time_means_the_last_picture_at_or_before_it_within_a_millisecond(tmp_path):
    index = index_video(encode(tmp_path / "upload", numbers=[0, 1, 5]))
    times = [-1, 0, 0.0389, 0.039, 0.04, 0.198, 0.2, 99]
    assert [index.frame_at(time) for time in times] == [0, 0, 0, 1, 1, 1, 2, 2]


def test_an_index_of_format_1_still_opens():
    facts = (
        b'{"version": 1, "width": 120, "height": 160, "fps": 25.0, "duration": 0.08, "pixel_aspect": 1.0,'
        b' "warnings": ["Cut."], "max_pixels": 99999, "full_range": false,'
        b' "orientation": [true, true, false], "counted": false}'
    )
    packets = {"positions": [48, 90], "sizes": [42, 7], "stamps": [0, 512], "numbers": [0, 1], "keys": [0]}
    buffer = io.BytesIO()
    np.savez(buffer, facts=np.frombuffer(facts, np.uint8), times=[0, 0.04], **packets)
    index = VideoIndex.from_bytes(buffer.getvalue())
    assert (index.width, index.frames, index.warnings, index.orientation.flip_x) == (120, 2, ["Cut."], True)
    assert {name: column.tolist() for name, column in index.packets._asdict().items()} == packets


def test_an_index_from_a_later_release_is_not_misread(tmp_path, monkeypatch):
    index = index_video(encode(tmp_path / "upload", numbers=range(2)))
    with monkeypatch.context() as patch:
        patch.setattr("engine.video.index.FORMAT_VERSION", 2)
        data = index.to_bytes()
    with pytest.raises(ValueError, match="format 2"):
        VideoIndex.from_bytes(data)


def test_a_frame_can_be_built_from_plain_arrays():
    red = Frame(
        0, np.full((5, 7), 81, np.uint8), np.full((3, 4), 90, np.uint8), np.full((3, 4), 240, np.uint8)
    )
    assert red.rgb() == pytest.approx(np.full((5, 7, 3), (255, 0, 0)), abs=3)
