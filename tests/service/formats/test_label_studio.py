import json

import numpy as np
import pytest

from tests.service.formats.examples import (
    INDEX,
    STEADY,
    VARIABLE,
    curve,
    exported,
    index_of,
    interpolated,
    keys_of,
    label_studio_region,
    label_studio_shows,
    label_studio_task,
    read,
    refusal,
    result_of,
    tracked,
)

BOX, OTHER = (160, 90, 80, 45), (400, 180, 80, 45)


def read_tasks(*tasks, index=INDEX):
    return read(json.dumps(tasks), index)


def results_of(content):
    (task,) = json.loads(content)
    return task["predictions"][0]["result"]


@pytest.mark.parametrize("times", [STEADY, VARIABLE], ids=["30 a second", "variable"])
@pytest.mark.parametrize("rate", [None, 10, 30, 60])
def test_every_frame_of_the_editor_shows_the_box_of_the_picture_on_screen(times, rate):
    index, boxes = index_of(times), curve(times, gap=slice(20, 34))
    content = exported(result_of(tracked(boxes), index=index), "label-studio", rate=rate, tolerance=1)
    pictures, shown = label_studio_shows(results_of(content)[0], index)
    assert len(pictures) == round(index.duration * (rate or 24))
    np.testing.assert_allclose(shown, boxes[pictures], atol=1 + 1e-4, rtol=0)

    for frame, box in keys_of(read(content, index))["1"].items():
        np.testing.assert_allclose(box or np.nan, boxes[frame], atol=1e-4)


@pytest.mark.parametrize(("times", "pictures"), [(STEADY, [2, 30, 31, 61]), (VARIABLE, [2, 30, 31, 40])])
def test_a_users_keys_land_on_the_pictures_they_saw_and_return_unmoved(times, pictures):
    index = index_of(times)
    region = label_studio_region([(3, BOX, True), (25, OTHER, False), (50, BOX, True)], index)
    request = read_tasks(label_studio_task(region), index=index)
    assert keys_of(request) == {"Ab3": {0: None, **dict(zip(pictures, [BOX, OTHER, None, BOX], strict=True))}}

    (back,) = results_of(exported(interpolated(request, index), "label-studio"))
    theirs, ours = (label_studio_shows(item, index)[1] for item in (region, back))
    np.testing.assert_allclose(ours[[2, 24, 49]], theirs[[2, 24, 49]], atol=1e-4)
    assert np.isnan(ours[[0, 1, *range(27, 48)]]).all()


@pytest.mark.parametrize(
    ("seconds", "seen"),
    [(1001 / 30000, {37: 45, 41: 49, 45: 55, 49: 59, 53: 64, 57: 70}), (1 / 25, {23: 22, 24: 24, 48: 49})],
)
def test_steps_at_the_very_start_of_a_picture_match_the_editor(seconds, seen):
    """`seen` is what Label Studio 1.23 showed in Chromium, on videos with the frame number painted in."""
    region = label_studio_region([(step, BOX, True) for step in seen])
    request = read_tasks(label_studio_task(region), index=index_of(np.arange(90) * seconds))
    assert list(keys_of(request)["Ab3"]) == [0, *seen.values()]


def test_the_projects_names_rate_data_and_fields_go_back_as_they_came():
    region = label_studio_region([(1, BOX, True)], rate=29.97, labels=["car", "red"], meta={"text": ["note"]})
    region |= {"from_name": "rect", "to_name": "clip"}
    fields = [
        {"id": "Ab3", "from_name": name, "to_name": "clip", "type": kind, "value": value}
        for name, kind, value in [
            ("make", "choices", {"choices": ["VW"]}),
            ("faults", "choices", {"choices": ["dent", "rust"]}),
            ("plate", "textarea", {"text": ['["x"]']}),
            ("doors", "number", {"number": 4}),
        ]
    ]
    task = label_studio_task(region, *fields)
    request = read_tasks(task)
    assert request.objects[0].label == "car"
    assert request.objects[0].attributes.items() >= {"make": "VW", "doors": 4}.items()

    result = interpolated(request)
    result.objects.append(tracked(curve(STEADY), id="added"))
    content = exported(result, "label-studio")
    back, *back_fields, added = results_of(content)
    assert (added["from_name"], added["to_name"]) == ("rect", "clip")
    assert json.loads(content)[0]["data"] == task["data"]
    assert back_fields == fields
    assert all(back[name] == region[name] for name in ("id", "from_name", "to_name", "meta"))
    assert back["value"]["labels"] == ["car", "red"]
    assert back["value"]["sequence"][0] == pytest.approx(region["value"]["sequence"][0])


def test_attributes_from_elsewhere_ride_along_with_their_types():
    attributes = {"moving": True, "mass": 1.5, "owner": None}
    (back,) = read(exported(result_of(tracked(curve(STEADY), attributes=attributes)), "label-studio")).objects
    assert (back.id, back.label, back.attributes) == ("1", None, attributes)


def test_boxes_are_cut_to_the_picture_and_one_outside_it_is_a_gap():
    index = index_of(np.arange(3) / 24)
    boxes = np.array([(-160, 810, 320, 180), (1700, 0, 50, 50), BOX], float)
    first, last = results_of(exported(result_of(tracked(boxes), index=index), "label-studio"))[0]["value"][
        "sequence"
    ]
    assert [first[name] for name in ("x", "y", "width", "height", "enabled")] == [0, 90, 10, 10, False]
    assert last["frame"] == 3


def test_interpolated_frames_are_skipped_and_the_rate_can_come_from_the_count():
    region = label_studio_region([(1, BOX, True), (2, BOX, True), (31, OTHER, True)], rate=15)
    region["value"]["sequence"][1]["auto"] = True
    for key in region["value"]["sequence"]:
        del key["time"]
    assert keys_of(read_tasks(label_studio_task(region))) == {"Ab3": {0: BOX, 60: OTHER}}


def test_a_box_turns_about_its_top_left_corner():
    region = label_studio_region([(1, BOX, True)])
    region["value"]["sequence"][0]["rotation"] = 90
    assert keys_of(read_tasks(label_studio_task(region))) == {"Ab3": {0: (115, 90, 45, 80)}}


def test_the_newest_annotation_of_the_one_labelled_task_counts():
    task = label_studio_task(label_studio_region([(1, BOX, True)]))
    newer = {"result": [label_studio_region([(1, OTHER, True)])], "updated_at": "2026-03-01T00:00:00Z"}
    skipped = {**task["annotations"][0], "was_cancelled": True, "updated_at": "2026-04-01T00:00:00Z"}
    task["annotations"] = [newer, *task["annotations"], skipped]
    task["predictions"] = [3]
    expected = {"Ab3": {0: OTHER}}
    assert keys_of(read_tasks(label_studio_task(id=2), task)) == expected
    assert keys_of(read(json.dumps(task))) == keys_of(read(json.dumps(newer))) == expected


def test_a_file_that_cannot_be_used_says_why():
    region = label_studio_region([(1, BOX, True)])
    two = [label_studio_task(region), label_studio_task(region, id=5)]
    assert "boxes for 2 tasks, with the ids [1, 5]" in refusal(json.dumps(two))
    assert "JSON-MIN" in refusal(json.dumps([{"video": "a.mp4", "box": [region["value"]]}]))
    assert "submit the annotation" in refusal(json.dumps([label_studio_task()]))
    late = label_studio_task(label_studio_region([(500, BOX, True)]))
    assert "region 'Ab3', frame 500: " in refusal(json.dumps(late))
    del region["value"]["sequence"][0]["x"]
    assert "region 'Ab3', sequence[0]: x is required" in refusal(json.dumps(label_studio_task(region)))
