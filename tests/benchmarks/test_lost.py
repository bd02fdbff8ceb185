import numpy as np
import pytest

from benchmarks.clips import has_box, load_clips
from benchmarks.lost import Verdict, judge
from benchmarks.lost_cases import KINDS, LENGTH, Scene, draw_edit, write_cases
from benchmarks.metrics import runs
from benchmarks.protocols import one_box
from engine.trajectory import State
from engine.video import index_video


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", KINDS)
def test_the_truth_is_null_exactly_where_no_pixel_of_the_target_shows(kind, seed):
    truth = np.array([[60 + frame // 3, 50 + frame // 9, 12, 10] for frame in range(LENGTH)], float)
    grey = np.full((20, 20, 3), 90, np.uint8)
    scene = Scene(truth, np.array([160, 120]), [grey] * LENGTH, grey)
    edit = draw_edit(KINDS[kind], scene, np.random.default_rng(seed))

    [gap] = runs(~has_box(edit.truth))
    assert 10 <= len(gap) <= 30
    for frame, (x, y, width, height) in enumerate(truth.astype(int)):
        picture = np.zeros((120, 160, 3), np.uint8)
        picture[y : y + height, x : x + width] = 255
        shown = np.argwhere(edit.paint(frame, picture)[..., 0] == 255)[:, ::-1]
        assert (len(shown) == 0) == (frame in gap)
        corner, size = np.split(edit.truth[frame], 2)
        assert ((corner <= shown) & (shown < corner + size)).all()


def test_cases_are_a_folder_of_clips_that_keep_their_split(clips, tmp_path):
    written = {case.name: case for case in write_cases(clips, tmp_path, seed=0)}
    cases = load_clips(tmp_path, "check", tmp_path)
    assert {"cut_Bee", "occluder_Bee"} <= {case.name for case in cases} <= {f"{kind}_Bee" for kind in KINDS}
    for case in cases:
        np.testing.assert_array_equal(case.truth, written[case.name].truth)
        assert index_video(case.video).frames == case.frames


@pytest.mark.parametrize(
    ("lost", "verdict"),
    [
        (range(14, 39), Verdict(noticed=True, recovered=True)),
        (range(15, 39), Verdict(noticed=False, recovered=True)),
        (range(14, 40), Verdict(noticed=True, recovered=False)),
    ],
)
def test_deadlines(clip_of, scripted, lost, verdict):
    def say_so(trajectory):
        trajectory.states[lost] = State.INTERPOLATED

    assert judge(one_box(scripted(say_so), clip_of([0] * 10 + [np.nan] * 20 + [0] * 20), 0)) == verdict
