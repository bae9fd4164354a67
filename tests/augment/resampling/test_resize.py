import numpy as np
import pytest
from PIL import Image

from dalliance import fn, types
from tests.running import pictures, run

FILTERS = {
    types.INTERP_LINEAR: Image.BILINEAR,
    types.INTERP_TRIANGULAR: Image.BILINEAR,
    types.INTERP_CUBIC: Image.BICUBIC,
    types.INTERP_LANCZOS3: Image.LANCZOS,
}
SIZES = ((37, 53), (64, 41), (1, 1), (1, 90), (75, 1), (2, 3), (150, 201))


def pillow(picture, size, method=Image.BILINEAR, box=None, down=None):
    """Resize each channel, rows first. Left to itself, Pillow 13 may start with the columns."""
    height, width = picture.shape[:2]
    left, top, right, bottom = box or (0, 0, width, height)
    planes = [
        Image.fromarray(np.ascontiguousarray(plane))
        .resize((size[1], height), method, (left, 0, right, height))
        .resize(size[::-1], down or method, (0, top, size[1], bottom))
        for plane in np.moveaxis(picture, -1, 0)
    ]
    return np.stack(planes, axis=-1)


def assert_near(results, expected, tolerance=1):
    for result, wanted in zip(results, expected, strict=True):
        assert (result.shape, result.dtype) == (wanted.shape, wanted.dtype)
        np.testing.assert_allclose(result.astype(float), wanted, rtol=0, atol=tolerance)


@pytest.mark.parametrize("size", [(24, 31), (100, 77), (1, 1), (7, 130)])
@pytest.mark.parametrize("interp", FILTERS)
def test_filters_are_pillows(interp, size):
    data = pictures(sizes=SIZES)
    results = run(lambda x: fn.resize(x, size=size, interp_type=interp), data)
    expected = [pillow(each, size, FILTERS[interp]) for each in data]
    assert_near(results, expected)
    assert np.mean([a != b for a, b in zip(results, expected, strict=True)]) < 0.02


@pytest.mark.parametrize(
    ("dtype", "channels", "tolerance"),
    [(np.uint8, 1, 1), (np.uint8, 2, 1), (np.uint8, 4, 1), (np.uint8, 6, 1), (np.uint16, 3, 1),
     (np.float32, 1, 1e-6)],
)  # fmt: skip
def test_types_channels_and_layouts(dtype, channels, tolerance):
    data = pictures(dtype, channels, SIZES)
    expected = [pillow(each, (29, 45)) for each in data]
    assert_near(run(lambda x: fn.resize(x, size=(29, 45)), data), expected, tolerance)
    planar = [each.transpose(2, 0, 1) for each in data]
    results = run(lambda x: fn.resize(x, size=(29, 45)), planar, layout="CHW")
    assert_near(results, [each.transpose(2, 0, 1) for each in expected], tolerance)


@pytest.mark.parametrize("interp", [types.INTERP_CUBIC, types.INTERP_LANCZOS3])
def test_a_sharp_filters_first_pass_is_exactly_pillows(interp):
    data = pictures(sizes=[(60, width) for width in (2, 7, 53, 150, 900)])
    results = run(lambda x: fn.resize(x, size=(60, 77), interp_type=interp), data)
    assert_near(results, [pillow(each, (60, 77), FILTERS[interp]) for each in data], 0)


def test_float_output_is_neither_rounded_nor_clipped():
    data = pictures(channels=1)
    options = {"size": (70, 30), "interp_type": types.INTERP_CUBIC, "dtype": types.FLOAT}
    results = run(lambda x: fn.resize(x, **options), data)
    assert_near(results, [pillow(each.astype("f"), (70, 30), Image.BICUBIC) for each in data], 2e-4)
    assert max(each.max() for each in results) > 255


def test_nan_reaches_only_the_pixels_that_weigh_it():
    picture = np.ones((4, 40, 1), np.float32)
    picture[2, 7] = np.nan
    np.testing.assert_array_equal(run(lambda x: fn.resize(x, size=(4, 40)), [picture])[0], picture)


@pytest.mark.parametrize("shape", [(3, 90_000, 3), (20_000, 2, 3)])
def test_extreme_shrinking_stays_accurate(shape):
    stripes = np.indices(shape).sum(axis=0) % 2 * 255
    data = [*pictures(sizes=[shape[:2]]), np.full(shape, 255, np.uint8), stripes.astype(np.uint8)]
    assert_near(run(lambda x: fn.resize(x, size=(2, 1)), data), [pillow(p, (2, 1)) for p in data])


def test_flat_pictures_stay_flat_at_every_scale():
    data = [np.full((extent, 2 * extent + 1, 3), 255, np.uint8) for extent in range(1, 300, 7)]
    for interp in types.DALIInterpType:
        results = run(lambda x, interp=interp: fn.resize(x, size=(5, 33), interp_type=interp), data)
        assert (np.array(results) == 255).all()


def test_without_antialiasing_it_interpolates_between_neighbours():
    from scipy.ndimage import zoom

    data = pictures(sizes=[(200, 310), (31, 17)])
    expected = [
        zoom(
            p.astype(float),
            (20 / len(p), 25 / p.shape[1], 1),
            order=1,
            grid_mode=True,
            mode="nearest",
        )
        for p in data
    ]
    results = run(lambda x: fn.resize(x, size=(20, 25), antialias=False), data)
    assert_near(results, [np.rint(each).astype(np.uint8) for each in expected])


@pytest.mark.parametrize("size", [(6, 10), (4, 5), (5, 7), (30, 7), (12, 20)])
def test_the_area_filter_is_the_mean_of_what_a_pixel_covers(size):
    (picture,) = pictures(np.float32, 1, [(12, 20)])
    fine = picture.repeat(size[0], axis=0).repeat(size[1], axis=1)
    wanted = fine.reshape(size[0], 12, size[1], 20, 1).mean(axis=(1, 3), dtype=float)
    settings = {"size": (size[0], -size[1]), "interp_type": types.INTERP_AREA, "antialias": False}
    results = run(lambda x: fn.resize(x, **settings), [picture])
    assert_near(results, [wanted[:, ::-1].astype(np.float32)], 1e-6)


def test_gaussian_filter():
    (picture,) = pictures(np.float32, 1, [(1, 50)])
    distance = (np.arange(50) + 0.5 - (np.arange(12)[:, None] + 0.5) * 50 / 12) * 12 / 50
    weights = np.exp(-4 * distance**2) * (abs(distance) < 1)
    expected = (weights / weights.sum(axis=1, keepdims=True)) @ picture
    results = run(
        lambda x: fn.resize(x, size=(1, 12), interp_type=types.INTERP_GAUSSIAN), [picture]
    )
    assert_near(results, [expected.astype(np.float32)], 1e-6)


@pytest.mark.parametrize(("dtype", "channels"), [(np.uint8, 3), (np.int64, 5)])
def test_nearest_takes_the_pixel_under_each_centre(dtype, channels):
    data = pictures(dtype, channels, ((8, 8), *SIZES))
    results = run(lambda x: fn.resize(x, size=(4, 50), interp_type=types.INTERP_NN), data)
    for result, each in zip(results, data, strict=True):
        y, x = (
            np.arange(1, 2 * m, 2) * n // (2 * m)
            for m, n in zip((4, 50), each.shape[:2], strict=True)
        )
        np.testing.assert_array_equal(result, each[y][:, x], strict=True)


def test_each_axis_and_each_sample_picks_its_filter():
    data = pictures(sizes=[(40, 20)] * 4)
    kinds = [np.int32(each) for each in FILTERS]

    def graph(x, kind):
        return fn.resize(x, size=30, min_filter=kind, interp_type=types.INTERP_CUBIC)

    pairs = zip(data, FILTERS.values(), strict=True)
    expected = [pillow(each, (30, 30), Image.BICUBIC, down=method) for each, method in pairs]
    assert_near(run(graph, data, kinds), expected)


def test_a_filter_from_a_node_gives_the_bits_of_a_constant_one():
    def graph(x):
        kinds = types.INTERP_LINEAR, types.Constant(1)
        return [fn.resize(x, size=30, interp_type=kind) for kind in kinds]

    assert_near(*run(graph, pictures()), 0)


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        ({"size": 24}, (24, 24)),
        ({"size": (0, 30)}, (15, 30)),
        ({"size": (0, 0)}, (60, 120)),
        ({"size": 0.01}, (1, 1)),
        ({"resize_y": 10.25}, (10, 21)),
        ({"resize_y": 10.25, "size_rounding": "truncate"}, (10, 20)),
        ({"resize_x": 30, "mode": "stretch"}, (60, 30)),
        ({"size": (48, 64), "mode": "not_larger"}, (32, 64)),
        ({"size": (48, 64), "mode": "not_smaller"}, (48, 96)),
        ({"size": (48, 0), "mode": "not_larger"}, (48, 96)),
        ({"resize_shorter": 80, "max_size": 140}, (70, 140)),
        ({"resize_longer": 80, "max_size": (10, 0)}, (10, 20)),
        ({"resize_y": 80, "max_size": 140}, (80, 140)),
        (
            {"resize_x": 10, "roi_start": (0, 0), "roi_end": (1, 0.25), "roi_relative": True},
            (20, 10),
        ),
    ],
)
def test_sizes(options, shape):
    assert run(lambda x: fn.resize(x, **options), pictures(sizes=[(60, 120)]))[0].shape[:2] == shape


def test_subpixel_scale_keeps_the_exact_scale():
    data = pictures(sizes=[(32, 50)])
    kept, stretched = run(
        lambda x: [fn.resize(x, resize_shorter=16.64, subpixel_scale=on) for on in (True, False)],
        data,
    )
    assert_near(stretched, [pillow(data[0], (17, 26))])
    assert np.abs(kept[0].astype(int) - stretched[0]).max() > 10
    # 50 * 0.325 is 16.25, so 16 pixels show 16 / 0.325 of the 50.
    margin = (50 - 16 / 0.325) / 2
    results = run(lambda x: fn.resize(x, size=(32, 16.25)), data)
    assert_near(results, [pillow(data[0], (32, 16), box=(margin, 0, 50 - margin, 32))])


def test_regions_and_flips():
    data = pictures(sizes=[(40, 60), (55, 47)])
    expected = [pillow(each, (20, 33), box=(3.5, 10, 41, 36.25)) for each in data]
    plain, flipped = run(
        lambda x: [
            fn.resize(x, size=(20, 33), roi_start=(10, 3.5), roi_end=(36.25, 41)),
            fn.resize(x, size=(-20, 33), roi_start=(10, 41), roi_end=(36.25, 3.5)),
        ],
        data,
    )
    assert_near(plain, expected)
    assert_near(flipped, [each[::-1, ::-1] for each in expected])


def test_a_region_beyond_the_picture_repeats_its_edge():
    data = pictures(sizes=[(9, 12)])
    partly, wholly = run(
        lambda x: [
            fn.resize(x, size=(15, 22), roi_start=(-2, -5), roi_end=(13, 17)),
            fn.resize(x, size=2, roi_start=(1e6, -9), roi_end=(1e6 + 2, -7)),
        ],
        data,
    )
    np.testing.assert_array_equal(partly[0], np.pad(data[0], ((2, 4), (5, 5), (0, 0)), "edge"))
    assert (wholly[0] == data[0][-1, 0]).all()


def test_resize_crop_mirror_is_its_three_steps():
    def graph(x, mirror):
        crop = {"crop": (20, 17), "crop_pos_x": 0.2}
        steps = fn.crop(fn.resize(x, resize_shorter=25), **crop)
        steps = fn.flip(steps, horizontal=mirror & 1, vertical=mirror & 2)
        return fn.resize_crop_mirror(x, resize_shorter=25, mirror=mirror, **crop), steps

    assert_near(*run(graph, pictures(), list(np.int32([0, 1, 2, 3, 1]))))


def test_random_resized_crop_shows_windows_of_the_asked_area_and_aspect():
    ramps = np.indices((120, 160), np.float32).transpose(1, 2, 0) + 0.5
    options = {"size": (8, 10), "random_area": (0.1, 0.4), "random_aspect_ratio": (1, 2)}
    results = np.array(run(lambda x: fn.random_resized_crop(x, **options), [ramps] * 200))
    height = (results[:, 6, 0, 0] - results[:, 1, 0, 0]) / 5 * 8
    width = (results[:, 0, 8, 1] - results[:, 0, 1, 1]) / 7 * 10
    area, aspect = height * width / (120 * 160), width / height
    np.testing.assert_allclose([area.min(), area.max()], [0.1, 0.4], atol=0.01)
    np.testing.assert_allclose([aspect.min(), aspect.max()], [1, 2], atol=0.04)
    assert np.ptp(results[:, 4, 5], axis=0).min() > 50


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "exactly one of size"),
        ({"size": 8, "resize_x": 8}, "exactly one of size"),
        ({"size": (8, 8, 3)}, "size must be one number or two"),
        ({"size": np.nan}, "size must be finite"),
        ({"size": 100_000}, "the limit is"),
        ({"resize_shorter": 8, "mode": "stretch"}, "leave mode out"),
        ({"size": 8, "roi_start": (0, 0)}, "given together"),
        ({"size": 8, "roi_start": (1, 0), "roi_end": (1, 5)}, "region is empty"),
        ({"size": 1, "roi_start": 0, "roi_end": 1e6}, "two steps"),
        ({"size": 8, "interp_type": 7}, "interp_type must be"),
        ({"size": 8, "dtype": types.INT16}, "dtype must be the input's"),
        ({"size": 8, "resize_z": 8}, "exactly one of size"),
        ({"resize_z": 8}, "resize_z needs a volume"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        run(lambda x: fn.resize(x, **options), pictures())


@pytest.mark.parametrize(
    ("data", "layout", "message"),
    [
        (pictures(np.int32), "HWC", "not int32"),
        (pictures(sizes=[(4, 4), (0, 5)]), "HWC", "empty picture"),
        ([np.zeros((2, 4, 4, 3), np.uint8)], "NHWC", "not NHWC"),
    ],
)
def test_bad_input(data, layout, message):
    with pytest.raises((ValueError, TypeError), match=message):
        run(lambda x: fn.resize(x, size=8), data, layout=layout)
