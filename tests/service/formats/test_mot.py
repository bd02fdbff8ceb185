import numpy as np
import pytest

from tests.service.formats.examples import (
    exported,
    keys_of,
    read,
    refusal,
    result_of,
    tracked,
)

BOXES = np.array([(0, 0.1, 30, 40), (np.nan,) * 4, (-8, 2, 30, 40)])


def test_rows_count_from_one_and_come_frame_by_frame():
    result = result_of(tracked(BOXES, id="car", start=1), tracked(BOXES + 1, id="1", start=1))
    assert exported(result, "mot").decode().splitlines() == [
        "2,2,1,1.1,30,40,1,-1,-1,-1",
        "2,1,2,2.1,31,41,1,-1,-1,-1",
        "4,2,-7,3,30,40,0.75,-1,-1,-1",
        "4,1,-6,4,31,41,0.75,-1,-1,-1",
    ]
    assert exported(result, "mot", object="car", end=1) == b"2,2,1,1.1,30,40,1,-1,-1,-1\n"
    assert exported(result, "mot", start=2, end=2) == b""


def test_otb_keeps_line_and_frame_in_step():
    lines = exported(result_of(tracked(BOXES, start=1)), "otb").decode().splitlines()
    assert lines == ["nan,nan,nan,nan", "1,1.1,30,40", "nan,nan,nan,nan", "-7,3,30,40"]


@pytest.mark.parametrize(
    "content",
    [
        "1,7,11.5,21,30,40,1,-1,-1,-1",
        "\ufeff1, 7, 11.5, 21, 30, 40, 0, -1, -1, -1\r\n\r\n",
        "1 7 11.5  21 30 40 1",
        "1;7;11,5;21;30;40;0,9;-1;-1;-1;;",
        "Sequence 4\n1\t7\t11.5\t21\t30\t40\t1\t1\t0.8\n1\t8\t1\t1\t30\t40\t0\t7\t1",
        "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n1,7,11.5,21,30,40,1,-1,-1,-1",
    ],
)
def test_results_and_ground_truth_are_read_from_zero(content):
    assert keys_of(read(content)) == {"7": {0: (10.5, 20, 30, 40)}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("0,1,10,20,30,40,1,-1,-1,-1", "line 1: a MOT frame must be a whole number from 1, but is '0'"),
        ("1,-1,10,20,30,40,1,-1,-1,-1", "line 1: a MOT track id must be a whole number from 0, but is '-1'"),
        ("1,1,10,20,30,40,1,-1,-1,-1\n2,1,10", "line 2: a MOT row has 7 to 10 numbers, but this one has 3"),
        ("one,1,10,20,30,40,1,-1,-1,-1\n2,1,10,20,30,40,1,-1,-1,-1", "line 1: a MOT frame must be a number"),
        ("1,1,10\n2,1,10,20,30,40,1,-1,-1,-1", "line 1: a MOT row has 7 to 10 numbers"),
        ("bild,nr,links,oben,breite,höhe,wert\n2,1,10,20,30,40,1", "line 1: the header needs frame"),
    ],
)
def test_bad_rows_are_named(content, message):
    assert message in refusal(content)
