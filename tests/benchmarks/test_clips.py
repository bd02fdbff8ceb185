from zipfile import ZipFile

import numpy as np
import pytest

from benchmarks.clips import ClipError, load_clips, read_boxes


@pytest.mark.parametrize(
    ("subset", "names"),
    [("all", ["Ant", "Bee"]), ("paper", ["Ant"]), ("check", ["Bee"]), ("Bee, tune", ["Ant", "Bee"])],
)
def test_subsets(clip_folder, tmp_path, subset, names):
    assert [clip.name for clip in load_clips(clip_folder, subset, tmp_path)] == names


def test_a_misspelt_name_is_refused(clip_folder, tmp_path):
    with pytest.raises(ClipError, match="'Bea'"):
        load_clips(clip_folder, "Ant,Bea", tmp_path)


def test_boxes_as_data_sets_write_them(tmp_path):
    path = tmp_path / "boxes.txt"
    path.write_bytes(
        b"\xef\xbb\xbf1,2,3,4\r\n-5\t6\t7\t8\r\n1.5 2  3, 4\r\nNaN,NaN,NaN,NaN\r\n0,0,0,0\r\n\r\n"
    )
    expected = [[1, 2, 3, 4], [-5, 6, 7, 8], [1.5, 2, 3, 4], [np.nan] * 4, [np.nan] * 4]
    np.testing.assert_array_equal(read_boxes(path), expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("x,y,w,h\n1,2,3,4", "line 1"), ("1,2,3,4\n1,2,3,4,5,6,7,8", "line 2"), ("", "no box")],
)
def test_other_text_is_refused(tmp_path, text, cause):
    (tmp_path / "boxes.txt").write_text(text)
    with pytest.raises(ClipError, match=cause):
        read_boxes(tmp_path / "boxes.txt")


def test_the_otb_layout_and_its_quirks(tmp_path):
    def sequence(name, numbers, files):
        (tmp_path / name / "img").mkdir(parents=True)
        for number in numbers:
            (tmp_path / name / "img" / f"{number:04}.jpg").write_text(str(number))
        for suffix, lines in files.items():
            (tmp_path / name / f"groundtruth_rect{suffix}.txt").write_text("11,21,30,40\n" * lines)

    sequence("BlurCar1", [247, 248], {"": 2})
    sequence("David", range(1, 302), {"": 2})
    sequence("Football1", [1, 2, 3], {"": 2})
    sequence("Human4", [1, 2], {".1": 0, ".2": 2})
    sequence("Jogging", [1, 2], {".1": 2, ".2": 2})

    images = {}
    for clip in load_clips(tmp_path, "all", tmp_path):
        assert clip.box(0) == (10, 20, 30, 40)
        with ZipFile(clip.video) as archive:
            images[clip.name] = [int(archive.read(name)) for name in archive.namelist()]
    plain = {name: [1, 2] for name in ("Football1", "Human4", "Jogging-1", "Jogging-2")}
    assert images == {"BlurCar1": [247, 248], "David": [300, 301], **plain}
