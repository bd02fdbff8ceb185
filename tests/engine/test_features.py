import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from engine.features import Descriptor
from engine.features.hog import BINS, hog
from engine.features.lbp import lbp
from engine.features.patches import Patches, warp
from engine.geometry import corners_of, pose_of
from engine.video import Frame
from tests.engine.scenes import frame_of, texture

PICTURE = texture(0, 120, 90, grain=6)
POSES = np.array([[60, 40, 30, 24, 0, 0], [50.3, 44.8, 20, 36, 0.5, 0.2], [2, 88, 30, 30, -1, 0]])


def patch_of(luma):
    grey = np.full((16, 16), 128, np.uint8)
    return Patches(Frame(0, luma.astype(np.uint8), grey, grey), pose_of([(0, 0, 32, 32)]), (8, 8))


@pytest.mark.parametrize("poses", [POSES, POSES[1:2]], ids=["many", "one"])
def test_warping_equals_plain_interpolation_between_the_poses_corners(poses):
    plane = PICTURE[:, :, 0].copy()
    down, across = (np.indices((20, 16)) + 0.5) / np.array([20, 16])[:, None, None]
    for patch, (origin, right, _, below) in zip(
        np.split(warp([plane], poses, 20, 16)[0], len(poses)), corners_of(poses), strict=True
    ):
        points = origin - 0.5 + across[..., None] * (right - origin) + down[..., None] * (below - origin)
        expected = map_coordinates(
            plane.astype(float), [points[..., 1], points[..., 0]], order=1, mode="nearest"
        )
        np.testing.assert_allclose(patch, expected, atol=1.5)


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("steps", [(1, 1), (1, -1), (-1, 1), (-1, -1)])
@pytest.mark.parametrize("poses", [POSES, POSES[1:2]], ids=["many", "one"])
def test_a_turned_view_gives_the_same_patches_as_its_copy(transposed, steps, poses):
    planes = [PICTURE[:, :, channel].copy() for channel in (1, 2)]
    views = [(plane.T if transposed else plane)[:: steps[0], :: steps[1]] for plane in planes]
    np.testing.assert_allclose(
        np.array(warp(views, poses, 20, 16), int),
        warp([view.copy() for view in views], poses, 20, 16),
        atol=1,
    )


def test_shrinking_averages_fine_stripes_away():
    stripes = np.tile(np.uint8([0, 0, 200, 200]), (128, 32))
    np.testing.assert_allclose(warp([stripes], pose_of([(1, 0, 96, 96)]), 24, 24), 100, atol=1)


@pytest.mark.parametrize("direction", range(BINS))
def test_a_ramp_fills_its_own_orientation(direction):
    y, x = np.indices((32, 32)) - 16
    angle = 2 * np.pi * direction / BINS
    cell = hog(patch_of(128 + 5 * (x * np.cos(angle) + y * np.sin(angle))))[0, :, 4, 4]
    assert np.argsort(cell)[-2:].tolist() == [(direction + BINS // 2) % BINS, direction]


def test_gradients_ignore_brightness_and_contrast():
    luma = PICTURE[:32, :32, 0]
    np.testing.assert_allclose(hog(patch_of(luma // 2 + 100)), hog(patch_of(luma)), atol=0.04)


def test_patterns_equal_a_plain_count():
    luma = PICTURE[:32, :32, 0]
    around = np.pad(luma, 1, mode="edge")
    neighbours = [around[:-2, 1:-1], around[1:-1, 2:], around[2:, 1:-1], around[1:-1, :-2]]
    codes = sum((neighbour > luma) * 2**bit for bit, neighbour in enumerate(neighbours))
    counts = np.eye(16)[codes].reshape(8, 4, 8, 4, 16).sum(axis=(1, 3))
    np.testing.assert_allclose(lbp(patch_of(luma))[0] ** 2, counts, atol=1e-4)


def test_every_modality_is_non_negative_and_of_unit_length():
    describe = Descriptor({"intensity": 1, "lbp": 2, "hog": 0.5, "colour": 1}, (6, 5))
    samples = describe(frame_of(PICTURE), POSES)
    assert samples.dtype == np.float32
    assert samples.min() >= 0
    for part in describe.parts:
        np.testing.assert_allclose(np.linalg.norm(samples[:, part], axis=1), 1, atol=1e-5)
    assert [describe.weights[part.start] for part in describe.parts] == [1, 0.5, 1, 2]


def test_a_very_large_targets_fine_texture_does_not_alias():
    stripes = np.tile(np.uint8([0] * 6 + [200] * 6), (768, 64))
    patches = Patches(
        Frame(0, stripes, stripes[::2, ::2], stripes[::2, ::2]), pose_of([(0, 0, 768, 768)]), (8, 8)
    )
    np.testing.assert_allclose(patches.luma, 100, atol=1)
