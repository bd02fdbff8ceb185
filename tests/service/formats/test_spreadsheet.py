import csv
import io

import numpy as np
import pytest

from service.errors import KeytrackError
from tests.service.formats.examples import (
    STEADY,
    VARIABLE,
    curve,
    exported,
    index_of,
    keys_of,
    read,
    refusal,
    result_of,
    tracked,
)

CLEAN = """frame,object,label,x,y,width,height
0,a,café,1070.5,51,107,87
40,a,café,,,,
60,a,café,-5,48.25,90,75
"""
KEYS = {"a": {0: (1070.5, 51, 107, 87), 40: None, 60: (-5, 48.25, 90, 75)}}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode(), newline="")))


def test_velocity_comes_from_real_times_and_never_spans_a_gap():
    boxes = np.array([10.0, 500, 20, 20]) + np.outer(VARIABLE, [90, -120, 0, 0])
    boxes[[35, 37]] = np.nan
    result = result_of(tracked(boxes), index=index_of(VARIABLE))
    rows = rows_of(exported(result, "csv"))
    assert [rows[1][name] for name in ("time", "x", "y", "cx", "cy")] == [
        "0.033333",
        "13",
        "496",
        "23",
        "506",
    ]
    motion = [(row["vx"], row["vy"], row["speed"]) for row in rows]
    assert motion[35:38] == [("", "", "")] * 3
    assert set(motion[:35] + motion[38:]) == {("90", "-120", "150")}
    assert (rows[35]["x"], rows[35]["state"]) == ("", "lost")
    assert rows_of(exported(result, "csv", start=5, end=5)) == rows[5:6]


@pytest.mark.parametrize(
    "text", ["=1+1", "+x", "-x", "@SUM(A1)", "\t=1", " =1", "'=1", "'a", 'a,"b"\r\nc;d', "#1"]
)
def test_users_text_stays_text_and_comes_back(text):
    content = exported(
        result_of(tracked(curve(STEADY[:2]), id=text, label=text, attributes={"k": text})), "csv"
    )
    row = rows_of(content)[0]
    assert not any(
        row[name].lstrip().startswith(tuple("=+-@")) for name in ("object", "label", "attribute:k")
    )
    (item,) = read(content).objects
    assert (item.id, item.label, item.attributes) == (text, text, {"k": text})


def test_our_own_export_gives_the_users_keys_and_any_box_that_was_edited():
    boxes = curve(STEADY[10:20], gap=slice(4, 8))
    content = exported(result_of(tracked(boxes, start=10, keys=(0, 8), absent=(6, 7))), "csv")
    request = read(content)
    assert (request.start, request.end) == (10, 19)
    own = {10: tuple(boxes[0]), 16: None, 18: tuple(boxes[8])}
    assert keys_of(request) == {"1": own}

    rows = rows_of(content)
    rows[2]["x"] = "200"
    rows[4] |= {"x": "1", "y": "2", "width": "30", "height": "40"}
    edited = "\n".join(",".join(cells) for cells in [rows[0].keys(), *(row.values() for row in rows)])
    assert keys_of(read(edited)) == {"1": own | {12: (200, *boxes[2, 1:]), 14: (1, 2, 30, 40)}}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",,\n,,,\n\n"),
        CLEAN.replace("frame,object,label,x,y,width,height", "Frame #,Track ID,Class,X (px),Y [px],W,H"),
        CLEAN.replace("1070.5", '"1,070.5"').replace("-5", "\u22125").replace("40,", "40.0,"),
        CLEAN.replace("1070.5", '"1070,5"').replace(",,,,", ",NaN,NaN,NaN,NaN"),
        CLEAN.replace("40,a,café", "40,a,cafe\u0301").replace("60,a,café", "60,a,"),
        CLEAN.replace("height\n", "height\n-,,,px,px,px,px\n# checked, twice\n"),
        CLEAN + CLEAN,
        "[clip 3]\nBoxes by frame, time and object\n\n" + CLEAN,
        GERMAN,
        "sep=;\n" + GERMAN.replace("1070,5", "1.070,5"),
        GERMAN.replace("1070,5", "1 070,5").replace("48,25", "48,250"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(content):
    request = read(content)
    assert keys_of(request) == KEYS
    assert request.objects[0].label == "café"


@pytest.mark.parametrize(
    "content",
    [
        "frame x y w h\n45  10 20 30 40",
        "Time (s),x,y,w,h,notes\n1.5,10,20,30,40,fine",
        "time;x;y;w;h\n0:01,5;10;20;30;40",
        "frame,xmin,ymin,xmax,ymax\n45,10,20,40,60",
        "frame,cx,cy,w,h\n45,25,40,30,40",
    ],
)
def test_other_ways_to_name_a_frame_and_a_box(content):
    assert keys_of(read(content)) == {None: {45: (10, 20, 30, 40)}}


def test_without_ids_labels_tell_objects_apart():
    request = read("label,frame,x,y,w,h\n#1,0,1,2,30,40\ncat,0,5,6,30,40\n#1,9,1,2,30,40")
    assert [(item.label, len(item.keyframes)) for item in request.objects] == [("#1", 2), ("cat", 1)]


@pytest.mark.parametrize(("other", "x"), [("20,5", 1.234), ("20.5", 1234)])
def test_the_rest_of_the_file_settles_what_a_comma_means(other, x):
    assert keys_of(read(f"frame\tx\ty\tw\th\n0\t1,234\t{other}\t30\t40"))[None][0][0] == x


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("frame;x;y;w;h\n0;1,234;2;30;40", "line 2: x is '1,234', which may mean 1234 or 1.2340"),
        ("frame;x;y;w;h\n0;1.234;2;30;40", "line 2: x is '1.234', which may mean"),
        ("frame,x,y,w,h\n0,10,5,20,30,40", "line 2: the row has 6 cells, but the header has 5"),
        ("frame,x,y,w,h\n0,1,2,30,40\n7", "line 3: the row has 1 cells"),
        ("frame,x,y,w,h\n\n0,1,2,,40", "line 3: width must be a number, but is empty"),
        ("frame,x,y,w,h\n0,1e999,2,30,40", "line 2: x must be a number, but is '1e999'"),
        ("frame,x,y,w,h\n0.5,1,2,30,40", "line 2: frame must be a whole number from 0, but is '0.5'"),
        ("frame,x,y,w,h\n90,1,2,30,40", "line 2: there is no frame 90"),
        ("time,x,y,w,h\n1500,1,2,30,40", "line 2: 1500 s is past the video's end"),
        ("time,x,y,w,h\nms,px,px,px,px\n1,1,2,30,40", "line 2: time must be a number, but is 'ms'"),
        ("frame,x,y,w,h\n0,0.1,0.2,0.3,0.4", "line 2: [0.1, 0.2, 0.3, 0.4] looks like fractions"),
        ("frame,x,y,w,h\n0,1,2,30,40\n0,5,2,30,40", "line 3: the object already has a different key frame"),
        ("frame,x,y,w\n0,1,2,30", "line 1: the header needs frame (or time), x, y, width and height"),
        ("frame,left,top,w,h,x\n0,1,2,30,40,5", "line 1: the columns 'left' and 'x' both give the x"),
        ("id,frame,x,y,w,h\n1,0,1,2,30,40\n,5,1,2,30,40", "line 3: the object's id is empty"),
        ('frame,x,y,w,h,label\n0,1,2,30,40,"car\n5,1,2,30,40,car', "Is a quotation mark left open?"),
        (
            CLEAN.replace("60,a,café", "60,a,bus"),
            "line 4: object 'a' is labelled 'bus' here and 'café' earlier",
        ),
        (CLEAN.encode("cp1252"), "line 2: the file isn't UTF-8 text. Save it as UTF-8"),
        (CLEAN.encode("utf-16"), "line 1: the file isn't UTF-8 text. Save it as UTF-8"),
        ("0,1,2,30,40", "needs a header such as frame,x,y,width,height"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_line_and_the_cause(content, message):
    assert message in refusal(content)


@pytest.mark.parametrize("column", ["fish id", "cellID", "Name", "player_name"])
def test_an_unknown_column_that_may_tell_objects_apart_is_not_ignored(column):
    text = f"frame,{column},x,y,w,h\n0,a,1,2,30,40\n5,b,1,2,30,40\n"
    with pytest.raises(KeytrackError, match=f"line 3: the column '{column}' changes"):
        read(text.encode())
    assert len(read(text.replace(",b,", ",a,").encode()).objects) == 1


@pytest.mark.parametrize(("column", "objects"), [("tracker_id", 2), ("image_id", 1), ("valid", 1)])
def test_columns_whose_meaning_is_plain(column, objects):
    assert len(read(f"frame,{column},x,y,w,h\n0,a,1,2,30,40\n5,b,1,2,30,40\n".encode()).objects) == objects


def test_percentages_are_not_read_as_pixels():
    with pytest.raises(KeytrackError, match="line 1"):
        read(b"frame,x (%),y (%),w (%),h (%)\n3,1,2,30,40\n")
