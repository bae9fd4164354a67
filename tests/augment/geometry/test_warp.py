"""Warps against SciPy's interpolation and NumPy's quarter turns."""

import numpy as np
import pytest
from scipy import ndimage

from dalliance import fn, types
from dalliance.augment.recipes.operations import NAMES
from tests.running import pictures, run

MATRIX = np.array([[0.83, 0.31, -4.2], [-0.27, 1.13, 6.9]])
IDENTITY = [1, 0, 0, 0, 1, 0]
SIZES = (37, 53), (64, 41), (2, 2), (1, 70)


def scipy_warp(picture, matrix, size, fill=None, order=1):
    y, x = np.indices(size) + 0.5
    x, y = np.tensordot(matrix, [x, y, np.ones(size)], 1) - 0.5
    mode = "nearest" if fill is None else "grid-constant"
    fills = np.broadcast_to(fill or 0, picture.shape[2])
    planes = zip(picture.astype(float).transpose(2, 0, 1), fills, strict=True)
    return np.dstack(
        [ndimage.map_coordinates(p, [y, x], order=order, mode=mode, cval=f) for p, f in planes]
    )


@pytest.mark.parametrize(
    ("dtype", "channels", "fill", "tolerance"),
    [
        (np.uint8, 3, (10, 200, 30), 0.505),
        (np.uint8, 3, None, 0.505),
        (np.uint8, 1, 7, 0.505),
        (np.uint8, 4, None, 0.505),
        (np.uint8, 6, (1, 2, 3, 4, 5, 6), 0.505),
        (np.uint16, 3, 60000, 0.52),
        (np.float32, 3, 0.5, 3e-7),
    ],
)
def test_linear_sampling_is_scipys(dtype, channels, fill, tolerance):
    samples = pictures(dtype, channels, SIZES)
    found = run(lambda x: fn.warp_affine(x, MATRIX, size=(45, 51), fill_value=fill), samples)
    for result, sample in zip(found, samples, strict=True):
        assert result.dtype == dtype
        assert np.abs(result - scipy_warp(sample, MATRIX, (45, 51), fill)).max() <= tolerance


def test_nearest_sampling_with_each_samples_own_forward_matrix():
    samples = pictures(sizes=SIZES)
    backwards = [MATRIX * (1 + number / 7.03) + np.pi / 1000 for number in range(len(samples))]
    forwards = [np.linalg.inv([*each, (0, 0, 1)])[:2] for each in backwards]
    settings = {"inverse_map": False, "fill_value": 9, "interp_type": types.INTERP_NN}
    found = run(lambda x, m: fn.warp_affine(x, m, **settings), samples, forwards)
    for result, sample, matrix in zip(found, samples, backwards, strict=True):
        assert np.array_equal(result, scipy_warp(sample, matrix, sample.shape[:2], 9, order=0))


@pytest.mark.parametrize(
    ("border", "mode"), [("reflect", "symmetric"), ("reflect_101", "reflect"), ("wrap", "wrap")]
)
def test_borders_are_numpys_padding_with_each_samples_own_filter(border, mode):
    samples = pictures(np.float32, 1, SIZES) * 3
    filters = [np.int32(each) for each in range(3) for _ in SIZES]

    def warp(x, chosen, shift):
        matrix = MATRIX + np.array([0, 0, shift])
        return fn.warp_affine(x, matrix, size=(45, 51), interp_type=chosen, border_mode=border)

    found = run(lambda x, chosen: warp(x, chosen, -30.003), samples, filters)
    for result, sample, chosen in zip(found, samples, filters, strict=True):
        padded = np.pad(sample, [(70, 70), (70, 70), (0, 0)], mode)
        wanted = warp(padded[None], chosen, 39.997)[0]
        np.testing.assert_allclose(result, wanted, atol=1e-6)


def test_the_cubic_filter_has_keys_weights_and_blends_with_the_fill():
    row = np.float32([0, 0, 1, 0, 0, 0, np.nan]).reshape(1, 1, 7, 1)
    settings = {"interp_type": types.INTERP_CUBIC, "fill_value": 2}
    found = fn.warp_affine(row, [1, 0, -1.5, 0, 1, 0], **settings).ravel()
    wanted = np.convolve(
        [2, 2, 2, 0, 0, 1, 0, 0, 0, np.nan], np.array([-3, 19, 19, -3]) / 32, "valid"
    )
    np.testing.assert_array_equal(found, wanted)
    np.testing.assert_array_equal(fn.warp_affine(row, IDENTITY, **settings), row)


def test_rand_augment_takes_each_samples_own_filter():
    samples, filters = pictures()[:1] * 3, list(np.int32([0, 1, 2]))
    others = [name for name in NAMES if name != "rotate"]

    def graph(x, chosen):
        turned = [
            fn.rotate(x, angle=angle, keep_size=True, fill_value=0, interp_type=chosen)
            for angle in (9, -9)
        ]
        return fn.rand_augment(x, 1, 9, excluded=others, interp_type=chosen), *turned

    found, *wanted = np.array(run(graph, samples, filters), int)
    assert (np.abs(found - wanted).max(axis=(2, 3, 4)).min(axis=0) <= 1).all()


def test_a_one_pixel_wide_neighbour_does_not_change_a_sample():
    wide, narrow = pictures(sizes=[(40, 50), (40, 1)])

    def graph(x):
        return fn.warp_affine(x, MATRIX, size=(50, 60), fill_value=3)

    first, second = run(graph, [wide, narrow])
    assert np.array_equal(first, run(graph, [wide])[0])
    assert np.abs(second - scipy_warp(narrow, MATRIX, (50, 60), 3)).max() < 0.505


def test_planes_give_the_same_levels_as_pixels():
    samples = pictures()

    def graph(x):
        return fn.rotate(x, angle=21, fill_value=(1, 2, 3))

    planar = run(graph, [each.transpose(2, 0, 1) for each in samples], layout="CHW")
    for found, wanted in zip(planar, run(graph, samples), strict=True):
        assert np.array_equal(found.transpose(1, 2, 0), wanted)


@pytest.mark.parametrize("turns", [0, 1, 2, 3, -1, 4001])
def test_quarter_turns_are_exact_and_counter_clockwise(turns):
    samples = pictures(np.float32)
    samples[0][3, 4], samples[0][-1, -1] = np.nan, np.inf
    found = run(lambda x: fn.rotate(x, angle=90 * turns, fill_value=0), samples)
    np.testing.assert_equal(found, [np.rot90(each, turns) for each in samples])


@pytest.mark.parametrize(
    ("arguments", "shape"),
    [
        ({"angle": 45}, (214, 214)),  # as DALI gives
        ({"angle": 30}, (188, 224)),
        ({"angle": 30, "keep_size": True}, (100, 200)),
        ({"angle": 30, "size": 12}, (12, 12)),
        ({"angle": 30, "size": (10.5, 20.4)}, (11, 20)),
    ],
)
def test_the_canvas(arguments, shape):
    assert fn.rotate(np.zeros((1, 100, 200, 3), np.uint8), **arguments).shape == (1, *shape, 3)


@pytest.mark.parametrize("dtype", [np.int16, np.int64, np.float16, np.bool_])
def test_other_types_are_blended_too(dtype):
    sample = pictures(channels=2, sizes=[(5, 40)])[0].astype(np.int16) // 2 * 2 - 100
    found = fn.warp_affine(sample.astype(dtype), [1, 0, 0.5, 0, 1, 0], layout="HWC")
    values = sample.astype(dtype).astype(float)
    assert np.array_equal(found[:, :-1], ((values[:, 1:] + values[:, :-1]) / 2).astype(dtype))


def test_dtype_keeps_fractions_or_saturates():
    ramp = np.float32([[[[-9], [100], [301], [600]]]])
    halfway = [1, 0, 0.5, 0, 1, 0]
    assert fn.warp_affine(ramp, halfway, dtype=types.UINT8).ravel().tolist() == [46, 201, 255, 255]


@pytest.mark.parametrize("interp_type", [types.INTERP_NN, types.INTERP_LINEAR])
@pytest.mark.parametrize("fill", [None, 77])
def test_extreme_matrices_read_only_the_picture(interp_type, fill):
    matrices = [
        np.float64(each).reshape(2, 3)
        for each in (
            [1e300, -1e300, 0, 1e300, 1e300, -1e300],
            [3e9, 0, 3e9, 0, -3e9, 0],
            [1e38, -1e308, 1e308, 0, 0, 0],
            [0, 0, 0, 0, 0, 0],
            [1e-320, 1, 1, 1, 1, 1],
        )
    ]
    # Each picture lies between zeros, which a stray read would bring in.
    samples = [np.pad(np.full((1, 9, 40, 3), 77, np.uint8), [(1, 1), *[(0, 0)] * 3])[1]] * 5
    settings = {"fill_value": fill, "interp_type": interp_type}
    found = run(lambda x, m: fn.warp_affine(x, m, **settings), samples, matrices)
    assert np.unique(found).tolist() == [77]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda x: fn.warp_affine(x, [1, 0, 0, 0, 1, np.nan]), "matrix must be finite"),
        (lambda x: fn.warp_affine(x, types.Constant([np.nan] * 6)), "matrix must be finite"),
        (lambda x: fn.warp_affine(x, np.eye(3)), "2 rows of 3"),
        (lambda x: fn.warp_affine(x, [1, 2, 0, 2, 4, 0], inverse_map=False), "has no inverse"),
        (lambda x: fn.warp_affine(x, IDENTITY, size=(4, 5, 3)), "or one number"),
        (lambda x: fn.warp_affine(x, IDENTITY, size=(0, 5)), "size must be at least"),
        (lambda x: fn.warp_affine(x, IDENTITY, size=(1e6, 1e6)), "limit"),
        (lambda x: fn.rotate(x, angle=5, fill_value=(1, 2)), "3 channels"),
        (lambda x: fn.rotate(x, angle=5, interp_type=types.INTERP_LANCZOS3), "not INTERP_LANCZOS3"),
        (
            lambda x: fn.rotate(x, angle=5, interp_type=types.Constant(np.int32(5))),
            "not INTERP_GAUSSIAN",
        ),
        (lambda x: fn.rotate(x, angle=5, border_mode="mirror"), "border_mode must be one of"),
        (lambda x: fn.rotate(x, angle=5, keep_size=True, size=(4, 4)), "not both"),
        (lambda x: fn.rotate(x[:0], angle=5), "must not be empty"),
    ],
)
def test_bad_arguments_are_named(graph, message):
    with pytest.raises(ValueError, match=message):
        run(graph, pictures())
