import contextlib
import json
import random
import zipfile

import pytest

from service.errors import KeytrackError
from service.formats import drafts, reading
from tests.service.formats.examples import (
    STEADY,
    curve,
    exported,
    read,
    refusal,
    result_of,
    tracked,
    zip_of,
)

CSV = "frame,x,y,w,h\n0,1,2,30,40\n"
REQUEST = json.dumps({"seed": 3, "objects": [{"keyframes": [{"time": 1, "box": [1, 2, 30, 40]}]}]})


def test_a_request_is_read_as_it_is():
    request = read("\ufeff" + REQUEST)
    assert (request.seed, request.objects[0].keyframes[0].time) == (3, 1)


def test_one_zipped_file_is_read_whatever_macos_adds():
    assert read(zip_of({"a/": "", "a/keys.csv": CSV, "__MACOSX/a/._keys.csv": "\0"})) == read(CSV)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (" \r\n", "the file is empty"),
        (REQUEST.replace("seed", "sed"), "sed is not a known field"),
        ("// keys\n" + REQUEST, "line 1: bad JSON"),
        (REQUEST[:-1] + ",\n}", "bad JSON"),
        ("[" * 100_000, "bad JSON"),
        ('{"images": [], "annotations": []}', "COCO files can't be read"),
        (CSV.encode("utf-16-le"), "Save it as UTF-8"),
        (zip_of({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "Save the sheet as CSV UTF-8"),
        (zip_of({"a.csv": CSV, "b.csv": CSV}), "but has ['a.csv', 'b.csv']"),
        (zip_of({"a.csv": CSV})[:-9], "the ZIP is damaged or cut short"),
        (zip_of({"a.csv": CSV}, zipfile.ZIP_BZIP2), "Post the file that is in it"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_file_in_no_format_says_why(content, message):
    assert message in refusal(content)


def test_sizes_past_the_limits_are_refused(monkeypatch):
    monkeypatch.setattr(reading, "MAX_ANNOTATION_BYTES", 2**20)
    large = CSV + "\n" * 2**20
    assert "the file is over the limit of 1 MiB" in refusal(large)
    assert "'annotations.xml' unpacks to over the limit" in refusal(zip_of({"annotations.xml": large}))
    assert "line 2002: one job takes 2,000 objects" in refusal(
        "id,frame,x,y,w,h\n" + "".join(f"{n},0,1,2,30,40\n" for n in range(3000))
    )
    monkeypatch.setattr(drafts, "MAX_KEYFRAMES", 1)
    assert "line 3: one job takes 1 key frames" in refusal(CSV + "1,1,2,30,40")


@pytest.mark.parametrize("format", ["json", "csv", "cvat", "label-studio", "mot", "zip"])
def test_a_damaged_file_is_read_or_refused_but_never_crashes(format):
    item = tracked(curve(STEADY[:4], gap=slice(2, 3)), id="a", label="car", attributes={"k": "v"})
    clean = zip_of({"a.csv": CSV}) if format == "zip" else exported(result_of(item), format)
    assert read(clean).objects
    rng = random.Random(6)
    pieces = [
        b"",
        b"-",
        b"0",
        b"9" * 25,
        b"e308",
        b",",
        b'"',
        b"\n",
        b"null",
        b"[]",
        b"{}",
        b"\xff",
        b"<",
        b".",
    ]
    for _ in range(1500):
        start = rng.randrange(len(clean))
        with contextlib.suppress(KeytrackError):
            read(clean[:start] + rng.choice(pieces) + clean[start + rng.choice([0, 1, 1, 3, 8]) :])


@pytest.mark.parametrize("format", ["json", "csv"])
def test_a_long_gap_in_our_own_export_counts_as_one_key_frame(monkeypatch, format):
    monkeypatch.setattr(drafts, "MAX_KEYFRAMES", 2)
    item = tracked(curve(STEADY, gap=slice(5, 90)), absent=range(5, 90))
    assert [key.frame for key in read(exported(result_of(item), format)).objects[0].keyframes] == [0, 5]
