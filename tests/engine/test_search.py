import numpy as np
import pytest

from engine.search.camera import Camera
from engine.search.filter import CorrelationFilter
from engine.search.fourier import bump, peaks, transform
from tests.engine.scenes import frame_of, texture


@pytest.mark.parametrize(("rows", "columns"), [(15, 15), (5, 9)])
def test_the_transform_equals_an_fft_of_the_centred_values_and_inverts(rows, columns):
    values = np.random.default_rng(0).random((3, rows, columns), np.float32)
    padded = np.pad(values, [(0, 0), (0, 15 - rows), (0, 15 - columns)])
    centred = np.roll(padded, (-(rows // 2), -(columns // 2)), axis=(1, 2))
    expected = np.fft.rfft2(centred, axes=(2, 1)).reshape(3, -1)
    spectrum = transform(15, rows, columns, 1).forward(values)
    np.testing.assert_allclose(spectrum[0] + 1j * spectrum[1], expected, atol=1e-4)
    np.testing.assert_allclose(transform(15, rows, columns, 1).inverse(spectrum), values, atol=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_peaks_come_highest_first_and_between_samples(seed):
    high, low = np.random.default_rng(seed).uniform(3, 6, (2, 2)) * [[1], [-1]]
    spectrum = bump(21, 1.5, *high) + np.float32(0.6) * bump(21, 1.5, *low)
    found = peaks(transform(21, 21, 21, 1).inverse(spectrum)[0], 4)
    np.testing.assert_allclose(found[:, :2], [high, low], atol=0.1)
    np.testing.assert_allclose(found[:, 2], [1, 0.6], atol=0.11)


@pytest.mark.parametrize("seed", range(20))
def test_peaks_of_a_map_that_is_flat_but_for_rounding_stay_on_it(seed):
    rng = np.random.default_rng(seed)
    level = np.float32(rng.random())
    values = level + np.spacing(level) * rng.integers(2, size=(9, 9)).astype(np.float32)
    assert np.abs(peaks(values, 8)[:, :2]).max() <= 3.5


def test_a_flat_map_gives_its_centre():
    assert peaks(np.zeros((9, 9), np.float32), 3).tolist() == [[0, 0, 0]]


def test_the_filter_finds_its_target_among_new_surroundings():
    rng, window = np.random.default_rng(0), transform(25, 25, 25, 1)
    first, second = rng.normal(0, 0.2, (2, 8, 25, 25)).astype(np.float32)
    second[:, 5:12, 12:19] = first[:, 9:16, 9:16]
    response = CorrelationFilter(window.forward(first), [], [], 25, np.array([7.0, 7.0])).respond(
        window.forward(second)
    )
    np.testing.assert_allclose(peaks(response, 1)[0, :2] / 2, [3, -4], atol=0.2)


def test_the_camera_measures_a_pan_and_ignores_a_cut():
    scene = texture(0, 400, 300, grain=12)
    camera = Camera(frame_of(scene[30:270, 40:360]))
    np.testing.assert_allclose(camera.shift(frame_of(scene[41:281, 15:335])), [25, -11], atol=1.5)
    assert not camera.shift(frame_of(texture(1, 320, 240, grain=12))).any()
