"""The preview shows the right pictures at the right times, with the result drawn on them."""

import random

import av
import numpy as np
import pytest

from engine.trajectory import State, Trajectory
from engine.video import Video
from engine.video.frame import Colour
from service import preview
from service.overlay import Overlay, font_for, printable
from service.preview import write_preview
from service.result import Result, TrackedObject, VideoFacts
from tests.engine.video.kinds import KINDS
from tests.engine.video.painting import encode, painted_number

BOX = (60, 50, 56, 40)
GREEN = (64, 230, 120)


def result_for(video, start=0, end=None, label="target", states=State.TRACKED):
    index = video.index
    trajectory = Trajectory.blank(start, index.frames - 1 if end is None else end)
    trajectory.states[:] = states
    trajectory.boxes[trajectory.states < State.LOST] = BOX
    facts = VideoFacts(
        None, index.width, index.height, index.frames, index.fps, index.duration, index.pixel_aspect
    )
    return Result(None, "omrndl", "tuned", facts, index.times, [TrackedObject("1", label, {}, trajectory)])


def is_green(image):
    return (np.abs(image.astype(int) - GREEN) < 50).all(-1)


@pytest.fixture
def video(tmp_path):
    with Video(encode(tmp_path / "upload", numbers=range(5))) as video:
        yield video


@pytest.mark.parametrize(
    "name",
    [
        *("variable rate", "ntsc rate", "one frame", "grey and odd", "non-square pixels"),
        *("turned, with non-square pixels", "bt.709 in full range", "zip of mixed images"),
    ],
)
def test_it_shows_the_videos_own_frames_and_times(name, tmp_path):
    kind = KINDS[name]
    kind.write(tmp_path / "upload")
    with Video(tmp_path / "upload") as source:
        write_preview(source, result_for(source), tmp_path / "preview")
        original = source.frame(0).rgb()
    with Video(tmp_path / "preview") as shown:
        index = shown.index
        assert (index.width, index.height) == tuple(side + side % 2 for side in kind.size)
        assert index.times == pytest.approx(source.index.times, abs=1e-4)
        assert index.duration == pytest.approx(source.index.duration, abs=1e-3)
        assert index.pixel_aspect == pytest.approx(kind.pixel_aspect)
        assert [painted_number(frame.y) for frame in shown.forward(0, index.frames - 1)] == list(kind.numbers)
        image = shown.frame(0).rgb()
    untouched = np.s_[56:76, 24:44]
    assert image[untouched].mean((0, 1)) == pytest.approx(original[untouched].mean((0, 1)), abs=3)
    assert is_green(image[89:91, 64:112]).any(0).all()


def test_it_is_what_browsers_play_and_starts_before_it_is_all_loaded(video, tmp_path):
    write_preview(video, result_for(video), tmp_path / "preview")
    with av.open(str(tmp_path / "preview")) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.profile) == ("h264", "yuv420p", "High")
    data = (tmp_path / "preview").read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")


def test_it_covers_the_tracked_range_and_reports_progress(video, tmp_path):
    calls = []
    write_preview(video, result_for(video, 1, 3), tmp_path / "preview", lambda *call: calls.append(call))
    with Video(tmp_path / "preview") as shown:
        assert [painted_number(frame.y) for frame in shown.forward(0, 2)] == [1, 2, 3]
        assert shown.index.duration == pytest.approx(3 / 25)
    assert calls == [(1, 3), (2, 3), (3, 3)]


def test_each_state_looks_different(video, tmp_path):
    write_preview(video, result_for(video, states=list(State)), tmp_path / "preview")
    with Video(tmp_path / "preview") as shown:
        green = [is_green(frame.rgb()) for frame in shown.forward(0, 4)]
    key, tracked, interpolated, lost, absent = (mask[84:96, 56:120].sum() for mask in green)
    assert key > tracked > interpolated > 20
    assert lost == absent == 0
    assert [mask[:14, :40].mean() > 0.3 for mask in green] == [False, False, False, True, True]


def test_a_polygon_is_drawn_in_place_of_its_box(video, tmp_path):
    result = result_for(video)
    result.objects[0].trajectory.polygons[:] = [(88, 50), (116, 70), (88, 90), (60, 70)]
    write_preview(video, result, tmp_path / "preview")
    with Video(tmp_path / "preview") as shown:
        green = is_green(shown.frame(0).rgb())
    assert green[77:84, 99:106].any()
    assert not green[86:94, 112:120].any()


def test_boxes_of_any_size_and_place_can_be_drawn(video, tmp_path):
    result = result_for(video, states=[1, 2, 0, 2, 1])
    boxes = [
        (0, 0, 160, 120),
        (-1e9, -1e9, 3e9, 3e9),
        (159.5, 119.5, 0.1, 0.1),
        (900, -50, 5, 5),
        (-9, 9, 20, 1),
    ]
    result.objects[0].trajectory.boxes[:] = boxes
    write_preview(video, result, tmp_path / "preview")
    with Video(tmp_path / "preview") as shown:
        assert all(is_green(frame.rgb()).sum() > 100 for frame in shown.forward(0, 4))


def test_a_picture_too_large_for_browsers_is_scaled_down_with_its_boxes(video, tmp_path, monkeypatch):
    monkeypatch.setattr(preview, "_LONGEST_SIDE", 120)
    write_preview(video, result_for(video), tmp_path / "preview")
    with Video(tmp_path / "preview") as shown:
        assert (shown.index.width, shown.index.height) == (120, 90)
        assert is_green(shown.frame(0).rgb()[66:69, 50:82]).any(0).all()


def test_a_gap_of_days_is_shortened_to_an_hour(tmp_path):
    with Video(encode(tmp_path / "upload", "matroska", "ffv1", numbers=[0, 1, 200_000], rate=1)) as video:
        write_preview(video, result_for(video), tmp_path / "preview")
    with Video(tmp_path / "preview") as shown:
        assert shown.index.times.tolist() == [0, 1, 3601]


def test_stopping_leaves_no_file(video, tmp_path):
    def stop(done, total):
        if done == 3:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        write_preview(video, result_for(video), tmp_path / "preview", stop)
    assert not (tmp_path / "preview").exists()


def test_any_text_makes_a_tag_of_bounded_size():
    rng = random.Random(0)
    noise = [
        "".join(chr(rng.randrange(top)) for _ in range(30)) for top in (0x100, 0x800, 0x3100, 0x20000) * 10
    ]
    overlay = Overlay(640, 360, 1, Colour())
    for text in [
        "",
        "\0\n\ud800\u202e",
        "x" * 10_000,
        "e" + "\u0301" * 500,
        "שלום",
        "🚗",
        "\ufdfd" * 50,
        *noise,
    ]:
        height, width = overlay.tag(printable(text), GREEN)[0].shape
        assert height == overlay.tag_height
        assert 0 < width < 1000


@pytest.mark.parametrize("pair", [("Größe", "Grüße"), ("кот", "кит"), ("行人", "汽车")])
def test_letters_beyond_ascii_are_drawn(pair):
    if pair[0] == "行人" and not font_for(pair[0]):
        pytest.skip("No font with Chinese characters is installed.")
    one, other = (Overlay(640, 360, 1, Colour()).tag(text, GREEN)[0] for text in pair)
    assert not np.array_equal(one, other)
