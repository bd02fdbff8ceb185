import numpy as np
import pytest

from service.formats import thinning
from service.formats.thinning import thin
from tests.service.formats.examples import shown_between


def random_track(rng):
    count = rng.integers(1, 300)
    steps = rng.normal(size=(count, 4)) * rng.choice([0, 0.05, 1, 20])
    boxes = 500 + steps.cumsum(axis=0) + np.outer(np.arange(count), rng.normal(size=4))
    boxes += rng.uniform(-1, 1, (count, 4)) * rng.choice([0, 0.5, 3])
    for start in rng.integers(0, count, rng.integers(0, 4)):
        boxes[start : start + rng.integers(1, 20)] = np.nan
    return boxes.round(2)


@pytest.mark.parametrize("tolerance", [0, 0.01, 0.5, 1, 7, 1e6])
def test_interpolation_stays_within_the_tolerance_and_keeps_gaps_and_wanted_keys(tolerance):
    rng = np.random.default_rng(6)
    for _ in range(150):
        boxes = random_track(rng)
        wanted = rng.random(len(boxes)) < 0.02
        keys = thin(boxes, wanted, tolerance)
        visible = ~np.isnan(boxes[:, 0])
        assert set(np.flatnonzero(wanted & visible)) <= set(keys.rows)
        if not visible.any():
            assert len(keys.rows) == 0
            continue
        shown = shown_between(
            list(zip(keys.rows, boxes[keys.rows], ~keys.before_gap, strict=True)), len(boxes)
        )
        np.testing.assert_allclose(shown, boxes, atol=tolerance + 1e-6, rtol=0)
        far_corner = (shown - boxes)[visible, :2] + (shown - boxes)[visible, 2:]
        assert np.abs(far_corner).max() <= tolerance + 1e-6


def line(count):
    return np.array([10.0, 20, 30, 40]) + np.outer(np.arange(count), [2, 1, 0, 0])


def test_a_straight_line_needs_only_its_ends_and_a_corner_one_more():
    boxes = line(101)
    assert thin(boxes, np.zeros(101, bool), 0.5).rows.tolist() == [0, 100]
    boxes[50:] = boxes[50::-1]
    assert thin(boxes, np.zeros(101, bool), 0.5).rows.tolist() == [0, 50, 100]


def test_tolerance_zero_keeps_every_box():
    assert thin(line(5), np.zeros(5, bool), 0).rows.tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("pattern", [[0, 1.9], [0, 0.99, -0.99], [0, 5], [0, 0, 0, 0.99, -0.99, 0.99]])
def test_each_row_is_read_a_bounded_number_of_times(pattern):
    class Counted(list):
        reads = 0

        def __getitem__(self, row):
            Counted.reads += 1
            return super().__getitem__(row)

    thinning._bends([Counted(pattern * 2000)], 1.0)
    assert 0 < Counted.reads < 20 * len(pattern) * 2000
