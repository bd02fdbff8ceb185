import json
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.video import index_video
from service.errors import KeytrackError
from service.formats import read_annotations
from service.jobs.refine import RefineRequest, refined_request
from service.request import JobRequest, make_plan, parse_box
from tests.e2e.clips import make_clip

BOX = [10, 20, 30, 40]
OTHER = [11, 21, 31, 41]
quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)


@cache
def _real_index():
    with TemporaryDirectory() as folder:
        return index_video(make_clip(Path(folder, "clip.mp4"), frames=2).path)


def index_of(frames):
    return replace(_real_index(), times=np.arange(frames) / 10, duration=frames / 10)


def plan(*keyframes, frames=50, **more):
    return make_plan(JobRequest.parse({"objects": [{"keyframes": keyframes}], **more}), index_of(frames))


def key(frame, box=BOX):
    return {"frame": frame, "box": box}


def refined(parent, *changes):
    request = refined_request(parent, False, RefineRequest.parse({"objects": changes}), index_of(50))
    return make_plan(request, index_of(50))


def refused(code, action):
    with pytest.raises(KeytrackError) as caught:
        action()
    assert caught.value.code == code
    return caught.value.detail


@pytest.mark.parametrize("text", ["10,20,30,40", " 10, 20, 30, 40\r\n", "[10 20\t30 40]", "(10.0;20;3e1;40)"])
def test_a_box_as_people_type_it(text):
    assert parse_box(text) == tuple(BOX)


def test_decimal_commas_in_a_box_are_not_misread():
    refused("invalid_box", lambda: parse_box("10,5;20,5;30;40"))
    refused("invalid_box", lambda: parse_box("10,5;20,5"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_as_windows_saves_it(encoding):
    text = json.dumps({"objects": [{"id": 7, "label": "é", "keyframes": [key(0)]}]}, ensure_ascii=False)
    [item] = JobRequest.parse(text.encode(encoding)).objects
    assert (item.id, item.label) == ("7", "é")


def test_key_frames_are_placed_sorted_and_merged():
    planned = plan(key(30), {"time": 0.2995, "box": None}, {"time": 0.25, "box": OTHER}, key(30))
    assert list(planned.objects[0].boxes().items()) == [
        (2, tuple(OTHER)),
        (3, None),
        (30, tuple(BOX)),
    ]


def test_the_default_engine_counts_boxes_not_absences():
    assert plan(key(0), key(9, None)).engine == "omrndl"
    assert plan(key(0), key(9)).engine == "bitracking"


def test_requests_that_contradict_themselves():
    assert "frame 3" in refused("duplicate_keyframe", lambda: plan(key(3), {"time": 0.3, "box": OTHER}))
    assert "before start" in refused("invalid_range", lambda: plan(key(0), start=9, end=8))
    assert "exactly one" in refused("invalid_request", lambda: plan({"frame": 1, "time": 1, "box": BOX}))
    twins = [{"keyframes": [key(0)]}, {"id": "1", "keyframes": [key(0)]}]
    assert "objects[1].id" in refused("duplicate_object", lambda: plan(objects=twins))


def test_objects_times_frames_is_limited():
    objects = [{"keyframes": [key(0)]}] * 6
    refused("too_many_points", lambda: plan(objects=objects, frames=10**6))
    assert plan(objects=objects, frames=10**6, end=99).end == 99


@pytest.mark.parametrize("box", [[-5, -5, 6, 6], [0, 0, 160, 120], [50.5, 50.5, 0.5, 60], [0, 0, 1, 1]])
def test_odd_boxes_are_accepted_unchanged(box):
    assert plan(key(0, box)).objects[0].boxes() == {0: tuple(box)}


def test_refining_adds_moves_and_removes():
    parent = plan(key(0), key(10), key(20), seed=5, end=40)
    child = refined(
        parent,
        {"id": "1", "label": "car", "keyframes": [key(10, OTHER), key(5)], "remove": [20]},
        {"id": "2", "new": True, "keyframes": [key(7)]},
    )
    assert [item.boxes() for item in child.objects] == [
        {0: tuple(BOX), 5: tuple(BOX), 10: tuple(OTHER)},
        {7: tuple(BOX)},
    ]
    assert (child.objects[0].label, child.seed, child.end) == ("car", 5, 40)
    assert list(parent.objects[0].boxes()) == [0, 10, 20]


def test_refinements_that_do_not_fit():
    parent = plan(key(0))
    assert "only ['1']" in refused(
        "unknown_object", lambda: refined(parent, {"id": "l", "keyframes": [key(3)]})
    )
    refused("unknown_keyframe", lambda: refined(parent, {"id": "1", "remove": [4]}))
    refused("invalid_box", lambda: refined(parent, {"id": "1", "remove": [0]}))
    refused("frame_out_of_range", lambda: refined(parent, {"id": "1", "keyframes": [key(50)]}))
    refused("invalid_request", lambda: refined(parent))


_text = st.text(st.characters(), max_size=3) | st.just("\ud800")
_scalar = st.none() | st.booleans() | st.integers() | st.floats() | _text
_key = st.fixed_dictionaries(
    {"frame": st.integers(-1, 51), "box": st.none() | st.lists(st.floats(-9, 99), min_size=4, max_size=4)}
)
_object = st.fixed_dictionaries(
    {"keyframes": st.lists(_key, min_size=1, max_size=3)},
    optional={"id": _scalar, "label": _scalar, "attributes": st.dictionaries(_text, _scalar, max_size=2)},
)


@quick
@given(st.lists(_object, min_size=1, max_size=2), st.dictionaries(_text, _scalar, max_size=1))
def test_any_json_is_refused_in_words_or_gives_a_plan_that_can_be_posted_again(objects, extra):
    try:
        first = make_plan(JobRequest.parse(json.dumps({"objects": objects, **extra}).encode()), index_of(50))
    except KeytrackError as error:
        assert error.detail.encode().endswith(b".")
    else:
        assert make_plan(JobRequest.parse(first.model_dump_json().encode()), index_of(50)) == first


def test_a_field_that_is_there_twice_is_refused_not_dropped():
    text = b'{"objects": [{"keyframes": [{"frame": 0, "box": [1, 2, 3, 4], "frame": 9, "box": null}]}]}'
    assert "'frame' is twice" in refused("invalid_request", lambda: JobRequest.parse(text))
    assert "'frame' is twice" in refused("invalid_request", lambda: read_annotations(text, index_of(50)))


@pytest.mark.parametrize("value", [[1], {"a": 1}, "x" * 2001, float("nan")])
def test_a_bad_attribute_gets_one_sentence(value):
    content = {"objects": [{"attributes": {"size": value}, "keyframes": [key(0)]}]}
    detail = refused("invalid_request", lambda: JobRequest.parse(content))
    assert detail.startswith("objects[0].attributes.size: Expected a number")
    assert detail.count("objects[0]") == 1


@pytest.mark.parametrize(
    ("row", "code"),
    [
        ('frame="-1" xtl="1" ytl="1" xbr="9" ybr="9"', "frame_out_of_range"),
        ('frame="1e300" xtl="1" ytl="1" xbr="9" ybr="9"', "frame_out_of_range"),
        ('frame="0" xtl="-1e308" ytl="1" xbr="1e308" ybr="9" rotation="30"', "invalid_box"),
    ],
)
def test_a_file_is_held_to_the_bounds_of_a_request(row, code):
    text = f'<annotations><track id="0"><box {row}/></track></annotations>'.encode()
    assert refused(code, lambda: read_annotations(text, index_of(50))).startswith("annotations, line 1: ")
