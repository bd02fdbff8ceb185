"""Every export, as other projects' code reads it."""

import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.sax.saxutils import quoteattr

import av
import numpy as np
import pytest

from engine.video import Video, index_video
from engine.video.writer import write_h264
from service.formats import FORMATS
from tests.e2e.harness import program
from tests.service.formats.examples import (
    VARIABLE,
    curve,
    exported,
    result_of,
    shown_between,
    tracked,
)

READERS = Path(__file__).parent / "readers"
WIDTH, HEIGHT = 160, 96
LABELS = ['car <"é"> & 1', "../yes: #no 😀"]
CAR = curve(VARIABLE, gap=slice(20, 34), scale=0.2)
OTHER = np.array([-10.0, 30, 25, 20]) + np.outer(np.arange(len(VARIABLE)), [1.5, 0, 0, 0])
OTHER[28:] = np.nan
CUT = OTHER.copy()
CUT[:, 0], CUT[:, 2] = OTHER[:, 0].clip(0), OTHER[:, 2] + OTHER[:, 0].clip(None, 0)
CONFIG = f"""<View><Video name="video" value="$video"/><VideoRectangle name="box" toName="video"/>
<Labels name="labels" toName="video">
{"".join(f"<Label value={quoteattr(name)}/>" for name in LABELS)}
</Labels></View>"""


def brightness(frame):
    return 20 + 4 * frame


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    greys = (np.full((HEIGHT, WIDTH, 3), brightness(n), np.uint8) for n in range(len(VARIABLE)))
    pictures = (av.VideoFrame.from_ndarray(grey).reformat(format="yuv420p", threads=1) for grey in greys)
    write_h264(folder / "clip.mp4", pictures, [*VARIABLE, 3.0])
    index = index_video(folder / "clip.mp4")
    result = result_of(
        tracked(CAR, id="7", label=LABELS[0], attributes={"colour": "red"}),
        tracked(OTHER, id="b", label=LABELS[1]),
        index=index,
    )
    with Video(folder / "clip.mp4", index) as video:
        for name, format in FORMATS.items():
            content = exported(result, name, video, tolerance=1, object="7" if name == "otb" else None)
            if format.needs_pictures:
                zipfile.ZipFile(io.BytesIO(content)).extractall(folder / name)
            else:
                (folder / (name + format.suffix)).write_bytes(content)
    (folder / "config.xml").write_text(CONFIG)
    environment = ["--no-project", "--isolated", "--with-requirements", READERS / "requirements.txt"]
    subprocess.run(
        [
            program("uv"),
            "run",
            "--quiet",
            "--python",
            sys.executable,
            *environment,
            READERS / "read.py",
            folder,
        ],
        env=os.environ | {"DO_NOT_TRACK": "1", "PYTHONUTF8": "1"},
        check=True,
        timeout=600,
    )
    return json.loads((folder / "seen.json").read_text()) | {"index": index}


def dense(frames, boxes):
    rows = np.full((len(VARIABLE), 4), np.nan)
    rows[list(frames)] = boxes
    return rows


def frame_of(shape):
    return int(shape["item"].removeprefix("frame_"))


def test_datumaro_reads_cvat(seen):
    for label, number, boxes in [(LABELS[0], 7, CAR), (LABELS[1], 0, OTHER)]:
        shapes = sorted((shape for shape in seen["cvat"] if shape["label"] == label), key=frame_of)
        assert all(s["attributes"]["keyframe"] and s["attributes"]["track_id"] == number for s in shapes)
        keys = [(frame_of(s), None if s["attributes"]["outside"] else s["box"], True) for s in shapes]
        np.testing.assert_allclose(shown_between(keys, len(VARIABLE)), boxes, atol=1.01, rtol=0)
    assert {shape["attributes"].get("colour") for shape in seen["cvat"]} == {"red", None}


@pytest.mark.parametrize("format", ["coco", "yolo"])
def test_datumaro_finds_each_box_on_its_own_picture(seen, format):
    for label, boxes in zip(LABELS, (CAR, CUT), strict=True):
        shapes = [shape for shape in seen[format] if shape["label"] == label]
        np.testing.assert_allclose(
            dense(map(frame_of, shapes), [s["box"] for s in shapes]), boxes, atol=0.011
        )
        assert all(abs(shape["brightness"] - brightness(frame_of(shape))) < 2 for shape in shapes)


def test_coco_keeps_tracks_and_attributes_and_leaves_empty_frames_out(seen):
    kept = {(shape["attributes"]["track_id"], shape["attributes"].get("colour")) for shape in seen["coco"]}
    assert kept == {(7, "red"), (1, None)}
    assert seen["coco-images"] == len(VARIABLE) - 6


def test_label_studios_sdk_accepts_and_interpolates_the_prediction(seen):
    assert seen["label-studio"]["errors"] == []
    for region, label, boxes in zip(seen["label-studio"]["regions"], LABELS, (CAR, CUT), strict=True):
        assert region["value"]["labels"] == [label]
        shown = np.full((region["value"]["framesCount"], 4), np.nan)
        for key in region["value"]["sequence"]:
            shown[key["frame"] - 1] = [key[name] for name in ("x", "y", "width", "height")]
        pictures = [np.flatnonzero(n / 24 + 0.002 >= VARIABLE)[-1] for n in range(len(shown))]
        np.testing.assert_allclose(
            shown * [WIDTH, HEIGHT, WIDTH, HEIGHT] / 100, boxes[pictures], atol=1.001, rtol=0
        )


def test_motmetrics_reads_mot(seen):
    rows = np.array(seen["mot"])
    for number, boxes in [(7, CAR), (1, OTHER)]:
        own = rows[rows[:, 1] == number]
        np.testing.assert_allclose(dense(own[:, 0].astype(int) - 1, own[:, 2:]), boxes, atol=1e-9)


def test_numpy_reads_otb(seen):
    np.testing.assert_allclose(np.array(seen["otb"]) - [1, 1, 0, 0], CAR, atol=1e-9)


def test_pandas_reads_csv(seen):
    columns = seen["csv"]
    np.testing.assert_allclose(
        np.transpose([columns[n] for n in ("x", "y", "width", "height")]), [*CAR, *OTHER]
    )
    np.testing.assert_allclose(columns["time"], [*VARIABLE] * 2, atol=1e-6)
    assert columns["label"] == [label for label in LABELS for _ in VARIABLE]
