"""What is no video, or is too large, is refused with its cause."""

import io
import pickle
import wave
import zipfile

import av
import numpy as np
import pytest

from engine.video import Limits, Video, VideoError, index_video
from tests.engine.video.kinds import KINDS, cover_art, image_bytes, longer_audio, write_zip
from tests.engine.video.painting import COUNT, HEIGHT, WIDTH, encode, painted_number


def refusal(path, **limits):
    with pytest.raises(VideoError) as caught:
        index_video(path, Limits(**limits))
    return f"{caught.value.code}: {caught.value.detail}"


def silence():
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(1600))
    return buffer.getvalue()


NOT_VIDEOS = {
    "empty": (b"", "empty"),
    "text": (b"frame,x,y\n" * 500, "not a video"),
    "noise": (np.random.default_rng(0).bytes(50_000), "not a video"),
    "sound": (silence(), "not a video"),
    "png": (image_bytes(0, ".png"), "not a video"),
    "jpeg": (image_bytes(0), "single image"),
    "half a zip": (b"PK\x03\x04" + bytes(100), "cut short"),
}


@pytest.mark.parametrize("name", NOT_VIDEOS)
def test_what_is_no_video_is_refused(name, tmp_path):
    data, cause = NOT_VIDEOS[name]
    path = tmp_path / "clip.mp4"
    path.write_bytes(data)
    assert refusal(path).startswith("invalid_video")
    assert cause in refusal(path)


def test_music_with_cover_art_is_no_video(tmp_path):
    with av.open(str(tmp_path / "song"), "w", format="mp4") as output:
        for finish in (longer_audio(output), cover_art(output)):
            finish()
    assert "no video track" in refusal(tmp_path / "song")


@pytest.mark.parametrize("name", ["upload", "upload.mp4", "upload.m3u8", "upload.ffconcat"])
@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile neighbour.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{folder}/neighbour.ts\n#EXT-X-ENDLIST\n",
    ],
    ids=["concat", "hls"],
)
def test_a_playlist_cannot_open_another_file(name, playlist, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    encode(tmp_path / "neighbour.ts", "mpegts")
    (tmp_path / name).write_text(playlist.format(folder=tmp_path))
    assert "not a video" in refusal(name)


@pytest.mark.parametrize("name", ["concat:other", "%03d.jpg", "clip.gif", "café 1.zip"])
def test_the_file_name_means_nothing(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    encode(tmp_path / name, numbers=range(5))
    assert index_video(name).frames == 5


@pytest.mark.parametrize("name", ["mp4", "transport stream", "bare h264", "gif", "zip of jpegs"])
def test_limits_are_exact(name, tmp_path):
    path = tmp_path / "upload"
    KINDS[name].write(path)
    assert index_video(path, Limits(max_pixels=WIDTH * HEIGHT, max_frames=COUNT)).frames == COUNT
    assert refusal(path, max_frames=COUNT - 1).startswith("video_too_large: The video has more than")
    assert refusal(path, max_pixels=WIDTH * HEIGHT - 1).startswith(
        "video_too_large: The video's pictures are 160x120"
    )


@pytest.mark.parametrize("format", ["mp4", "mpegts", "h264", "zip"])
def test_pictures_far_past_the_limit_are_refused_by_their_size(format, tmp_path):
    path = tmp_path / "upload"
    if format == "zip":
        write_zip(path, {"1.png": image_bytes(0, ".png", (1280, 960))})
    else:
        encode(path, format, numbers=range(2), size=(1280, 960))
    assert refusal(path, max_pixels=1000).startswith("video_too_large")


def test_a_later_picture_past_the_limit_is_not_decoded(tmp_path):
    path = tmp_path / "upload"
    small = encode(path, "mpegts", numbers=range(5)).read_bytes()
    path.write_bytes(small + encode(path, "mpegts", numbers=range(5, 7), size=(1280, 960)).read_bytes())
    with Video(path, index_video(path, Limits(max_pixels=WIDTH * HEIGHT))) as video:
        assert painted_number(video.frame(6).y) == 4
        assert video.warnings


def test_a_zip_is_held_to_its_unpacked_size(tmp_path):
    path = write_zip(tmp_path / "upload", {"1.png": image_bytes(0, ".png"), "2.png": bytes(2_000_000)})
    assert "unpack to" in refusal(path, max_unpacked_bytes=1_000_000)
    assert "'2.png' unpacks to 2,000,000 bytes" in refusal(path, max_pixels=WIDTH * HEIGHT)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ([], "no images"),
        (["notes.txt", "clip.mp4"], "no images"),
        (["left/1.jpg", "right/1.jpg"], "more than one sequence"),
        (["1.jpg", "1.png"], "more than one sequence"),
    ],
)
def test_a_zip_needs_one_sequence_of_images(names, cause, tmp_path):
    assert cause in refusal(write_zip(tmp_path / "upload", dict.fromkeys(names, image_bytes(0))))


def test_a_zip_that_cannot_be_unpacked_in_bounded_memory_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "upload", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("1.jpg", image_bytes(0))
    assert "Deflate" in refusal(tmp_path / "upload")


@pytest.mark.parametrize("zip64", [False, True])
def test_a_zip_with_too_many_files_is_refused_before_they_are_listed(zip64, tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 10 if zip64 else 1000)
    path = write_zip(tmp_path / "upload", {f"{n:03}.txt": b"" for n in range(100)})
    monkeypatch.setattr("engine.video.images._LONGEST_LIST_BYTES", 5300)
    assert "no images" in refusal(path)
    monkeypatch.setattr("engine.video.images._LONGEST_LIST_BYTES", 5299)
    assert refusal(path).startswith("video_too_large: The ZIP's list")


def test_the_error_crosses_a_process_boundary():
    error = pickle.loads(pickle.dumps(VideoError("invalid_video", "Why.")))
    assert (error.code, str(error)) == ("invalid_video", "Why.")
