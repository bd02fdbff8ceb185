from xml.etree import ElementTree

import numpy as np
import pytest

from tests.service.formats.examples import (
    STEADY,
    curve,
    cvat_box,
    cvat_file,
    cvat_keys,
    exported,
    interpolated,
    keys_of,
    read,
    refusal,
    result_of,
    shown_between,
    tracked,
    zip_of,
)

BOX = (10, 20, 30, 40)


def track(*boxes, id=0, label="car", more=""):
    return f'<track id="{id}" label="{label}" source="manual" {more}>\n{"".join(boxes)}</track>'


def attribute(name, value):
    return f'<attribute name="{name}">{value}</attribute>'


def test_cvat_shows_the_track_within_the_tolerance_from_few_keys():
    boxes = curve(STEADY, gap=slice(40, 50))
    keys = cvat_keys(exported(result_of(tracked(boxes, keys=(0, 7))), "cvat", tolerance=2))
    np.testing.assert_allclose(shown_between(keys, 90), boxes, atol=2 + 1e-6, rtol=0)
    assert len(keys) < 20
    assert {0, 7, 39, 40, 50, 89} <= {frame for frame, _, _ in keys}


def test_a_range_ends_the_track_and_an_object_without_boxes_has_none():
    result = result_of(tracked(curve(STEADY)), tracked(curve(STEADY, gap=slice(1, 90)), id="2"))
    xml = exported(result, "cvat", start=10, end=20)
    assert len(ElementTree.fromstring(xml).findall("track")) == 1
    assert np.flatnonzero(~np.isnan(shown_between(cvat_keys(xml), 90)[:, 0])).tolist() == list(range(10, 21))


def test_only_keys_are_read_and_the_object_is_absent_where_cvat_hides_it():
    boxes = [
        cvat_box(5),
        cvat_box(6, keyframe=0),
        cvat_box(7, outside=1),
        cvat_box(20),
        cvat_box(90, outside=1),
    ]
    polygon = '<track id="4" label="sky"><polygon frame="0" keyframe="1" points="1,1;5,5;1,5"/></track>'
    xml = cvat_file(track(*boxes, id=3) + polygon)
    expected = {"3": {0: None, 5: BOX, 7: None, 20: BOX}}
    assert keys_of(read(xml)) == expected
    assert keys_of(read("\ufeff\r\n" + xml.replace("\n", "\r\n"))) == expected
    assert keys_of(read(zip_of({"annotations.xml": xml, "images/frame_000000.PNG": "."}))) == expected


def test_a_turned_box_is_read_as_the_upright_box_around_it():
    assert keys_of(read(cvat_file(track(cvat_box(0, rotation=90))))) == {"0": {0: (5, 25, 40, 30)}}


def test_ids_labels_attributes_and_settings_go_back_to_cvat_as_they_came():
    def key(frame, parked, **tag):
        return cvat_box(frame, inside=attribute("make", " A&amp;B ") + attribute("parked", parked), **tag)

    keys = [key(0, "true", z_order=2), key(30, "false", z_order=2, occluded=1), key(60, "false", z_order=2)]
    request = read(cvat_file(track(*keys, id=12, label="car &lt;1&gt;", more='group_id="4"')))
    assert (
        request.objects[0].attributes.items()
        >= {"make": " A&B ", "parked": "true", "parked@30": "false"}.items()
    )

    back = ElementTree.fromstring(exported(interpolated(request), "cvat")).find("track")
    assert back.attrib == {"id": "12", "label": "car <1>", "group_id": "4"}
    assert [(b.get("frame"), b.get("occluded"), b.get("z_order"), [a.text for a in b]) for b in back] == [
        ("0", "0", "2", [" A&B ", "true"]),
        ("30", "1", "2", [" A&B ", "false"]),
        ("60", "0", "2", [" A&B ", "false"]),
        ("89", "0", "2", [" A&B ", "false"]),
    ]


def test_any_text_survives_our_own_round_trip():
    text = '<a href="x">&amp;\n\t\r\'é😀]]>'
    item = tracked(curve(STEADY), id=text, label=text, attributes={text: text, "on": True, "bell": "\a"})
    (back,) = read(exported(result_of(item), "cvat")).objects
    assert (back.id, back.label, back.attributes) == (
        text,
        text,
        {text: text, "on": "true", "bell": "\ufffd"},
    )


def test_a_job_on_part_of_the_video_gets_keys_only_on_its_own_frames():
    meta = "<start_frame>10</start_frame><stop_frame>70</stop_frame><frame_filter>step=5</frame_filter>"
    boxes = [cvat_box(15), cvat_box(30, outside=1), cvat_box(45, (90, 20, 30, 40))]
    request = read(cvat_file(track(*boxes), meta))
    assert (request.start, request.end) == (10, 70)
    keys = cvat_keys(exported(interpolated(request), "cvat", tolerance=0))
    assert [frame for frame, _, _ in keys] == [15, 20, 25, 30, 45, 50, 55, 60, 65, 70]
    assert [frame for frame, box, _ in keys if box is None] == [30]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            cvat_file(track(cvat_box(0)), size=(900, 1600)),
            "drawn on 900 x 1600 pictures, but the video's are 1600",
        ),
        (cvat_file(track(cvat_box(0), cvat_box(95))), "line 6: there is no frame 95"),
        (
            cvat_file(track(cvat_box(0).replace("10.00", "10,00"))),
            "line 5: xtl must be a number, but is '10,00'",
        ),
        (cvat_file(track(cvat_box(0)))[:-20], "bad XML"),
        (cvat_file(track(cvat_box(0)) * 2), "each object needs an id of its own"),
        (
            "<annotations><meta><project><tasks><task/><task/></tasks></project></meta></annotations>",
            "several tasks",
        ),
        (cvat_file('<image id="0" name="frame_000000"/>'), 'Export it as "CVAT for video 1.1"'),
        (cvat_file(""), "the file has no key frames"),
        ("<annotation><object/></annotation>", "the XML isn't CVAT's"),
        ('<!DOCTYPE annotations [<!ENTITY a "aaaa">]><annotations>&a;</annotations>', "has a DOCTYPE"),
        ('<?xml version="1.0" encoding="nothing"?><annotations/>', "Save it as UTF-8"),
        ("<annotations>" + "<a>" * 100, "nested"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(content, message):
    assert message in refusal(content)
