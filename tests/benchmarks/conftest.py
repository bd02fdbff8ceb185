import numpy as np
import pytest

from benchmarks.clips import Clip, load_clips
from benchmarks.timings.inputs import LOOP, TINY, make_footage
from benchmarks.trackers import Run, plain_trajectory


@pytest.fixture(scope="session")
def footage(tmp_path_factory):
    return make_footage(tmp_path_factory.mktemp("footage"), TINY, LOOP)


@pytest.fixture(scope="session")
def clip_folder(tmp_path_factory, footage):
    """Two clips of one generated video, one in each split."""
    folder = tmp_path_factory.mktemp("clips")
    for name in ("Ant", "Bee"):
        (folder / f"{name}.mp4").write_bytes(footage.path.read_bytes())
        np.savetxt(folder / f"{name}.txt", footage.truth(0), "%g", ",")
    (folder / "peers.tsv").write_text(
        "clip\tsplit\tin_paper\tattributes\tnano\nAnt\ttune\t1\tOCC,SV\t0.25\nBee\tcheck\t0\t\t0.75\n"
    )
    return folder


@pytest.fixture
def clips(clip_folder, tmp_path):
    return load_clips(clip_folder, "all", tmp_path)


@pytest.fixture
def clip_of(tmp_path):
    """Makes a clip without a video: a 10 px box at each of `lefts`, where NaN hides it."""

    def make(lefts, name="clip"):
        truth = np.array([[left, 0, 10, 10] for left in lefts], float)
        truth[np.isnan(truth[:, 0])] = np.nan
        return Clip(name, tmp_path / "none.mp4", truth)

    return make


@pytest.fixture
def scripted():
    """Makes a tracker that returns the truth, as altered by `alter(trajectory)`, and notes its targets."""

    class Scripted:
        def __init__(self, alter=lambda trajectory: None):
            self.alter, self.targets = alter, []

        def run(self, clip, target, seed):
            self.targets.append(target)
            trajectory = plain_trajectory(np.nan_to_num(clip.truth, nan=500), target)
            self.alter(trajectory)
            return Run(trajectory, tracking_seconds=0.5, total_seconds=2)

    return Scripted
