import json
import subprocess
import sys
from typing import get_args

import numpy as np
import pytest

from engine.trajectory import Review
from service.errors import KeytrackError
from service.formats import FORMATS, ExportOptions, FormatName, export
from service.formats.trajectories import Trajectories
from tests.service.formats.examples import (
    STEADY,
    curve,
    exported,
    index_of,
    keys_of,
    read,
    refusal,
    result_of,
    tracked,
)


def example():
    boxes = curve(STEADY[10:20], gap=slice(4, 8))
    boxes[0] = (1 / 3, 2, 30, 40)
    boxes[1] = (1 / 3, 2, 30, 40)
    item = tracked(
        boxes, id="car-1", label="car", attributes={"n": 10**30}, start=10, keys=(0, 8), absent=(6, 7)
    )
    item.trajectory.polygons[2] = [[1, 2], [3, 4], [5, 6], [7, 8.126]]
    item.trajectory.review.append(Review(14, 15, 14, "lost", 2.04))
    return result_of(item, tracked(curve(STEADY[10:20]), id="2", start=10))


def test_the_document_has_a_point_for_every_frame_and_fits_its_published_model():
    content = exported(example(), "json")
    document = json.loads(content)
    assert Trajectories.model_validate_json(content).model_dump(mode="json", exclude_unset=True) == document
    car = document["objects"][0]
    assert (car["id"], car["label"], car["attributes"]) == ("car-1", "car", {"n": 10**30})
    assert car["review"] == [{"start": 14, "end": 15, "frame": 14, "reason": "lost", "severity": 2.0}]
    assert [point["frame"] for point in car["points"]] == list(range(10, 20))
    key, second, turned, _, lost, _, absent, *_ = car["points"]
    assert key == {
        "frame": 10,
        "time": 0.333333,
        "box": [1 / 3, 2, 30, 40],
        "confidence": 1,
        "state": "keyframe",
    }
    assert (second["box"], second["state"]) == ([0.33, 2, 30, 40], "tracked")
    assert turned["polygon"] == [[1, 2], [3, 4], [5, 6], [7, 8.13]]
    assert (lost["box"], lost["state"], absent["box"], absent["state"]) == (None, "lost", None, "absent")


def test_options_pick_an_object_and_cut_the_range_to_what_was_tracked():
    (car,) = json.loads(exported(example(), "json", object="car-1", start=17, end=500))["objects"]
    assert [point["frame"] for point in car["points"]] == [17, 18, 19]
    assert car["review"] == []


@pytest.mark.parametrize(
    ("format", "options", "message"),
    [
        ("json", {"object": "bus"}, "no object 'bus'. The ids are ['car-1', '2']"),
        ("csv", {"start": 20}, "none of the tracked frames, 10 to 19"),
        ("mot", {"start": 15, "end": 12}, "15 to 12"),
        ("otb", {}, "an OTB file holds one object"),
        ("cvat", {"tolerance": -1}, "tolerance: expected 0 or more"),
        ("cvat", {"tolerance": float("nan")}, "tolerance: expected 0 or more"),
        ("label-studio", {"rate": 0}, "rate: expected 1 to 1000"),
    ],
)
def test_bad_options_are_refused_before_the_first_byte(format, options, message):
    with pytest.raises(KeytrackError) as caught:
        export(example(), format, ExportOptions(**options))
    assert message in caught.value.detail


def test_posted_back_it_asks_for_the_same_job():
    request = read(exported(example(), "json"))
    assert (request.engine, request.preset, request.start, request.end) == ("bitracking", "tuned", 10, 19)
    assert keys_of(request)["car-1"] == {10: (1 / 3, 2, 30, 40), 16: None, 18: tuple(curve(STEADY)[18])}
    assert request.objects[0].label == "car"


def test_a_box_given_to_a_lost_point_is_a_key_frame():
    document = json.loads(exported(example(), "json"))
    document["objects"][0]["points"][4]["box"] = [1, 2, 30, 40]
    assert keys_of(read(json.dumps(document)))["car-1"][14] == (1, 2, 30, 40)


def test_a_part_without_the_users_boxes_says_what_counts():
    detail = refusal(exported(example(), "json", start=11, end=13))
    assert "object 'car-1' has no key frame with a box" in detail
    assert "state is 'keyframe'" in detail


@pytest.mark.parametrize("format", ["json", "csv", "cvat", "label-studio", "mot", "otb"])
def test_a_long_export_comes_in_pieces_that_join_up(format):
    index = index_of(np.arange(21_000) / 24)
    boxes = np.random.default_rng(0).integers(10, 400, (index.frames, 4)).astype(float)
    result = result_of(tracked(boxes, keys=range(index.frames)), index=index)
    pieces = list(export(result, format))
    content = b"".join(pieces)
    assert max(map(len, pieces)) < len(content) / 3
    if format == "otb":
        np.testing.assert_array_equal(
            np.loadtxt(content.splitlines(), delimiter=","), boxes + np.array([1, 1, 0, 0])
        )
    else:
        np.testing.assert_array_equal([key.box for key in read(content, index).objects[0].keyframes], boxes)


def test_the_table_of_formats_is_whole_and_loads_no_heavy_library():
    assert list(FORMATS) == list(get_args(FormatName))
    code = "import sys, service.formats; print({'numpy', 'av', 'cv2', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
