"""A file that has lost pictures says so, and what is left of it keeps its numbers."""

import contextlib
import random

import av
import pytest

from engine.video import Video, VideoError, index_video
from tests.engine.video.kinds import KINDS, image_bytes, write_zip
from tests.engine.video.painting import COUNT, encode, painted_number

FAST_START = {"movflags": "faststart"}


def packet_spans(path):
    with av.open(str(path)) as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]


def blank(path, start, length):
    data = bytearray(path.read_bytes())
    data[start : start + length] = bytes(length)
    path.write_bytes(data)


def written(name, tmp_path):
    path = tmp_path / "upload"
    if name == "fast-start mp4":
        return encode(path, muxer=FAST_START)
    KINDS[name].write(path)
    return path


@pytest.mark.parametrize(
    "name",
    [
        *("fast-start mp4", "fragmented mp4", "open groups in mkv", "piped webm", "h264 in avi", "piped avi"),
        *("transport stream", "wmv", "flv", "h264 in flv", "mpeg-ps", "mxf", "ogg", "y4m", "gif", "apng"),
        *("audio first and longer in mkv", "bare mjpeg"),
    ],
)
def test_a_file_cut_short_says_so_at_once(name, tmp_path):
    path = written(name, tmp_path)
    data = path.read_bytes()
    for share in (0.55, 0.7, 0.8):
        path.write_bytes(data[: int(len(data) * share) | 1])
        with Video(path) as video:
            assert "cut short" in video.index.warnings[0]
            assert 10 < video.index.frames <= COUNT
            # The last few may lack the pictures that are shown between them.
            sound = video.index.frames - 5
            assert [painted_number(frame.y) for frame in video.backward(0, sound)] == list(
                range(sound, -1, -1)
            )
            assert video.frame(video.index.frames - 1).number == video.index.frames - 1


@pytest.mark.parametrize("name", ["fast-start mp4", "h264 in avi", "open groups in mkv", "flv"])
def test_a_cut_between_two_pictures_is_noticed(name, tmp_path):
    path = written(name, tmp_path)
    position, size = packet_spans(path)[29]
    framing = {"open groups in mkv": 4, "flv": 16}.get(name, 0)
    path.write_bytes(path.read_bytes()[: position + size + framing])
    index = index_video(path)
    assert index.frames == 30
    assert "cut short" in index.warnings[0]


def test_a_download_that_left_its_end_blank_is_cut_short(tmp_path):
    path = written("open groups in mkv", tmp_path)
    size = path.stat().st_size
    blank(path, size // 2, size - size // 2)
    assert "cut short" in index_video(path).warnings[0]


def test_an_mp4_that_lost_its_index_is_refused(tmp_path):
    path = encode(tmp_path / "upload")
    path.write_bytes(path.read_bytes()[:10_000])
    with pytest.raises(VideoError, match="cut short"):
        index_video(path)


@pytest.mark.parametrize("name", ["mp4", "open groups in mkv", "h264 in avi", "wmv", "flv", "gif"])
def test_padding_after_the_end_is_no_damage(name, tmp_path):
    path = written(name, tmp_path)
    path.write_bytes(path.read_bytes() + bytes(300))
    index = index_video(path)
    assert (index.frames, index.warnings) == (COUNT, [])


@pytest.mark.parametrize(
    "name",
    [
        *("mp4", "fragmented mp4", "open groups in mkv", "piped webm", "h264 in avi", "transport stream"),
        *("flv", "ogg", "wmv", "mpeg-ps", "mxf", "bare h264", "av1", "prores"),
    ],
)
def test_a_hole_in_the_middle_is_reported(name, tmp_path):
    path = written(name, tmp_path)
    size = path.stat().st_size
    blank(path, size // 2, size // 5)
    with Video(path) as video:
        assert len(list(video.forward(0, video.index.frames - 1))) == video.index.frames
        assert any("damaged" in text or "cut short" in text for text in video.index.warnings + video.warnings)


@pytest.mark.parametrize("lost", [17, 24], ids=["ordinary picture", "key picture"])
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_frames_after_a_lost_picture_keep_their_numbers(lost, direction, tmp_path):
    path = encode(tmp_path / "upload", options={"x264-params": "bframes=0:scenecut=0"})
    blank(path, *packet_spans(path)[lost])
    with Video(path) as video:
        assert not video.index.warnings
        seen = {frame.number: painted_number(frame.y) for frame in getattr(video, direction)(0, COUNT - 1)}
        assert str(lost) in video.warnings[0]
    assert sorted(seen) == list(range(COUNT))
    assert seen[lost] == lost - 1
    assert all(seen[number] == number for number in [*range(lost), *range(36, COUNT)])


def test_a_damaged_image_repeats_the_one_before(tmp_path):
    files = {f"{n}.jpg": image_bytes(n) for n in range(6)}
    files["2.jpg"], files["4.jpg"] = b"", files["4.jpg"][:2000]
    with Video(write_zip(tmp_path / "upload", files)) as video:
        assert painted_number(video.frame(4).y) == 3
        assert video.warnings == ["The video is damaged: frame 4 could not be decoded in full."]
        assert [painted_number(frame.y) for frame in video.backward(0, 5)] == [5, 3, 3, 1, 1, 0]


def test_a_missing_image_is_named(tmp_path):
    path = write_zip(tmp_path / "upload", {f"{n}.jpg": image_bytes(n) for n in (1, 2, 3, 5, 6)})
    assert "'3.jpg' and '5.jpg'" in index_video(path).warnings[0]


@pytest.mark.parametrize(
    "name", ["mp4", "open groups in mkv", "open groups in avi", "transport stream", "gif", "zip of jpegs"]
)
def test_random_damage_gives_every_frame_or_a_video_error(name, tmp_path):
    path = written(name, tmp_path)
    original = path.read_bytes()
    rng = random.Random(0)
    read = 0
    for _ in range(12):
        data = bytearray(original)
        for _ in range(6):
            # Headers and indexes are at the two ends.
            data[rng.choice([rng.randrange(len(data)), rng.randrange(-900, 900)])] = rng.randrange(256)
        path.write_bytes(data)
        with contextlib.suppress(VideoError), Video(path) as video:
            count = video.index.frames
            assert (video.index.times[1:] > video.index.times[:-1]).all()
            assert [frame.number for frame in video.backward(0, count - 1)] == list(range(count))[::-1]
            read += 1
    assert read
