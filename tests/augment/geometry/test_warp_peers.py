"""Warps, borders and area resizing against OpenCV, torchvision and Albumentations."""

import numpy as np
import pytest

from dalliance import fn, types
from tests.augment.color.comparing import assert_close, photographs
from tests.augment.geometry.test_distortion import HEIGHT, PLACES, WIDTH, shown, uniforms
from tests.running import needs_data, run

pytestmark = [pytest.mark.peers, needs_data]
cv2 = pytest.importorskip("cv2")

BORDERS = ["constant", "replicate", "reflect", "wrap", "reflect_101"]  # by OpenCV's numbers
AFFINE = np.array([[1.6013, 0.7007, -250.31], [-0.5003, 1.9001, -99.17]])
MATRIX = np.vstack([AFFINE, [4e-4, -3e-4, 1]])


@pytest.fixture(scope="module")
def photos():
    return photographs(2)


def assert_same_pixels(found, wanted, interp_type):
    for ours, theirs in zip(found, wanted, strict=True):
        wrong = np.abs(ours.astype(int) - theirs) > (interp_type != types.INTERP_NN)
        # The nearest pixel may be the neighbour where a point lies on their border.
        assert wrong.mean() <= (2e-3 if interp_type == types.INTERP_NN else 0)


@pytest.mark.parametrize("interp_type", [0, 1, 2])
@pytest.mark.parametrize("border", BORDERS)
def test_warp_affine_is_opencvs(photos, interp_type, border):
    settings = {"interp_type": interp_type, "border_mode": border, "pixel_origin": "center"}
    found = run(lambda x: fn.warp_affine(x, AFFINE, size=(300, 400), **settings), photos)
    flags = interp_type | cv2.WARP_INVERSE_MAP
    wanted = [
        cv2.warpAffine(x, AFFINE, (400, 300), None, flags, BORDERS.index(border)) for x in photos
    ]
    assert_same_pixels(found, wanted, interp_type)


@pytest.mark.parametrize("interp_type", [1, 2])
def test_perspective_and_remap_are_opencvs(photos, interp_type):
    settings = {"interp_type": interp_type, "pixel_origin": "center", "fill_value": (9, 99, 199)}
    theirs = None, interp_type, cv2.BORDER_CONSTANT, settings["fill_value"]
    found = run(
        lambda x: fn.perspective(x, MATRIX, inverse_map=False, size=(300, 900), **settings), photos
    )
    wanted = [cv2.warpPerspective(x, MATRIX, (900, 300), *theirs) for x in photos]
    assert_same_pixels(found, wanted, interp_type)
    y, x = np.indices((200, 310), np.float32)
    maps = 2 * x + 30 * np.sin(y / 20), 1.5 * y + 30 * np.cos(x / 30)
    found = run(lambda x: fn.remap(x, *maps, **settings), photos)
    wanted = [cv2.remap(x, *maps, interp_type, None, *theirs[2:]) for x in photos]
    assert_same_pixels(found, wanted, interp_type)


def test_perspective_by_points_is_torchvisions(photos):
    import torch
    from torchvision.transforms.v2.functional import perspective

    start, end = (
        [[0, 0], [299, 0], [299, 199], [0, 199]],
        [[-30, -9], [380, -20], [350, 260], [0, 230]],
    )
    crops = [x[:200, :300].copy() for x in photos]
    found = run(lambda x: fn.perspective(x, startpoints=start, endpoints=end), crops)
    wanted = [perspective(torch.tensor(x).permute(2, 0, 1), start, end) for x in crops]
    assert_close(found, [x.permute(1, 2, 0).numpy() for x in wanted], 1)


@pytest.mark.parametrize("name", ["elastic", "grid_distortion"])
def test_a_photograph_is_opencvs_remap_by_the_same_field(photos, name):
    crops = [x[99 : 99 + HEIGHT, 99 : 99 + WIDTH].copy() for x in photos]
    warp = getattr(fn, name)
    maps = run(lambda x: warp(x, border_mode="replicate"), [PLACES] * 2)
    wanted = [cv2.remap(x, m - 0.5, None, 1, None, 1) for x, m in zip(crops, maps, strict=True)]
    assert_close(run(lambda x: warp(x, border_mode="replicate"), crops), wanted, 1)


def test_the_elastic_field_is_as_strong_and_smooth_as_torchvisions():
    import torch
    from torchvision.transforms.v2 import ElasticTransform

    torch.manual_seed(0)
    transform, size = ElasticTransform(alpha=40, sigma=2.5), np.array([WIDTH, HEIGHT])
    grids = [transform.make_params([torch.zeros(1, HEIGHT, WIDTH)]) for _ in range(8)]
    theirs = np.concatenate([each["displacement"] for each in grids]) * size / 2
    ours = np.array(shown(lambda x, **k: fn.elastic(x, alpha=40, sigma=2.5, **k), 8)) - PLACES

    def statistics(field):
        field = field[:, 10:-10, 10:-10]
        changes = [field - np.roll(field, lag, axis) for lag in (1, 5) for axis in (1, 2)]
        return [*field.std(axis=(0, 1, 2)), *(each[:, 5:, 5:].std() for each in changes)]

    np.testing.assert_allclose(statistics(ours), statistics(theirs), rtol=0.07)


def test_the_grid_is_that_of_albumentations():
    from albumentations.augmentations.geometric.functional import generate_grid

    maps = shown(lambda x, **k: fn.grid_distortion(x, num_steps=3, normalized=False, **k))
    for places, u in zip(maps, uniforms("grid_distortion#0", 6), strict=True):
        steps = (0.7 + 0.6 * u).reshape(2, 3).tolist()
        theirs = np.dstack(generate_grid((HEIGHT, WIDTH), *steps, 3))
        # It gives a cell's first and last pixels the places of the cell's edges.
        assert np.nanmax(np.abs(places - theirs)) < 0.66


@pytest.mark.parametrize("size", [(120, 180), (80, 90), (101, 77), (239, 359), (500, 777)])
def test_area_resizing_is_opencvs(photos, size):
    crops = [x[:240, :360].copy() for x in photos]
    found = run(lambda x: fn.resize(x, size=size, interp_type=types.INTERP_AREA), crops)
    wanted = [cv2.resize(x, size[::-1], interpolation=cv2.INTER_AREA) for x in crops]
    assert_close(found, wanted, 0 if size == (120, 180) else 1)
