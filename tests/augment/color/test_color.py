import colorsys

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps
from scipy import ndimage

from dalliance import fn, types
from tests.augment.color.comparing import assert_close, dull_pictures, replays, through_pillow
from tests.running import pictures, run

WHITE = {np.uint8: 255, np.uint16: 65535, np.float32: 1}
YIQ = np.array([[0.299, 0.587, 0.114], [0.596, -0.274, -0.321], [0.211, -0.523, 0.311]])


def check(graph, formula, samples):
    """Compare with a formula on float64: integers must be its nearest level, or next to a tie."""
    dtype = samples[0].dtype
    found, wanted = run(graph, samples), [formula(each.astype(float)) for each in samples]
    assert found[0].dtype == dtype
    if dtype.kind == "f":
        assert_close(found, wanted, 1e-5)
    else:
        assert_close(found, [each.clip(0, WHITE[dtype.type]) for each in wanted], 0.55)


def twisted(x, hue=0, saturation=1):
    cos, sin = (saturation * part(np.radians(hue)) for part in (np.cos, np.sin))
    return x @ (np.linalg.inv(YIQ) @ [[1, 0, 0], [0, cos, sin], [0, -sin, cos]] @ YIQ).T


@pytest.mark.parametrize("dtype", WHITE)
def test_linear_operators_follow_their_formulas(dtype):
    samples, white = pictures(dtype), WHITE[dtype]
    middle = 0.5 if dtype is np.float32 else (white + 1) / 2
    check(
        lambda x: fn.brightness_contrast(x, brightness=1.2, brightness_shift=-0.1, contrast=0.7),
        lambda x: 1.2 * (middle + 0.7 * (x - middle)) - 0.1 * white,
        samples,
    )
    check(
        lambda x: fn.color_twist(x, hue=-400, saturation=0.6, contrast=1.3, brightness=0.9),
        lambda x: 0.9 * (middle + 1.3 * (twisted(x, -400, 0.6) - middle)),
        samples,
    )


@pytest.mark.parametrize(
    ("graph", "formula"),
    [
        (lambda x: fn.brightness(x, brightness=[1, 0.5, 2]), lambda x: x * [1, 0.5, 2]),
        (lambda x: fn.contrast(x, contrast=2, contrast_center=10), lambda x: 2 * x - 10),
        (lambda x: fn.hue(x, hue=120), lambda x: twisted(x, 120)),
        (lambda x: fn.saturation(x, saturation=1.5), lambda x: twisted(x, 0, 1.5)),
        (lambda x: fn.hsv(x, hue=9, saturation=0.5, value=2), lambda x: 2 * twisted(x, 9, 0.5)),
    ],
)
def test_the_simpler_linear_operators(graph, formula):
    check(graph, formula, pictures())


def test_a_batch_may_mix_grey_rgb_and_rgba_with_a_hue_for_each():
    samples = [pictures(channels=channels)[0] for channels in (3, 1, 4, 3)]
    hues = list(np.float32([10, 20, 30, 40]))
    found = run(lambda x, hue: fn.color_twist(x, hue=hue, brightness=0.5), samples, hues)
    wanted = [each.astype(float) for each in samples]
    for each, hue in zip(wanted, hues, strict=True):
        each[..., :3] = 0.5 * (each if each.shape[2] == 1 else twisted(each[..., :3], hue))
    assert_close(found, [each.clip(0, 255) for each in wanted], 0.55)


@pytest.mark.parametrize("dtype", WHITE)
def test_ycbcr_is_bt601_and_converts_back(dtype):
    luma, (red, _, blue) = YIQ[0], np.eye(3)
    matrix = [219 * luma, 224 * (blue - luma) / 1.772, 224 * (red - luma) / 1.402]
    offset = np.array([16, 128, 128]) * WHITE[dtype] / 255
    check(
        lambda x: fn.color_space_conversion(x, image_type=types.BGR, output_type=types.YCbCr),
        lambda x: x[..., ::-1] @ np.transpose(matrix) / 255 + offset,
        pictures(dtype),
    )
    valid = [(x @ np.transpose(matrix) / 255 + offset).astype(dtype) for x in pictures(dtype)]
    check(
        lambda x: fn.color_space_conversion(x, image_type=types.YCbCr, output_type=types.RGB),
        lambda x: (x - offset) @ np.linalg.inv(matrix).T * 255,
        valid,
    )


PILLOW = {
    "invert": (fn.invert, ImageOps.invert, 0),
    "solarize": (lambda x: fn.solarize(x, 77), lambda x: ImageOps.solarize(x, 77), 0),
    "solarize by default": (fn.solarize, ImageOps.solarize, 0),
    "posterize": (lambda x: fn.posterize(x, 3), lambda x: ImageOps.posterize(x, 3), 0),
    "posterize to 0": (lambda x: fn.posterize(x, 0), lambda x: x.point(lambda _: 0), 0),
    "equalize": (lambda x: fn.equalize(x, method="pillow"), ImageOps.equalize, 0),
    "autocontrast": (fn.autocontrast, ImageOps.autocontrast, 1),
    "sharpen": (
        lambda x: fn.sharpness(x, 2.6),
        lambda x: ImageEnhance.Sharpness(x).enhance(2.6),
        1,
    ),
    "smooth": (lambda x: fn.sharpness(x, 0), lambda x: ImageEnhance.Sharpness(x).enhance(0), 0),
    "grayscale": (fn.grayscale, lambda x: x.convert("L").convert(x.mode), 1),
    "one channel": (lambda x: fn.grayscale(x, num_output_channels=1), lambda x: x.convert("L"), 1),
    **{
        name: (
            lambda x, name=name: fn.color_jitter(x, **{name: (1.6, 1.6)}),
            lambda x, enhancer=enhancer: enhancer(x).enhance(1.6),
            1,
        )
        for name, enhancer in [
            ("brightness", ImageEnhance.Brightness),
            ("contrast", ImageEnhance.Contrast),
            ("saturation", ImageEnhance.Color),
        ]
    },
}


@pytest.mark.parametrize("name", PILLOW)
def test_agrees_with_pillow_on_grey_and_colour_and_on_tiny_and_flat_pictures(name):
    graph, function, tolerance = PILLOW[name]
    tiny = pictures(sizes=[(1, 1), (2, 9), (7, 1), (3, 3)])
    samples = [*dull_pictures(), *dull_pictures(1), *tiny, np.full((30, 30, 3), 99, np.uint8)]
    assert_close(run(graph, samples), [through_pillow(function, x) for x in samples], tolerance)


def smoothed(x):
    result = x.copy()
    weights = np.array([[1, 1, 1], [1, 5, 1], [1, 1, 1]])[..., None] / 13
    result[1:-1, 1:-1] = ndimage.convolve(x, weights)[1:-1, 1:-1]
    return result


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_deep_pictures_with_four_channels(dtype):
    samples, white = [(x * 0.7).astype(dtype) for x in pictures(dtype, 4)], WHITE[dtype]
    step = 1 / 8 if dtype is np.float32 else 2**13
    check(fn.invert, lambda x: white - x, samples)
    check(fn.solarize, lambda x: np.where(x < white / 2, x, white - x), samples)
    check(lambda x: fn.posterize(x, 3), lambda x: x // step * step, samples)
    check(lambda x: fn.sharpness(x, 0), smoothed, samples)
    check(fn.autocontrast, lambda x: white * (x - x.min((0, 1))) / np.ptp(x, (0, 1)), samples)


@pytest.mark.parametrize("dtype", WHITE)
def test_gamma(dtype):
    samples, white = pictures(dtype), WHITE[dtype]
    samples[0][0, :2] = [[0], [white]]
    check(
        lambda x: fn.gamma(x, 0.45, gain=1.1),
        lambda x: white * np.minimum(1.1 * (x / white) ** 0.45, 1),
        samples,
    )


def test_equalize_by_default_maps_the_cumulative_counts_to_the_full_range():
    def formula(x):
        ranks = np.searchsorted(np.sort(x, axis=None), x, side="right")
        return 255 * (ranks - ranks.min()) / np.ptp(ranks)

    check(fn.equalize, formula, dull_pictures(1))


@pytest.mark.parametrize("graph", [fn.equalize, fn.autocontrast, lambda x: fn.sharpness(x, 2)])
def test_planes_give_what_interleaved_channels_do(graph):
    samples = dull_pictures()
    found = run(graph, [each.transpose(2, 0, 1) for each in samples], layout="CHW")
    assert_close([each.transpose(1, 2, 0) for each in found], run(graph, samples), 0)


def shift_hue(x, turns):
    hsv = np.array([colorsys.rgb_to_hsv(*pixel) for pixel in x.reshape(-1, 3)])
    return np.reshape([colorsys.hsv_to_rgb((h + turns) % 1, s, v) for h, s, v in hsv], x.shape)


def test_color_jitter_applies_what_it_reports_in_the_reported_order():
    samples = pictures(np.float32, 4, sizes=[(5, 37), (9, 4)] * 6)
    samples[0][0, :3] = [[0], [0.5], [1]]
    orders = set()
    for sample, ((found,), drawn) in zip(
        samples,
        replays(lambda x: fn.color_jitter(x, 0.4, (0.5, 1.5), 2, 0.5), samples),
        strict=True,
    ):
        x = sample[..., :3].astype(float)
        for letter in str(drawn["order"]):
            grey = (x @ YIQ[0])[..., None]
            x = {
                "b": x * drawn["brightness"],
                "c": grey.mean() + drawn["contrast"] * (x - grey.mean()),
                "s": grey + drawn["saturation"] * (x - grey),
                "h": shift_hue(x, drawn["hue"]),
            }[letter].clip(0, 1)
        assert_close([found], [np.dstack([x, sample[..., 3]])], 1e-5)
        assert 0.6 <= drawn["brightness"] <= 1.4 and 0 <= drawn["saturation"] <= 3
        orders.add(str(drawn["order"]))
    assert {order.index("c") for order in orders} == {0, 1, 2, 3}


def test_masks_pass_through_colour_operators():
    def graph(image, mask):
        return fn.equalize(fn.hue(fn.invert([image, fn.as_mask(mask)]), hue=30))

    masks = pictures(np.int32, 1)
    assert_close(run(graph, pictures(), masks)[1], masks, 0)


@pytest.mark.parametrize(
    ("graph", "samples", "layout", "message"),
    [
        (fn.equalize, pictures(np.uint16), None, "must be uint8, not uint16"),
        (fn.invert, pictures(np.int32), None, "uint8 or uint16 or float32, not int32"),
        (fn.color_twist, pictures(channels=2), None, "1 or 3 or 4 channels, not 2"),
        (fn.hsv, pictures(), "CHW", "channels must come last"),
        (fn.color_jitter, [np.zeros((3, 5, 5), np.uint8)], "CHW", "channels must come last"),
        (fn.autocontrast, pictures(channels=5), None, "1 to 4 channels, not 5"),
        (lambda x: fn.posterize(x, 9), pictures(), None, "at most 8 for uint8"),
        (lambda x: fn.gamma(x, -1), pictures(), None, "gamma must be above 0"),
        (lambda x: fn.hue(x, image_type=types.BGR), pictures(), None, "must be RGB"),
        (lambda x: fn.color_jitter(x, hue=0.7), pictures(), None, "hue must be at least -0.5"),
        (lambda x: fn.color_jitter(x, (2, 1)), pictures(), None, "brightness .* low <= high"),
        (
            lambda x: fn.color_space_conversion(x, image_type=types.GRAY, output_type=types.RGB),
            pictures(),
            None,
            "1 channels, not 3",
        ),
    ],
)
def test_bad_input_is_refused_by_name(graph, samples, layout, message):
    with pytest.raises((TypeError, ValueError), match=message):
        run(graph, samples, layout=layout)


@pytest.mark.parametrize("channels", [5, 13])
def test_equalize_takes_any_number_of_channels(channels):
    samples = [x // 3 + 20 for x in pictures(channels=channels, sizes=[(37, 53), (1, 1), (9, 1)])]
    for x, found in zip(
        samples, run(lambda x: fn.equalize(x, method="pillow"), samples), strict=True
    ):
        planes = [ImageOps.equalize(Image.fromarray(x[..., at])) for at in range(channels)]
        np.testing.assert_array_equal(found, np.stack(planes, axis=2))
