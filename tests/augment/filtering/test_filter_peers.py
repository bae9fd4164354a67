"""Filters against OpenCV, Albumentations and DALI, on photographs."""

import numpy as np
import pytest

from dalliance import fn
from tests.augment.color.comparing import assert_close, photographs
from tests.augment.color.test_color_peers import run_dali
from tests.running import needs_data, pictures, run

pytestmark = [pytest.mark.peers, needs_data]


@pytest.fixture
def cv2():
    import cv2

    return cv2


def against_dali(graph, samples, tolerance):
    from nvidia import dali

    wanted = run_dali(lambda x: graph(dali.fn, x), samples)
    assert_close(run(lambda x: graph(fn, x), samples), wanted, tolerance)


@pytest.mark.parametrize("luma_only", [True, False])
def test_clahe_is_dalis(luma_only):
    options = {"tiles_x": 8, "tiles_y": 5, "clip_limit": 2.5, "luma_only": luma_only}
    against_dali(lambda fn, x: fn.clahe(x, **options), [*photographs(), *pictures()], 0)


def test_clahe_of_grey_is_opencvs_with_any_tiles_and_limit(cv2):
    rng, photo = np.random.default_rng(0), photographs(1)[0]
    sizes = [(64, 64), (64, 61), (1, 1), (3, 90), *rng.integers(1, 300, (30, 2))]
    data = [photo[:height, :width, 1].copy() for height, width in sizes]
    tiles = [np.array([8, 8])] * 4 + list(rng.integers(1, 20, (30, 2)))
    limits = list(rng.choice([0, 0.01, 1, 2.7, 40, 1000], len(data)).astype(np.float32))

    def graph(x, tiles, limit):
        return fn.clahe(x, tiles_x=tiles[0], tiles_y=tiles[1], clip_limit=limit)

    wanted = [
        cv2.createCLAHE(float(limit), grid.tolist()).apply(x)
        for x, grid, limit in zip(data, tiles, limits, strict=True)
    ]
    assert_close(run(graph, data, tiles, limits, layout=["HW", None, None]), wanted, 0)


def test_jpeg_distortion_is_dalis():
    against_dali(lambda fn, x: fn.jpeg_compression_distortion(x), photographs(2), 0)


@pytest.mark.parametrize(
    "options",
    [{}, {"anchor": [0, 3], "border": "reflect_1001"}, {"border": "constant"}, {"mode": "valid"}],
)
def test_filter_agrees_with_dali(options):
    weights = np.random.default_rng(0).normal(0.05, 0.1, (4, 5)).astype(np.float32)
    against_dali(lambda fn, x: fn.filter(x, weights, **options), photographs(2), 1)


@pytest.mark.parametrize("size", [3, 7, 15])
def test_median_blur_is_opencvs(cv2, size):
    data = photographs(2)
    wanted = [cv2.medianBlur(x, size) for x in data]
    assert_close(run(lambda x: fn.median_blur(x, size), data), wanted, 0)


def test_motion_blur_agrees_with_albumentations(monkeypatch):
    monkeypatch.setenv("NO_ALBUMENTATIONS_UPDATE", "1")
    import albumentations

    rng = np.random.default_rng(0)
    data = [x[:90, :100].copy() for x in photographs()] * 5
    sizes, angles = 3 + 2 * rng.integers(0, 12, 20), rng.uniform(0, 360, 20)
    directions = rng.uniform(-1, 1, 20)
    wanted = [
        # Its angles run clockwise.
        albumentations.MotionBlur((size, size), False, (360 - angle,) * 2, (bias, bias), p=1)(
            image=x
        )
        for x, size, angle, bias in zip(data, sizes.tolist(), angles, directions, strict=True)
    ]

    def graph(x, size, angle, direction):
        return fn.motion_blur(x, size, angle, direction=direction)

    found = run(graph, data, *map(list, (sizes, angles, directions)))
    assert_close(found, [each["image"] for each in wanted], 1)


def test_hsv_gains_are_yolos_without_its_rounding(cv2):
    gains = np.float32([1.015, 1.6, 0.7])

    def ours(x):
        return fn.adjust_hsv(x, hue_gain=gains[0], saturation=gains[1], value=gains[2])

    def theirs(x, turn, top):
        hsv = cv2.cvtColor(x, cv2.COLOR_RGB2HSV) * gains
        hsv = np.dstack([hsv[..., 0] % turn, hsv[..., 1:].clip(0, top)])
        return cv2.cvtColor(hsv.astype(x.dtype), cv2.COLOR_HSV2RGB)

    data = photographs(2)
    found = run(ours, data)
    assert_close(found, [255 * theirs(x / np.float32(255), 360, 1) for x in data], 0.51)
    for result, x in zip(found, data, strict=True):
        assert np.abs(result.astype(int) - theirs(x, 180, 255)).mean() < 1.5
