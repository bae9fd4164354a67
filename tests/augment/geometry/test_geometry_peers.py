"""Geometry against real DALI. Each graph is given either library's `fn` and `types`."""

import numpy as np
import pytest
from scipy import stats

from dalliance import fn, types
from tests.augment.color.comparing import photographs
from tests.augment.geometry.test_warp import scipy_warp
from tests.running import needs_data, run

pytestmark = pytest.mark.peers


def both(graph, *inputs):
    """Return our samples and DALI's, for each output."""
    from nvidia import dali

    with dali.Pipeline(len(inputs[0]), 1, None, seed=1) as pipe:
        nodes = [
            dali.fn.external_source([each], cycle=True, layout="HWC" if each[0].ndim == 3 else None)
            for each in inputs
        ]
        pipe.set_outputs(*graph(dali.fn, dali.types, *nodes))
    theirs = [[np.array(each.at(at)) for at in range(len(each))] for each in pipe.run()]
    ours = run(lambda *nodes: graph(fn, types, *nodes), *inputs)
    return zip([ours] if len(theirs) == 1 else ours, theirs, strict=True)


def assert_agree(graph, *inputs, tolerance=0):
    for number, (ours, theirs) in enumerate(both(graph, *inputs)):
        for found, wanted in zip(ours, theirs, strict=True):
            assert (found.shape, found.dtype) == (wanted.shape, wanted.dtype), number
            assert np.abs(found.astype(float) - wanted).max() <= tolerance, number


def draws(*shape, low=0, high=1):
    return list(np.random.default_rng(shape).uniform(low, high, (4, *shape)).astype(np.float32))


def photos(dtype, channels):
    samples = [np.dstack([each, each[..., :1]])[..., :channels] for each in photographs()]
    return [
        np.ascontiguousarray(each / 255 if dtype == np.float32 else each, dtype) for each in samples
    ]


MATRIX = (0.83, 0.31, -42.3, -0.27, 1.13, 69.7)


def warps(fn, types, x, angle):
    diagonals = [fn.rotate(x, angle=float(each)) for each in range(-315, 360, 90)]
    return [
        fn.rotate(x, angle=angle),
        fn.rotate(x, angle=angle, keep_size=True, fill_value=1),
        fn.rotate(x, angle=90.0, size=(101, 200), fill_value=0),
        fn.warp_affine(x, matrix=MATRIX),
        fn.warp_affine(x, fn.transforms.rotation(angle=angle, center=(99, 99)), inverse_map=False),
        *diagonals,
    ]


@needs_data
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_warps_of_uint8(channels):
    assert_agree(warps, photos(np.uint8, channels), draws(low=-180, high=180), tolerance=1)


@needs_data
def test_warps_of_float32_differ_by_dalis_own_rounding():
    """DALI's coordinates drift along a row, so exact interpolation is the judge."""
    samples = photos(np.float32, 3)
    assert_agree(warps, samples, draws(low=-180, high=180), tolerance=0.01)
    ((ours, theirs),) = both(lambda fn, _, x: [fn.warp_affine(x, matrix=MATRIX)], samples)
    exact = scipy_warp(samples[0], np.reshape(MATRIX, (2, 3)), samples[0].shape[:2])
    assert np.abs(ours[0] - exact).max() < 1e-6 and np.abs(theirs[0] - exact).max() > 1e-5


@needs_data
def test_nearest_sampling():
    def graph(fn, types, x):
        # Binary fractions, with which neither library's coordinates are rounded.
        matrix = (0.75, 0.3125, -42.25, -0.28125, 1.125, 69.5)
        return [fn.warp_affine(x, matrix=matrix, interp_type=types.INTERP_NN, fill_value=5)]

    assert_agree(graph, photos(np.uint8, 3))


@needs_data
def test_nearest_sampling_differs_only_at_a_pixels_very_edge():
    def graph(fn, types, x):
        return [fn.warp_affine(x, matrix=MATRIX, interp_type=types.INTERP_NN)]

    ((ours, theirs),) = both(graph, photos(np.uint8, 3))
    for found, wanted in zip(ours, theirs, strict=True):
        y, x = np.nonzero((found != wanted).any(axis=2))
        points = np.reshape(MATRIX, (2, 3)) @ [x + 0.5, y + 0.5, np.ones(len(x))]
        assert np.abs(points - points.round()).min(axis=0).max(initial=0) < 0.01


@needs_data
@pytest.mark.parametrize(("dtype", "channels"), [(np.uint8, 3), (np.uint16, 1), (np.float32, 4)])
def test_pad_and_erase(dtype, channels):
    def graph(fn, types, x, corners, sizes):
        colour = list(range(channels))
        return [
            fn.pad(x),
            fn.pad(x, axis_names="HW", shape=(400, -1), align=(32, 7), fill_value=1),
            fn.erase(x, anchor=(-3.5, 50.2), shape=(100.6, 79.9), axes=(1, 0)),
            fn.erase(x, anchor=corners, shape=sizes, normalized=True, fill_value=colour),
            fn.erase(x, anchor=corners, shape=sizes, normalized=True, centered_anchor=True),
        ]

    assert_agree(graph, photos(dtype, channels), draws(4), draws(4, high=0.4))


@needs_data
def test_paste():
    def graph(fn, types, x, ratio, place):
        return [
            fn.paste(x, ratio=1.7, fill_value=(1, 2, 3)),
            fn.paste(x, ratio=ratio, paste_x=place, paste_y=1.0, fill_value=5, min_canvas_size=700),
        ]

    assert_agree(graph, photos(np.uint8, 3), draws(low=1, high=3), draws())


def test_transforms_points_and_boxes():
    def graph(fn, types, angle, pair, matrix, points, boxes):
        t = fn.transforms
        return [
            t.rotation(matrix, angle=angle, center=pair, reverse_order=True),
            t.rotation(angle=angle, axis=(1, 2, 3), center=(1, 0, 2)),
            t.scale(matrix, scale=2.0),
            t.scale(scale=pair, center=(1, 2)),
            t.shear(shear=pair, center=(1, 2)),
            t.shear(angles=(10, 20, 30, -10, 5, 7)),
            t.crop(from_start=pair, from_end=(2, 3), to_start=5, to_end=1, absolute=True),
            t.combine(matrix, t.translation(offset=pair), t.scale(scale=pair)),
            fn.coord_transform(points, MT=matrix),
            fn.coord_transform(points, M=(1, 2, 3, 4, 5, 6), T=1.0),
            fn.coord_flip(points, flip_y=1, center_y=0.3),
            fn.bb_flip(boxes),
            fn.bb_flip(boxes, vertical=1),
            fn.bbox_paste(boxes, ratio=2.5, paste_x=0.2),
        ]

    inputs = draws(high=360), draws(2), draws(2, 3), draws(7, 2), draws(5, 4, high=0.5)
    assert_agree(graph, *inputs, tolerance=1e-5)


@pytest.mark.parametrize(
    "arguments",
    [
        {"aspect_ratio": (0.5, 2), "scaling": (0.3, 1), "thresholds": (0, 0.1, 0.3, 0.5)},
        # DALI's rounding rejects many windows of a fixed ratio, which would favour no crop.
        {"aspect_ratio": (1.5, 1.5), "scaling": (0.3, 0.9), "allow_no_crop": False},
        {"scaling": (0.3, 0.9), "bbox_prune_threshold": 0.3},
        {"aspect_ratio": (0.8, 1.3), "scaling": (0.3, 0.9), "input_shape": (200, 100)},
        {"scaling": (0.3, 1), "thresholds": (0.1, 0.4), "num_attempts": 50}
        | {"all_boxes_above_threshold": False, "allow_no_crop": False},
        {"crop_shape": (50, 120), "input_shape": (200, 100), "shape_layout": "HW"},
    ],
)
def test_random_bbox_crop_has_dalis_distribution(arguments):
    boxes = np.float32([[0.1, 0.2, 0.5, 0.6], [0.4, 0.3, 0.9, 0.8], [0.7, 0.05, 0.8, 0.2]])
    inputs = [boxes] * 3000, [np.int32([1, 2, 3])] * 3000
    for ours, theirs in both(lambda fn, _, *x: fn.random_bbox_crop(*x, **arguments), *inputs):
        assert (ours[0].dtype, ours[0].ndim) == (theirs[0].dtype, theirs[0].ndim)
        ends = [np.array([x.ravel()[[0, -1]] for x in each]).round(4) for each in (ours, theirs)]
        assert stats.ks_2samp(*ends, method="asymp").pvalue.min() > 1e-4


@pytest.mark.parametrize(
    "arguments",
    [
        {"aspect_ratio": (0.5, 2, 0.8, 3, 0.3, 1.5), "scaling": (0.3, 1), "thresholds": (0, 0.01)},
        {"aspect_ratio": (0.5, 0.5, 0.25, 0.25, 0.5, 0.5), "scaling": (0.5, 1)},
        {"scaling": (0.3, 0.9), "bbox_prune_threshold": 0.3, "bbox_layout": "xyzXYZ"},
        {"crop_shape": (20, 50, 90), "input_shape": (40, 200, 100), "shape_layout": "DHW"},
    ],
)
def test_random_bbox_crop_has_dalis_distribution_in_a_volume(arguments):
    boxes = np.float32([[0.1, 0.2, 0.3, 0.5, 0.6, 0.9], [0.4, 0.3, 0.1, 0.9, 0.8, 0.4]])
    arguments = arguments | {"allow_no_crop": False}
    for ours, theirs in both(lambda fn, _, x: fn.random_bbox_crop(x, **arguments), [boxes] * 2000):
        assert (ours[0].dtype, ours[0].ndim) == (theirs[0].dtype, theirs[0].ndim)
        rows = [np.array([np.atleast_2d(x)[0] for x in each]).round(4) for each in (ours, theirs)]
        assert stats.ks_2samp(*rows, method="asymp").pvalue.min() > 1e-4
