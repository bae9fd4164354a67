"""Filters against SciPy and Pillow."""

import functools
import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from dalliance import fn, types
from dalliance.augment.filtering import fast_median
from dalliance.augment.resampling import separable, simd
from tests.augment.color.comparing import assert_close, photographs
from tests.running import make, needs_data, pictures, run

SIZES = (37, 53), (1, 40), (2, 1), (3, 5), (19, 12)
BORDERS = {
    "reflect_101": "reflect",
    "reflect_1001": "symmetric",
    "wrap": "wrap",
    "clamp": "edge",
    "constant": "constant",
}


def correlated(x, weights, anchor=None, mode="reflect", **options):
    anchor = np.array(weights.shape) // 2 if anchor is None else anchor
    margins = [(at, extent - 1 - at) for at, extent in zip(anchor, weights.shape, strict=True)]
    wide = np.pad(x.astype(float), [*margins, (0, 0)], mode, **options)
    windows = np.lib.stride_tricks.sliding_window_view(wide, weights.shape, (0, 1))
    return np.einsum("yxcij,ij->yxc", windows, weights)


@pytest.mark.parametrize("border", BORDERS)
def test_filter_takes_each_samples_weights_and_anchor_with_any_border(border):
    rng, data = np.random.default_rng(0), pictures(sizes=SIZES)
    filters = [rng.normal(size=shape) for shape in ((9, 4), (3, 3), (6, 7), (1, 1), (4, 1))]
    anchors = [rng.integers(each.shape) for each in filters]
    fill = {"constant_values": 77} if border == "constant" else {}

    def graph(x, weights, anchor):
        return fn.filter(
            x, weights, *fill.values(), anchor=anchor, border=border, dtype=types.FLOAT
        )

    wanted = [
        correlated(*each, BORDERS[border], **fill)
        for each in zip(data, filters, anchors, strict=True)
    ]
    assert_close(run(graph, data, filters, anchors), wanted, 2e-3)


def test_filter_rounds_saturates_and_cuts_to_the_valid_places():
    weights = np.array([[0.3, -1.1], [2.0, 0.1], [-0.7, 0.45]])
    data = pictures(channels=5, sizes=[(20, 31), (3, 2)])
    wanted = [correlated(x, weights).clip(0, 255) for x in data]
    same, valid = run(lambda x: (fn.filter(x, weights), fn.filter(x, weights, mode="valid")), data)
    assert same[0].dtype == np.uint8
    assert_close(same, wanted, 0.501)
    assert_close(valid, [each[1:-1, 1:] for each in wanted], 0.501)


@pytest.mark.parametrize("layout", ["HWC", "CHW"])
def test_large_filters_give_the_same_through_the_fourier_transform(layout):
    rng, data = np.random.default_rng(0), pictures(sizes=[(150, 20), (1, 40), (88, 13), (30, 5)])
    filters = [rng.normal(size=shape) for shape in ((17, 16), (31, 20), (21, 21), (56, 31))]
    wanted = list(map(correlated, data, filters))
    if layout == "CHW":
        data, wanted = ([x.transpose(2, 0, 1) for x in each] for each in (data, wanted))
    graph = functools.partial(fn.filter, dtype=types.FLOAT)
    pipe = make(graph, data, filters, layout=[layout, None])
    (found,) = pipe.run()
    assert "fourier_pass" in pipe.explain()
    assert_close(map(found.at, range(len(data))), wanted, 0.02)  # of sums that reach 20,000


def medians(data, windows):
    pairs = zip(data, windows, strict=True)
    return [ndimage.median_filter(x, (*window, 1), mode="nearest") for x, window in pairs]


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
def test_median_blur_is_scipys(dtype):
    data = [x - 0.5 if dtype is np.float32 else x for x in pictures(dtype, sizes=SIZES)]
    windows = [(3, 5), (3, 3), (1, 3), (3, 5), (11, 9)]
    assert_close(run(fn.median_blur, data, list(np.int32(windows))), medians(data, windows), 0)


@pytest.mark.parametrize("form", ["native", "portable", "traced"])
def test_large_medians_of_bytes_are_scipys_on_every_path(form, monkeypatch):
    monkeypatch.setattr(separable, "has_fast_path", lambda ctx: form != "traced")
    if form == "portable":
        monkeypatch.setattr(simd, "vector_bytes", lambda: 32)
        routine = simd.Routine("median_of_bytes", fast_median._write)
        monkeypatch.setattr(fast_median, "_ROUTINE", routine)
    data = [*pictures(sizes=SIZES), np.full((2, 2, 3), 255, np.uint8)]
    windows = [(13, 9), (1, 1), (255, 255), (1, 101), (101, 1), (15, 15)]
    pipe = make(fn.median_blur, data, list(np.int32(windows)))
    (found,) = pipe.run()
    assert ("median_of_bytes" in pipe.explain()) == (form != "traced")
    for at, (x, (down, across)) in enumerate(zip(data, windows, strict=True)):
        wide = np.pad(x, [(down // 2,) * 2, (across // 2,) * 2, (0, 0)], "edge")
        around = np.lib.stride_tricks.sliding_window_view(wide, (down, across), (0, 1))
        np.testing.assert_array_equal(found.at(at), np.median(around, (3, 4)))


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({"window_size": 1}, np.ones((1, 1))),
        ({"window_size": 255}, np.ones((1, 255))),
        ({"window_size": 5, "angle": 90}, np.ones((5, 1))),
        ({"window_size": 7, "angle": 45}, np.eye(5)[::-1]),
        ({"window_size": 7, "direction": 1}, np.array([[0, 0, 0, 1, 1, 1, 1]])),
        ({"window_size": 5, "angle": 90, "direction": -1}, np.array([[0, 0, 1, 1, 1]]).T),
    ],
)
def test_motion_blur_is_the_mean_along_its_line(options, weights):
    data = pictures(sizes=SIZES)
    sums = [correlated(x, weights) for x in data]
    found = run(lambda x: fn.motion_blur(x, **options), data)
    assert_close(found, [np.floor(each / weights.sum() + 0.5) for each in sums], 0)
    found = run(lambda x: fn.motion_blur(x, **options), [x.astype(np.float32) for x in data])
    assert_close(found, [each / weights.sum() for each in sums], 1e-4)


def through_jpeg(x, quality):
    file = io.BytesIO()
    Image.fromarray(x[..., 0] if x.shape[2] == 1 else x).save(file, "JPEG", quality=int(quality))
    return np.atleast_3d(Image.open(file))


@pytest.mark.parametrize("channels", [1, 3])
def test_jpeg_distortion_is_pillows_at_every_quality_and_size(channels):
    sizes = np.random.default_rng(0).integers(1, 50, (102, 2))
    data = pictures(channels=channels, sizes=sizes.tolist())
    data[::2] = [x // 128 * 255 for x in data[::2]]  # full contrast overshoots the most
    qualities = np.arange(102)
    wanted = list(map(through_jpeg, data, qualities.clip(1, 100)))
    assert_close(run(fn.jpeg_compression_distortion, data, list(qualities)), wanted, 0)


@needs_data
def test_jpeg_distortion_of_photographs_is_pillows():
    data, qualities = photographs(), np.array([10, 50, 75, 98])
    wanted = list(map(through_jpeg, data, qualities))
    assert_close(run(fn.jpeg_compression_distortion, data, list(qualities)), wanted, 0)


TILES = {"tiles_x": 3, "tiles_y": 2, "clip_limit": 8}
BY_CHANNEL = {
    "filter": lambda x: fn.filter(x, np.arange(6).reshape(2, 3) / 15),
    "median_blur": lambda x: fn.median_blur(x, (3, 5)),
    "large median_blur": lambda x: fn.median_blur(x, 11),
    "motion_blur": lambda x: fn.motion_blur(x, 9, 30),
    "clahe": lambda x: fn.clahe(x, luma_only=False, **TILES),
}


@pytest.mark.parametrize("name", BY_CHANNEL)
def test_planes_give_what_interleaved_channels_do(name):
    data = pictures(sizes=SIZES)
    wanted = [x.transpose(2, 0, 1) for x in run(BY_CHANNEL[name], data)]
    planes = [x.transpose(2, 0, 1) for x in data]
    assert_close(run(BY_CHANNEL[name], planes, layout="CHW"), wanted, 0)
    assert_close(
        run(BY_CHANNEL[name], [x[1] for x in planes], layout="HW"), [x[1] for x in wanted], 0
    )


def test_masks_are_spared_and_empty_pictures_stay_empty():
    data = pictures(sizes=[(20, 40), (0, 5), (5, 0)])
    others = fn.jpeg_compression_distortion, lambda x: fn.adjust_hsv(x, hue=90)
    for operator in (*BY_CHANNEL.values(), *others):
        images, masks = run(lambda x, operator=operator: operator([x, fn.as_mask(x)]), data)
        assert_close(masks, data, 0)
        assert [x.shape for x in images] == [x.shape for x in data]
        assert (images[0] != data[0]).mean() > 0.5


BOX = np.ones((3, 3))


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda x: fn.filter(x, [1, 2, 1]), r"two axes.*\(3,\)"),
        (lambda x: fn.filter(x, np.ones((0, 3))), "at least one weight"),
        (lambda x: fn.filter(x, x), "two axes"),
        (lambda x: fn.filter(x, BOX * np.nan), "filter must be finite"),
        (lambda x: fn.filter(x, BOX, anchor=(0, 3)), "anchor must be -1 or lie inside"),
        (lambda x: fn.filter(x, BOX, 5), 'fill_value needs border="constant"'),
        (lambda x: fn.filter(x, BOX, border="mirror"), "border must be one of"),
        (lambda x: fn.filter(x, np.ones((9, 2)), mode="valid"), "must fit inside"),
        (lambda x: fn.filter([x, fn.as_mask(x)], BOX, mode="valid"), "no longer fit"),
        (lambda x: fn.filter(x, BOX, dtype=types.INT16), "dtype must be the input's"),
        (lambda x: fn.median_blur(x, (3, 4)), "window_size must be odd, not 4"),
        (lambda x: fn.median_blur(x, (3, 3, 3)), "window_size"),
        (lambda x: fn.median_blur(x, 257), "at most 255"),
        (lambda x: fn.motion_blur(x, fn.random.choice([2, 6])), "window_size must be odd"),
        (lambda x: fn.motion_blur(x, 3, direction=2), "direction must be at least -1"),
        (lambda x: fn.jpeg_compression_distortion(x, 0.9), "quality must be a whole number"),
        (lambda x: fn.jpeg_compression_distortion(x / 255), "must be uint8"),
        (lambda x: fn.jpeg_compression_distortion(x[:, :, :2]), "must be grey, or RGB"),
        (lambda x: fn.clahe(x, **TILES | {"tiles_x": 0}), "tiles_x must be at least 1"),
        (lambda x: fn.clahe(x, bins=64, **TILES), "bins must be 256"),
        (lambda x: fn.clahe(fn.transpose(x, perm=[2, 0, 1]), **TILES), "luma_only needs"),
        (lambda x: fn.adjust_hsv(x, saturation=-1), "saturation must be at least 0"),
    ],
)
def test_bad_arguments_are_named(graph, message):
    with pytest.raises((TypeError, ValueError), match=message):
        run(graph, pictures(sizes=[(8, 9)]))


@pytest.mark.parametrize(
    ("spellings", "mode"),
    [
        ("101 reflect101", "reflect"),
        ("1001 reflect1001 reflect", "symmetric"),
        ("const fill pad", "constant"),
    ],
)
def test_filter_takes_dalis_other_spellings_of_borders(spellings, mode):
    (x,) = pictures(sizes=[(5, 7)])
    for border in spellings.split():
        graph = functools.partial(fn.filter, filter=np.float32([[1, 0, 0, 0, 0]]), border=border)
        wanted = np.pad(x, [(0, 0), (2, 0), (0, 0)], mode)[:, :-2]
        np.testing.assert_array_equal(run(graph, [x])[0], wanted)
